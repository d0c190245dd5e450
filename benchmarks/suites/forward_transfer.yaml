title: Forward transfer
description: >-
  On these tasks, a policy that was pretrained with vision alone learns to read force. How much do the force, the
  compliance that it drives, and the pretraining each add? The first four have a hidden state that only force reveals.
  The other three are the MuSe paper's, and have models of their own.
tasks: [CurvedCrustScrape, SquareBentBore, ClickBattery, PourOff, VaseWipe, PegInsert, PickPlace]
methods:
  muse: force in the policy; pretrained, then fine-tuned with experience replay
  muse_no_compliance: force in the policy; the weights of muse, with the predicted force unused and settings tuned for that
  all_force: force in the policy; muse, taught with force on the pretraining tasks too
  no_ft: force in the controller alone; fine-tuned for as long as muse
  no_pretrain: force in the policy; trained on the fine-tuning tasks alone, from nothing
  diffusion_policy: force in the policy; experience replay, but no video prediction
  tuned_compliance: force in the controller alone; learns the expert's commanded targets, at its best fixed stiffness
  observer: force in the controller alone; the same, given its own commands and the force that its deflection implies
  position_only: position control, with no force sensing at all; the weights of no_ft
with_touch: [muse, no_ft, no_pretrain, diffusion_policy, tuned_compliance, position_only] # depth drives no compliance
headline: [muse, all_force, no_ft, tuned_compliance, observer, diffusion_policy]
differences:
  - [[muse, no_pretrain], forward transfer]
  - [[muse, no_ft], force in the policy]
  - [[muse, muse_no_compliance], adaptive compliance with its own tuned settings]
  - [[muse, tuned_compliance], force in the policy beyond soft control]
  - [[muse, observer], force in the policy beyond what the deflection tells]
  - [[no_ft, position_only], force in the controller]
  - [[muse, diffusion_policy], architecture]
paper_note: >-
  These come from other hardware and other tasks: a real robot, a far larger model, and 10 or 15 trials a task.
paper: # Tables 1 and 3 of the MuSe paper
  muse: {VaseWipe: 0.767, PegInsert: 0.867, PickPlace: 0.75}
  muse_no_compliance: {VaseWipe: 0.533, PegInsert: 0.733}
  no_ft: {VaseWipe: 0.333, PegInsert: 0.6, PickPlace: 0.75}
  no_pretrain: {VaseWipe: 0.533, PegInsert: 0.4, PickPlace: 0.5}
  diffusion_policy: {VaseWipe: 0.667, PegInsert: 0.667, PickPlace: 0.6}
