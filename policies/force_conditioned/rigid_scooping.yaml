# Scooping with a rigid spoon from a hidden floor. docs/scooping.md has the search for the deployment settings.
prefix: variants
like: scooping
methods:
  diffusion:
    changes: {network: {head: diffusion, force: true}}
    deployment: {stiffness: 200, rotational_stiffness: 15, executed_steps: 8, temperature: 0}
  diffusion_pose_only:
    changes: {network: {head: diffusion, force: false}}
    deployment: {stiffness: 500, rotational_stiffness: 15, executed_steps: 8, temperature: 0}
  diffusion_position_only:
    weights: diffusion_pose_only
    deployment: {yielding: false, stiffness: 200, rotational_stiffness: 3, executed_steps: 4}

sizes:
  cpu: &pressed {scoops: {task: RigidScoop, press: 4}}
  paper: *pressed
