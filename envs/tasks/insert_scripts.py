"""Scripted inserters: the expert, and the blind one of the force ladder."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.envs.sim.world import DOWN, pitched, yawed
from wrenchbench.envs.tasks.script import Blind, Script, towards

ADVANCE = 0.001  # m in a step, with nothing in the way
RETREAT, UNLOAD = 0.0006, 0.0004  # m in a step, and more for each newton
WEIGHT = np.array([0.0, 0.0, -0.07 * 9.81])  # of what is held
AIM_ERROR = 0.0013  # m; demonstrations find the mouth no better than a policy would
MISREAD_CHANCE = 0.25
LEANING_STEPS = 12
YIELD = 0.00012  # m in a step for each newton from the side
TURN_RATES = np.array([0.016, 0.006])  # rad in a step, about the peg's x and y
FIRST_RING = 0.002  # m; how far in the tip can be while it touches no other
HOVER = 0.005
TWIST_RATE = 0.035  # rad in a step


class Inserter(Script):
    def approach(self, tip: np.ndarray, opening: np.ndarray) -> np.ndarray:
        """The shift that centres the tip over the opening and lowers it."""
        offset = opening - tip
        aside = math.hypot(offset[0], offset[1])
        descent = np.clip(-0.25 * (offset[2] + HOVER + min(aside, 0.02)), -0.002, 0.005)
        return np.append(towards(offset[:2], 0.005), -max(descent, ADVANCE) if aside < 0.0025 else -descent)


class InsertExpert(Inserter):
    """Goes in straight. Where it meets something, it draws back, shifts and turns towards the bore, and tries again.

    It chooses between the two only at camera frames, and does nothing that depends on the bore while it advances.
    So each touch is felt whole before the answer shows in the poses or the wrenches, where a policy would copy it from.
    """

    slip_chance = 0.03
    misjudgement_share = 0.6

    def begin(self) -> None:
        self.height, self.correcting, self.touched = 0.1, False, False
        self.aim_error = self.rng.normal(0.0, AIM_ERROR * self.disturbed, 2)
        # A random lean makes the hand's own angle a poor clue to the bore's. It is kept within reach of the bore's.
        leans = self.disturbed and any(self.task.tilts) and self.rng.random() < 0.6
        self.lean = self.rng.normal(0.0, (0.2, 0.025)) * leans

    def plan(self) -> np.ndarray:
        task, axis, wrong = self.task, self.world.tcp_rotation[:, 2], self.misjudgement
        tip, force = task.tip(self.world), self.force() - WEIGHT
        self.height = tip[2] - task.mouth[2] - task.collar
        if self.step % STEPS_PER_FRAME == 0:
            self.correcting = bool(np.linalg.norm(force) > task.stall_force / 2)
            self.touched |= self.correcting
            self._start_misjudging()
        turn = self._turn(deep=(tip - task.mouth) @ task.axes[:, 2] < -FIRST_RING)
        if self.height > -0.001 and not self.touched:
            opening = task.mouth + np.append(self.aim_error + 0.003 * wrong[:2], task.collar)
            return self.move(self.approach(tip, opening) + YIELD * force, turn, tip)
        shift = towards(force - (force @ axis) * axis, 0.001, YIELD)
        if not self.correcting:
            advance = ADVANCE * np.clip(1 - np.linalg.norm(force) / (task.stall_force + 3.0 * abs(wrong[2])), -1.0, 1.0)
            return self.move(shift + advance * axis, turn, tip)
        astray = task.axes[:, :2] @ ((task.mouth - tip) @ task.axes[:, :2] + 0.001 * wrong[:2])
        shift += towards(astray, 0.0005, 0.3) + np.clip(UNLOAD * (force @ axis) - RETREAT, -0.002, 0.001) * axis
        return self.move(shift, turn, tip)

    def _start_misjudging(self) -> None:
        if self.step == 0 and self.lean.any():
            self.misjudge(LEANING_STEPS, self.rng.normal(size=6))
            self.lean = self.lean.clip(self._tilts() - 0.45, self._tilts() + 0.45)
        elif self.correcting and self.disturbed and self.rng.random() < MISREAD_CHANCE:
            self.misjudge(1, self.rng.normal(size=6))

    def _tilts(self) -> np.ndarray:
        """The turns about the peg's x and y that would lay it along the bore. Most of the bore's tilt is about x."""
        peg = self.world.body_rotation[self.task.peg].reshape(3, 3)
        return np.cross(self.task.axes[:, 2], peg[:, 2]) @ peg[:, :2]

    def _turn(self, deep: bool) -> np.ndarray:
        """The yaw is seen. The tilts are felt, and only below the first ring."""
        task, wrong = self.task, self.misjudgement
        if not any(task.tilts):
            swing = 0.2 * self._tilts()
        elif self.correcting and deep:
            believed = self._tilts() + wrong[3:5] * (0.3 if self.height > -0.025 else 0.07, 0.05)
            swing = np.clip(0.25 * believed, -TURN_RATES, TURN_RATES)
        else:
            swing = self.lean / LEANING_STEPS * (self.step < LEANING_STEPS)
        yaw = self.yaw_error() + wrong[5] * task.keyed * (0.03 if deep else 0.12)
        most = 0.03 if self.height > -0.001 else 0.01
        return self.world.tcp_rotation[:, :2] @ swing + (0.0, 0.0, np.clip(0.2 * yaw, -most, most))

    def yaw_error(self) -> float:
        wanted = self.task.heading @ DOWN if self.task.keyed else DOWN
        return np.cross(self.world.body_rotation[self.task.peg, ::3], wanted[:, 0])[2]

    def kick_size(self) -> np.ndarray:
        if self.height > -0.001:
            return np.array([1.0, 1.0, 0.3, 3.0, 5.0, 3.0]) * np.clip(0.1 * self.height, 0.0006, 0.002)
        return np.array([0.0002, 0.0002, 0.0003, 0.001, 0.008, 0.001])


class TwistExpert(InsertExpert):
    """Turns clockwise for as long as it has the spring pressed home."""

    def yaw_error(self) -> float:
        return 0.0 if self.is_home() else super().yaw_error()

    def is_home(self) -> bool:
        twisted = self.task.twist(self.world) > 0.2
        return self.height < (0.005 if twisted else 0.002) - self.task.collar - self.task.depth

    def plan(self) -> np.ndarray:
        move = super().plan()
        move[5] -= TWIST_RATE * self.is_home()
        return move


class BlindInserter(Inserter, Blind):
    """Feeds the peg down while it swings about a pivot, circles and pecks."""

    ranges: ClassVar = {
        "speed": (0.003, 0.03),
        "overshoot": (-0.002, 0.01),
        "swing": (0.0, 0.35),
        "swing_hz": (0.1, 3.0),
        "pivot": (-0.01, 0.04),
        "circle": (0.0, 0.005),
        "circle_hz": (0.3, 4.0),
    }
    compliance_ranges: ClassVar = Blind.compliance_ranges | {"peck": (0.0, 1.5), "peck_hz": (0.3, 4.0)}
    RIGID: ClassVar = Blind.RIGID | {"peck": 0.0, "peck_hz": 0.0}

    def begin(self) -> None:
        self.mouth = self.task.mouth + self.rng.normal(0.0, self.LATERAL_ERROR, 3)
        self.in_hand = self.task.in_hand

    def push(self) -> float:
        lull = 0.5 - 0.5 * math.cos(2 * math.pi * self.settings["peck_hz"] * self.contact_steps / ACTION_HZ)
        return super().push() * (1 - self.settings["peck"] * lull)

    def plan(self) -> np.ndarray:
        task, settings = self.task, self.settings
        tip, opening = task.tip(self.world), self.mouth + (0.0, 0.0, task.collar)
        if not self.contact_steps and tip[2] > opening[2] + 0.001:
            return self.move(
                self.approach(tip, opening), self.turn_to(task.heading @ self.in_hand.T @ DOWN, 0.015), tip
            )
        self.contact_steps += 1
        time = self.contact_steps / ACTION_HZ
        ease = min(max(time - 0.5, 0.0), 1.0)
        swing = ease * settings["swing"] * math.sin(2 * math.pi * settings["swing_hz"] * time)
        axes = task.heading @ pitched(swing)
        height = max(task.collar - settings["speed"] * time, -task.depth - settings["overshoot"])
        phase = 2 * math.pi * settings["circle_hz"] * time
        circle = ease * settings["circle"] * np.array([math.cos(phase), math.sin(phase), 0.0])
        pivot = self.mouth - (0.0, 0.0, settings["pivot"])
        position = pivot + (settings["pivot"] + height + task.length) * axes[:, 2] + circle
        return self.track(position, axes @ yawed(-self.twist(time)) @ self.in_hand.T @ DOWN)

    def twist(self, time: float) -> float:
        return 0.0


class BlindTwister(BlindInserter):
    """Turns clockwise from when it should be at the bottom."""

    def twist(self, time: float) -> float:
        late = time - (self.task.collar + self.task.depth) / self.settings["speed"]
        return float(np.clip(TWIST_RATE * ACTION_HZ * late, 0.0, 1.4 * self.task.locked_at))
