# How each visuotactile policy is trained and deployed. docs/vt-muse.md has the search for the deployment settings.
vt_muse: &vt_muse
  pretraining: stage_2
  deployment: &tuned {stiffness: 1000, rotational_stiffness: 3}
act_vision:
  policy: {touch: null}
  deployment: *tuned
act_position_only:
  weights: act_vision
  deployment: {yielding: false, stiffness: 700, rotational_stiffness: 15}
act_touch:
  deployment: *tuned
act_pretrained:
  pretraining: touch_coder
  deployment: {stiffness: 1000, rotational_stiffness: 15}

stage_1_only: {<<: *vt_muse, pretraining: stage_1}
no_rgb: {<<: *vt_muse, latent: {rgb_weight: 0}}
no_depth_flow: {<<: *vt_muse, latent: {flow_weight: 0}}
no_temporal: {<<: *vt_muse, encoder: {temporal_weight: 0}}
window_3: {<<: *vt_muse, encoder: {window: 3}}
window_4: {<<: *vt_muse, encoder: {window: 4}}
window_6: {<<: *vt_muse, encoder: {window: 6}}
