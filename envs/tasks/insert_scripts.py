"""Scripted inserters: the expert, and the blind one of the force ladder."""

import math
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.envs.sim.world import DOWN, pitched, yawed
from wrenchbench.envs.tasks.blind import Blind
from wrenchbench.envs.tasks.bodies import X_AXIS
from wrenchbench.envs.tasks.script import MOVE_YAW, Script, perpendicular, towards

if TYPE_CHECKING:
    from wrenchbench.envs.tasks.fittings import LightbulbInsert
    from wrenchbench.envs.tasks.insert import Insertion

# On the way to the opening.
HOVER_HEIGHT = 0.005  # m above it, where the funnel ends
CENTRED = 0.0025  # m from its middle, within which the tip goes on down
ENTERED_HEIGHT = -0.001  # m above the block's top, below which the tip is in

# In the bore.
PEG_WEIGHT = np.array([0.0, 0.0, -0.07 * 9.81])  # N
ADVANCE = 0.001  # m in a step, with nothing in the way
RETREAT = 0.0006  # m in a step
UNLOAD_GAIN = 0.0004  # m in a step more, for each newton against the tip
YIELD_GAIN = 0.00012  # m in a step for each newton from the side
TILT_RATES = np.array([0.016, 0.006])  # rad in a step, about the peg's x and y
FIRST_RING_DEPTH = 0.002  # m; how far in the tip can be while it touches no other ring
GUIDED_HEIGHT = -0.025  # m above the block's top, below which the bore leaves little doubt about its tilt

# The errors of demonstrations.
AIM_ERROR = 0.0013  # m; they find the mouth no better than a policy would
MISREAD_CHANCE = 0.25  # that a touch is misread
LEAN_CHANCE = 0.6  # that the hand leans at random on its way down
LEAN_DEVIATIONS = (0.2, 0.025)  # rad, about the peg's x and y
MAX_LEAN_FROM_BORE = 0.45  # rad
LEANING_STEPS = 12

TWIST_RATE = 0.035  # rad in a step
TWISTED_ANGLE = 0.2  # rad, above which the pins have left their slots


class Inserter(Script):
    """Holds what the expert and the blind script share: the way to the opening."""

    task: "Insertion"

    def approach(self, tip: np.ndarray, opening: np.ndarray) -> np.ndarray:
        """Returns the shift, (3,), that centres the tip over the opening and lowers it through a funnel."""
        offset = opening - tip
        aside = math.hypot(offset[0], offset[1])
        descent = np.clip(-0.25 * (offset[2] + HOVER_HEIGHT + min(aside, 0.02)), -0.002, 0.005)  # m in a step
        if aside < CENTRED:
            descent = max(descent, ADVANCE)
        return np.append(towards(offset[:2], most=0.005), -descent)


