# How each scooping policy is trained and deployed. docs/scooping.md has the search for the deployment settings.
diffusion:
  network: {head: diffusion, force: true}
  deployment: {stiffness: 200, rotational_stiffness: 3, executed_steps: 4, temperature: 0}
act:
  network: {head: act, force: true}
  deployment: {stiffness: 200, rotational_stiffness: 3, executed_steps: 4, temperature: 0}
flow:
  network: {head: flow, force: true}
  deployment: {stiffness: 500, rotational_stiffness: 15, executed_steps: 4, temperature: 0}
diffusion_pose_only:
  network: {head: diffusion, force: false}
  deployment: {stiffness: 3000, rotational_stiffness: 15, executed_steps: 4, temperature: 0}
act_pose_only:
  network: {head: act, force: false}
  deployment: {stiffness: 3000, rotational_stiffness: 3, executed_steps: 4, temperature: 0}
flow_pose_only:
  network: {head: flow, force: false}
  deployment: {stiffness: 500, rotational_stiffness: 3, executed_steps: 4, temperature: 0}
diffusion_real_views:
  network: {head: diffusion, force: true}
  augmentation: {novel_share: 0}
  deployment: {stiffness: 500, rotational_stiffness: 3, executed_steps: 8, temperature: 0}
