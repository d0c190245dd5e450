title: Force ladder
description: >-
  How much of each contact task can be done without feeling? The two blind scripts know the geometry only as well as a
  camera could, and use the best settings that a search found on the validation split. The expert knows more than they
  do, so its lead shows only that the task is hard to do blind. What sensing adds is shown by muse, with and without it.
tasks: [WhiteboardWipe, VaseWipe, PegInsert, PegInsertDiverse]
episodes: 100
methods:
  rigid: position control, no force anywhere
  compliant: soft, with a push and a wiggle, no feedback
  expert: feels its way
  muse: learned, from observations alone
  muse_masked: the same, with its force history masked
differences:
  - [[expert, rigid], ""]
  - [[expert, compliant], ""]
  - [[muse, compliant], ""]
  - [[muse_masked, compliant], ""]
  - [[muse, muse_masked], ""]
scripts: # the best on validation episodes of everything that the searches found, for either peg task
  rigid:
    WhiteboardWipe: {depth: -0.008, creep: 0.00221, slide: 0.00685}
    VaseWipe: {depth: -0.00234, creep: 0.000794, slide: 0.00121}
    PegInsert: &rigid_peg
      {speed: 0.013, overshoot: 0.005, swing: 0.0944, swing_hz: 0.115, pivot: -0.00917, circle: 0.00407, circle_hz: 3.19}
    PegInsertDiverse: *rigid_peg
  compliant:
    WhiteboardWipe: &soft_wipe {depth: 0.000917, creep: 0.00108, slide: 0.00109, stiffness: 21.7, rotational: 10.3, push: 16.4}
    VaseWipe: *soft_wipe
    PegInsert: &soft_peg
      {speed: 0.00868, overshoot: 0.005, swing: 0.123, swing_hz: 0.637, pivot: -0.00262, circle: 0.00146, circle_hz: 2.16,
       stiffness: 67.4, rotational: 1.9, push: 6.9, peck: 0.55, peck_hz: 0.3}
    PegInsertDiverse: *soft_peg
