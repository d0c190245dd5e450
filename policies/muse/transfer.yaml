# Transfer on the MuSe paper's tasks. The deployment settings were chosen on the validation split; docs/muse.md has the search.
methods:
  pretrain_only:
    data: [pretraining]
    deployment: {stiffness: 3000, rotational_stiffness: 3, carry: 1}
  muse: &muse
    start: pretrain_only
    data: [finetuning, pretraining]
    changes: {network: {force: true}}
    deployment: &tuned {stiffness: 3000, rotational_stiffness: 15, carry: 1, compliance: {gain: 1.0}, history_weight: 0.5}
    touch_deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 1, history_weight: 0.5}
  muse_no_compliance:
    weights: muse
    deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 1, compliance: null, history_weight: 1}
  muse_masked:
    weights: muse
    deployment: {history_weight: 0}
  no_er:
    start: pretrain_only
    data: [finetuning]
    changes: {network: {force: true}}
    deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 1, compliance: {gain: 1.0}}
    touch_deployment: {stiffness: 2000, rotational_stiffness: 15, carry: 1}
  no_ft:
    start: pretrain_only
    data: [finetuning, pretraining]
    deployment: {stiffness: 2000, rotational_stiffness: 15, carry: 0.85}
  position_only:
    weights: no_ft
    deployment: {yielding: false, stiffness: 3000, rotational_stiffness: 15, carry: 1}
  no_pretrain:
    data: [finetuning]
    changes: {network: {force: true}}
    deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 1, compliance: {gain: 1.0}, history_weight: 0.5}
    touch_deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 0.85}
  tuned_compliance:
    start: pretrain_only
    data: [finetuning, pretraining]
    changes: {network: {commanded: true}}
    deployment: {stiffness: 450, rotational_stiffness: 3}
  diffusion_policy_pretrained:
    data: [pretraining]
    changes: {network: {family: diffusion_policy}}
  diffusion_policy:
    start: diffusion_policy_pretrained
    data: [finetuning, pretraining]
    changes: {network: {family: diffusion_policy, force: true}}
    deployment: {stiffness: 3000, rotational_stiffness: 15, carry: 1, compliance: {gain: 1.2}, history_weight: 0.5}
    touch_deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 1, history_weight: 0.5}

  # The ablations all get the same shorter fine-tuning, and muse's deployment with the force history at full weight.
  pretrain_no_video:
    data: [pretraining]
    changes: {network: {mode_weights: &policy_only [0, 0, 0, 1, 0]}}
  full: &ablation
    <<: *muse
    budget: 0.2
    deployment: {<<: *tuned, history_weight: 1}
  early_only: {<<: *ablation, changes: {network: {force: true, late_fusion: none}}}
  late_only: {<<: *ablation, changes: {network: {force: true, early_fusion: none}}}
  linear_fusion: {<<: *ablation, changes: {network: {force: true, early_fusion: linear}}}
  additive_fusion: {<<: *ablation, changes: {network: {force: true, early_fusion: additive}}}
  film_fusion: {<<: *ablation, changes: {network: {force: true, late_fusion: film}}}
  no_video: {<<: *ablation, start: pretrain_no_video, changes: {network: {force: true, mode_weights: *policy_only}}}
  no_video_in_finetuning: {<<: *ablation, changes: {network: {force: true, mode_weights: *policy_only}}}
  no_replay: {<<: *ablation, data: [finetuning]}
  replay_10: {<<: *ablation, changes: {network: {force: true}, finetuning: {replay_share: 0.1}}}
  replay_30: {<<: *ablation, changes: {network: {force: true}, finetuning: {replay_share: 0.3}}}
  replay_90: {<<: *ablation, changes: {network: {force: true}, finetuning: {replay_share: 0.9}}}

