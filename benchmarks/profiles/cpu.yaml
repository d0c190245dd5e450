# About a million parameters, trained from nothing on two cores, with no downloads.
episodes:
  pretraining: {WhiteboardWipe: 2000, PegInsertDiverse: 2400, PickPlaceDiverse: 2500}
  finetuning: {VaseWipe: 1200, PegInsert: 2000, PickPlace: 1500}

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
  batch: 192
  optimiser: muon
  learning_rate: 0.002
  warmup: 100
  ema: 0.995
  threads: 1
  horizon_decay: 0.85
  history_dropout: 0.5
  opening_share: 0.05

finetuning:
  <<: *training
  steps: 4500
  learning_rate: 0.0015
  wrench_dropout: 0.15
