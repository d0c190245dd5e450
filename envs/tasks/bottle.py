"""Stand up a bottle that lies before a wall, by its stopper. The places and the rule of success are UniVTAC's."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.frames import rotation_matrix
from wrenchbench.controllers.gripper import OPEN_WIDTH
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import UPRIGHT_COSINE, Task
from wrenchbench.envs.sim.world import DOWN, UP, World, pitched, yawed
from wrenchbench.envs.tasks.script import Blind, Script, towards

WALL, SPOT = np.array([0.66, 0.0, 0.0]), np.array([0.58, 0.0, 0.0])
RADIUS, STOPPER_HEIGHT = 0.025, 0.13
SWING = 0.035  # rad in a step
YIELD = 0.0002  # m in a step for each newton


class BottleExpert(Script):
    """Swings the stopper about the lowest point of the base, which it keeps on the table, and lets go at the top."""

    slip_chance = 0.12
    misjudgement_share = 0.5

    def begin(self) -> None:
        self.rotation = self.world.tcp_rotation.copy()

    def plan(self) -> np.ndarray:
        base, axis = self.task.pose(self.world)
        stopper, wrong = base + STOPPER_HEIGHT * axis, self.misjudgement
        rim = base - RADIUS * (UP - axis[2] * axis) / max(math.sqrt(1 - min(axis[2] ** 2, 1.0)), 0.05)
        if axis[2] > 0.995 and rim[2] < 0.002:
            return self.move(YIELD * self.force(), np.zeros(3), width=OPEN_WIDTH)
        if self.squeeze() < 8.0:
            return self.grasp(stopper, self.rotation)
        swing = towards(np.cross(axis, UP + np.append(0.3 * wrong[:2], 0.0)), SWING, 0.3)
        sink = np.clip(0.3 * (rim[2] - 0.003 * max(wrong[2], 0.0)), -0.002, 0.003) + 0.0002
        return self.move(np.cross(swing, stopper - rim) - sink * UP + YIELD * self.force(), self.turn_to(self.rotation))

    def kick_size(self) -> np.ndarray:
        return np.array([0.0015, 0.0015, 0.0006, 0.005, 0.005, 0.005])


class BlindLifter(Blind):
    """Closes where it is, follows the arc that it expects to `depth` below its top, and lets go."""

    ranges: ClassVar = {"swing": (0.01, 0.05), "depth": (-0.012, 0.006)}
    compliance_ranges: ClassVar = Blind.stiffness_ranges

    def begin(self) -> None:
        base, axis = self.task.pose(self.world)
        self.start, self.rotation = self.world.tcp_position.copy(), self.world.tcp_rotation.copy()
        errors = self.rng.normal(0.0, (self.LATERAL_ERROR, self.LATERAL_ERROR, self.DEPTH_ERROR))
        self.arm = STOPPER_HEIGHT * axis + (0.0, 0.0, base[2]) + errors
        self.hinge = yawed(self.rng.normal(0.0, self.TILT_ERROR)) @ np.cross(axis, UP)

    def plan(self) -> np.ndarray:
        self.contact_steps += self.step >= 12
        done = self.settings["swing"] * self.contact_steps / (math.pi / 2)
        swung = rotation_matrix(min(done, 1.0) * math.pi / 2 * self.hinge) @ self.arm
        move = self.track(self.start + swung - self.arm - min(done, 1.0) * self.settings["depth"] * UP, self.rotation)
        return self.move(move[:3], move[3:6], width=OPEN_WIDTH * (done > 1.2))


class LiftBottle(Task):
    instruction = "stand the bottle up"
    mjcf = '<include file="objects/bottle.xml"/>'
    max_steps = 200
    state_size = 9
    scripts: ClassVar = {"expert": BottleExpert, "blind": BlindLifter}
    starts_holding = False

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.base = SPOT + rng.uniform((-0.01, -0.05, RADIUS), (0.01, 0.05, RADIUS))
        self.heading = yawed(math.radians(rng.uniform(-10, 10)))
        self.pitch = math.radians(rng.uniform(-15, 0))

    def arrange(self, world: World) -> None:
        lying = self.heading @ pitched(-math.pi / 2)
        world.place("wall", WALL)
        world.place("bottle", self.base, lying)
        hand = self.heading @ pitched(self.pitch) @ DOWN
        world.place_hand(self.base + STOPPER_HEIGHT * lying[:, 2], hand)
        self.body = world.model.body("bottle").id

    def pose(self, world: World) -> tuple[np.ndarray, np.ndarray]:
        """The middle of the bottle's base, and its axis."""
        return world.body_position[self.body], world.body_rotation[self.body, 2::3]

    def judge(self, world: World) -> Verdict:
        base, axis = self.pose(world)
        x, y, z = (base - SPOT).tolist()
        upright, there = axis[2] > UPRIGHT_COSINE, x > -0.02 and abs(y) < 0.1
        held = self.hold(upright and there and abs(z) < 0.001)
        reward = self.progress(0.45 * math.asin(min(max(axis[2], -1.0), 1.0)) + 0.3 * held)
        shortfall = "still_flat" if axis[2] < 0.1 else "leaning" if not upright else "misplaced"
        return Verdict(float(held == 1.0), reward, "", shortfall)

    def state(self, world: World) -> np.ndarray:
        base, axis = self.pose(world)
        return np.concatenate((base + STOPPER_HEIGHT * axis - world.tcp_position, base - SPOT, axis))
