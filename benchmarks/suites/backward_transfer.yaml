title: Backward transfer
description: >-
  Each policy was pretrained with vision alone on many tasks, these three among them. Some then learned to read force
  on five other tasks. Does the new sense help on the old tasks, where force was never taught?
tasks: [WhiteboardWipe, PegInsertDiverse, PickPlaceDiverse]
methods:
  muse: force in the policy; fine-tuned with experience replay
  pretrain_only: force in the controller alone; pretrained on vision, and not fine-tuned
  no_er: force in the policy; fine-tuned without experience replay
  diffusion_policy: force in the policy; experience replay, but no video prediction
  no_ft: force in the controller alone; fine-tuned for as long as muse
  tuned_compliance: force in the controller alone; learns the expert's commanded targets, at its best fixed stiffness
  position_only: position control, with no force sensing at all; the weights of no_ft
with_touch: [muse, pretrain_only, no_er, diffusion_policy, no_ft, tuned_compliance, position_only]
headline: [muse, no_ft, diffusion_policy]
differences:
  - [[muse, pretrain_only], backward transfer]
  - [[no_er, pretrain_only], the same without replay]
  - [[muse, no_ft], force in the policy beyond more training]
  - [[muse, tuned_compliance], force in the policy beyond soft control]
  - [[no_ft, position_only], force in the controller]
  - [[muse, diffusion_policy], architecture]
paper_note: >-
  These come from other hardware and other tasks: a real robot, a far larger model, and 10 or 15 trials a task.
paper: # Table 4 of the MuSe paper
  muse: {WhiteboardWipe: 0.833, PegInsertDiverse: 0.667, PickPlaceDiverse: 0.65}
  pretrain_only: {WhiteboardWipe: 0.567, PegInsertDiverse: 0.533, PickPlaceDiverse: 0.55}
  no_er: {WhiteboardWipe: 0.033, PegInsertDiverse: 0.133, PickPlaceDiverse: 0.55}
  diffusion_policy: {WhiteboardWipe: 0.433, PegInsertDiverse: 0.333, PickPlaceDiverse: 0.6}
