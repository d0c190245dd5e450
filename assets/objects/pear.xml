<mujoco>
  <asset><material name="pear"/></asset>
  <worldbody>
    <body name="pear" childclass="object">
      <freejoint/>
      <geom size=".021" pos="0 0 .0215" mass=".06" material="pear"/>
      <geom type="capsule" fromto="0 0 .03 0 0 .047" size=".012" mass=".01" material="pear"/>
      <replicate count="3" euler="0 0 120">
        <geom size=".004" pos="0.01 0 .004" mass=".005" group="3"/>
      </replicate>
      <geom class="look" type="capsule" fromto="0 0 0.058 .003 0 0.066" size=".003" rgba=".35 .22 .1 1"/>
    </body>
  </worldbody>
</mujoco>
