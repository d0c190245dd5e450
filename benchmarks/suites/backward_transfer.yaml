title: Backward transfer
description: >-
  Each policy was pretrained with vision alone on many tasks, these three among them. Some then gained force sensing
  from five other tasks. Does the new sense help on the old tasks, where force was never taught?
tasks: [WhiteboardWipe, PegInsertDiverse, PickPlaceDiverse]
methods:
  muse: fine-tuned with force and replay
  pretrain_only: vision alone, not fine-tuned
  no_er: fine-tuned with force, without replay
  diffusion_policy: force and replay, no video prediction
  no_ft: fine-tuned for as long as muse, without force
  tuned_compliance: no force; learns the expert's commanded targets, at its best fixed stiffness
with_touch: [muse, pretrain_only, no_er, diffusion_policy, no_ft, tuned_compliance]
headline: [muse, no_ft, diffusion_policy]
differences:
  - [[muse, pretrain_only], backward transfer]
  - [[no_er, pretrain_only], the same without replay]
  - [[muse, no_ft], force beyond more training]
  - [[muse, tuned_compliance], force beyond soft control]
  - [[muse, diffusion_policy], architecture]
paper_note: >-
  These come from other hardware and other tasks: a real robot, a far larger model, and 10 or 15 trials a task.
paper: # Table 4 of the MuSe paper
  muse: {WhiteboardWipe: 0.833, PegInsertDiverse: 0.667, PickPlaceDiverse: 0.65}
  pretrain_only: {WhiteboardWipe: 0.567, PegInsertDiverse: 0.533, PickPlaceDiverse: 0.55}
  no_er: {WhiteboardWipe: 0.033, PegInsertDiverse: 0.133, PickPlaceDiverse: 0.55}
  diffusion_policy: {WhiteboardWipe: 0.433, PegInsertDiverse: 0.333, PickPlaceDiverse: 0.6}
