"""Insertions with a mechanism: plugs that latch, a lightbulb that twists home, and a skewer that pierces."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.world import World
from wrenchbench.envs.tasks.insert import WHITE, Insertion, Mating, Pair
from wrenchbench.envs.tasks.insert_scene import Fit
from wrenchbench.envs.tasks.insert_scripts import BlindTwister, TwistExpert

SKIN_STRETCH = 0.003  # m, at which the skin tears

ETHERNET = Fit(
    *(False, 0.004, 0.006, 0.016, 0.3),
    plunger='frictionloss="5" solimpfriction=".99 .99 .001"',
    on_peg="""<geom class="look" type="box" size=".0062 .0042 .009" pos="0 0 .0762" rgba=".85 .88 .9 1"/>
      <geom class="look" type="capsule" fromto="0 0 -.015 0 -.03 -.05" size=".0035" material="peg"/>
      <geom class="look" type="capsule" fromto="0 -.03 -.05 0 -.09 -.04" size=".0035" material="peg"/>""",
    on_block="""<geom class="look" type="box" size=".003 .003 .001" pos="0 .019 .009" rgba=".2 1 .3 1"/>
      <geom class="look" type="box" size=".003 .003 .001" pos="0 -.019 .009" rgba="1 .7 .1 1"/>""",
)
CONNECTOR = Fit(
    *(True, 0.009, 0.009, 0.022, 0.4),
    plunger='frictionloss="9" solimpfriction=".99 .99 .001"',
    on_peg="""<geom class="look" type="cylinder" size=".013 .007" pos="0 0 .038" rgba=".1 .1 .11 1"/>
      <geom class="look" type="capsule" fromto="0 0 -.015 0 -.03 -.05" size=".005" rgba=".1 .1 .11 1"/>
      <geom class="look" type="capsule" fromto="0 -.03 -.05 0 -.09 -.04" size=".005" rgba=".1 .1 .11 1"/>""",
)
# A bayonet mount. Two pins pass down slots in the lip, and get under it only while the spring is pressed.
BAYONET = Fit(
    *(True, 0.011, 0.011, 0.02, 0.2),
    plunger='stiffness="600" springref="-.003" damping="20"',
    on_peg="""<geom class="look" size=".024" pos="0 0 .026" rgba="1 .97 .75 1"/>
      <geom class="look" type="cylinder" size=".014 .006" pos="0 0 .048" rgba="1 .97 .75 1"/>
      <geom type="capsule" fromto="-.0145 0 .0615 .0145 0 .0615" size=".0015" mass="0" conaffinity="0" priority="1"
            friction=".2" material="peg"/>""",
    on_block="".join(
        f"""<frame euler="0 0 {angle}"><geom type="box" size=".003 .003 .001" pos=".0165 0 .009" priority="1"
          friction=".2" rgba=".8 .6 .2 1"/></frame>"""
        for angle in (-50, -30, -10, 10, 30, 50, 130, 150, 170, 190, 210, 230)
    ),
)


class EthernetInsert(Mating):
    pairs: ClassVar = {Pair("insert the ethernet cable into the port", ETHERNET, (0.15, 0.4, 0.9), (0.3, 0.3, 0.33)): 1}


class ConnectorInsert(Mating):
    pairs: ClassVar = {Pair("insert the connector into the socket", CONNECTOR, (0.7, 0.72, 0.75), (0.9, 0.7, 0.1)): 1}


class LightbulbInsert(Mating):
    pairs: ClassVar = {Pair("insert the lightbulb", BAYONET, (0.7, 0.72, 0.75), WHITE): 1}
    scripts: ClassVar = {"expert": TwistExpert, "blind": BlindTwister}
    keyed = True
    locked_at = math.radians(55)

    def twist(self, world: World) -> float:
        """How far the bulb has turned clockwise, seen from above, since its pins were over the slots."""
        x, y, _ = (-world.body_rotation[self.peg, 1::3] @ self.heading).tolist()
        return -math.atan2(y, x)

    def unfinished(self, world: World) -> tuple[float, str]:
        twist = self.twist(world)
        if twist > math.pi - self.locked_at:  # the pins are on their way out of the other slots
            return 1.0, "not_twisted"
        return min(max(1 - twist / self.locked_at, 0.0), 1.0), "not_twisted"


class SkewerZucchini(Insertion):
    instruction = "skewer the zucchinni"  # as the paper spells it
    mjcf = '<include file="objects/zucchini.xml"/>'
    collar, depth, tolerance = 0.0, 0.027, 0.01
    breadth = 0.05

    def arrange(self, world: World) -> None:
        super().arrange(world)
        self.flesh, self.skin = world.model.joint("flesh").qposadr[0], world.model.equality("skin").id

    def judge(self, world: World) -> Verdict:
        if world.qpos[self.flesh] > SKIN_STRETCH:
            world.data.eq_active[self.skin] = np.False_
        verdict = super().judge(world)
        return verdict._replace(shortfall="too_shallow" if world.qpos[self.flesh] > SKIN_STRETCH else "not_pierced")
