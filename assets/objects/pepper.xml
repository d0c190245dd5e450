<mujoco>
  <worldbody>
    <body name="pepper" childclass="object">
      <freejoint/>
      <replicate count="4" euler="0 0 90">
        <geom type="capsule" fromto=".0075 .0075 .012 .009 .009 .036" size=".012" mass=".02" rgba=".98 .76 .05 1"/>
      </replicate>
      <geom class="look" type="capsule" fromto="0 0 0.042 .003 0 0.056" size=".003" rgba=".2 .42 .12 1"/>
    </body>
  </worldbody>
</mujoco>
