<mujoco>
  <worldbody>
    <body name="cabinet" mocap="true" childclass="fixture">
      <geom type="box" size=".1 .06 .075" pos=".1 0 .075" conaffinity="1" rgba=".78 .8 .83 1"/>
      <geom class="look" type="box" size=".104 .064 .006" pos=".1 0 .006" rgba=".12 .12 .13 1"/>
      <geom class="look" type="box" size=".075 .012 .001" pos=".1 .025 .15" rgba=".1 .1 .1 1"/>
      <geom class="look" type="box" size=".075 .012 .001" pos=".1 -.025 .15" rgba=".1 .1 .1 1"/>
      <geom class="look" type="box" size=".001 .004 .036" pos="0 0 .1" rgba=".1 .1 .1 1"/>
      <body name="lever">
        <joint name="opening" type="slide" axis="0 0 -1" range="0 .05" frictionloss="1" damping="10" armature=".2"
               solreflimit=".006 1" solimplimit=".99 .999 .0005"/>
        <geom class="look" type="box" size=".015 .003 .004" pos="-.015 0 .125" rgba=".3 .3 .32 1"/>
        <geom name="handle" type="box" size=".012 .011 .008" pos="-.04 0 .125" mass=".02" rgba=".75 .12 .1 1"/>
        <geom class="look" type="box" size=".055 .006 .03" pos=".1 .025 .15" rgba=".85 .66 .38 1"/>
      </body>
    </body>
  </worldbody>
</mujoco>