class InsertExpert(Inserter):
    """Goes in straight. Where it meets something, it draws back, shifts and turns towards the bore, and tries again.

    It chooses between the two only at camera frames, and does nothing that depends on the bore while it advances.
    So each touch is felt whole before the answer shows in the poses or the wrenches, where a policy would copy it from.

    The six errors of a misjudgement are those of the mouth's x and y, the force, the two tilts and the yaw.
    """

    slip_chance = 0.03
    misjudgement_share = 0.6

    def begin(self) -> None:
        """Draws a demonstration's errors, which last for the whole episode."""
        self.height = 0.1  # m, of the tip above the block's top
        self.correcting = False
        self.touched = False
        self.aim_error = self.rng.normal(0.0, AIM_ERROR if self.disturbed else 0.0, size=2)
        # A random lean makes the hand's own angle a poor clue to the bore's. It is kept within reach of the bore's.
        leans = self.disturbed and any(self.task.tilts) and self.rng.random() < LEAN_CHANCE
        lean = self.rng.normal(0.0, LEAN_DEVIATIONS)
        self.lean = lean if leans else np.zeros(2)

    def plan(self) -> np.ndarray:
        """Approaches, advances or corrects. It always turns about the tip."""
        task = self.task
        errors = self.misjudgement  # A misjudgement that begins in this step bears only on its turn.
        tip = task.tip(self.world)
        force = self.force() - PEG_WEIGHT
        self.height = tip[2] - task.mouth[2] - task.collar
        if self.step % STEPS_PER_FRAME == 0:
            self.correcting = bool(np.linalg.norm(force) > task.stall_force / 2)
            self.touched |= self.correcting
            self._start_misjudging()
        turn = self._turn(deep=(tip - task.mouth) @ task.axes[:, 2] < -FIRST_RING_DEPTH)

        if self.height > ENTERED_HEIGHT and not self.touched:
            opening = task.mouth + np.append(self.aim_error + 0.003 * errors[:2], task.collar)
            return self.move(self.approach(tip, opening) + YIELD_GAIN * force, turn, pivot=tip)

        axis = self.world.tcp_rotation[:, 2]
        shift = towards(perpendicular(force, axis), most=0.001, gain=YIELD_GAIN)
        if not self.correcting:
            stall_force = task.stall_force + 3.0 * abs(errors[2])
            advance = ADVANCE * np.clip(1 - np.linalg.norm(force) / stall_force, -1.0, 1.0)
            return self.move(shift + advance * axis, turn, pivot=tip)

        bore_plane = task.axes[:, :2]
        to_bore_axis = bore_plane @ ((task.mouth - tip) @ bore_plane + 0.001 * errors[:2])
        advance = np.clip(UNLOAD_GAIN * (force @ axis) - RETREAT, -0.002, 0.001)  # m in a step, and usually backwards
        shift += towards(to_bore_axis, most=0.0005, gain=0.3) + advance * axis
        return self.move(shift, turn, pivot=tip)

    def _start_misjudging(self) -> None:
        """Marks the first lean as a slip, so that it is not imitated, and now and then misreads a touch."""
        if self.step == 0 and self.lean.any():
            self.misjudge(LEANING_STEPS, errors=self.rng.normal(size=6))
            tilts = self._tilts()
            self.lean = self.lean.clip(tilts - MAX_LEAN_FROM_BORE, tilts + MAX_LEAN_FROM_BORE)
        elif self.correcting and self.disturbed and self.rng.random() < MISREAD_CHANCE:
            self.misjudge(1, errors=self.rng.normal(size=6))

    def _tilts(self) -> np.ndarray:
        """Returns the turns about the peg's x and y that would lay it along the bore. Most of that is about x."""
        peg = self.world.body_rotation[self.task.peg].reshape(3, 3)
        return np.cross(self.task.axes[:, 2], peg[:, 2]) @ peg[:, :2]

    def _turn(self, deep: bool) -> np.ndarray:
        """Returns this step's turn. The yaw is seen. The tilts are felt, and only `deep`, below the first ring."""
        if not any(self.task.tilts):
            tilt = 0.2 * self._tilts()
        elif self.correcting and deep:
            deviations = (0.3 if self.height > GUIDED_HEIGHT else 0.07, 0.05)  # rad
            believed_tilts = self._tilts() + self.misjudgement[3:5] * deviations
            tilt = np.clip(0.25 * believed_tilts, -TILT_RATES, TILT_RATES)
        elif self.step < LEANING_STEPS:
            tilt = self.lean / LEANING_STEPS
        else:
            tilt = np.zeros(2)

        believed_yaw = self.yaw_error()
        if self.task.keyed:
            believed_yaw += self.misjudgement[5] * (0.03 if deep else 0.12)
        yaw_rate = 0.03 if self.height > ENTERED_HEIGHT else 0.01  # rad in a step
        yaw = np.clip(0.2 * believed_yaw, -yaw_rate, yaw_rate)
        return self.world.tcp_rotation[:, :2] @ tilt + (0.0, 0.0, yaw)

    def yaw_error(self) -> float:
        """Returns the sine of the turn about the vertical that would give the peg its wanted heading."""
        wanted = self.task.heading @ DOWN if self.task.keyed else DOWN
        return np.cross(self.world.body_rotation[self.task.peg, X_AXIS], wanted[:, 0])[2]

    def kick_size(self) -> np.ndarray:
        """Shrinks kicks on the way down. In the bore, they are mostly about the axis that it tilts about."""
        if self.height > ENTERED_HEIGHT:
            return np.array([1.0, 1.0, 0.3, 3.0, 5.0, 3.0]) * np.clip(0.1 * self.height, 0.0006, 0.002)
        return np.array([0.0002, 0.0002, 0.0003, 0.001, 0.008, 0.001])


