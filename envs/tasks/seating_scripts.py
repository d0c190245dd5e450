"""Scripts for the smooth insertions: the expert, and the blind one of the force ladder."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.frames import rotation_vector
from wrenchbench.envs.sim.world import DOWN, UPRIGHT, pitched
from wrenchbench.envs.tasks.insert_scripts import BlindInserter
from wrenchbench.envs.tasks.script import Script, towards

ADVANCE = 0.0015  # m in a step, inside the bore
STALL_FORCE, FELT_FORCE = 7.0, 2.0  # N
YIELD = 0.00015  # m in a step for each newton from the side
TURN_RATE = 0.018  # rad in a step


class SeatExpert(Script):
    """Comes down through a funnel, and slows as the force rises. It turns towards a leaning bore that it has felt."""

    slip_chance = 0.15
    misjudgement_share = 0.75

    def begin(self) -> None:
        self.felt, self.height = False, 0.0

    def plan(self) -> np.ndarray:
        task, wrong = self.task, self.misjudgement
        tip, force, peg = task.tip(self.world), self.force(), self.world.body_rotation[task.peg].reshape(3, 3)
        self.height = tip[2] - task.mouth[2]
        inside = self.height < -task.capture
        self.felt |= inside and math.hypot(*force) > FELT_FORCE
        axes = task.axes if self.felt else UPRIGHT
        if any(task.tilts) and -0.02 < self.height < 0.0 and wrong[3] > 0.0:  # it takes the lean to be the other way
            axes = pitched(-0.2 * np.sign(task.axes[0, 2]))
        error = rotation_vector(axes @ DOWN @ peg.T) + 0.06 * wrong[3:] * (not inside)

        along = peg[:, 2]
        pivot = tip + min(self.height, 0.0) * along  # where it crosses the mouth
        astray = np.append((task.mouth - pivot)[:2] + 2 * task.capture * wrong[:2] * (not inside), 0.0)
        advance = np.clip(0.2 * ((tip - task.mouth) @ task.axes[:, 2] + task.depth), 0.3 * ADVANCE, ADVANCE)
        if not inside:
            funnel = 2.0 * max(math.hypot(*astray) - task.capture / 2, 0.0) + 0.04 * max(math.hypot(*error) - 0.05, 0.0)
            advance = np.clip(0.25 * (self.height - min(funnel, 0.02)) + 0.4 * task.capture, -0.001, 0.004)
        advance = min(advance, max(advance, ADVANCE) * (1 - math.hypot(*force) / STALL_FORCE))
        shift = towards(astray, 0.004, 0.05 if inside else 0.25) + YIELD * (force - (force @ along) * along)
        return self.move(shift + max(advance, -0.002) * along, towards(error, TURN_RATE), pivot)

    def kick_size(self) -> np.ndarray:
        return np.array([1.0, 1.0, 0.4, 4.0, 4.0, 4.0]) * np.clip(0.15 * self.height, 0.0005, 0.002)


class BlindSeater(BlindInserter):
    ranges: ClassVar = BlindInserter.ranges | {"swing": (0.0, 0.6), "overshoot": (-0.009, 0.01)}

    def begin(self) -> None:
        super().begin()
        if self.task.in_hand is not UPRIGHT:
            self.in_hand = pitched(self.rng.normal(0.0, self.TILT_ERROR)) @ self.task.in_hand
