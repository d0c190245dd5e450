<mujoco>
  <asset><material name="cup" rgba=".97 .97 .97 1"/></asset>
  <worldbody>
    <body name="cup" childclass="object">
      <freejoint/>
      <geom type="cylinder" size=".023 .023" pos="0 0 .023" mass=".08" material="cup"/>
      <geom class="look" type="cylinder" size=".02 .0003" pos="0 0 .046" rgba=".3 .18 .1 1"/>
      <geom class="look" type="capsule" fromto=".022 0 .038 .037 0 .035" size=".003" material="cup"/>
      <geom class="look" type="capsule" fromto=".037 0 .035 .036 0 .017" size=".003" material="cup"/>
      <geom class="look" type="capsule" fromto=".036 0 .017 .022 0 .01" size=".003" material="cup"/>
    </body>
  </worldbody>
</mujoco>
