<mujoco>
  <worldbody>
    <body name="block" childclass="object">
      <freejoint/>
      <geom type="box" size=".018 .018 .018" pos="0 0 .018" mass=".06" rgba=".12 .35 .85 1"/>
    </body>
  </worldbody>
</mujoco>
