<!-- A varnished shelf on two battens, with masking tape round the lane to scrape.
     The shelf's origin is on its top, in the middle of the lane, which runs along x. -->
<mujoco>
  <asset>
    <material name="varnish" texture="wood" texrepeat="1 2"/>
    <material name="tape"/>
    <material name="grip"/>
  </asset>
  <worldbody>
    <body name="work" mocap="true" childclass="look">
      <geom class="fixture" type="box" size=".07 .17 .009" pos="0 0 -.009" euler="0 0 90" material="varnish"/>
      <geom type="box" size=".012 .08 .02" pos="-.13 0 -.038" rgba=".85 .74 .55 1"/>
      <geom type="box" size=".012 .08 .02" pos=".13 0 -.038" rgba=".85 .74 .55 1"/>
      <geom type="box" size=".118 .007 .0002" pos="0 .033 0" material="tape"/>
      <geom type="box" size=".118 .007 .0002" pos="0 -.033 0" material="tape"/>
      <geom type="box" size=".007 .046 .0003" pos="-.105 0 0" material="tape"/>
      <geom type="box" size=".007 .046 .0003" pos=".105 0 0" material="tape"/>
      <!-- The bottle that the glue dripped from. -->
      <geom type="cylinder" size=".016 .028" pos=".148 -.048 .028" rgba=".95 .95 .92 1"/>
      <geom type="cylinder" size=".0163 .012" pos=".148 -.048 .026" rgba=".95 .55 .1 1"/>
      <geom type="cylinder" size=".008 .006" pos=".148 -.048 .062" rgba=".95 .55 .1 1"/>
      <geom type="capsule" size=".003 .009" pos=".148 -.048 .074" rgba=".95 .55 .1 1"/>
    </body>
  </worldbody>
</mujoco>
