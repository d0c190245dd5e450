"""Turn a key until it can leave its lock, and pull it out. The places and the rule of success are UniVTAC's."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import UPRIGHT_COSINE, Task
from wrenchbench.envs.sim.world import DOWN, World, yawed
from wrenchbench.envs.tasks.script import Blind, Script, towards

HEAD_HEIGHT, HEAD_WIDTH = 0.068, 0.01
OUT, PULLED = 0.0095, 0.03  # m of rise: for credit, and where the scripts stop
TURN_RATE = 0.03  # rad in a step
YIELD = 0.0002  # m in a step for each newton


class KeyExpert(Script):
    """Pulls lightly as the key nears the slot's heading. It may stop short of that, or overturn as far as the stop."""

    slip_chance = 0.12
    misjudgement_share = 0.7

    def plan(self) -> np.ndarray:
        _, turn, rise = self.task.joints(self.world)
        force, wrong = self.force(), self.misjudgement
        error = turn - np.clip(0.2 * wrong[0], -0.4, 0.14) * (rise < 0.001)
        pull = np.interp(abs(error), (0.1, 0.4), (6.0, 0.0)) + 2.0 * abs(wrong[1])
        lift = min(np.clip(0.0004 * (pull + force[2]), -0.002, 0.0006 + 0.3 * rise), 0.0015, 0.25 * (PULLED - rise))
        spin = np.array([0.0, 0.0, np.clip(-0.2 * error, -TURN_RATE, TURN_RATE)])
        return self.move(np.append(towards(force[:2], 0.001, YIELD), lift), spin + self._level())

    def _level(self) -> np.ndarray:
        return 0.1 * np.cross(self.world.tcp_rotation[:, 2], DOWN[:, 2])

    def kick_size(self) -> np.ndarray:
        return np.array([0.0006, 0.0006, 0.0006, 0.001, 0.001, 0.012])


class BlindKeyer(Blind):
    """Turns to `aim` past where it takes the slot to be, and then pulls while it wiggles."""

    ranges: ClassVar = {"aim": (-0.1, 0.15), "speed": (0.002, 0.04), "wiggle": (0.0, 0.2), "wiggle_hz": (0.2, 3.0)}

    def begin(self) -> None:
        self.start = self.world.tcp_position.copy()
        self.slot = self.task.yaw + self.rng.normal(0.0, self.TILT_ERROR) + self.settings["aim"]

    def push(self) -> float:
        return -super().push()

    def plan(self) -> np.ndarray:
        yaw = min(self.task.yaw + self.task.turn + TURN_RATE * self.step, self.slot)
        self.contact_steps += yaw == self.slot
        time, settings = self.contact_steps / ACTION_HZ, self.settings
        yaw += settings["wiggle"] * math.sin(2 * math.pi * settings["wiggle_hz"] * time)
        return self.track(self.start + (0.0, 0.0, min(settings["speed"] * time, PULLED)), yawed(yaw) @ DOWN)


class PullKey(Task):
    instruction = "pull the key out of the lock"
    mjcf = '<include file="objects/lock.xml"/>'
    max_steps = 200
    state_size = 6
    scripts: ClassVar = {"expert": KeyExpert, "blind": BlindKeyer}
    starts_holding = True

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.position = rng.uniform((0.495, -0.005, 0.0), (0.505, 0.005, 0.0))
        self.yaw, self.turn = np.radians(rng.uniform((-45, -90), (45, -45))).tolist()
        self.grasp_height = HEAD_HEIGHT + rng.uniform(-0.0025, 0.0025)

    def arrange(self, world: World) -> None:
        self.body, self.first = world.model.body("key").id, world.model.joint("housing").qposadr[0]
        world.place("lock", self.position, yawed(self.yaw))
        world.qpos[self.first + 1] = self.turn
        world.place_hand(self.position + (0, 0, self.grasp_height), yawed(self.yaw + self.turn) @ DOWN, HEAD_WIDTH)

    def joints(self, world: World) -> list[float]:
        """How far the lock has been turned, the key's angle from the slot, and its rise."""
        return world.qpos[self.first : self.first + 3].tolist()

    def judge(self, world: World) -> Verdict:
        forced, turn, rise = self.joints(world)
        failure = "lock_turned" if math.cos(forced) < UPRIGHT_COSINE else "dropped" * world.has_dropped(self.body)
        held = self.hold(rise > OUT and not failure)
        reward = self.progress(0.3 * held + 0.3 * min(rise / OUT, 1.0) - 0.4 * abs(turn) * (rise < OUT))
        return Verdict(float(held == 1.0), reward, failure, "not_pulled" if abs(turn) < 0.06 else "not_aligned")

    def state(self, world: World) -> np.ndarray:
        return np.append(world.body_position[self.body] - world.tcp_position, self.joints(world))
