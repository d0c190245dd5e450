<mujoco>
  <worldbody>
    <body name="pot" mocap="true" childclass="fixture">
      <geom type="cylinder" size="0.068 .002" pos="0 0 .002" rgba=".2 .21 .24 1"/>
      <replicate count="16" euler="0 0 22.5">
        <geom type="box" size="0.017 0.0131 .0015" pos="0.0660 0 0.0200" euler="0 -90 0" rgba=".42 .45 .5 1"/>
      </replicate>
      <replicate count="2" euler="0 0 180">
        <geom class="look" type="box" size=".011 .016 .003" pos=".078 0 .031" rgba=".08 .08 .08 1"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
