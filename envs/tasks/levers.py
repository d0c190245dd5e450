"""Take a handle, move it against a spring, and keep it there: a self-closing drawer, and a toaster's lever."""

from typing import ClassVar

import numpy as np

from wrenchbench.controllers.command import WIDTH
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.world import World
from wrenchbench.envs.tasks.blind import Blind
from wrenchbench.envs.tasks.opening import AJAR, BlindOpener, Open, OpenDrawer, OpenExpert
from wrenchbench.envs.tasks.script import MOVE_WIDTH

MAX_PULL = 13.0  # N, which is above what either spring takes
EASING_FORCE = 5  # N below that, from where the expert slows
TOUCHING_SQUEEZE = 2.0  # N on each finger, above which both touch the handle
NEAR_WIDTH = 0.042  # m between the fingers, from where they close gently
GENTLE_CLOSING = 0.0015  # m in a step


class LeverExpert(OpenExpert):
    """Closes gently until both fingers touch, since one alone would press a fixed handle with the force of both.

    It slows as the handle nears its stop, and eases off when it meets it.
    """

    task: "Sprung"
    slip_chance = 0.2
    misjudgement_share = 0.7

    def plan(self) -> np.ndarray:
        """Makes the opener's move, with slower fingers near the handle."""
        move = super().plan()
        if self.closing and self.squeeze() < TOUCHING_SQUEEZE:
            fastest_closing = min(NEAR_WIDTH - self.rig.command[WIDTH], -GENTLE_CLOSING)
            move[MOVE_WIDTH] = max(move[MOVE_WIDTH], fastest_closing)
        return move

    def pace(self, resistance: float) -> float:
        """Slows near the stop, and backs off above the force that it allows itself, which it may misjudge."""
        travel_left = self.task.stop - self.task.opened(self.world)
        fastest = np.clip(5 * travel_left, 0.25, 1.0)
        allowed_force = MAX_PULL + 1.5 * self.misjudgement[2].clip(-3, 1)
        return float(np.clip((allowed_force - resistance) / EASING_FORCE, -1.0, fastest))


class BlindLeverPuller(BlindOpener):
    """Follows the path that it expects as far as "end", which is a share of the travel, and may push as well."""

    ranges: ClassVar = BlindOpener.ranges | {"end": (0.9, 1.6)}
    compliance_ranges: ClassVar = Blind.compliance_ranges


class Sprung(Open):
    """The handle must stay at its full travel for half a second, against a spring.

    Attributes:
        scene: The name of the scene's file under assets/objects.
        springs: The stiffnesses that an episode draws from, in N/m. Nothing shows which one it has.
        stop: Where the handle can go no further, as a share of `travel`.
        preload: How far the spring is stretched at the start, in metres.
    """

    scripts: ClassVar = {"expert": LeverExpert, "blind": BlindLeverPuller}
    scene: ClassVar[str]
    springs: ClassVar[tuple[float, ...]]
    stop: ClassVar[float]
    preload: ClassVar = 0.025

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        super().__init__(rng, held_out)
        stiffness = rng.choice(self.springs)
        self.mjcf = f"""
          <include file="objects/{self.scene}.xml"/>
          <tendon><fixed stiffness="{stiffness}" springlength="{-self.preload}">
            <joint joint="opening" coef="1"/></fixed></tendon>"""

    def judge(self, world: World) -> Verdict:
        """Scores a handle that stays at its full travel, and rewards reaching and moving it."""
        opened = self.opened(world)
        held = self.hold(opened >= 1.0)
        return Verdict(
            score=1.0 if held == 1.0 else 0.0,
            reward=self.progress(0.5 * min(opened, 1.0) + 0.3 * held - 2.0 * self.reach(world)),
            shortfall="not_far_enough" if opened > AJAR else "not_moved",
        )


class PullDrawer(Sprung, OpenDrawer):
    """The drawer closes by itself."""

    instruction = "pull out the drawer"
    scene = "drawer"
    springs = (20.0, 35.0, 50.0)
    stop = 0.11 / OpenDrawer.travel


class PressToaster(Sprung):
    """The lever slides down, and has its stop only 2 mm beyond full credit."""

    instruction = "press the toaster's lever down"
    scene = "toaster"
    springs = (60.0, 85.0, 110.0)
    travel = 0.048
    stop = 0.05 / travel

    def local_handle(self, position: float) -> tuple[np.ndarray, np.ndarray]:
        """Follows the slide, as in toaster.xml."""
        return np.array([-0.04, 0.0, 0.125 - position]), np.eye(3)
