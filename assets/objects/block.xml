<mujoco>
  <asset><material name="block"/></asset>
  <worldbody>
    <body name="block" childclass="object">
      <freejoint/>
      <geom type="box" size=".018 .018 .018" pos="0 0 .018" mass=".06" material="block"/>
    </body>
  </worldbody>
</mujoco>
