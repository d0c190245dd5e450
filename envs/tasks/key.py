"""Turn a key until it can leave its lock, and pull it out. The places and the rule of success are UniVTAC's."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import UPRIGHT_COSINE, Task
from wrenchbench.envs.sim.world import DOWN, World, yawed
from wrenchbench.envs.tasks.blind import Blind
from wrenchbench.envs.tasks.script import Script, towards

HEAD_HEIGHT = 0.068  # m, of the key's head above the table
HEAD_WIDTH = 0.01  # m
OUT_RISE = 0.0095  # m, above which the key counts as out
ALIGNED_ANGLE = 0.06  # rad from the slot, within which the key is free to rise

FINAL_RISE = 0.03  # m, at which the scripts stop
IN_SLOT_RISE = 0.001  # m, above which the key has plainly found the slot
TURN_RATE = 0.03  # rad in a step
YIELD_GAIN = 0.0002  # m in a step for each newton from the side
PULL_FORCE = 6.0  # N
PULL_GAIN = 0.0004  # m in a step for each newton of error
PULL_ANGLES = (0.1, 0.4)  # rad from the slot, between which the pull fades to nothing
MAX_LIFT = 0.0015  # m in a step


class KeyExpert(Script):
    """Pulls lightly as the key nears the slot's heading."""

    task: "PullKey"
    slip_chance = 0.12
    misjudgement_share = 0.7

    def plan(self) -> np.ndarray:
        """Turns and pulls at once. It may stop short of the slot, overturn as far as the stop, or pull too hard."""
        _, key_angle, rise = self.task.joints(self.world)
        force = self.force()
        believed_slot = np.clip(0.2 * self.misjudgement[0], -0.4, 0.14) if rise < IN_SLOT_RISE else 0.0  # rad
        error = key_angle - believed_slot
        spin = np.array([0.0, 0.0, np.clip(-0.2 * error, -TURN_RATE, TURN_RATE)])
        levelling = 0.1 * np.cross(self.world.tcp_rotation[:, 2], DOWN[:, 2])

        # It lifts slowly until the key gives, and slows again at the top.
        pull = np.interp(abs(error), PULL_ANGLES, (PULL_FORCE, 0.0)) + 2.0 * abs(self.misjudgement[1])
        lift = np.clip(PULL_GAIN * (pull + force[2]), -0.002, 0.0006 + 0.3 * rise)  # m in a step
        lift = min(lift, MAX_LIFT, 0.25 * (FINAL_RISE - rise))
        sideways = towards(force[:2], most=0.001, gain=YIELD_GAIN)
        return self.move(np.append(sideways, lift), spin + levelling)

    def kick_size(self) -> np.ndarray:
        """Kicks mostly about the key's axis, which is the one way that it can move."""
        return np.array([0.0006, 0.0006, 0.0006, 0.001, 0.001, 0.012])


class BlindKeyPuller(Blind):
    """Turns to "aim" radians past where it takes the slot to be, and then pulls at "speed" m/s.

    While it pulls, it wiggles by "wiggle" radians at "wiggle_hz".
    """

    task: "PullKey"
    ranges: ClassVar = {
        "aim": (-0.1, 0.15),
        "speed": (0.002, 0.04),
        "wiggle": (0.0, 0.2),
        "wiggle_hz": (0.2, 3.0),
    }

    def begin(self) -> None:
        """Estimates the slot's heading."""
        self.start = self.world.tcp_position.copy()
        self.slot_yaw = self.task.lock_yaw + self.rng.normal(0.0, self.TILT_ERROR) + self.settings["aim"]

    def push(self) -> float:
        """Pulls, where other scripts push."""
        return -super().push()

    def plan(self) -> np.ndarray:
        """Tracks this step's heading and height."""
        settings = self.settings
        yaw = min(self.task.lock_yaw + self.task.start_angle + TURN_RATE * self.step, self.slot_yaw)
        if yaw == self.slot_yaw:
            self.contact_steps += 1
        time = self.contact_steps / ACTION_HZ
        yaw += settings["wiggle"] * math.sin(2 * math.pi * settings["wiggle_hz"] * time)
        rise = min(settings["speed"] * time, FINAL_RISE)
        return self.track(self.start + (0.0, 0.0, rise), yawed(yaw) @ DOWN)


class PullKey(Task):
    """The key must stay out for half a second. Forcing it past its stop turns the whole lock, which is a failure."""

    instruction = "pull the key out of the lock"
    mjcf = '<include file="objects/lock.xml"/>'
    max_steps = 200
    state_size = 6
    scripts: ClassVar = {"expert": KeyExpert, "blind": BlindKeyPuller}
    starts_holding = True

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.position = rng.uniform(low=(0.495, -0.005, 0.0), high=(0.505, 0.005, 0.0))
        self.lock_yaw = float(np.radians(rng.uniform(-45, 45)))
        self.start_angle = float(np.radians(rng.uniform(-90, -45)))  # of the key, from the slot
        self.grasp_height = HEAD_HEIGHT + rng.uniform(-0.0025, 0.0025)

    def arrange(self, world: World) -> None:
        """Places the lock, with the key turned away from the slot and held by its head."""
        self.body = world.model.body("key").id
        self.first_joint = world.model.joint("housing").qposadr[0]
        world.place("lock", self.position, yawed(self.lock_yaw))
        world.qpos[self.first_joint + 1] = self.start_angle  # in the order of `joints`
        hand = yawed(self.lock_yaw + self.start_angle) @ DOWN
        world.place_hand(self.position + (0, 0, self.grasp_height), hand, holding=HEAD_WIDTH)

    def joints(self, world: World) -> list[float]:
        """Returns how far the lock has been turned and the key's angle from the slot, in radians, and its rise."""
        return world.qpos[self.first_joint : self.first_joint + 3].tolist()

    def judge(self, world: World) -> Verdict:
        """Scores a key that stays out, and rewards aligning and raising it."""
        lock_angle, key_angle, rise = self.joints(world)
        if math.cos(lock_angle) < UPRIGHT_COSINE:
            failure = "lock_turned"
        elif world.has_dropped(self.body):
            failure = "dropped"
        else:
            failure = ""
        held = self.hold(rise > OUT_RISE and not failure)
        misalignment = abs(key_angle) if rise < OUT_RISE else 0.0
        return Verdict(
            score=1.0 if held == 1.0 else 0.0,
            reward=self.progress(0.3 * held + 0.3 * min(rise / OUT_RISE, 1.0) - 0.4 * misalignment),
            failure=failure,
            shortfall="not_pulled" if abs(key_angle) < ALIGNED_ANGLE else "not_aligned",
        )

    def state(self, world: World) -> np.ndarray:
        """Returns the key from the TCP, and the three `joints`."""
        return np.append(world.body_position[self.body] - world.tcp_position, self.joints(world))
