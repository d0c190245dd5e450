# How each model is trained and deployed. `start` names the model that it is fine-tuned from.
pretrain_only:
  family: muse
  data: [pretraining]
muse:
  start: pretrain_only
  data: [finetuning, pretraining]
  force: true
  deployment: {compliance: {}}
no_er:
  start: pretrain_only
  data: [finetuning]
  force: true
  deployment: {compliance: {}}
diffusion_policy_pretrained:
  family: diffusion_policy
  data: [pretraining]
diffusion_policy:
  family: diffusion_policy
  start: diffusion_policy_pretrained
  data: [finetuning, pretraining]
  force: true
  deployment: {compliance: {}}
