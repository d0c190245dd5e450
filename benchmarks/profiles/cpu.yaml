# About a million parameters, trained from nothing on two cores, with no downloads.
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

visuotactile:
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

scooping:
  scoops: {demonstrations: 39, image_size: 96, views: 8, view_distance: 0.05}
  network:
    vision: {kind: keypoints, patch: 4, channels: 16}
    vision_width: 48
    width: 96
    unet_channels: [32, 48]
    transformer: {width: 48, layers: 3, heads: 2, mlp_ratio: 2}
    steps_per_token: 4
    style_size: 8
  augmentation: {novel_share: 0.7, kick: 0.008, kick_decay: 0.8, force_noise: 3}
  training: {<<: *brief, steps: 4000, batch: 64, weight_decay: 0.05, learning_rate: 0.005, horizon_decay: 0.85, history_dropout: 0.5}
