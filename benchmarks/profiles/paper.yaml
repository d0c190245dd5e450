# The paper's sizes and optimiser settings, with pretrained encoders. It needs a large GPU and the `pretrained` extra.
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

pretraining: &training
  steps: 100000 # the paper trains until the validation loss settles, and gives no count
  batch: 40
  learning_rate: 0.0001
  warmup: 1000
  ema: 0.9999

finetuning:
  <<: *training
  steps: 50000

visuotactile:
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
    flow: &depths {shape: [120, 320], patch: [20, 20], code: 64, hidden: 1024}
  policy:
    vision: &resnet {kind: resnet18, weights: microsoft/resnet-18}
    touch: *resnet
    transformer: {width: 512, layers: 4, heads: 8, mlp_ratio: 6}
    steps_per_token: 1
    style_size: 32
  touch_decoder: *depths
  training: # the encoder's steps are 30 and 20 passes over the UniVTAC tasks' windows
    stage_1: &adamw {steps: 15000, batch: 64, learning_rate: 0.0001, weight_decay: 0.01, warmup: 500, ema: 0.999}
    stage_2: {<<: *adamw, steps: 10000}
    touch_coder: {<<: *adamw, steps: 10000}
    policy: {<<: *adamw, steps: 6000}

scooping: # the paper gives the ResNet and the horizons; the other sizes are Diffusion Policy's and ACT's usual ones
  scoops: {demonstrations: 39, image_size: 224, views: 8, view_distance: 0.05}
  network:
    vision: *resnet
    vision_width: 32
    width: 256
    unet_channels: [256, 512, 1024]
    transformer: {width: 512, layers: 4, heads: 8, mlp_ratio: 6}
    steps_per_token: 1
    style_size: 32
  augmentation: {novel_share: 0.7, kick: 0.008, kick_decay: 0.8, force_noise: 3}
  training: {<<: *adamw, steps: 30000, history_dropout: 0.5}
