title: Scooping from vision-only demonstrations
description: >-
  A script moves a spoon for five minutes, and only its tracked pose is kept. The arm replays that, and recovers the force from
  its joint torques. Do policies that predict a reference wrench as well as a pose scoop better, and do novel views let them bear
  a moved camera?
tasks: [Scoop]
episodes: 100
replays: 10
methods:
  diffusion: force in the policy; a FiLM-conditioned 1D U-Net; pose and wrench in, reference pose and wrench out
  act: the same with ACT's transformer
  flow: the same U-Net, by flow matching
  diffusion_pose_only: force in the controller alone; no wrench in or out of the policy
  act_pose_only: likewise
  flow_pose_only: likewise
  diffusion_real_views: diffusion, trained without novel views
conditions:
  camera_moved: [diffusion, diffusion_real_views]
headline: [diffusion, diffusion_pose_only]
differences:
  - [[diffusion, diffusion_pose_only], force in the policy]
  - [[act, act_pose_only], force in the policy]
  - [[flow, flow_pose_only], force in the policy]
  - [[diffusion, diffusion_real_views], novel views]
  - [[diffusion+camera_moved, diffusion_real_views+camera_moved], "novel views, under a moved camera"]
shown: [diffusion, act, flow, diffusion_pose_only, act_pose_only, flow_pose_only]
paper_note: These are success rates of a real robot, with its own spoon and pasta and a ResNet-18.
paper:
  diffusion: {Scoop: 0.975}
  diffusion_pose_only: {Scoop: 0.825}
