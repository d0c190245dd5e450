<!-- A varnished keg that lies on two chocks, with chalk round the lane to scrape.
     Its origin is on top of its belly, in the middle of the lane, which runs along x. Its axis is along y. -->
<mujoco>
  <asset>
    <material name="varnish"/>
    <material name="tape"/>
    <material name="grip"/>
    <material name="seam" rgba=".25 .14 .08 1"/>
    <material name="iron" rgba=".2 .2 .22 1"/>
  </asset>
  <worldbody>
    <body name="work" mocap="true" childclass="look">
      <frame pos="0 0 -.16" euler="90 0 0">
        <geom class="fixture" type="cylinder" size=".16 .07" material="varnish"/>
        <geom type="cylinder" size=".153 .14" material="varnish"/>
        <geom type="cylinder" size=".142 .195" material="varnish"/>
        <replicate count="7" euler="0 0 25.714">
          <geom type="box" size=".1601 .0015 .07" material="seam"/>
          <geom type="box" size=".1531 .0015 .1401" material="seam"/>
          <geom type="box" size=".1421 .0015 .1951" material="seam"/>
        </replicate>
        <geom type="cylinder" size=".1605 .009" pos="0 0 .075" material="iron"/>
        <geom type="cylinder" size=".1605 .009" pos="0 0 -.075" material="iron"/>
        <geom type="cylinder" size=".1535 .009" pos="0 0 .143" material="iron"/>
        <geom type="cylinder" size=".1535 .009" pos="0 0 -.143" material="iron"/>
        <geom type="cylinder" size=".13 .196" material="wood" rgba=".8 .68 .55 1"/>
        <geom type="cylinder" size=".1603 .003" pos="0 0 .026" material="tape"/>
        <geom type="cylinder" size=".1603 .003" pos="0 0 -.026" material="tape"/>
        <!-- The tap. -->
        <geom type="capsule" size=".009" fromto="0 -.08 -.24 0 -.08 .24" rgba=".8 .62 .2 1"/>
      </frame>
      <geom type="box" size=".003 .029 .0004" pos="-.088 0 -.0264" euler="0 -33.4 0" material="tape"/>
      <geom type="box" size=".003 .029 .0004" pos=".088 0 -.0264" euler="0 33.4 0" material="tape"/>
      <geom type="box" size=".14 .018 .03" pos="0 .11 -.305" rgba=".85 .74 .55 1"/>
      <geom type="box" size=".14 .018 .03" pos="0 -.11 -.305" rgba=".85 .74 .55 1"/>
    </body>
  </worldbody>
</mujoco>
