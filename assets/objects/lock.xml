<!-- The key's bit lies under two lips, and passes between them only near an angle of zero. Just past that is a stop. -->
<mujoco>
  <worldbody>
    <body name="lock" mocap="true" childclass="look">
      <body name="housing">
        <joint name="housing" axis="0 0 1" frictionloss=".25" armature=".002" solimpfriction=".999 .999 .001"/>
        <geom type="box" size=".03 .022 .02" pos="0 0 .02" mass=".2" rgba=".25 .35 .6 1"/>
        <geom type="cylinder" size=".016 .001" pos="0 0 .04" rgba=".75 .76 .78 1"/>
        <geom type="box" size=".0135 .0017 .001" pos="0 0 .0402" rgba=".05 .05 .05 1"/>
        <geom name="left_lip" type="box" size=".016 .007 .0015" pos="0 .00872 .0385"/>
        <geom name="right_lip" type="box" size=".016 .007 .0015" pos="0 -.00872 .0385"/>
        <body name="key" pos="0 0 .068">
          <joint name="turn" axis="0 0 1" range="-110 8" frictionloss=".02" armature=".001" solimpfriction=".99 .99 .001"/>
          <joint name="rise" type="slide" axis="0 0 1" range="0 .06" frictionloss="2" armature=".2"
                 solimpfriction=".99 .99 .001"/>
          <geom class="object" type="box" size=".008 .005 .0115" pos="0 0 .001" mass=".015" rgba=".85 .65 .15 1"/>
          <geom type="box" size=".004 .001 .013" pos="0 0 -.021" rgba=".85 .65 .15 1"/>
          <geom name="bit" type="capsule" fromto="-.012 0 -.033 .012 0 -.033" size=".001" rgba=".85 .65 .15 1"/>
        </body>
      </body>
    </body>
  </worldbody>
  <contact>
    <pair geom1="bit" geom2="left_lip" friction=".3 .3" solref=".01 1" solimp=".9 .999 .0003"/>
    <pair geom1="bit" geom2="right_lip" friction=".3 .3" solref=".01 1" solimp=".9 .999 .0003"/>
  </contact>
</mujoco>
