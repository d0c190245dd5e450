title: Force ladder
description: >-
  Does each contact task need position control, force in the controller, or force in the policy? The two blind scripts
  read no force themselves, know the geometry only as well as a camera could, and use the best settings that a search
  found on the validation split. The expert knows more than they do, so its lead shows only that the task is hard to do
  blind. Where both scripts fall short on a task with a hidden state, small networks are trained on that very task, with
  force and without, for its certificate.
tasks:
  [CrustScrape, CurvedCrustScrape, BentBore, SquareBentBore, ClickSeat, ClickBattery, Dose, PourOff,
   WhiteboardWipe, VaseWipe, RagWipe, SpongeWipe, PegInsert, PegInsertDiverse, RectangularPegInsert, PurplePegInsert,
   WhitePegInsert, GreenPegInsert, EthernetInsert, ConnectorInsert, LightbulbInsert, SkewerZucchini, OpenDrawer,
   OpenCupboard, PushDisc, PushT, LiftBottle, PullKey, InsertHole, InsertHDMI, InsertTube, PullDrawer, PressToaster,
   Scoop, RigidScoop]
episodes: 100
methods:
  rigid: position control, by a spring so stiff that the controller hardly gives way
  compliant: force in the controller alone; soft, with a force setpoint and a wiggle
  expert: feels its way
certifies: true
differences:
  - [[expert, rigid], ""]
  - [[expert, compliant], ""]
