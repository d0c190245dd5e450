title: Backward transfer
description: >-
  Each policy was pretrained on these three tasks with vision alone. All but pretrain_only then gained force sensing
  from three other tasks. Does the new sense help on the old tasks, where force was never taught?
tasks: [WhiteboardWipe, PegInsertDiverse, PickPlaceDiverse]
episodes: 50
methods:
  muse: fine-tuned with force and replay
  pretrain_only: vision alone, not fine-tuned
  no_er: fine-tuned with force, without replay
  diffusion_policy: force and replay, no video prediction
paper: # Table 4 of the MuSe paper
  muse: {WhiteboardWipe: 0.833, PegInsertDiverse: 0.667, PickPlaceDiverse: 0.65}
  pretrain_only: {WhiteboardWipe: 0.567, PegInsertDiverse: 0.533, PickPlaceDiverse: 0.55}
  no_er: {WhiteboardWipe: 0.033, PegInsertDiverse: 0.133, PickPlaceDiverse: 0.55}
  diffusion_policy: {WhiteboardWipe: 0.433, PegInsertDiverse: 0.333, PickPlaceDiverse: 0.6}
