"""Builds the scenes of the click tasks: a part on a guide, the sprung bolt that latches it, and their looks.

The part slides along the x axis of its housing. It carries a slanted bolt, whose tip rests on a ledge with its spring
compressed. At the seat the ledge ends, so the bolt shoots out and rings, which is the *click*. The ledge is smooth and
pushes only across the guide, so the hand feels nothing of the bolt until then. The ring has no net impulse, and is too
fast for the admittance to follow. Ribs along the guide add slow forces, which mask what little motion it does cause.

The fingers hold the part by a ball that swivels freely. A hand that could twist the part would bring its pads to the
verge of slipping, and the ring would then show in the fingers' width.
"""

import math
from typing import NamedTuple

RIBS = 24
BOLT_SLANT = math.radians(30)  # from the guide
BOLT_DAMPING_RATIO = 0.05
GRIP_MASS = 0.01  # kg
# These are in metres.
BOLT_LENGTH = 0.012
BOLT_RADIUS = 0.0025
TIP_RADIUS = 0.00001  # a blunter tip would pull the part along as it rounds the ledge's end
LEDGE_HALF_LENGTH = 0.06
LEDGE_HALF_HEIGHT = 0.002
END_CLEARANCE = 0.003  # from the greatest depth that any episode allows to the guide's end

DARK = 'rgba=".08 .08 .09 1"'
STEEL = 'rgba=".75 .76 .78 1"'
GOLD = 'rgba=".95 .75 .2 1"'
TOUCHABLE = 'class="fixture" conaffinity="1"'


class Mechanism(NamedTuple):
    """The sizes of a guide and its latch. A depth is how far the part has gone from its start.

    Attributes:
        seats: The least and the greatest depth of the seat, in metres.
        overtravel: How far past the seat the part may go before it crushes the contacts behind it, in metres.
        friction: Of the guide, in N.
        rib_length: A rib is a strut that the part squeezes past. This is its free length, in metres.
        rib_stiffness: Of that strut, in N/m.
        mass: Of the part without its bolt and its grip, in kg.
        grip_width: Between the fingers, in metres.
        nose: The x and z of the middle of the part's front end, from the point at which it is held, in metres.
        bolt_height: Of the bolt's tip above the nose, in metres.
        bolt_mass: In kg.
        bolt_throw: How far the bolt's spring is compressed while it is on the ledge, in metres.
        ring_hz: The bolt's natural frequency.
    """

    seats: tuple[float, float]
    overtravel: float
    friction: float
    rib_length: float
    rib_stiffness: float
    mass: float
    grip_width: float
    nose: tuple[float, float]
    bolt_height: float
    bolt_mass: float
    bolt_throw: float
    ring_hz: float

    @property
    def travel(self) -> float:
        """The greatest depth that any episode allows, in metres."""
        return self.seats[1] + self.overtravel

    @property
    def bolt_stiffness(self) -> float:
        """Of the bolt's spring, in N/m."""
        return self.bolt_mass * (2 * math.pi * self.ring_hz) ** 2

    def bolt_damping(self, timestep: float) -> float:
        """Gives the joint damping at which the ring dies away alike at any rate of the physics.

        MuJoCo's implicit integrator damps a spring by its stiffness times the timestep, so that much is taken off.

        Args:
            timestep: Of the physics, in seconds.

        Returns:
            The damping in N·s/m. It is negative where the integrator alone would damp too much.
        """
        wanted = 2 * BOLT_DAMPING_RATIO * math.sqrt(self.bolt_stiffness * self.bolt_mass)
        return wanted - self.bolt_stiffness * timestep