shown: [compliant, expert]
scripts: # from the searches on validation episodes; the peg tasks share the best that was found for any of them
  rigid:
    CrustScrape: {first: -0.544, second: 0.07, length: 0.0117, passes: 11.5, speed: 0.0061, press: 14}
    CurvedCrustScrape: {first: 0.302, second: -0.178, length: 0.00817, passes: 12.8, speed: 0.00565, press: 6.4}
    BentBore: {feed: 0.00093, straight: 0.0145, x: 0.00786, y: 0.00413, early_x: 1.1, early_y: 0.0096}
    SquareBentBore: {feed: 0.00146, straight: 0.0144, x: 0.00727, y: 0.0112, early_x: 1.23, early_y: 0.00164}
    ClickSeat: {advance: 0.00126, depth: 0.0239}
    ClickBattery: {advance: 0.00187, depth: 0.0694}
    Dose: {fill: 0.558, wait: 3.51}
    PourOff: {fill: 0.43, wait: 5.29}
    WhiteboardWipe: {depth: -0.008, creep: 0.00221, slide: 0.00685}
    VaseWipe: {depth: -0.00234, creep: 0.000794, slide: 0.00121}
    PegInsert: &rigid_peg
      {speed: 0.013, overshoot: 0.005, swing: 0.0944, swing_hz: 0.115, pivot: -0.00917, circle: 0.00407, circle_hz: 3.19}
    PegInsertDiverse: *rigid_peg
    RectangularPegInsert: *rigid_peg
    PurplePegInsert: *rigid_peg
    WhitePegInsert: *rigid_peg
    GreenPegInsert: *rigid_peg
    RagWipe: {depth: -0.00871, creep: 0.00256, slide: 0.008}
    SpongeWipe: {depth: -0.0111, creep: 0.00273, slide: 0.008}
    EthernetInsert:
      {speed: 0.00617, overshoot: 0.00926, swing: 0.0137, swing_hz: 0.928, pivot: -0.01, circle: 0.000585, circle_hz: 4}
    ConnectorInsert:
      {speed: 0.00542, overshoot: 0.005, swing: 0, swing_hz: 0.177, pivot: 0.04, circle: 0.000588, circle_hz: 4}
    LightbulbInsert:
      {speed: 0.00935, overshoot: -0.000645, swing: 0.0854, swing_hz: 0.588, pivot: -0.00454, circle: 0,
       circle_hz: 0.772}
    SkewerZucchini:
      {speed: 0.00846, overshoot: 0.00756, swing: 0.0807, swing_hz: 0.119, pivot: 0.0102, circle: 0.000993,
       circle_hz: 0.38}
    OpenDrawer: {pace: 0.008, closing: 0.00189}
    OpenCupboard: {pace: 0.00862, closing: 0.00104}
    PushDisc: {speed: 0.00265, turning: 598}
    PushT: {speed: 0.0024, turning: 1200}
    LiftBottle: {swing: 0.0372, depth: -0.012}
    PullKey: {aim: 0.00114, speed: 0.00362, wiggle: 0.0182, wiggle_hz: 0.963}
    InsertHole:
      {speed: 0.0198, overshoot: -0.00115, swing: 0.47, swing_hz: 0.1, pivot: 0.00593, circle: 0.000768,
       circle_hz: 1.74}
    InsertHDMI:
      {speed: 0.00376, overshoot: 0.01, swing: 0, swing_hz: 0.359, pivot: 0.0122, circle: 0.000516, circle_hz: 0.927}
    InsertTube:
      {speed: 0.00993, overshoot: -0.000892, swing: 0.0244, swing_hz: 0.193, pivot: 0.0373, circle: 0.000813,
       circle_hz: 2.73}
    PullDrawer: {pace: 0.00971, closing: 0.00426, end: 1.53}
    PressToaster: {pace: 0.0257, closing: 0.00186, end: 0.921}
    Scoop: {depth: 0.0057}
    RigidScoop: {floor: 0.00414, depth: -0.00209}
  compliant:
    CrustScrape:
      {first: -0.505, second: 0.167, length: 0.0144, passes: 11.3, speed: 0.00508, press: 14, stiffness: 49.5,
       rotational: 21.3, push: 13}
    CurvedCrustScrape:
      {first: 0.314, second: -0.275, length: 0.00946, passes: 11.9, speed: 0.00464, press: 6.54, stiffness: 2260,
       rotational: 0.312, push: 9.22}
    BentBore:
      {feed: 0.00143, straight: 0.0086, x: 0.00837, y: 0.00498, early_x: 1.41, early_y: 0.219, stiffness: 33.9,
       rotational: 3.62, push: 2.78}
    SquareBentBore:
      {feed: 0.00132, straight: 0.016, x: 0.00776, y: 0.00822, early_x: 1.36, early_y: 0.0392, stiffness: 1310,
       rotational: 0.883, push: 0.977}
    ClickSeat: {advance: 0.00158, depth: 0.021, stiffness: 20, rotational: 0.1, push: 11.8}
    ClickBattery: {advance: 0.00148, depth: 0.0807, stiffness: 462, rotational: 23.8, push: 6.65}
    Dose: {fill: 0.556, wait: 17, stiffness: 27.9, rotational: 12.1, push: 1.2}
    PourOff: {fill: 0.454, wait: 5.39, stiffness: 2530, rotational: 2.47, push: 4.66}
    WhiteboardWipe: &soft_wipe {depth: 0.000917, creep: 0.00108, slide: 0.00109, stiffness: 21.7, rotational: 10.3, push: 16.4}
    VaseWipe: *soft_wipe
    PegInsert: &soft_peg
      {speed: 0.00868, overshoot: 0.005, swing: 0.123, swing_hz: 0.637, pivot: -0.00262, circle: 0.00146, circle_hz: 2.16,
       stiffness: 67.4, rotational: 1.9, push: 6.9, peck: 0.55, peck_hz: 0.3}
    PegInsertDiverse: *soft_peg
    RectangularPegInsert: *soft_peg
    PurplePegInsert: *soft_peg
    WhitePegInsert: *soft_peg
    GreenPegInsert: *soft_peg
    RagWipe: {depth: 0.00315, creep: 0.000134, slide: 0.00456, stiffness: 48.2, rotational: 13.7, push: 9.75}
    SpongeWipe: {depth: -0.00801, creep: 0.00169, slide: 0.00106, stiffness: 37.3, rotational: 4.58, push: 11.6}
    EthernetInsert:
      {speed: 0.00827, overshoot: 0.00946, swing: 0.175, swing_hz: 0.425, pivot: 0.021, circle: 0.00498, circle_hz: 3.5,
       stiffness: 201, rotational: 7.53, push: 8.95, peck: 0.794, peck_hz: 2.3}
    ConnectorInsert:
      {speed: 0.0102, overshoot: 0.00809, swing: 0.17, swing_hz: 0.505, pivot: 0.00291, circle: 0.000781,
       circle_hz: 1.9, stiffness: 1370, rotational: 4.78, push: 6.64, peck: 0.864, peck_hz: 1.29}
    LightbulbInsert:
      {speed: 0.0119, overshoot: 0.00982, swing: 0.247, swing_hz: 0.196, pivot: 0.0199, circle: 0.00446,
       circle_hz: 1.19, stiffness: 208, rotational: 7.02, push: 8.17, peck: 0.95, peck_hz: 0.306}
    SkewerZucchini:
      {speed: 0.00918, overshoot: 0.00867, swing: 0.327, swing_hz: 0.338, pivot: 0.0186, circle: 0.00161,
       circle_hz: 1.4, stiffness: 109, rotational: 0.933, push: 16, peck: 0.341, peck_hz: 1.51}
    OpenDrawer: {pace: 0.0257, closing: 0.00186, stiffness: 24.6, rotational: 0.11}
    OpenCupboard: {pace: 0.0257, closing: 0.00186, stiffness: 24.6, rotational: 0.11}
    PushDisc: {speed: 0.00308, turning: 135, stiffness: 3000, rotational: 30}
    PushT: {speed: 0.00114, turning: 849, stiffness: 1030, rotational: 0.392}
    LiftBottle: {swing: 0.0279, depth: -0.0013, stiffness: 24.6, rotational: 0.11}
    PullKey: {aim: -0.0689, speed: 0.0149, wiggle: 0.129, wiggle_hz: 1.06, stiffness: 137, rotational: 29.5, push: 17.7}
    InsertHole:
      {speed: 0.016, overshoot: 0.0017, swing: 0.0422, swing_hz: 1.75, pivot: 0.0109, circle: 0.00196,
       circle_hz: 0.426, stiffness: 35.3, rotational: 1.97, push: 10.2, peck: 0.778, peck_hz: 1.47}
    InsertHDMI:
      {speed: 0.00908, overshoot: -0.00527, swing: 0.162, swing_hz: 0.116, pivot: 0.0191, circle: 0.00212,
       circle_hz: 1.65, stiffness: 287, rotational: 1.08, push: 6.34, peck: 0.0609, peck_hz: 3.83}
    InsertTube:
      {speed: 0.0199, overshoot: 0.00211, swing: 0.286, swing_hz: 0.239, pivot: -0.00637, circle: 0.0000895,
       circle_hz: 1.35, stiffness: 52.1, rotational: 26.1, push: 1.93, peck: 0.678, peck_hz: 0.834}
    PullDrawer: {pace: 0.0455, closing: 0.00288, end: 1.39, stiffness: 242, rotational: 2.05, push: 14.1}
    PressToaster: {pace: 0.015, closing: 0.00269, end: 1.57, stiffness: 335, rotational: 0.438, push: 4.35}
    Scoop: {depth: 0.0103, stiffness: 23.7, rotational: 6.42, push: 3.16}
    RigidScoop: {floor: 0.0112, depth: 0.00196, stiffness: 284, rotational: 8.84, push: 7.46}
