title: VT-MUSE's ablations
description: >-
  Each variant has an encoder and policies of its own, with vt_muse's data, steps, training seed and deployment.
  The paper's means, on other tasks, are 0.55 in full, 0.27 after Stage I only, 0.37 without RGB, 0.39 without depth flow,
  0.42 without the temporal loss, and 0.37, 0.40 and 0.41 with windows of 3, 4 and 6.
tasks: [LiftBottle, PullKey, InsertHole, InsertHDMI]
episodes: 100
tactile: true
methods:
  vt_muse: both stages, and a window of 5 frames
  stage_1_only: the policy reads Stage I's states
  no_rgb: no reconstruction of the hidden frames
  no_depth_flow: no prediction of the change in tactile depth
  no_temporal: no temporal contrast in Stage I
  window_3: a window of 3 frames
  window_4: of 4
  window_6: of 6
differences:
  - [[stage_1_only, vt_muse], ""]
  - [[no_rgb, vt_muse], ""]
  - [[no_depth_flow, vt_muse], ""]
  - [[no_temporal, vt_muse], ""]
  - [[window_3, vt_muse], ""]
  - [[window_4, vt_muse], ""]
  - [[window_6, vt_muse], ""]
shown: [vt_muse]