PLUG = Mechanism(
    seats=(0.012, 0.062),
    overtravel=0.01,
    friction=2.0,
    rib_length=0.002,
    rib_stiffness=2200.0,
    mass=0.01,
    grip_width=0.018,
    nose=(0.104, 0.0),
    bolt_height=0.012,
    bolt_mass=0.025,
    bolt_throw=0.003,
    ring_hz=45.0,
)
PLUG_HEIGHT = 0.195  # m, at which the plug is held above the table
# The plug's x axis points down.
PLUG_GEOMS = f"""
  <geom type="capsule" fromto="-.009 0 0 .009 0 0" size="{PLUG.grip_width / 2}" material="part"/>
  <geom type="cylinder" fromto=".016 0 0 .021 0 0" size=".013" material="part"/>
  <geom type="cylinder" fromto=".02 0 0 .104 0 0" size=".0075" {STEEL}/>
  <replicate count="6" offset=".012 0 0">
    <geom type="cylinder" fromto=".03 0 0 .034 0 0" size=".009" material="part"/>
  </replicate>
  <geom type="capsule" fromto="-.015 0 0 -.04 0 .006" size=".004" {DARK}/>
  <geom type="capsule" fromto="-.04 0 .006 -.052 0 .03" size=".004" {DARK}/>
  <geom type="capsule" fromto="-.052 0 .03 -.035 0 .06" size=".004" {DARK}/>
  <geom type="capsule" fromto="-.035 0 .06 .21 0 .12" size=".004" {DARK}/>"""
SOCKET_GEOMS = f"""
  <geom {TOUCHABLE} type="box" size=".048 .04 .04" pos=".147 0 0" material="housing" group="2"/>
  <geom type="cylinder" fromto=".095 0 0 .1 0 0" size=".021" {STEEL} group="2"/>
  <geom type="cylinder" fromto=".0945 0 0 .1 0 0" size=".012" {DARK} group="2"/>
  <geom type="cylinder" fromto=".098 .028 -.028 .1 .028 -.028" size=".004" rgba=".2 .8 .3 1" group="2"/>
  <geom type="box" size=".002 .052 .052" pos=".193 0 0" {DARK}/>"""

BATTERY = Mechanism(
    seats=(0.02, 0.095),
    overtravel=0.015,
    friction=2.5,
    rib_length=0.003,
    rib_stiffness=1800.0,
    mass=0.24,
    grip_width=0.026,
    nose=(0.145, -0.036),
    bolt_height=0.023,
    bolt_mass=0.04,
    bolt_throw=0.003,
    ring_hz=35.0,
)
BATTERY_HEIGHT = 0.062  # m, at which the battery is held above the table
BATTERY_GEOMS = f"""
  <geom type="capsule" fromto="-.009 0 0 .009 0 0" size="{BATTERY.grip_width / 2}" {DARK}/>
  <geom type="box" size=".02 .011 .01" pos="0 0 -.01" {DARK}/>
  <geom type="box" size=".06 .03 .018" pos=".085 0 -.036" material="part"/>
  <geom type="box" size=".025 .031 .0185" pos="0 0 -.036" {DARK}/>
  <geom type="box" size=".012 .003 .0005" pos=".115 0 -.018" {DARK}/>
  <geom type="box" size=".003 .012 .0005" pos=".115 0 -.018" {DARK}/>
  <geom type="box" size=".003 .012 .0005" pos=".045 0 -.018" {DARK}/>
  <replicate count="3" offset="0 .012 0">
    <geom type="box" size=".003 .004 .0005" pos="-.02 -.012 -.0175" rgba=".2 .8 .3 1"/>
  </replicate>"""
BAY_GEOMS = f"""
  <geom {TOUCHABLE} type="box" size=".07 .055 .028" pos=".205 0 -.028" material="housing" group="2"/>
  <geom type="box" size=".001 .035 .022" pos=".1355 0 -.034" {DARK} group="2"/>
  <geom type="box" size=".02 .03 .0005" pos=".18 0 0" {DARK} group="2"/>
  <geom type="box" size=".012 .006 .001" pos=".18 0 0" rgba=".2 .8 .3 1" group="2"/>
  <geom type="box" size=".16 .055 .003" pos=".115 0 -.059" material="housing"/>
  <geom type="box" size=".085 .003 .005" pos=".05 .035 -.051" {STEEL}/>
  <geom type="box" size=".085 .003 .005" pos=".05 -.035 -.051" {STEEL}/>"""


