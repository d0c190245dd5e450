<mujoco>
  <worldbody>
    <body name="thing" childclass="object">
      <freejoint/>
      <geom type="cylinder" size=".03 .011" pos="0 0 .0115" mass=".4" rgba=".95 .5 .1 1"/>
      <replicate count="3" euler="0 0 120"><geom size=".003" pos=".024 0 .003" mass="0" group="3"/></replicate>
    </body>
    <body name="target" mocap="true" childclass="look">
      <geom type="cylinder" size=".042 .0003" rgba=".3 .8 .4 1"/>
    </body>
  </worldbody>
</mujoco>
