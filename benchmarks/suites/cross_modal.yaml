title: Cross-modal transfer
description: >-
  Force supervised only the fine-tuning tasks. How well is it predicted on the pretraining tasks, where it was withheld? Each
  method watches held-out demonstrations, and at every camera frame predicts the next 0.8 s of both fingers' wrenches.
  The paper has 8.42 for MuSe and 18.27 for Diffusion Policy, on other hardware and other tasks.
force_episodes: 20
force_studies: [hidden_force, transfer]
methods:
  muse: the mean of 8 samples
  all_force: the same, taught with force on every hidden-force task, which is the ceiling for transfer
  diffusion_policy: the mean of 8 samples
  zero: no force at all
  mean: the mean wrench of the fine-tuning tasks
  last: the last measured wrench, held
with_touch: [muse, diffusion_policy, zero, mean, last]
differences:
  - [[muse, diffusion_policy], ""]
  - [[muse, last], ""]
  - [[muse, all_force], ""]
shown: [muse, diffusion_policy]
plotted:
  [CrustScrape, BentBore, ClickSeat, Dose,
   WhiteboardWipe, RectangularPegInsert, PepperInPot, SkewerZucchini, OpenDrawer, VaseWipe, PegInsert]
