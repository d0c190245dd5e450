<mujoco>
  <worldbody>
    <body name="pizza" childclass="object">
      <freejoint/>
      <geom type="box" size=".022 .02 .009" pos="0 0 .009" mass=".05" group="3"/>
      <geom class="look" type="box" size=".03 .004 .008" pos=".01 -.009 .008" euler="0 0 17" rgba=".96 .8 .3 1"/>
      <geom class="look" type="box" size=".03 .004 .008" pos=".01 .009 .008" euler="0 0 -17" rgba=".96 .8 .3 1"/>
      <geom class="look" type="box" size=".02 .009 .008" pos="0 0 .008" rgba=".96 .8 .3 1"/>
      <geom class="look" type="capsule" fromto="-.02 -.014 .009 -.02 .014 .009" size=".009" rgba=".7 .42 .16 1"/>
      <geom class="look" type="cylinder" size=".005 .001" pos="-.004 .007 .016" rgba=".75 .12 .08 1"/>
      <geom class="look" type="cylinder" size=".005 .001" pos="-.002 -.007 .016" rgba=".75 .12 .08 1"/>
      <geom class="look" type="cylinder" size=".005 .001" pos=".015 0 .016" rgba=".75 .12 .08 1"/>
    </body>
  </worldbody>
</mujoco>
