<mujoco>
  <worldbody>
    <body name="stick" childclass="object">
      <freejoint/>
      <geom type="box" size=".012 .012 .017" mass=".03" rgba=".2 .4 .85 1"/>
      <geom type="capsule" fromto="0 0 .017 0 0 .053" size=".007" mass=".02" priority="1" friction=".2" rgba=".2 .4 .85 1"/>
    </body>
  </worldbody>
</mujoco>
