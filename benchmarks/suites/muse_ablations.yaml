title: MuSe's ablations
description: >-
  Every model here has one training seed, and muse's deployment with the force history at full weight. On the
  hidden-force tasks, each gets muse's whole training. On the papers' tasks, each gets the main suites' pretraining and a
  fifth of their fine-tuning steps, the full one too. So compare those with each other, and not with the shipped
  checkpoints.
tasks:
  [CrustScrape, BentBore, ClickSeat, Dose, CurvedCrustScrape, SquareBentBore, ClickBattery, PourOff,
   WhiteboardWipe, PegInsertDiverse, PickPlaceDiverse, VaseWipe, PegInsert, PickPlace]
groups:
  pretraining: [CrustScrape, BentBore, ClickSeat, Dose]
  fine-tuning: [CurvedCrustScrape, SquareBentBore, ClickBattery, PourOff]
episodes: 30
force_episodes: 5
force_studies: [hidden_force, transfer]
methods:
  full: prepended force tokens, cross-attention adapters, video prediction, and replay with all samples equally likely
  early_only: no adapters
  late_only: no force tokens
  linear_fusion: force joins each visual token through a new linear projection, in place of the force tokens
  additive_fusion: the same, through a projection that starts at zero
  film_fusion: FiLM adapters in place of cross-attention
  no_video: policy mode alone, in pretraining and in fine-tuning
  no_video_in_finetuning: policy mode alone, in fine-tuning
  no_replay: no pretraining samples in fine-tuning
  replay_10: 10% of each batch is replayed
  replay_30: 30% is
  replay_90: 90% is
differences:
  - [[early_only, full], ""]
  - [[late_only, full], ""]
  - [[linear_fusion, full], ""]
  - [[additive_fusion, full], ""]
  - [[film_fusion, full], ""]
  - [[no_video, full], ""]
  - [[no_video_in_finetuning, full], ""]
  - [[no_replay, full], ""]
  - [[replay_10, full], ""]
  - [[replay_30, full], ""]
  - [[replay_90, full], ""]
shown: [full]
