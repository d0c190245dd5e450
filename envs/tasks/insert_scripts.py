"""Scripted inserters: the expert, and the blind one of the force ladder."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.controllers.frames import rotation_matrix, rotation_vector
from wrenchbench.envs.sim.world import DOWN, yawed
from wrenchbench.envs.tasks.script import Blind, Script, towards

ADVANCE = 0.001  # m in a step, with nothing in the way
FELT_FORCE = 1.5  # N, below which the bore's tilt cannot be told
YIELD = 0.00012  # m in a step for each newton from the side
TURN_RATE = 0.011  # rad in a step
HOVER = 0.005
TWIST_RATE = 0.035  # rad in a step


class Inserter(Script):
    def approach(self, tip: np.ndarray, opening: np.ndarray, advance: float) -> np.ndarray:
        """Centres the tip over the opening and lowers it, at `advance` for the last few millimetres."""
        offset = opening - tip
        aside = math.hypot(offset[0], offset[1])
        descent = np.clip(-0.25 * (offset[2] + HOVER + min(aside, 0.02)), -0.002, 0.005)
        if aside < 0.0025:
            descent = max(descent, advance)
        shift = np.append(towards(offset[:2], 0.005), -descent)
        return self.move(shift, self.turn_to(self.task.heading @ DOWN, 0.015), tip)


class InsertExpert(Inserter):
    """Goes in straight, slows as force rises and yields sideways. It turns to the bore only while it feels it."""

    slip_chance = 0.06
    misjudgement_share = 0.8

    def begin(self) -> None:
        self.height = 0.1
        self.misreads_first_touch = self.disturbed and any(self.task.tilts) and self.rng.random() < 0.6

    def plan(self) -> np.ndarray:
        task, tool = self.task, self.world.tcp_rotation
        tip, force = task.tip(self.world), self.force()
        self.height = tip[2] - task.mouth[2] - task.collar
        wrong = self.misjudgement
        if self.height > -0.001:
            move = self.approach(tip, task.mouth + (0.003 * wrong[0], 0.003 * wrong[1], task.collar), ADVANCE)
            move[2] += YIELD * max(force[2], 0.0)
            return move
        strength, axis = np.linalg.norm(force), tool[:, 2]
        felt = np.clip((strength - FELT_FORCE) / 1.5, 0.0, 1.0)
        shift = ADVANCE * np.clip(1 - strength / (task.stall_force + 2.0 * abs(wrong[2])), -1.0, 1.0) * axis
        shift += towards(force - (force @ axis) * axis, 0.001, YIELD)
        astray = task.axes[:, :2] @ ((task.mouth - tip) @ task.axes[:, :2] + 0.0005 * wrong[:2])
        shift += felt * towards(astray, 0.0003, 0.2)
        peg = self.world.body_rotation[task.peg].reshape(3, 3)
        error = rotation_vector(self.aim() @ peg.T)
        hinge = task.heading[:, 1]  # the bore tilts about this, and the block shows every other angle
        tilt = error @ hinge
        swing = felt * np.clip(0.3 * tilt, -TURN_RATE, TURN_RATE)
        if self.misreads_first_touch and felt:
            self.misreads_first_touch = False
            errors = np.insert(self.rng.normal(size=5), 3, -np.sign(tilt) * self.rng.uniform(0.5, 3.0))
            self.misjudge(int(self.rng.integers(3, 36)), errors)
        elif wrong[3] and any(task.tilts):  # turns to a wrong tilt, as far off as the peg's depth allows
            swing = np.clip(0.3 * (tilt + wrong[3] * (0.2 if self.height > -0.02 else 0.07)), -TURN_RATE, TURN_RATE)
        turn = swing * hinge + towards(error - tilt * hinge, 0.005, 0.15)
        return self.move(shift, turn, tip)

    def aim(self) -> np.ndarray:
        """The rotation that the peg should have."""
        return self.task.axes @ DOWN

    def kick_size(self) -> np.ndarray:
        if self.height > -0.001:
            return np.array([1.0, 1.0, 0.3, 3.0, 5.0, 3.0]) * np.clip(0.1 * self.height, 0.0006, 0.002)
        return np.array([0.0002, 0.0002, 0.0003, 0.001, 0.008, 0.001])


class TwistExpert(InsertExpert):
    """Turns clockwise for as long as it has the spring pressed home."""

    def aim(self) -> np.ndarray:
        return yawed(-self.task.twist(self.world)) @ super().aim() if self.is_home() else super().aim()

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

    def push(self) -> float:
        lull = 0.5 - 0.5 * math.cos(2 * math.pi * self.settings["peck_hz"] * self.contact_steps / ACTION_HZ)
        return super().push() * (1 - self.settings["peck"] * lull)

    def plan(self) -> np.ndarray:
        task, settings = self.task, self.settings
        tip, opening = task.tip(self.world), self.mouth + (0.0, 0.0, task.collar)
        if not self.contact_steps and tip[2] > opening[2] + 0.001:
            return self.approach(tip, opening, ADVANCE)
        self.contact_steps += 1
        time = self.contact_steps / ACTION_HZ
        ease = min(max(time - 0.5, 0.0), 1.0)
        swing = ease * settings["swing"] * math.sin(2 * math.pi * settings["swing_hz"] * time)
        axes = task.heading @ rotation_matrix(np.array([0.0, swing, 0.0]))
        height = max(task.collar - settings["speed"] * time, -task.depth - settings["overshoot"])
        phase = 2 * math.pi * settings["circle_hz"] * time
        circle = ease * settings["circle"] * np.array([math.cos(phase), math.sin(phase), 0.0])
        pivot = self.mouth - (0.0, 0.0, settings["pivot"])
        position = pivot + (settings["pivot"] + height + task.length) * axes[:, 2] + circle
        return self.track(position, axes @ yawed(-self.twist(time)) @ DOWN)

    def twist(self, time: float) -> float:
        return 0.0


class BlindTwister(BlindInserter):
    """Turns clockwise from when it should be at the bottom."""

    def twist(self, time: float) -> float:
        late = time - (self.task.collar + self.task.depth) / self.settings["speed"]
        return float(np.clip(TWIST_RATE * ACTION_HZ * late, 0.0, 1.4 * self.task.locked_at))
