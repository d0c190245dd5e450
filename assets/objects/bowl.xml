<mujoco>
  <worldbody>
    <body name="bowl" mocap="true" childclass="fixture">
      <geom type="cylinder" size="0.048 .002" pos="0 0 .002" rgba=".2 .5 .68 1"/>
      <replicate count="16" euler="0 0 22.5">
        <geom type="box" size="0.02 0.0145 .0015" pos="0.0594 0 0.0179" euler="0 -48 0" rgba=".25 .6 .78 1"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
