# Transfer on the hidden_force tasks. The deployment settings were chosen on the validation split; docs/muse.md has the search.
prefix: hidden_force
like: transfer
methods:
  pretrain_only:
    data: [pretraining]
    deployment: {stiffness: 2000, rotational_stiffness: 15, carry: 0.85}
  muse: &muse
    start: pretrain_only
    data: [finetuning, pretraining]
    changes: {network: {force: true}}
    deployment: {stiffness: 3000, rotational_stiffness: 15, carry: 1, compliance: {gain: 1.0}}
  muse_no_compliance:
    weights: muse
    deployment: {stiffness: 4000, rotational_stiffness: 15, carry: 0.85, compliance: null}
  muse_masked:
    weights: muse
    deployment: {history_weight: 0}
  all_force:
    <<: *muse
    data: [finetuning, pretraining_with_force]
    deployment: {stiffness: 2000, rotational_stiffness: 15, carry: 1, compliance: {gain: 1.0}}
  no_er:
    <<: *muse
    data: [finetuning]
    deployment: {stiffness: 1500, rotational_stiffness: 15, carry: 1, compliance: {gain: 1.0}}
  no_pretrain:
    data: [finetuning]
    changes: {network: {force: true}}
    deployment: {stiffness: 1500, rotational_stiffness: 3, carry: 1, compliance: {gain: 1.2}}
  no_ft:
    start: pretrain_only
    data: [finetuning, pretraining]
    deployment: {stiffness: 1500, rotational_stiffness: 3, carry: 0.85}
  position_only:
    weights: no_ft
    deployment: {yielding: false, stiffness: 1500, rotational_stiffness: 3, carry: 0.85}
  tuned_compliance:
    start: pretrain_only
    data: [finetuning, pretraining]
    changes: {network: {commanded: true}}
    deployment: {stiffness: 2000, rotational_stiffness: 3}
  observer:
    start: pretrain_only
    data: [finetuning, pretraining]
    changes: {network: {commanded: true, force: true, observer: true}}
    deployment: {stiffness: 1250, rotational_stiffness: 15}
  diffusion_policy_pretrained:
    data: [pretraining]
    changes: {network: {family: diffusion_policy}}
  diffusion_policy:
    start: diffusion_policy_pretrained
    data: [finetuning, pretraining]
    changes: {network: {family: diffusion_policy, force: true}}
    deployment: {stiffness: 4000, rotational_stiffness: 15, carry: 1, compliance: {gain: 1.2}}

  # The ablations get muse's whole budget and its deployment.
  pretrain_no_video:
    data: [pretraining]
    changes: {network: {mode_weights: &policy_only [0, 0, 0, 1, 0]}}
  full: *muse
  early_only: {<<: *muse, changes: {network: {force: true, late_fusion: none}}}
  late_only: {<<: *muse, changes: {network: {force: true, early_fusion: none}}}
  linear_fusion: {<<: *muse, changes: {network: {force: true, early_fusion: linear}}}
  additive_fusion: {<<: *muse, changes: {network: {force: true, early_fusion: additive}}}
  film_fusion: {<<: *muse, changes: {network: {force: true, late_fusion: film}}}
  no_video: {<<: *muse, start: pretrain_no_video, changes: {network: {force: true, mode_weights: *policy_only}}}
  no_video_in_finetuning: {<<: *muse, changes: {network: {force: true, mode_weights: *policy_only}}}
  no_replay: {<<: *muse, data: [finetuning]}
  replay_10: {<<: *muse, changes: {network: {force: true}, finetuning: {replay_share: 0.1}}}
  replay_30: {<<: *muse, changes: {network: {force: true}, finetuning: {replay_share: 0.3}}}
  replay_90: {<<: *muse, changes: {network: {force: true}, finetuning: {replay_share: 0.9}}}

sizes:
  cpu:
    episodes: &episodes
      pretraining: {CrustScrape: 500, BentBore: 400, ClickSeat: 400, Dose: 400}
      finetuning: {CurvedCrustScrape: 500, SquareBentBore: 400, ClickBattery: 400, PourOff: 400}
    network: # Sight has less to tell here than on the papers' tasks, so this one is smaller.
      envelope: true
      patches_per_token: 4
      patch_width: 32
      width: 96
      summary_width: 160
      action_head: {width: 160}
      wrench_head: {width: 64}
      video_head: {width: 64}
      unet_channels: [48, 80, 80]
    pretraining: {steps: 1500, batch: 128, history_dropout: 0.2}
    finetuning: {steps: 3000, batch: 128, history_dropout: 0.2}
  paper:
    episodes: *episodes
