# Per-task policies on VT-MUSE's tasks. docs/vt-muse.md has the search for the deployment settings.
methods:
  vt_muse: &vt_muse
    start: stage_2
    deployment: &tuned {stiffness: 1000, rotational_stiffness: 3}
  act_vision:
    changes: {policy: {touch: null}}
    deployment: *tuned
  act_position_only:
    weights: act_vision
    deployment: {yielding: false, stiffness: 700, rotational_stiffness: 15}
  act_touch:
    deployment: *tuned
  act_pretrained:
    start: touch_coder
    deployment: {stiffness: 1000, rotational_stiffness: 15}

  stage_1_only: {<<: *vt_muse, start: stage_1}
  no_rgb: {<<: *vt_muse, changes: {latent: {rgb_weight: 0}}}
  no_depth_flow: {<<: *vt_muse, changes: {latent: {flow_weight: 0}}}
  no_temporal: {<<: *vt_muse, changes: {encoder: {temporal_weight: 0}}}
  window_3: {<<: *vt_muse, changes: {encoder: {window: 3}}}
  window_4: {<<: *vt_muse, changes: {encoder: {window: 4}}}
  window_6: {<<: *vt_muse, changes: {encoder: {window: 6}}}

sizes:
  cpu:
    groups:
      univtac: {LiftBottle: 500, PullKey: 500, InsertHole: 500, InsertHDMI: 500}
      physical: {InsertTube: 50, WhiteboardWipe: 50, PullDrawer: 50, PressToaster: 50}
    labelled: 50
    senses: {camera: wrist_rgb, image_size: 96, tactile_shape: [24, 32]}
    encoder:
      vision: {shape: [48, 48], patch: [12, 12], width: 64, layers: 2, heads: 2, mlp_ratio: 2}
      touch: {shape: [24, 64], patch: [12, 16], width: 64, layers: 2, heads: 2, mlp_ratio: 2}
      width: 64
      heads: 2
    latent:
      memory_layers: 2
      latent_layers: 1
      mlp_ratio: 2
      rgb: {shape: [32, 32], patch: [8, 8], code: 24, hidden: 96}
      flow: &depths {shape: [24, 64], patch: [12, 8], code: 16, hidden: 48}
    policy:
      vision: {kind: patches, patch: 8, channels: 6}
      touch: {kind: patches, patch: 8, channels: 16}
      transformer: {width: 48, layers: 4, heads: 2, mlp_ratio: 2}
      steps_per_token: 8
      style_size: 8
      shift: 1
      swap_share: 0.2
    touch_decoder: *depths
    training:
      stage_1: &brief {steps: 1500, batch: 48, optimiser: muon, learning_rate: 0.002, warmup: 50, ema: 0.99, threads: 1}
      stage_2: {<<: *brief, steps: 2000, batch: 64}
      touch_coder: {<<: *brief, steps: 2000, batch: 64}
      policy: {<<: *brief, steps: 1000, batch: 64, weight_decay: 0.3, learning_rate: 0.003, horizon_decay: 0.8, surprise_share: 0.3}

  paper:
    groups:
      univtac: {LiftBottle: 500, PullKey: 500, InsertHole: 500, InsertHDMI: 500}
      physical: {InsertTube: 50, WhiteboardWipe: 50, PullDrawer: 50, PressToaster: 50}
    labelled: 50
    senses: {camera: external_rgb, image_size: 224, tactile_shape: [240, 320]}
    encoder:
      vision: &vit
        {shape: [224, 224], patch: [16, 16], width: 768, layers: 12, heads: 12, mlp_ratio: 4, activation: gelu,
         weights: google/vit-base-patch16-224/model.safetensors, trained_blocks: 3}
      touch: *vit
      width: 512
      heads: 8
    latent:
      memory_layers: 4
      latent_layers: 4
      mlp_ratio: 4
      rgb: {shape: [224, 224], patch: [16, 16], code: 64, hidden: 1024}
      flow: &paper_depths {shape: [120, 320], patch: [20, 20], code: 64, hidden: 1024}
    policy:
      vision: &resnet {kind: resnet18, weights: microsoft/resnet-18}
      touch: *resnet
      transformer: {width: 512, layers: 4, heads: 8, mlp_ratio: 6}
      steps_per_token: 1
      style_size: 32
    touch_decoder: *paper_depths
    training: # the encoder's steps are 30 and 20 passes over the UniVTAC tasks' windows
      stage_1: &adamw {steps: 15000, batch: 64, learning_rate: 0.0001, weight_decay: 0.01, warmup: 500, ema: 0.999}
      stage_2: {<<: *adamw, steps: 10000}
      touch_coder: {<<: *adamw, steps: 10000}
      policy: {<<: *adamw, steps: 6000}
