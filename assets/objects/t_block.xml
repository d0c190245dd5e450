<!-- The origin is the centre of mass, and the stem points along x. -->
<mujoco>
  <worldbody>
    <body name="thing" childclass="object">
      <freejoint/>
      <geom type="box" size=".0125 .05 .011" pos="-.0175 0 .011" mass=".25" rgba=".45 .5 .6 1"/>
      <geom type="box" size=".03 .0125 .011" pos=".025 0 .011" mass=".175" rgba=".45 .5 .6 1"/>
    </body>
    <body name="target" mocap="true" childclass="look">
      <geom type="box" size=".0165 .054 .0003" pos="-.0175 0 0" rgba=".3 .8 .4 1"/>
      <geom type="box" size=".034 .0165 .0003" pos=".025 0 0" rgba=".3 .8 .4 1"/>
    </body>
  </worldbody>
</mujoco>
