<mujoco>
  <worldbody>
    <body name="grapes" childclass="object">
      <freejoint/>
      <geom size=".009" pos="-0.024 -0.009 0.009" mass=".006" rgba=".34 .1 .48 1"/>
      <geom size=".009" pos="-0.024 0.009 0.009" mass=".006" rgba=".42 .14 .55 1"/>
      <geom size=".009" pos="-0.007 -0.011 0.009" mass=".006" rgba=".34 .1 .48 1"/>
      <geom size=".009" pos="-0.007 0.011 0.009" mass=".006" rgba=".42 .14 .55 1"/>
      <geom size=".009" pos="0.01 -0.008 0.009" mass=".006" rgba=".34 .1 .48 1"/>
      <geom size=".009" pos="0.01 0.008 0.009" mass=".006" rgba=".42 .14 .55 1"/>
      <geom size=".009" pos="0.026 0 0.009" mass=".006" rgba=".34 .1 .48 1"/>
      <geom size=".009" pos="-0.016 -0.01 0.024" mass=".006" rgba=".42 .14 .55 1"/>
      <geom size=".009" pos="-0.016 0.01 0.024" mass=".006" rgba=".34 .1 .48 1"/>
      <geom size=".009" pos="0.002 -0.01 0.024" mass=".006" rgba=".42 .14 .55 1"/>
      <geom size=".009" pos="0.002 0.01 0.024" mass=".006" rgba=".34 .1 .48 1"/>
      <geom size=".009" pos="0.017 0 0.022" mass=".006" rgba=".42 .14 .55 1"/>
      <geom size=".009" pos="-0.008 0 0.035" mass=".006" rgba=".34 .1 .48 1"/>
      <geom class="look" type="capsule" fromto="-.02 0 .02 -.046 0 .03" size=".002" rgba=".3 .42 .15 1"/>
    </body>
  </worldbody>
</mujoco>
