title: Forward transfer
description: >-
  These three tasks are among the five that bring force sensing to a policy that was pretrained with vision alone. How much
  do the force, the compliance that it drives, and the pretraining each add?
tasks: [VaseWipe, PegInsert, PickPlace]
methods:
  muse: pretrained, then fine-tuned with force and replay
  muse_no_compliance: the same weights at a fixed stiffness; the predicted force goes unused
  no_ft: fine-tuned for as long, without force
  no_pretrain: with force, on the fine-tuning tasks alone, from nothing
  diffusion_policy: force and replay, no video prediction
  tuned_compliance: no force; learns the expert's commanded targets, at its best fixed stiffness
with_touch: [muse, no_ft, no_pretrain, diffusion_policy, tuned_compliance] # depth drives no compliance
headline: [muse, no_ft, diffusion_policy]
differences:
  - [[muse, no_pretrain], forward transfer]
  - [[muse, no_ft], force]
  - [[muse, muse_no_compliance], adaptive compliance]
  - [[muse, tuned_compliance], force beyond soft control]
  - [[muse, diffusion_policy], architecture]
paper_note: >-
  These come from other hardware and other tasks: a real robot, a far larger model, and 10 or 15 trials a task.
paper: # Tables 1 and 3 of the MuSe paper
  muse: {VaseWipe: 0.767, PegInsert: 0.867, PickPlace: 0.75}
  muse_no_compliance: {VaseWipe: 0.533, PegInsert: 0.733}
  no_ft: {VaseWipe: 0.333, PegInsert: 0.6, PickPlace: 0.75}
  no_pretrain: {VaseWipe: 0.533, PegInsert: 0.4, PickPlace: 0.5}
  diffusion_policy: {VaseWipe: 0.667, PegInsert: 0.667, PickPlace: 0.6}
