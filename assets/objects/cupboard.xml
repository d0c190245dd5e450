<mujoco>
  <worldbody>
    <body name="cabinet" mocap="true" childclass="fixture">
      <geom type="box" size=".05 .08 .004" pos=".055 0 .146" conaffinity="1" rgba=".35 .45 .58 1"/>
      <geom class="look" type="box" size=".05 .08 .004" pos=".055 0 .004" rgba=".35 .45 .58 1"/>
      <geom class="look" type="box" size=".044 .072 .002" pos=".055 0 .075" rgba=".8 .8 .78 1"/>
      <geom class="look" type="box" size=".003 .08 .072" pos=".103 0 .072" rgba=".25 .32 .42 1"/>
      <geom class="look" type="box" size=".05 .004 .072" pos=".055 .076 .072" rgba=".35 .45 .58 1"/>
      <geom class="look" type="box" size=".05 .004 .072" pos=".055 -.076 .072" rgba=".35 .45 .58 1"/>
      <body name="front">
        <joint name="opening" pos="0 .08 0" axis="0 0 -1" range="0 100" frictionloss=".4" damping=".1"/>
        <geom type="box" size=".004 .08 .072" pos="0 0 .076" mass=".3" conaffinity="1" rgba=".85 .88 .92 1"/>
        <geom class="look" type="capsule" fromto="0 -.055 .11 -.03 -.055 .11" size=".005" rgba=".75 .55 .15 1"/>
        <geom name="handle" type="box" size=".012 .011 .015" pos="-.04 -.055 .11" mass=".02" rgba=".75 .55 .15 1"/>
      </body>
    </body>
  </worldbody>
</mujoco>
