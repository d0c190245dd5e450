<mujoco>
  <worldbody>
    <body name="work" mocap="true" childclass="look">
      <geom name="surface" class="fixture" type="box" size=".11 .14 .006" material="surface"/>
      <geom type="box" size=".005 .15 .007" pos=".115 0 0" rgba=".55 .57 .6 1"/>
      <geom type="box" size=".005 .15 .007" pos="-.115 0 0" rgba=".55 .57 .6 1"/>
      <geom type="box" size=".11 .005 .007" pos="0 .145 0" rgba=".55 .57 .6 1"/>
      <geom type="box" size=".11 .005 .007" pos="0 -.145 0" rgba=".55 .57 .6 1"/>
      <geom type="box" size=".08 .11 .025" pos="0 0 -.031" rgba=".25 .25 .27 1"/>
    </body>
  </worldbody>
</mujoco>
