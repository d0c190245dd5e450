<!-- A scoop of powder, the tub that it came from, and a mixing bowl. The scoop is level, with its lip towards -x, and its
     origin is its centre of mass. The task moves and resizes the geoms of the class "contents". -->
<mujoco>
  <!-- With the rig's softer friction the handle would creep in the grasp, the further the heavier its load. -->
  <option impratio="300"/>
  <asset>
    <material name="vessel" rgba=".8 .2 .17 1"/>
    <material name="contents" rgba="1 .97 .88 1"/>
  </asset>
  <default>
    <default class="dressing">
      <geom type="box" contype="0" conaffinity="0" mass="0" material="vessel"/>
      <!-- The task resizes these. They are compiled large, since MuJoCo keeps their bounds from then. -->
      <default class="contents"><geom size=".3 .3 .3" pos="0 0 .01" material="contents"/></default>
    </default>
  </default>
  <worldbody>
    <body name="basin" mocap="true">
      <geom class="fixture" type="cylinder" size=".078 .025" pos="0 0 .025" group="4"/>
      <replicate count="16" euler="0 0 22.5">
        <geom class="look" type="box" size=".002 .0155 .025" pos=".076 0 .025" rgba=".25 .4 .62 1"/>
      </replicate>
      <geom class="look" type="cylinder" size=".075 .008" pos="0 0 .008" material="contents"/>
      <geom name="stream" class="contents"/>
      <geom name="poured" class="contents" type="ellipsoid"/>
    </body>
    <body name="goal" mocap="true">
      <geom class="fixture" type="cylinder" size=".068 .022" pos="0 0 .022" group="4"/>
      <geom class="look" type="cylinder" size=".042 .002" pos="0 0 .002" rgba=".25 .55 .35 1"/>
      <replicate count="16" euler="0 0 22.5">
        <geom class="look" type="box" size=".025 .0135 .0015" pos=".0535 0 .0225" euler="0 -57 0" rgba=".3 .62 .4 1"/>
      </replicate>
    </body>
    <body name="vessel" childclass="dressing">
      <freejoint/>
      <inertial pos="0 0 0" mass=".012" diaginertia="1e-5 1e-5 1e-5"/>
      <site name="centre" group="4"/>
      <frame pos=".072 0 .015">
        <geom name="handle" class="object" type="box" size=".015 .008 .017" euler="0 40 0" rgba=".2 .2 .22 1"/>
        <geom class="object" type="box" size=".037 .028 .012" pos="-.076 0 -.02" gap=".005" group="4"/>
        <geom type="capsule" fromto="0 0 0 -.036 0 -.014" size=".006"/>
        <geom size=".001 .027 .014" pos="-.041 0 -.017"/>
        <geom size=".03 .027 .001" pos="-.07 0 -.031"/>
        <geom size=".011 .027 .001" pos="-.1065 0 -.023" euler="0 50 0"/>
        <geom size=".03 .001 .012" pos="-.07 .027 -.02"/>
        <geom size=".03 .001 .012" pos="-.07 -.027 -.02"/>
        <geom size=".011 .001 .0075" pos="-.1008 .027 -.0182" euler="0 50 0"/>
        <geom size=".011 .001 .0075" pos="-.1008 -.027 -.0182" euler="0 50 0"/>
      </frame>
      <geom name="bed" class="contents"/>
      <geom name="heap" class="contents" type="ellipsoid"/>
    </body>
  </worldbody>
</mujoco>
