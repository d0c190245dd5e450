<mujoco>
  <worldbody>
    <body name="apple" childclass="object">
      <freejoint/>
      <geom size=".023" pos="0 0 .0235" mass=".07" rgba=".82 .1 .1 1"/>
      <replicate count="3" euler="0 0 120">
        <geom size=".004" pos="0.01 0 .004" mass=".005" group="3"/>
      </replicate>
      <geom class="look" type="capsule" fromto="0 0 0.045 .003 0 0.053" size=".003" rgba=".35 .22 .1 1"/>
    </body>
  </worldbody>
</mujoco>
