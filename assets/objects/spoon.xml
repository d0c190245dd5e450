<!-- A plastic spoon, with its head level and pointing along x. Its origin is in the handle, where it is held.
     Three springs stand for the give in its neck. Only the lip and the heel touch fixtures, and only plates touch pasta. -->
<mujoco>
  <default>
    <default class="spoon">
      <joint type="slide" stiffness="1500" damping="8" armature=".02"/>
      <geom type="box" contype="0" conaffinity="4" mass=".001" friction=".15" rgba=".85 .25 .2 1"/>
      <default class="edge"><geom type="capsule" contype="2" conaffinity="0" priority="1" friction=".2"/></default>
    </default>
  </default>
  <worldbody>
    <body name="spoon" childclass="spoon">
      <freejoint/>
      <geom class="object" type="box" size=".015 .008 .017" euler="0 -25 0" mass=".012" rgba=".85 .25 .2 1"/>
      <body name="spoon_head" pos=".08 0 -.06">
        <joint axis="1 0 0"/><joint axis="0 1 0"/><joint axis="0 0 1"/>
        <geom class="edge" fromto="-.08 0 .06 -.05 0 .012" size=".003"/>
        <geom name="lip" class="edge" fromto="0 -.016 0 0 .016 0" size=".001"/>
        <geom name="heel" class="edge" fromto="-.045 -.014 -.005 -.045 .014 -.005" size=".001"/>
        <geom name="ramp" size=".0088 .018 .0008" pos="-.0085 0 -.0023" euler="0 -15 0"/>
        <geom size=".015 .018 .0008" pos="-.031 0 -.0046"/>
        <geom size=".0008 .021 .012" pos="-.0488 0 .0064" euler="0 -15 0"/>
        <geom size=".021 .0008 .009" pos="-.028 .0203 .0039" euler="-15 0 0"/>
        <geom size=".021 .0008 .009" pos="-.028 -.0203 .0039" euler="15 0 0"/>
      </body>
    </body>
  </worldbody>
</mujoco>