def scene(mechanism: Mechanism, *, part: str, housing: str) -> str:
    """Puts a latch and ribs into a housing and its part.

    Args:
        mechanism: Their sizes.
        part: The MJCF looks of what is held, about the TCP. They may use the material "part".
        housing: The MJCF geoms of what it slides into, about where the TCP starts. They may use the material "housing".

    Returns:
        MJCF sections. They have the joints "depth" and "bolt", the sites "rib0" and onwards, and the mocap bodies
        "housing" and "seat". The seat is placed as the housing is, but further along by its depth.
    """
    rib_sites = "".join(f'<site name="rib{rib}" pos="0 .001 0" group="3"/>' for rib in range(RIBS))
    rib_struts = "".join(
        f"""<spatial springlength="{mechanism.rib_length} 1" stiffness="{mechanism.rib_stiffness}" group="3">
              <site site="rib{rib}"/><site site="part"/>
            </spatial>"""
        for rib in range(RIBS)
    )
    return f"""
      <asset><material name="part"/><material name="housing"/></asset>
      <worldbody>
        <body name="housing" mocap="true" childclass="look">{housing}{rib_sites}
          <body name="part">{part}
            <inertial mass="{mechanism.mass}" pos="0 0 0" diaginertia="1e-5 1e-5 1e-5"/>
            <joint name="depth" type="slide" axis="1 0 0" range="-.01 {mechanism.travel + END_CLEARANCE}"
                   frictionloss="{mechanism.friction}" solreffriction=".005 1" solimpfriction=".99 .999 .001"/>
            <site name="part" group="3"/>{_bolt(mechanism)}
            <body name="grip">
              <joint type="ball" armature="1e-5" damping="1e-4"/>
              <geom {TOUCHABLE} size="{mechanism.grip_width / 2}" mass="{GRIP_MASS}" group="4"/>
            </body>
          </body>
        </body>{_seat(mechanism)}
      </worldbody>
      <tendon>{rib_struts}</tendon>
      <contact><pair geom1="tip" geom2="ledge" condim="1" solref=".005 1" solimp=".999 .999 .001"/></contact>"""


def _bolt(mechanism: Mechanism) -> str:
    """Returns the bolt's body, whose origin is its tip."""
    x, z = mechanism.nose
    along = math.cos(BOLT_SLANT)
    across = math.sin(BOLT_SLANT)
    shaft = f"{-BOLT_LENGTH * along} 0 {-BOLT_RADIUS - BOLT_LENGTH * across} 0 0 {-BOLT_RADIUS}"
    return f"""
      <body name="bolt" pos="{x} 0 {z + mechanism.bolt_height}">
        <inertial mass="{mechanism.bolt_mass}" pos="0 0 0" diaginertia="1e-6 1e-6 1e-6"/>
        <joint name="bolt" type="slide" axis="{along} 0 {across}" stiffness="{mechanism.bolt_stiffness}"
               springref="{mechanism.bolt_throw}"/>
        <geom name="tip" size="{TIP_RADIUS}" pos="0 0 {-TIP_RADIUS}" group="4"/>
        <geom type="capsule" fromto="{shaft}" size="{BOLT_RADIUS}" rgba=".9 .12 .1 1" group="3"/>
      </body>"""


def _seat(mechanism: Mechanism) -> str:
    """Returns the seat's body: the ledge, a green catch that shows where it ends, and the contacts behind."""
    x, z = mechanism.nose
    ledge_z = z + mechanism.bolt_height + LEDGE_HALF_HEIGHT
    contacts_x = x + mechanism.overtravel
    return f"""
      <body name="seat" mocap="true" childclass="look">
        <geom name="ledge" type="box" size="{LEDGE_HALF_LENGTH} .005 {LEDGE_HALF_HEIGHT}"
              pos="{x - LEDGE_HALF_LENGTH} 0 {ledge_z}" group="4"/>
        <geom type="box" size=".007 .01 {LEDGE_HALF_HEIGHT}" pos="{x - 0.007} 0 {ledge_z}" rgba=".15 .7 .25 1"
              group="3"/>
        <replicate count="3" offset="0 .005 0">
          <geom type="cylinder" fromto="{contacts_x} -.005 {z} {contacts_x + 0.01} -.005 {z}" size=".0015" {GOLD}
                group="3"/>
        </replicate>
        <geom type="box" size=".002 .012 .012" pos="{contacts_x + 0.012} 0 {z}" rgba=".05 .35 .15 1" group="3"/>
      </body>"""
