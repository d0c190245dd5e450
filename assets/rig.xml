<!-- A UR5e with a WSG 50-like gripper at a table. Lengths, masses and inertias are from Universal Robots'
     description of the UR5e. Each link's frame is its Denavit-Hartenberg frame before the offsets. -->
<mujoco model="wrenchbench">
  <compiler angle="degree" autolimits="true"/>
  <size memory="4M"/>
  <!-- The no-slip pass stops a held tool from creeping. A high impratio would too, but makes a wedged peg chatter. -->
  <option integrator="discrete" cone="elliptic" impratio="5" noslip_iterations="1" tolerance="1e-6">
    <flag autoreset="disable" island="disable" primalnoslip="enable"/>
  </option>

  <!-- The robot touches fixtures and objects; objects also touch each other. -->
  <default>
    <geom solref=".006 1" solimp=".95 .99 .0005" friction=".6"/>
    <default class="look"><geom contype="0" conaffinity="0" mass="0"/></default>
    <default class="fixture"><geom contype="0" conaffinity="3"/></default>
    <default class="object"><geom contype="2" conaffinity="3"/></default>
    <default class="robot">
      <geom contype="1" conaffinity="0" rgba=".72 .74 .77 1"/>
      <joint armature=".5" damping="2"/>
      <default class="cap"><geom type="cylinder" contype="0" rgba=".49 .68 .82 1"/></default>
      <default class="finger">
        <joint type="slide" range="0 .055" armature=".5" damping="130"/>
        <geom type="box" rgba=".16 .17 .19 1"/>
        <!-- A GelSight Mini's gel. It stiffens as it thins, so a grasp indents it by about 1 mm. -->
        <default class="pad">
          <geom size=".00225 .010375 .012625" rgba=".35 .62 .66 1" priority="2" friction="1.5"
                solref=".011 1" solimp=".7 .99 .002"/>
        </default>
      </default>
    </default>
  </default>

  <asset>
    <texture name="wood" type="2d" builtin="flat" width="128" height="128"/>
    <material name="wood" texture="wood" texrepeat="4 4"/>
  </asset>

  <worldbody>
    <light pos="1.3 -.8 1.8" dir="-.48 .45 -1"/>
    <camera name="external" pos=".9 -.42 .40" xyaxes=".73 .68 0 -.31 .33 .89" fovy="42"/>
    <geom name="table" class="fixture" type="plane" pos=".4 0 0" size=".9 .9 .1" material="wood" rgba="1 1 1 1"/>
    <geom class="cap" size=".075 .05" pos="0 0 .05" rgba=".3 .31 .33 1"/>
    <body name="shoulder" childclass="robot" pos="0 0 .1625">
      <joint name="shoulder_pan"/>
      <inertial mass="3.761" pos="0 -.00193 -.02561" diaginertia=".01027 .01027 .00666"/>
      <geom class="cap" size=".06 .066"/>
      <body name="upper_arm" euler="90 0 0">
        <joint name="shoulder_lift"/>
        <inertial mass="8.058" pos="-.2125 0 .11336" diaginertia=".01511 .13389 .13389"/>
        <geom class="cap" fromto="0 0 .05 0 0 .2" size=".06"/>
        <geom type="capsule" fromto="0 0 .138 -.425 0 .138" size=".05" contype="0"/>
        <body name="forearm" pos="-.425 0 0">
          <joint name="elbow"/>
          <inertial mass="2.846" pos="-.2422 0 .0265" diaginertia=".004095 .03121 .03121"/>
          <geom class="cap" fromto="0 0 -.04 0 0 .2" size=".058"/>
          <geom type="capsule" fromto="0 0 .007 -.3922 0 .007" size=".038"/>
          <body name="wrist_1" pos="-.3922 0 0">
            <joint name="wrist_1" armature=".1" damping=".5"/>
            <inertial mass="1.37" pos="0 -.01634 .1315" diaginertia=".00256 .002194 .00256"/>
            <geom class="cap" fromto="0 0 -.05 0 0 .1" size=".04"/>
            <body name="wrist_2" pos="0 0 .1333" euler="90 0 0">
              <joint name="wrist_2" armature=".1" damping=".5"/>
              <inertial mass="1.3" pos="0 .01634 .0979" diaginertia=".00256 .002194 .00256"/>
              <geom type="capsule" fromto="0 0 -.02 0 0 .08" size=".04"/>
              <body name="hand" pos="0 0 .0997" euler="-90 0 0">
                <joint name="wrist_3" armature=".1" damping=".5"/>
                <!-- The last link (0.365 kg) and the gripper (1.2 kg) as one body. The flange is at z = 0.0996. -->
                <inertial mass="1.565" pos="0 0 .1466" diaginertia=".0021 .004 .0025"/>
                <geom class="cap" fromto="0 0 -.05 0 0 .0996" size=".04"/>
                <geom class="cap" fromto="0 0 .0996 0 0 .125" size=".034" rgba=".3 .31 .33 1"/>
                <geom name="palm" type="box" pos="0 0 .161" size=".073 .025 .036"/>
                <geom type="box" pos="0 .06 .18" size=".02 .04 .005" contype="0" rgba=".16 .17 .19 1"/>
                <camera name="wrist" pos="0 .085 .2" xyaxes="1 0 0 0 -.848 -.53" fovy="75"/>
                <site name="tcp" pos="0 0 .2996" group="3"/>
                <body name="left_finger" childclass="finger" pos="0 0 .2996">
                  <joint name="left_finger" axis="1 0 0"/>
                  <inertial mass=".06" pos=".011 0 -.04" diaginertia="7e-5 7e-5 4e-6"/>
                  <geom name="left_pad" class="pad" pos=".00225 0 0"/>
                  <geom pos=".0095 0 -.044" size=".005 .012 .059"/>
                </body>
                <body name="right_finger" childclass="finger" pos="0 0 .2996">
                  <joint name="right_finger" axis="-1 0 0"/>
                  <inertial mass=".06" pos="-.011 0 -.04" diaginertia="7e-5 7e-5 4e-6"/>
                  <geom name="right_pad" class="pad" pos="-.00225 0 0"/>
                  <geom pos="-.0095 0 -.044" size=".005 .012 .059"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <equality>
    <joint joint1="left_finger" joint2="right_finger" solref=".006 1" solimp=".99 .99 .001"/>
  </equality>

  <!-- No force range: the integrator would apply it to the torque at a step's start, which grows with the joint's speed. -->
  <actuator>
    <position joint="shoulder_pan" kp="60000" kv="600"/>
    <position joint="shoulder_lift" kp="60000" kv="600"/>
    <position joint="elbow" kp="60000" kv="600"/>
    <position joint="wrist_1" kp="10000" kv="100"/>
    <position joint="wrist_2" kp="10000" kv="100"/>
    <position joint="wrist_3" kp="10000" kv="100"/>
  </actuator>

  <!-- With a force sensor in the model, every step computes cfrc_ext, which the wrenches are read from. -->
  <sensor><force site="tcp"/></sensor>
</mujoco>
