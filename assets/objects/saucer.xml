<mujoco>
  <worldbody>
    <body name="saucer" mocap="true" childclass="fixture">
      <geom type="cylinder" size="0.042 .002" pos="0 0 .002" rgba=".68 .1 .1 1"/>
      <replicate count="16" euler="0 0 22.5">
        <geom type="box" size="0.009 0.0113 .0015" pos="0.0485 0 0.0061" euler="0 -20 0" rgba=".8 .12 .12 1"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
