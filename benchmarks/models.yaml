# How each model is trained and deployed. `start` names the model that it is fine-tuned from.
# The deployment settings were chosen on the validation split; docs/muse.md has the search.
pretrain_only:
  family: muse
  data: [pretraining]
  deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 0.85}
muse:
  start: pretrain_only
  data: [finetuning, pretraining]
  force: true
  deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 0.5, compliance: {gain: 1.3}}
no_er:
  start: pretrain_only
  data: [finetuning]
  force: true
  deployment: {stiffness: 800, compliance: {gain: 1.0}}
diffusion_policy_pretrained:
  family: diffusion_policy
  data: [pretraining]
diffusion_policy:
  family: diffusion_policy
  start: diffusion_policy_pretrained
  data: [finetuning, pretraining]
  force: true
  deployment: {stiffness: 2000, rotational_stiffness: 30, compliance: {gain: 1.0}}
