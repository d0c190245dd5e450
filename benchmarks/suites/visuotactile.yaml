title: Visuotactile manipulation
description: >-
  Each task has its own policy, learned from 50 scripted demonstrations. What does touch add, and what does a memory of
  sight and touch that was pretrained without actions?
groups:
  UniVTAC: [LiftBottle, PullKey, InsertHole, InsertHDMI]
  physical: [InsertTube, WhiteboardWipe, PullDrawer, PressToaster]
tasks: [LiftBottle, PullKey, InsertHole, InsertHDMI, InsertTube, WhiteboardWipe, PullDrawer, PressToaster]
episodes: 100
tactile: true
methods:
  vt_muse: touch in the policy; act_touch, which also reads VT-MUSE's frozen encoder
  act_vision: force in the controller alone; the present frame and pose
  act_touch: touch in the policy; the present frame, pose and tactile images
  act_pretrained: touch in the policy; act_touch, with a tactile encoder pretrained on single frames of VT-MUSE's data
  act_position_only: position control, with no force sensing at all; the weights of act_vision
headline: [vt_muse, act_touch, act_vision]
differences:
  - [[vt_muse, act_touch], the memory]
  - [[vt_muse, act_pretrained], against single-frame pretraining]
  - [[vt_muse, act_vision], touch and the memory]
  - [[act_touch, act_vision], touch]
  - [[act_vision, act_position_only], force in the controller]
paper_note: >-
  These come from other tasks and far larger models: UniVTAC's simulator, and a real robot with 20 trials a task.
paper:
  vt_muse:
    {LiftBottle: 0.84, PullKey: 0.38, InsertHole: 0.68, InsertHDMI: 0.31, InsertTube: 0.95, WhiteboardWipe: 0.95,
     PullDrawer: 1.0, PressToaster: 0.9}
  act_vision:
    {LiftBottle: 0.42, PullKey: 0.28, InsertHole: 0.19, InsertHDMI: 0.15, InsertTube: 0.05, WhiteboardWipe: 0.15,
     PullDrawer: 0.65, PressToaster: 0.2}
  act_touch: {InsertTube: 0.05, WhiteboardWipe: 0.25, PullDrawer: 0.75, PressToaster: 0.2}
  act_pretrained: {LiftBottle: 0.71, PullKey: 0.45, InsertHole: 0.23, InsertHDMI: 0.17}
