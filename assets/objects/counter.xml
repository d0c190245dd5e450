<mujoco>
  <worldbody>
    <body name="work" mocap="true" childclass="look">
      <geom name="surface" class="fixture" type="box" size=".11 .14 .006" material="surface"/>
      <geom type="box" size=".1 .13 .025" pos="0 0 -.031" rgba=".45 .3 .2 1"/>
      <geom type="box" size=".005 .14 .03" pos=".115 0 .024" rgba=".55 .7 .75 1"/>
    </body>
  </worldbody>
</mujoco>
