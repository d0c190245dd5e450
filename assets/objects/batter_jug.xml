<!-- A jug of batter, a basin, and a frying pan. The jug is upright, with its spout towards -y, and its origin is its
     centre of mass. The task moves and resizes the geoms of the class "contents". -->
<mujoco>
  <!-- With the rig's softer friction the handle would creep in the grasp, the further the heavier its load. -->
  <option impratio="300"/>
  <asset>
    <material name="vessel" rgba=".2 .5 .75 1"/>
    <material name="contents" rgba="1 .85 .4 1"/>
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
      <geom class="fixture" type="cylinder" size=".064 .019" pos="0 0 .019" group="4"/>
      <geom class="look" type="cylinder" size=".046 .002" pos="0 0 .002" rgba=".88 .9 .93 1"/>
      <replicate count="16" euler="0 0 22.5">
        <geom class="look" type="box" size=".02 .0128 .0015" pos=".0535 0 .0195" euler="0 -64 0" rgba=".95 .96 .98 1"/>
      </replicate>
      <geom name="stream" class="contents"/>
      <geom name="poured" class="contents" type="ellipsoid"/>
    </body>
    <body name="goal" mocap="true">
      <geom class="fixture" type="cylinder" size=".07 .01" pos="0 0 .01" group="4"/>
      <geom class="look" type="cylinder" size=".062 .002" pos="0 0 .002" rgba=".2 .2 .22 1"/>
      <replicate count="16" euler="0 0 22.5">
        <geom class="look" type="box" size=".0095 .0138 .0015" pos=".0645 0 .0105" euler="0 -62 0" rgba=".28 .28 .3 1"/>
      </replicate>
      <geom class="look" type="capsule" fromto="0 .07 .015 0 .16 .026" size=".007" rgba=".4 .22 .12 1"/>
    </body>
    <body name="vessel" childclass="dressing">
      <freejoint/>
      <inertial pos="0 0 0" mass=".022" diaginertia="1e-5 1e-5 1e-5"/>
      <site name="centre" group="4"/>
      <frame pos=".068 0 .018">
        <geom name="handle" class="object" type="box" size=".015 .008 .017" euler="0 40 0" rgba=".2 .2 .22 1"/>
        <geom class="object" type="cylinder" size=".032 .024" pos="-.068 0 -.018" gap=".005" group="4"/>
        <geom type="capsule" fromto="0 0 .002 -.034 0 0" size=".004"/>
        <geom type="capsule" fromto="-.008 0 -.012 -.034 0 -.034" size=".004"/>
        <frame pos="-.068 0 -.04">
          <geom type="cylinder" size=".031 .001" pos="0 0 -.001"/>
          <replicate count="16" euler="0 0 22.5"><geom size=".001 .0064 .023" pos=".031 0 .023"/></replicate>
          <geom size=".006 .009 .0008" pos=".0042 -.0355 .0435" euler="-25 -40 0"/>
          <geom size=".006 .009 .0008" pos="-.0042 -.0355 .0435" euler="-25 40 0"/>
        </frame>
      </frame>
      <geom name="surface" class="contents" type="ellipsoid" euler="1 0 0"/>
    </body>
  </worldbody>
</mujoco>
