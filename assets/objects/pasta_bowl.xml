<!-- Its origin is the middle of the floor, which has a radius of 50 mm. Its wall rises 30 mm at 60°.
     The class "china" is that of empty_bowl.xml. -->
<mujoco>
  <worldbody>
    <body name="source" mocap="true" childclass="china">
      <geom size=".05 .05 .004" pos="0 0 -.004" group="3"/>
      <geom class="look" type="cylinder" size=".053 .002" pos="0 0 -.002" rgba=".2 .5 .7 1"/>
      <geom class="look" type="cylinder" size=".066 .02" pos="0 0 -.024" rgba=".25 .25 .27 1"/>
      <replicate count="12" euler="0 0 30">
        <geom size=".0193 .018 .003" pos=".06026 0 .01177" euler="0 -60 0" rgba=".2 .5 .7 1"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
