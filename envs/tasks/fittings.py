"""Insertions with a mechanism: plugs that latch, a lightbulb that twists home, and a skewer that pierces."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.world import World
from wrenchbench.envs.tasks.bodies import Y_AXIS
from wrenchbench.envs.tasks.insert import WHITE, Insertion, Mating, Pair
from wrenchbench.envs.tasks.insert_scene import Fit
from wrenchbench.envs.tasks.insert_scripts import BlindTwister, TwistExpert

SKIN_STRETCH = 0.003  # m, at which the zucchini's skin tears

STEEL = (0.7, 0.72, 0.75)
BLUE = (0.15, 0.4, 0.9)
DARK_GREY = (0.3, 0.3, 0.33)
YELLOW = (0.9, 0.7, 0.1)

# A latch is a plunger with dry friction, whose `frictionloss` is the force that it takes, in newtons.
ETHERNET_FIT = Fit(
    round=False,
    along=0.004,
    across=0.006,
    depth=0.016,
    friction=0.3,
    plunger='frictionloss="5" solimpfriction=".99 .99 .001"',
    on_peg="""<geom class="look" type="box" size=".0062 .0042 .009" pos="0 0 .0762" rgba=".85 .88 .9 1"/>
      <geom class="look" type="capsule" fromto="0 0 -.015 0 -.03 -.05" size=".0035" material="peg"/>
      <geom class="look" type="capsule" fromto="0 -.03 -.05 0 -.09 -.04" size=".0035" material="peg"/>""",
    on_block="""<geom class="look" type="box" size=".003 .003 .001" pos="0 .019 .009" rgba=".2 1 .3 1"/>
      <geom class="look" type="box" size=".003 .003 .001" pos="0 -.019 .009" rgba="1 .7 .1 1"/>""",
)
CONNECTOR_FIT = Fit(
    round=True,
    along=0.009,
    across=0.009,
    depth=0.022,
    friction=0.4,
    plunger='frictionloss="9" solimpfriction=".99 .99 .001"',
    on_peg="""<geom class="look" type="cylinder" size=".013 .007" pos="0 0 .038" rgba=".1 .1 .11 1"/>
      <geom class="look" type="capsule" fromto="0 0 -.015 0 -.03 -.05" size=".005" rgba=".1 .1 .11 1"/>
      <geom class="look" type="capsule" fromto="0 -.03 -.05 0 -.09 -.04" size=".005" rgba=".1 .1 .11 1"/>""",
)

# In a bayonet mount, two pins pass down slots in the lip, and get under it only while the spring is pressed.
LIP_DEGREES = (-50, -30, -10, 10, 30, 50, 130, 150, 170, 190, 210, 230)  # The slots are at 90 and 270.
BAYONET_FIT = Fit(
    round=True,
    along=0.011,
    across=0.011,
    depth=0.02,
    friction=0.2,
    plunger='stiffness="600" springref="-.003" damping="20"',
    on_peg="""<geom class="look" size=".024" pos="0 0 .026" rgba="1 .97 .75 1"/>
      <geom class="look" type="cylinder" size=".014 .006" pos="0 0 .048" rgba="1 .97 .75 1"/>
      <geom type="capsule" fromto="-.0145 0 .0615 .0145 0 .0615" size=".0015" mass="0" conaffinity="0" priority="1"
            friction=".2" material="peg"/>""",
    on_block="".join(
        f"""<frame euler="0 0 {angle}"><geom type="box" size=".003 .003 .001" pos=".0165 0 .009" priority="1"
          friction=".2" rgba=".8 .6 .2 1"/></frame>"""
        for angle in LIP_DEGREES
    ),
)

ETHERNET = Pair("insert the ethernet cable into the port", fit=ETHERNET_FIT, peg_colour=BLUE, hole_colour=DARK_GREY)
CONNECTOR = Pair("insert the connector into the socket", fit=CONNECTOR_FIT, peg_colour=STEEL, hole_colour=YELLOW)
LIGHTBULB = Pair("insert the lightbulb", fit=BAYONET_FIT, peg_colour=STEEL, hole_colour=WHITE)


class EthernetInsert(Mating):
    """A rectangular plug must be pushed past a latch that takes 5 N."""

    pairs: ClassVar = {ETHERNET: 1.0}


class ConnectorInsert(Mating):
    """A round plug must be pushed past a latch that takes 9 N."""

    pairs: ClassVar = {CONNECTOR: 1.0}


class LightbulbInsert(Mating):
    """A bulb must be pressed against a spring, and turned clockwise by `locked_at`."""

    pairs: ClassVar = {LIGHTBULB: 1.0}
    scripts: ClassVar = {"expert": TwistExpert, "blind": BlindTwister}
    keyed = True
    locked_at = math.radians(55)

    def twist(self, world: World) -> float:
        """Returns how far the bulb has turned clockwise, seen from above, since its pins were over the slots."""
        x, y, _ = (-world.body_rotation[self.peg, Y_AXIS] @ self.heading).tolist()
        return -math.atan2(y, x)

    def unfinished(self, world: World) -> tuple[float, str]:
        """Returns the share of the twist that is left."""
        twist = self.twist(world)
        if twist > math.pi - self.locked_at:  # The pins are on their way out of the other slots.
            return 1.0, "not_twisted"
        return min(max(1 - twist / self.locked_at, 0.0), 1.0), "not_twisted"


class SkewerZucchini(Insertion):
    """A skewer must pierce the skin and go on through the flesh, anywhere along the zucchini's middle."""

    instruction = "skewer the zucchinni"  # as the paper spells it
    mjcf = '<include file="objects/zucchini.xml"/>'
    collar = 0.0
    depth = 0.027
    tolerance = 0.01
    breadth = 0.05

    def arrange(self, world: World) -> None:
        """Also looks up the joint by which the flesh gives way, and the constraint that holds it as a skin does."""
        super().arrange(world)
        self.flesh = world.model.joint("flesh").qposadr[0]
        self.skin = world.model.equality("skin").id

    def judge(self, world: World) -> Verdict:
        """Tears the skin once it is stretched far enough, and otherwise judges as any insertion does."""
        pierced = world.qpos[self.flesh] > SKIN_STRETCH
        if pierced:
            world.data.eq_active[self.skin] = np.False_
        return super().judge(world)._replace(shortfall="too_shallow" if pierced else "not_pierced")
