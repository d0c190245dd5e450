<!-- The skewer passes through what is seen, and presses on an unseen copy that slides down. A spring-like equality, the
     skin, holds that copy until the task tears it. After that, only the friction of the flesh resists. -->
<mujoco>
  <worldbody>
    <body name="block" mocap="true" childclass="fixture">
      <geom type="box" size=".06 .11 .009" pos="0 0 -.051" rgba=".93 .92 .86 1"/>
      <geom type="capsule" fromto="0 -.055 -.021 0 .055 -.021" size=".021" conaffinity="1" rgba=".1 .36 .14 1"/>
      <geom class="look" type="capsule" fromto="0 .07 -.021 .003 .088 -.018" size=".007" rgba=".55 .62 .3 1"/>
    </body>
    <body name="bore" mocap="true" childclass="fixture">
      <body>
        <joint name="flesh" type="slide" axis="0 0 -1" frictionloss="3" damping="30" armature=".2"/>
        <geom type="capsule" fromto="0 -.055 -.021 0 .055 -.021" size=".021" mass=".01" conaffinity="2" group="3"/>
      </body>
    </body>
    <body name="peg" childclass="object">
      <freejoint/>
      <geom type="box" size=".012 .012 .017" mass=".03" rgba=".45 .27 .12 1"/>
      <geom name="shaft" type="capsule" fromto="0 0 .017 0 0 .083" size=".002" mass=".02" conaffinity="0" priority="1"
            friction="2" rgba=".8 .82 .85 1"/>
    </body>
  </worldbody>
  <equality><joint name="skin" joint1="flesh" solref="-1300 -60" solimp=".9 .9 .001"/></equality>
</mujoco>
