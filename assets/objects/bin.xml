<mujoco>
  <worldbody>
    <body name="bin" mocap="true" childclass="fixture">
      <geom class="look" type="box" size=".07 .07 .001" pos="0 0 .001" rgba=".08 .2 .14 1"/>
      <replicate count="4" euler="0 0 90">
        <geom type="box" size=".002 .072 .024" pos=".07 0 .024" rgba=".15 .42 .3 1"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
