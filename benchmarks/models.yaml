# How each model is trained and deployed. `start` names the model that it is fine-tuned from.
# The deployment settings were chosen on the validation split; docs/muse.md has the search.
pretrain_only:
  data: [pretraining]
  deployment: {stiffness: 3000, rotational_stiffness: 3, carry: 1}
muse: &muse
  start: pretrain_only
  data: [finetuning, pretraining]
  network: {force: true}
  deployment: &tuned {stiffness: 3000, rotational_stiffness: 15, carry: 1, compliance: {gain: 1.0}, history_weight: 0.5}
  touch_deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 1, history_weight: 0.5}
muse_no_compliance:
  weights: muse
  deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 1, compliance: null, history_weight: 1}
muse_masked:
  weights: muse
  deployment: {history_weight: 0}
no_er:
  start: pretrain_only
  data: [finetuning]
  network: {force: true}
  deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 1, compliance: {gain: 1.0}}
  touch_deployment: {stiffness: 2000, rotational_stiffness: 15, carry: 1}
no_ft:
  start: pretrain_only
  data: [finetuning, pretraining]
  deployment: {stiffness: 2000, rotational_stiffness: 15, carry: 0.85}
position_only:
  weights: no_ft
  deployment: {yielding: false, stiffness: 3000, rotational_stiffness: 15, carry: 1}
no_pretrain:
  data: [finetuning]
  network: {force: true}
  deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 1, compliance: {gain: 1.0}, history_weight: 0.5}
  touch_deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 0.85}
tuned_compliance:
  start: pretrain_only
  data: [finetuning, pretraining]
  network: {commanded: true}
  deployment: {stiffness: 450, rotational_stiffness: 3}
diffusion_policy_pretrained:
  data: [pretraining]
  network: {family: diffusion_policy}
diffusion_policy:
  start: diffusion_policy_pretrained
  data: [finetuning, pretraining]
  network: {family: diffusion_policy, force: true}
  deployment: {stiffness: 3000, rotational_stiffness: 15, carry: 1, compliance: {gain: 1.2}, history_weight: 0.5}
  touch_deployment: {stiffness: 2000, rotational_stiffness: 3, carry: 1, history_weight: 0.5}

# The ablations all get the same shorter fine-tuning, and muse's deployment with the force history at full weight.
pretrain_no_video:
  data: [pretraining]
  network: {mode_weights: &policy_only [0, 0, 0, 1, 0]}
full: &ablation
  <<: *muse
  budget: 0.2
  deployment: {<<: *tuned, history_weight: 1}
early_only: {<<: *ablation, network: {force: true, late_fusion: none}}
late_only: {<<: *ablation, network: {force: true, early_fusion: none}}
linear_fusion: {<<: *ablation, network: {force: true, early_fusion: linear}}
additive_fusion: {<<: *ablation, network: {force: true, early_fusion: additive}}
film_fusion: {<<: *ablation, network: {force: true, late_fusion: film}}
no_video: {<<: *ablation, start: pretrain_no_video, network: {force: true, mode_weights: *policy_only}}
no_video_in_finetuning: {<<: *ablation, network: {force: true, mode_weights: *policy_only}}
no_replay: {<<: *ablation, data: [finetuning]}
replay_10: {<<: *ablation, training: {replay_share: 0.1}}
replay_30: {<<: *ablation, training: {replay_share: 0.3}}
replay_90: {<<: *ablation, training: {replay_share: 0.9}}
