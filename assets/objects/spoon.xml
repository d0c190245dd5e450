<!-- A plastic spoon, with its head level and pointing along x. Its origin is in the handle, where it is held.
     Three springs stand for the give in its neck. -->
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
        <include file="objects/spoon_head.xml"/>
      </body>
    </body>
  </worldbody>
</mujoco>
