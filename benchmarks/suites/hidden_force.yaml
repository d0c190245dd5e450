title: Transfer on the hidden-force tasks
description: >-
  Each policy was pretrained with vision alone on four tasks whose hidden state only force reveals. Some then learned to
  read force on a sibling of each. A score on a pretraining task is backward transfer, and one on a sibling is forward
  transfer.
tasks: [CrustScrape, BentBore, ClickSeat, Dose, CurvedCrustScrape, SquareBentBore, ClickBattery, PourOff]
groups:
  pretraining: [CrustScrape, BentBore, ClickSeat, Dose]
  fine-tuning: [CurvedCrustScrape, SquareBentBore, ClickBattery, PourOff]
methods:
  muse: force in the policy; fine-tuned with experience replay, and never taught the pretraining tasks' force
  all_force: force in the policy; muse, taught with force on every task, which is the ceiling for transfer
  no_er: force in the policy; fine-tuned without experience replay
  no_pretrain: force in the policy; trained on the fine-tuning tasks alone, from nothing
  diffusion_policy: force in the policy; experience replay, but no video prediction
  pretrain_only: force in the controller alone; pretrained on vision, and not fine-tuned
  no_ft: force in the controller alone; fine-tuned for as long as muse
  tuned_compliance: force in the controller alone; learns the expert's commanded targets
  observer: force in the controller alone; the same, given its own commands and the force that its deflection implies
  position_only: position control, with no force sensing at all; the weights of no_ft
headline: [muse, all_force, no_ft, observer]
differences:
  - [[muse, pretrain_only], backward transfer]
  - [[muse, no_pretrain], forward transfer]
  - [[muse, no_ft], force in the policy beyond more training]
  - [[all_force, no_ft], force that is taught on every task]
  - [[all_force, tuned_compliance], the same beyond soft control]
  - [[all_force, observer], the same beyond what the deflection tells]
  - [[muse, diffusion_policy], architecture]
shares:
  - [[muse, no_ft, all_force], how much of force's worth has been transferred]
shown: [muse, no_ft]
