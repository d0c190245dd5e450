<!-- Each origin is the middle of the floor. The source's floor has a radius of 50 mm, and its wall rises 30 mm at 60°. -->
<mujoco>
  <default>
    <default class="china"><geom type="box" contype="0" conaffinity="7" friction=".2"/></default>
  </default>
  <worldbody>
    <!-- The table, for the pasta. -->
    <geom type="plane" size=".9 .9 .1" contype="0" conaffinity="4" group="3"/>
    <body name="source" mocap="true" childclass="china">
      <geom size=".05 .05 .004" pos="0 0 -.004" group="3"/>
      <geom class="look" type="cylinder" size=".053 .002" pos="0 0 -.002" rgba=".2 .5 .7 1"/>
      <geom class="look" type="cylinder" size=".066 .02" pos="0 0 -.024" rgba=".25 .25 .27 1"/>
      <replicate count="12" euler="0 0 30">
        <geom size=".0193 .018 .003" pos=".06026 0 .01177" euler="0 -60 0" rgba=".2 .5 .7 1"/>
      </replicate>
    </body>
    <body name="target" mocap="true" childclass="china">
      <geom size=".052 .052 .004" pos="0 0 -.004" group="3"/>
      <geom class="look" type="cylinder" size=".058 .004" pos="0 0 -.004" rgba=".3 .6 .3 1"/>
      <replicate count="8" euler="0 0 45">
        <geom size=".0208 .0281 .003" pos=".0618 0 .01392" euler="0 -65 0" rgba=".3 .6 .3 1"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
