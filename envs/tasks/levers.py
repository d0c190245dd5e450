"""Take a handle, move it against a spring, and keep it there: a self-closing drawer, and a toaster's lever."""

from typing import ClassVar

import numpy as np

from wrenchbench.controllers.command import WIDTH
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.world import World
from wrenchbench.envs.tasks.opening import BlindOpener, Open, OpenDrawer, OpenExpert
from wrenchbench.envs.tasks.script import Blind

MOST_FORCE = 13.0  # N, which is above what either spring takes
NEAR_WIDTH, GENTLE_CLOSING = 0.042, 0.0015  # m, and m in a step from there on


class LeverExpert(OpenExpert):
    """Closes gently until both fingers touch, since one alone would press a fixed handle with the force of both.

    It slows as the handle nears its stop, and eases off when it meets it.
    """

    slip_chance = 0.2
    misjudgement_share = 0.7

    def plan(self) -> np.ndarray:
        move = super().plan()
        if self.closing and self.squeeze() < 2.0:
            move[6] = max(move[6], min(NEAR_WIDTH - self.rig.command[WIDTH], -GENTLE_CLOSING))
        return move

    def pace(self, resistance: float) -> float:
        left = self.task.stop - self.task.opened(self.world)
        spare = MOST_FORCE + 1.5 * self.misjudgement[2].clip(-3, 1) - resistance
        return float(np.clip(spare / 5, -1.0, np.clip(5 * left, 0.25, 1.0)))


class BlindLeverer(BlindOpener):
    ranges: ClassVar = BlindOpener.ranges | {"end": (0.9, 1.6)}
    compliance_ranges: ClassVar = Blind.compliance_ranges


class Sprung(Open):
    scripts: ClassVar = {"expert": LeverExpert, "blind": BlindLeverer}
    scene: ClassVar[str]
    springs: ClassVar[tuple[float, ...]]  # N/m, and nothing shows which it is
    stop: ClassVar[float]  # where the handle can go no further, as a share of `travel`
    preload: ClassVar = 0.025  # m

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        super().__init__(rng, held_out)
        self.mjcf = f"""
          <include file="objects/{self.scene}.xml"/>
          <tendon><fixed stiffness="{rng.choice(self.springs)}" springlength="{-self.preload}">
            <joint joint="opening" coef="1"/></fixed></tendon>"""

    def judge(self, world: World) -> Verdict:
        opened = self.opened(world)
        held = self.hold(opened >= 1.0)
        reward = self.progress(0.5 * min(opened, 1.0) + 0.3 * held - 2.0 * self.reach(world))
        return Verdict(float(held == 1.0), reward, "", "not_far_enough" if opened > 0.05 else "not_moved")


class PullDrawer(Sprung, OpenDrawer):
    instruction = "pull out the drawer"
    scene, springs = "drawer", (20.0, 35.0, 50.0)
    stop = 0.11 / OpenDrawer.travel


class PressToaster(Sprung):
    instruction = "press the toaster's lever down"
    scene, springs = "toaster", (60.0, 85.0, 110.0)
    travel, stop = 0.048, 0.05 / 0.048

    def local_handle(self, position: float) -> tuple[np.ndarray, np.ndarray]:
        return np.array([-0.04, 0.0, 0.125 - position]), np.eye(3)
