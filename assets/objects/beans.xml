<mujoco>
  <worldbody>
    <body name="beans" childclass="object">
      <freejoint/>
      <geom type="box" size=".03 .015 .013" pos="0 0 .013" mass=".06" group="3"/>
      <replicate count="2" offset="0 0 .014">
        <replicate count="3" offset="0 .01 0" euler="0 0 3">
          <geom class="look" type="capsule" fromto="-.032 -.009 .006 .032 -.011 .007" size=".0055" rgba=".13 .45 .16 1"/>
        </replicate>
      </replicate>
      <geom class="look" type="box" size=".004 .017 .014" pos="0 0 .014" rgba=".9 .85 .6 1"/>
    </body>
  </worldbody>
</mujoco>
