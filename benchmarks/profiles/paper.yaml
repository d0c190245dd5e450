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
