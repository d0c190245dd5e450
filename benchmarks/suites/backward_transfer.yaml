title: Backward transfer
description: >-
  Each policy was pretrained with vision alone on some tasks, these among them. Some then learned to read force on other
  tasks. Does the new sense help on the old tasks, where force was never taught? The first four have a hidden state that
  only force reveals. The other three are the MuSe paper's, and have models of their own.
tasks: [CrustScrape, BentBore, ClickSeat, Dose, WhiteboardWipe, PegInsertDiverse, PickPlaceDiverse]
methods:
  muse: force in the policy; fine-tuned with experience replay
  all_force: force in the policy; muse, taught with force on every task, which is the ceiling for transfer
  pretrain_only: force in the controller alone; pretrained on vision, and not fine-tuned
  no_er: force in the policy; fine-tuned without experience replay
  diffusion_policy: force in the policy; experience replay, but no video prediction
  no_ft: force in the controller alone; fine-tuned for as long as muse
  tuned_compliance: force in the controller alone; learns the expert's commanded targets, at its best fixed stiffness
  observer: force in the controller alone; the same, given its own commands and the force that its deflection implies
  position_only: position control, with no force sensing at all; the weights of no_ft
with_touch: [muse, pretrain_only, no_er, diffusion_policy, no_ft, tuned_compliance, position_only]
headline: [muse, all_force, no_ft, tuned_compliance, observer, diffusion_policy]
differences:
  - [[muse, pretrain_only], backward transfer]
  - [[no_er, pretrain_only], the same without replay]
  - [[muse, no_ft], force in the policy beyond more training]
  - [[muse, tuned_compliance], force in the policy beyond soft control]
  - [[all_force, no_ft], force that is taught on every task]
  - [[all_force, tuned_compliance], the same beyond soft control]
  - [[all_force, observer], the same beyond what the deflection tells]
  - [[no_ft, position_only], force in the controller]
  - [[muse, diffusion_policy], architecture]
shares:
  - [[muse, no_ft, all_force], how much of force's worth has been transferred]
  - [[diffusion_policy, no_ft, all_force], ""]
paper_note: >-
  These come from other hardware and other tasks: a real robot, a far larger model, and 10 or 15 trials a task.
paper: # Table 4 of the MuSe paper
  muse: {WhiteboardWipe: 0.833, PegInsertDiverse: 0.667, PickPlaceDiverse: 0.65}
  pretrain_only: {WhiteboardWipe: 0.567, PegInsertDiverse: 0.533, PickPlaceDiverse: 0.55}
  no_er: {WhiteboardWipe: 0.033, PegInsertDiverse: 0.133, PickPlaceDiverse: 0.55}
  diffusion_policy: {WhiteboardWipe: 0.433, PegInsertDiverse: 0.333, PickPlaceDiverse: 0.6}
