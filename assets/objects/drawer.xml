<mujoco>
  <worldbody>
    <body name="cabinet" mocap="true" childclass="fixture">
      <geom type="box" size=".07 .09 .004" pos=".075 0 .116" conaffinity="1" rgba=".5 .33 .2 1"/>
      <geom class="look" type="box" size=".07 .09 .022" pos=".075 0 .022" rgba=".5 .33 .2 1"/>
      <geom class="look" type="box" size=".07 .004 .056" pos=".075 .086 .056" rgba=".5 .33 .2 1"/>
      <geom class="look" type="box" size=".07 .004 .056" pos=".075 -.086 .056" rgba=".5 .33 .2 1"/>
      <geom class="look" type="box" size=".003 .089 .056" pos=".143 0 .056" rgba=".5 .33 .2 1"/>
      <body name="front">
        <joint name="opening" type="slide" axis="-1 0 0" range="0 .11" frictionloss="4" damping="10"/>
        <geom type="box" size=".004 .084 .033" pos="0 0 .078" mass=".3" conaffinity="1" rgba=".92 .9 .84 1"/>
        <geom class="look" type="box" size=".065 .078 .002" pos=".065 0 .05" rgba=".75 .65 .5 1"/>
        <geom class="look" type="box" size=".065 .002 .026" pos=".065 .078 .076" rgba=".82 .72 .56 1"/>
        <geom class="look" type="box" size=".065 .002 .026" pos=".065 -.078 .076" rgba=".82 .72 .56 1"/>
        <geom class="look" type="capsule" fromto="0 0 .085 -.03 0 .085" size=".005" rgba=".2 .2 .22 1"/>
        <geom name="handle" type="box" size=".012 .011 .015" pos="-.04 0 .085" mass=".02" rgba=".2 .2 .22 1"/>
      </body>
    </body>
  </worldbody>
</mujoco>