class TwistExpert(InsertExpert):
    """Turns clockwise for as long as it has the spring pressed home."""

    task: "LightbulbInsert"

    def is_home(self) -> bool:
        """Returns whether the bulb is deep enough to turn. Once its pins are under the lip, it may ride higher."""
        gap = 0.005 if self.task.twist(self.world) > TWISTED_ANGLE else 0.002  # m above the bottom
        return self.height < gap - self.task.collar - self.task.depth

    def yaw_error(self) -> float:
        """Stops lining the pins up with the slots once the bulb is home."""
        return 0.0 if self.is_home() else super().yaw_error()

    def plan(self) -> np.ndarray:
        """Adds the twist to the inserter's move."""
        move = super().plan()
        if self.is_home():
            move[MOVE_YAW] -= TWIST_RATE
        return move


class BlindInserter(Inserter, Blind):
    """Feeds the peg down while it swings about a pivot, circles and pecks."""

    ranges: ClassVar = {
        "speed": (0.003, 0.03),  # m/s, downwards
        "overshoot": (-0.002, 0.01),  # m beyond the bottom
        "swing": (0.0, 0.35),  # rad, forwards and backwards
        "swing_hz": (0.1, 3.0),
        "pivot": (-0.01, 0.04),  # m below the mouth
        "circle": (0.0, 0.005),  # m, its radius
        "circle_hz": (0.3, 4.0),
    }
    compliance_ranges: ClassVar = Blind.compliance_ranges | {
        "peck": (0.0, 1.5),  # the share of the push that each lull takes away
        "peck_hz": (0.3, 4.0),
    }
    RIGID: ClassVar = Blind.RIGID | {"peck": 0.0, "peck_hz": 0.0}
    ARRIVED_HEIGHT = 0.001  # m above the opening
    STRAIGHT_TIME = 0.5  # s, after which the swing and the circle grow in, over a second

    def begin(self) -> None:
        """Estimates where the mouth is."""
        self.mouth = self.task.mouth + self.rng.normal(0.0, self.LATERAL_ERROR, size=3)
        self.in_hand = self.task.in_hand
        self.world.carry(self.task.peg)

    def push(self) -> float:
        """Lets the push rise and fall."""
        lull = 0.5 - 0.5 * math.cos(2 * math.pi * self.settings["peck_hz"] * self.contact_steps / ACTION_HZ)
        return super().push() * (1 - self.settings["peck"] * lull)

    def plan(self) -> np.ndarray:
        """Approaches the opening, and from there tracks a pose that depends on time alone."""
        task = self.task
        settings = self.settings
        tip = task.tip(self.world)
        opening = self.mouth + (0.0, 0.0, task.collar)
        if not self.contact_steps and tip[2] > opening[2] + self.ARRIVED_HEIGHT:
            turn = self.turn_to(task.heading @ self.in_hand.T @ DOWN, rate=0.015)
            return self.move(self.approach(tip, opening), turn, pivot=tip)

        self.contact_steps += 1
        time = self.contact_steps / ACTION_HZ
        ramp = min(max(time - self.STRAIGHT_TIME, 0.0), 1.0)
        swing = ramp * settings["swing"] * math.sin(2 * math.pi * settings["swing_hz"] * time)
        phase = 2 * math.pi * settings["circle_hz"] * time
        circle = ramp * settings["circle"] * np.array([math.cos(phase), math.sin(phase), 0.0])
        tip_height = max(task.collar - settings["speed"] * time, -task.depth - settings["overshoot"])

        axes = task.heading @ pitched(swing)
        pivot = self.mouth - (0.0, 0.0, settings["pivot"])
        position = pivot + (settings["pivot"] + tip_height + task.length) * axes[:, 2] + circle
        return self.track(position, axes @ yawed(-self.twist(time)) @ self.in_hand.T @ DOWN)

    def twist(self, time: float) -> float:
        """Returns the clockwise turn to have made by `time` seconds after reaching the opening, in radians."""
        return 0.0


class BlindTwister(BlindInserter):
    """Turns clockwise from when it should be at the bottom."""

    task: "LightbulbInsert"
    OVERTURN = 1.4  # It turns this many times as far as locking takes.

    def twist(self, time: float) -> float:
        """Turns at the expert's rate."""
        time_at_bottom = time - (self.task.collar + self.task.depth) / self.settings["speed"]
        return float(np.clip(TWIST_RATE * ACTION_HZ * time_at_bottom, 0.0, self.OVERTURN * self.task.locked_at))
