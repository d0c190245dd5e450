<mujoco>
  <worldbody>
    <body name="can" childclass="object">
      <freejoint/>
      <geom type="cylinder" size=".021 .03" pos="0 0 .03" mass=".08" rgba=".82 .08 .1 1"/>
      <geom class="look" type="cylinder" size=".0212 .006" pos="0 0 .032" rgba=".96 .96 .96 1"/>
      <geom class="look" type="cylinder" size=".019 .001" pos="0 0 .06" rgba=".75 .76 .78 1"/>
    </body>
  </worldbody>
</mujoco>
