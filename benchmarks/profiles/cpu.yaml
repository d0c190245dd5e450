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
