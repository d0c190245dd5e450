<mujoco>
  <worldbody>
    <body name="wall" mocap="true" childclass="fixture">
      <geom type="box" size=".01 .16 .06" pos=".01 0 .06" rgba=".86 .85 .8 1"/>
    </body>
    <!-- The origin is the middle of the base. The stopper's ball can turn between the pads, against a little friction. -->
    <body name="bottle" childclass="object">
      <freejoint/>
      <geom type="cylinder" size=".025 .045" pos="0 0 .045" mass=".22" rgba=".12 .5 .25 1"/>
      <geom class="look" type="cylinder" size=".0252 .016" pos="0 0 .042" rgba=".95 .93 .85 1"/>
      <geom class="look" type="ellipsoid" size=".025 .025 .018" pos="0 0 .09" rgba=".12 .5 .25 1"/>
      <geom class="look" type="cylinder" size=".009 .012" pos="0 0 .112" rgba=".12 .5 .25 1"/>
      <geom name="stopper" size=".014" pos="0 0 .13" mass=".02" rgba=".8 .15 .1 1" priority="3" condim="4"
            friction="1.5 .001" solref=".011 1" solimp=".7 .99 .002"/>
    </body>
  </worldbody>
</mujoco>
