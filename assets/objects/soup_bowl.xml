<!-- A bowl of soup, whose origin is the middle of its lowest possible floor. There it has a radius of 48 mm, and its wall
     rises 44 mm at 60°. The soup is only drawn, 6 mm under the rim. The floor is a body of its own, to be set at any
     height up to 16 mm. The class "china" is that of empty_bowl.xml. -->
<mujoco>
  <worldbody>
    <body name="soup_bowl" mocap="true" childclass="china">
      <geom class="look" type="cylinder" size=".056 .004" pos="0 0 -.004" rgba=".2 .5 .7 1"/>
      <geom name="soup" class="look" type="cylinder" size=".0725 .0005" pos="0 0 .0375" rgba=".75 .22 .12 1" group="2"/>
      <replicate count="12" euler="0 0 30">
        <geom size=".0264 .0205 .003" pos=".0628 0 .01963" euler="0 -60 0" rgba=".2 .5 .7 1"/>
      </replicate>
    </body>
    <body name="source" mocap="true" childclass="china">
      <geom size=".058 .058 .004" pos="0 0 -.004" group="3"/>
    </body>
  </worldbody>
</mujoco>
