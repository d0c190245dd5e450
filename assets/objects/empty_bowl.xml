<!-- The bowl that pasta is scooped into, whose origin is the middle of its floor. -->
<mujoco>
  <default>
    <default class="china"><geom type="box" contype="0" conaffinity="7" friction=".2"/></default>
  </default>
  <worldbody>
    <!-- The table, for the pasta. -->
    <geom type="plane" size=".9 .9 .1" contype="0" conaffinity="4" group="3"/>
    <body name="target" mocap="true" childclass="china">
      <geom size=".052 .052 .004" pos="0 0 -.004" group="3"/>
      <geom class="look" type="cylinder" size=".058 .004" pos="0 0 -.004" rgba=".3 .6 .3 1"/>
      <replicate count="8" euler="0 0 45">
        <geom size=".0208 .0281 .003" pos=".0618 0 .01392" euler="0 -65 0" rgba=".3 .6 .3 1"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
