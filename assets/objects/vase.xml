<!-- A round vase lying on a cushion, with its neck away from the robot. -->
<mujoco>
  <worldbody>
    <body name="work" mocap="true" childclass="look">
      <geom name="surface" class="fixture" type="sphere" size=".09" material="surface"/>
      <geom type="ellipsoid" size=".065 .052 .052" pos=".058 0 0" rgba="1 1 1 1"/>
      <geom class="fixture" type="cylinder" fromto=".08 0 0 .18 0 0" size=".028" rgba="1 1 1 1"/>
      <geom type="cylinder" fromto=".135 0 0 .145 0 0" size=".029" rgba=".15 .25 .6 1"/>
      <geom type="ellipsoid" size=".009 .043 .043" pos=".18 0 0" rgba=".15 .25 .6 1"/>
      <geom type="cylinder" fromto=".18 0 0 .1895 0 0" size=".023" rgba=".08 .08 .1 1"/>
      <geom type="cylinder" fromto="-.07 0 0 -.098 0 0" size=".045" rgba=".15 .25 .6 1"/>
      <geom type="cylinder" size=".06 .025" pos="0 0 -.095" rgba=".3 .2 .15 1"/>
    </body>
  </worldbody>
</mujoco>
