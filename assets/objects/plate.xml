<mujoco>
  <worldbody>
    <body name="plate" mocap="true" childclass="fixture">
      <geom type="cylinder" size="0.056 .002" pos="0 0 .002" rgba=".88 .9 .92 1"/>
      <replicate count="16" euler="0 0 22.5">
        <geom type="box" size="0.011 0.0149 .0015" pos="0.0643 0 0.0068" euler="0 -20 0" rgba=".96 .96 .94 1"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
