<!-- A piece of brick wall with a square cable duct, and the looks of the porcelain gauge that proves it. The origin is
     the middle of the mouth, y points up and z into the wall. The wall is hollow, and a dark brush that touches
     nothing covers the mouth. -->
<mujoco>
  <default>
    <default class="head"><geom type="mesh" mesh="gauge" contype="0" conaffinity="0" mass="0" material="brittle"/></default>
    <default class="shell"><geom type="box" contype="0" conaffinity="3" group="2" material="fixture"/></default>
    <default class="trim"><geom type="box" contype="0" conaffinity="0" group="2" rgba=".8 .78 .72 1"/></default>
  </default>
  <asset>
    <!-- A square block that tapers to both ends. -->
    <mesh name="gauge" scale=".001 .001 .001"
          vertex="15 15 -3  15 -15 -3  -15 15 -3  -15 -15 -3   15 15 3  15 -15 3  -15 15 3  -15 -15 3
                  10 10 -15  10 -10 -15  -10 10 -15  -10 -10 -15   10 10 15  10 -10 15  -10 10 15  -10 -10 15"/>
    <material name="fixture"/>
    <material name="handle"/>
    <material name="brittle" rgba=".97 .96 .92 1"/>
    <material name="lip" rgba=".2 .45 .8 1"/>
    <material name="ridge" rgba=".95 .6 .1 1"/>
  </asset>
  <worldbody>
    <body name="fixture" mocap="true" childclass="trim">
      <!-- The face around the mouth, the ends, the top and the back. -->
      <geom class="shell" size=".0435 .1 .002" pos=".0665 -.03 .002"/>
      <geom class="shell" size=".0435 .1 .002" pos="-.0665 -.03 .002"/>
      <geom class="shell" size=".023 .0235 .002" pos="0 .0465 .002"/>
      <geom class="shell" size=".023 .0535 .002" pos="0 -.0765 .002"/>
      <geom class="shell" size=".002 .1 .061" pos=".108 -.03 .065"/>
      <geom class="shell" size=".002 .1 .061" pos="-.108 -.03 .065"/>
      <geom class="shell" size=".11 .1 .002" pos="0 -.03 .128"/>
      <geom class="shell" size=".116 .005 .071" pos="0 .075 .065"/>
      <geom size=".1165 .0055 .0715" pos="0 .075 .065"/>
      <!-- The mortar. -->
      <replicate count="4" offset="0 -.04 0">
        <geom size=".1103 .002 .0653" pos="0 .03 .065"/>
      </replicate>
      <replicate count="3" offset="0 -.08 0">
        <geom size=".002 .02 .0653" pos=".037 .05 .065"/>
        <geom size=".002 .02 .0653" pos="-.037 .05 .065"/>
      </replicate>
      <replicate count="2" offset="0 -.08 0">
        <replicate count="3" offset=".074 0 0">
          <geom size=".002 .02 .0653" pos="-.074 .01 .065"/>
        </replicate>
      </replicate>
      <geom size=".034 .034 .0005" pos="0 0 -.0005" material="lip"/>
      <geom size=".023 .023 .0005" pos="0 0 -.001" rgba=".04 .04 .04 1"/>
    </body>
  </worldbody>
</mujoco>
