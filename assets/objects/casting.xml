<!-- A finned casting with an oil way, and the looks of the glass probe that sounds it. The origin is the middle of
     the mouth, and z points down into it. The casting is hollow, and a dark seal that touches nothing covers the mouth. -->
<mujoco>
  <default>
    <default class="head"><geom type="sphere" size=".011" contype="0" conaffinity="0" mass="0" material="brittle"/></default>
    <default class="shell"><geom type="box" contype="0" conaffinity="3" group="2" material="fixture"/></default>
    <default class="trim"><geom type="box" contype="0" conaffinity="0" group="2"/></default>
  </default>
  <asset>
    <material name="fixture"/>
    <material name="handle"/>
    <material name="brittle" rgba=".62 .93 .95 1"/>
    <material name="lip" rgba=".88 .68 .22 1"/>
    <material name="ridge" rgba=".8 .45 .2 1"/>
  </asset>
  <worldbody>
    <body name="fixture" mocap="true" childclass="trim">
      <replicate count="4" euler="0 0 90">
        <geom class="shell" size=".014 .045 .002" pos=".031 0 .002"/>
        <geom class="shell" size=".001 .044 .048" pos=".043 0 .05"/>
        <geom type="cylinder" size=".0045 .002" pos=".034 .034 -.001" rgba=".78 .79 .82 1"/>
      </replicate>
      <geom type="cylinder" size=".028 .0005" pos="0 0 -.0002" material="lip"/>
      <geom type="cylinder" size=".017 .0005" pos="0 0 -.0006" rgba=".04 .04 .04 1"/>
      <replicate count="5" offset="0 0 .012">
        <geom size=".052 .052 .0018" pos="0 0 .014" material="fixture"/>
      </replicate>
      <geom size=".06 .06 .008" pos="0 0 .088" rgba=".3 .31 .33 1"/>
      <geom type="cylinder" fromto=".04 0 .074 .075 0 .074" size=".005" material="lip"/>
    </body>
  </worldbody>
</mujoco>
