<mujoco>
  <asset><material name="saucer" rgba=".78 .12 .12 1"/></asset>
  <worldbody>
    <body name="saucer" mocap="true" childclass="fixture">
      <geom type="cylinder" size="0.042 .002" pos="0 0 .002" material="saucer"/>
      <replicate count="16" euler="0 0 22.5">
        <geom type="box" size="0.009 0.0113 .0015" pos="0.0485 0 0.0061" euler="0 -20 0" material="saucer"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
