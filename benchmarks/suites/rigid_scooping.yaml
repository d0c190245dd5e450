title: Scooping with a rigid spoon from a hidden floor
description: >-
  The spoon has no give, and soup hides the height of the bowl's floor. Policies learn from replays of a script's tracked
  poses, in which the arm yields and presses with 4 N. What do they score under position control, with force in the
  controller, and with force in the policy?
tasks: [RigidScoop]
episodes: 100
methods:
  diffusion: force in the policy; pose and wrench in, reference pose and wrench out
  diffusion_pose_only: force in the controller alone; no wrench in or out of the policy
  diffusion_position_only: position control; diffusion_pose_only's weights, on an arm that does not yield
headline: [diffusion, diffusion_pose_only]
differences:
  - [[diffusion_pose_only, diffusion_position_only], force in the controller]
  - [[diffusion, diffusion_pose_only], force in the policy]
