<!-- The shape of a spoon's neck and head, to include in a body whose origin is the lip. Only the lip, the heel and the
     neck touch fixtures, and only plates touch pasta. The including file gives the classes "spoon" and "edge". -->
<mujoco>
  <geom class="edge" fromto="-.08 0 .06 -.05 0 .012" size=".003"/>
  <geom name="lip" class="edge" fromto="0 -.016 0 0 .016 0" size=".001"/>
  <geom name="heel" class="edge" fromto="-.045 -.014 -.005 -.045 .014 -.005" size=".001"/>
  <geom name="ramp" size=".0088 .018 .0008" pos="-.0085 0 -.0023" euler="0 -15 0"/>
  <geom size=".015 .018 .0008" pos="-.031 0 -.0046"/>
  <geom size=".0008 .021 .012" pos="-.0488 0 .0064" euler="0 -15 0"/>
  <geom size=".021 .0008 .009" pos="-.028 .0203 .0039" euler="-15 0 0"/>
  <geom size=".021 .0008 .009" pos="-.028 -.0203 .0039" euler="15 0 0"/>
</mujoco>
