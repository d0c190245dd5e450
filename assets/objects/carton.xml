<mujoco>
  <worldbody>
    <body name="carton" childclass="object">
      <freejoint/>
      <geom type="box" size=".024 .034 .036" pos="0 0 .036" mass=".15" rgba=".9 .5 .15 1"/>
      <geom class="look" type="box" size=".0243 .0343 .01" pos="0 0 .04" rgba=".95 .93 .85 1"/>
    </body>
  </worldbody>
</mujoco>