sizes:
  cpu: # About a million parameters, trained from nothing on two cores, with no downloads.
    episodes:
      pretraining:
        WhiteboardWipe: 2400
        BeansInBowl: 300
        PearInBowl: 400
        BlockInBowl: 300
        RectangularPegInsert: 1700
        WhitePegInsert: 500
        GreenPegInsert: 500
        PizzaInBin: 100
        PurplePegInsert: 800
        RedCupOnSaucer: 300
        PepperInPot: 800
        ThrowInBin: 60
        RagWipe: 150
        OpenCupboard: 100
        SpongeWipe: 150
        EthernetInsert: 100
        ConnectorInsert: 100
        PushT: 100
        OpenDrawer: 100
        SkewerZucchini: 150
        LightbulbInsert: 150
        PepperOnPlate: 800
        GrapesInPot: 450
      finetuning:
        CanInBowl: 1500
        PushDisc: 100
        VaseWipe: 2400
        PegInsert: 2400
        WhiteCupOnSaucer: 1000

    depth_shape: [6, 8]

    network:
      tokenizer: {image_size: 96, patch: 12, channels: 32}
      text_size: 64
      frames_per_token: 4
      patches_per_token: 2
      patch_width: 64
      width: 128
      layers: 2
      heads: 2
      mlp_ratio: 2
      adapters: 1
      summary_width: 192
      summary_depth: 2
      action_head: {width: 224, depth: 2}
      wrench_head: {width: 96, depth: 1, pieces: 4}
      video_head: {width: 96, depth: 1}
      unet_channels: [48, 96, 96]
      mode_weights: [0.05, 0.05, 0.4, 0.45, 0.05]
      video_loss_share: 0.25
      video_loss_weight: 0.3

    pretraining: &training
      steps: 5000
      batch: 256
      optimiser: muon
      learning_rate: 0.002
      warmup: 100
      ema: 0.995
      threads: 1
      horizon_decay: 0.85
      history_dropout: 0.5
      surprise_share: 0.3

    finetuning:
      <<: *training
      steps: 3000
      learning_rate: 0.0015
      wrench_dropout: 0.25

  paper: # The paper's sizes and optimiser settings, with pretrained encoders. It needs a large GPU and the `pretrained` extra.
    episodes: # Table 5. It lacks the last two pretraining tasks, which the paper evaluates; they get pepper in pot's count.
      pretraining:
        WhiteboardWipe: 278
        BeansInBowl: 94
        PearInBowl: 140
        BlockInBowl: 99
        RectangularPegInsert: 50
        WhitePegInsert: 49
        GreenPegInsert: 43
        PizzaInBin: 22
        PurplePegInsert: 50
        RedCupOnSaucer: 43
        PepperInPot: 50
        ThrowInBin: 18
        RagWipe: 20
        OpenCupboard: 20
        SpongeWipe: 20
        EthernetInsert: 18
        ConnectorInsert: 18
        PushT: 22
        OpenDrawer: 17
        SkewerZucchini: 100
        LightbulbInsert: 100
        PepperOnPlate: 50
        GrapesInPot: 50
      finetuning:
        CanInBowl: 60
        PushDisc: 20
        VaseWipe: 160
        PegInsert: 144
        WhiteCupOnSaucer: 50

    depth_shape: [24, 32]

    network:
      tokenizer: {image_size: 256, patch: 16, channels: 16, vae: stabilityai/sd-vae-ft-mse}
      text_encoder: openai/clip-vit-base-patch32
      text_size: 512
      frames_per_token: 1
      patches_per_token: 1
      patch_width: 1024
      width: 1024
      layers: 32
      heads: 16
      mlp_ratio: 4
      activation: gelu
      backbone: null # FOLDER/mar-large.safetensors, or OWNER/REPOSITORY/FILE on the hub
      adapters: 4
      summary_width: 1024
      summary_depth: 2
      action_head: {width: 1024, depth: 6, pieces: 16}
      wrench_head: {width: 1024, depth: 6, pieces: 16}
      video_head: {width: 1024, depth: 6}
      unet_channels: [256, 512, 1024]
      mode_weights: [1, 1, 1, 1, 1]
      video_loss_share: 1.0

    pretraining: &paper_training
      steps: 100000 # the paper trains until the validation loss settles, and gives no count
      batch: 40
      learning_rate: 0.0001
      warmup: 1000
      ema: 0.9999

    finetuning:
      <<: *paper_training
      steps: 50000
