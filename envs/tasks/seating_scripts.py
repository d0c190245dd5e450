"""Scripts for the smooth insertions: the expert, and the blind one of the force ladder."""

import math
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from wrenchbench.controllers.frames import rotation_vector
from wrenchbench.envs.sim.world import DOWN, UPRIGHT, pitched
from wrenchbench.envs.tasks.insert_scripts import BlindInserter
from wrenchbench.envs.tasks.script import Script, perpendicular, towards

if TYPE_CHECKING:
    from wrenchbench.envs.tasks.seating import Seating

ADVANCE = 0.0015  # m in a step, inside the bore
MAX_RETREAT = 0.002  # m in a step
STALL_FORCE = 7.0  # N, at which the expert stops advancing
FELT_FORCE = 2.0  # N, above which it has felt which way the bore leans
YIELD_GAIN = 0.00015  # m in a step for each newton from the side
TURN_RATE = 0.018  # rad in a step
MISTAKABLE_DEPTH = 0.02  # m, down to which the bore's lean can be mistaken
MISTAKEN_LEAN = 0.2  # rad, the other way


class SeatExpert(Script):
    """Comes down through a funnel, and slows as the force rises. It turns towards a leaning bore that it has felt.

    Outside the bore, it may misjudge the mouth's x and y, and its own rotation. Just inside, it may misjudge the lean.
    """

    task: "Seating"
    slip_chance = 0.15
    misjudgement_share = 0.75

    def begin(self) -> None:
        """Starts without having felt the bore."""
        self.felt = False
        self.height = 0.0  # m, of the tip above the mouth

    def plan(self) -> np.ndarray:
        """Centres, turns and advances at once, about the point where the peg crosses the mouth."""
        task = self.task
        tip = task.tip(self.world)
        peg_rotation = self.world.body_rotation[task.peg].reshape(3, 3)
        peg_axis = peg_rotation[:, 2]
        force = self.force()
        strength = math.hypot(*force)
        self.height = tip[2] - task.mouth[2]
        inside = self.height < -task.capture
        if inside and strength > FELT_FORCE:
            self.felt = True

        pivot = tip + min(self.height, 0.0) * peg_axis
        to_mouth = np.append((task.mouth - pivot)[:2], 0.0)
        turn_error = rotation_vector(self._believed_bore() @ DOWN @ peg_rotation.T)
        if inside:
            depth_left = (tip - task.mouth) @ task.axes[:, 2] + task.depth
            advance = np.clip(0.2 * depth_left, 0.3 * ADVANCE, ADVANCE)
            centring = towards(to_mouth, most=0.004, gain=0.05)
        else:
            to_mouth[:2] += 2 * task.capture * self.misjudgement[:2]
            turn_error += 0.06 * self.misjudgement[3:]
            advance = self._descent(aside=math.hypot(*to_mouth), angle=math.hypot(*turn_error))
            centring = towards(to_mouth, most=0.004, gain=0.25)

        # Above the stall force, this limit is negative and it draws back.
        force_limit = max(advance, ADVANCE) * (1 - strength / STALL_FORCE)
        advance = max(min(advance, force_limit), -MAX_RETREAT)
        shift = centring + YIELD_GAIN * perpendicular(force, peg_axis) + advance * peg_axis
        return self.move(shift, towards(turn_error, TURN_RATE), pivot)

    def _believed_bore(self) -> np.ndarray:
        """Returns the rotation that it takes the bore to have, (3, 3)."""
        task = self.task
        if any(task.tilts) and -MISTAKABLE_DEPTH < self.height < 0.0 and self.misjudgement[3] > 0.0:
            return pitched(-MISTAKEN_LEAN * np.sign(task.axes[0, 2]))
        return task.axes if self.felt else UPRIGHT

    def _descent(self, aside: float, angle: float) -> float:
        """Returns how far to come down in this step. The funnel keeps the tip up while it is aside or askew."""
        capture = self.task.capture
        funnel_height = 2.0 * max(aside - capture / 2, 0.0) + 0.04 * max(angle - 0.05, 0.0)
        return np.clip(0.25 * (self.height - min(funnel_height, 0.02)) + 0.4 * capture, -0.001, 0.004)

    def kick_size(self) -> np.ndarray:
        """Shrinks kicks as the tip nears the mouth."""
        return np.array([1.0, 1.0, 0.4, 4.0, 4.0, 4.0]) * np.clip(0.15 * self.height, 0.0005, 0.002)


class BlindSeater(BlindInserter):
    """Inserts as the blind inserter does, but may swing further and stop shorter."""

    ranges: ClassVar = BlindInserter.ranges | {"swing": (0.0, 0.6), "overshoot": (-0.009, 0.01)}

    def begin(self) -> None:
        """Also estimates how the peg sits in the hand, where that varies."""
        super().begin()
        if self.task.in_hand is not UPRIGHT:
            self.in_hand = pitched(self.rng.normal(0.0, self.TILT_ERROR)) @ self.task.in_hand
