"""Take a handle, and pull a drawer or a cupboard's door open."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.command import WIDTH
from wrenchbench.controllers.frames import rotation_matrix, rotation_vector
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN, World, yawed
from wrenchbench.envs.tasks.script import FINGER_TRAVEL, Blind, Script, towards

PACE = 0.025  # of the way, in a step
YIELD = 0.0002  # m in a step for each newton from the side
STALLED = 0.008  # m, by which the fingers lag their command once they have the handle


class OpenExpert(Script):
    """Pulls the way that the handle can go, and gives way to any force across that."""

    def begin(self) -> None:
        self.held = False

    def plan(self) -> np.ndarray:
        opened = self.task.opened(self.world)
        point, rotation = self.task.handle(opened)
        self.held = self.squeeze() > 8.0
        if not self.held:
            return self.grasp(point, rotation)
        ahead, turned = self.task.handle(opened + PACE)
        shift, force = ahead - point, self.force()
        across = force - shift * (force @ shift) / (shift @ shift)
        pace = self.pace(-(force @ shift) / math.hypot(*shift))
        return self.move(pace * shift + towards(across, 0.002, YIELD), pace * rotation_vector(turned @ rotation.T))

    def pace(self, resistance: float) -> float:
        """The share of its usual speed, against this many newtons."""
        return 1.0

    def kick_size(self) -> np.ndarray:
        return self.free_kick(0.0 if self.held else self.world.tcp_position[2] - 0.15)


class BlindOpener(Blind):
    """Closes at its own speed, since a fixed handle takes a snap badly. Then it follows the path that it expects."""

    ranges: ClassVar = {"pace": (0.008, 0.05), "closing": (0.001, FINGER_TRAVEL)}
    compliance_ranges: ClassVar = Blind.stiffness_ranges

    def begin(self) -> None:
        self.offset = self.rng.normal(0.0, (self.LATERAL_ERROR, self.LATERAL_ERROR, self.DEPTH_ERROR))
        self.tilt = rotation_matrix(self.rng.normal(0.0, self.TILT_ERROR, 3))
        self.closed_steps = 0

    def plan(self) -> np.ndarray:
        start, first = self.task.handle(0.0)
        self.contact_steps += self.closed_steps >= 8
        point, rotation = self.task.handle(
            min(self.settings["pace"] * self.contact_steps, self.settings.get("end", 1.35))
        )
        self.closed_steps += self.rig.proprio[WIDTH] - self.rig.command[WIDTH] > STALLED
        if self.closed_steps and not self.contact_steps:  # the path starts wherever the handle has drawn the hand
            self.offset, self.held = self.world.tcp_position - start, self.world.tcp_rotation.copy()
        if self.closed_steps:
            turn = self.tilt @ rotation @ (self.tilt @ first).T
            return self.track(start + self.offset + self.tilt @ (point - start), turn @ self.held)
        move = self.grasp(start + self.offset, self.tilt @ first)
        move[6] = max(move[6], -self.settings["closing"])
        return move


class Open(Task):
    max_steps = 200
    state_size = 7
    scripts: ClassVar = {"expert": OpenExpert, "blind": BlindOpener}
    starts_holding = False
    travel: ClassVar[float]  # of the joint, for full credit

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.position = rng.uniform((0.56, -0.04, 0.0), (0.61, 0.04, 0.0))
        self.heading = yawed(rng.uniform(-0.25, 0.25))
        self.hand_start = rng.uniform((0.44, -0.03, 0.21), (0.48, 0.03, 0.25))

    @abstractmethod
    def local_handle(self, position: float) -> tuple[np.ndarray, np.ndarray]:
        """The handle's pose in the cabinet's frame, for a position of the joint."""

    def handle(self, opened: float) -> tuple[np.ndarray, np.ndarray]:
        """The pose of a tool that holds the handle, at a share of the travel."""
        point, rotation = self.local_handle(opened * self.travel)
        return self.position + self.heading @ point, self.heading @ rotation @ DOWN

    def opened(self, world: World) -> float:
        return float(world.qpos[self.joint]) / self.travel

    def arrange(self, world: World) -> None:
        world.place("cabinet", self.position, self.heading)
        world.place_hand(self.hand_start, DOWN)
        self.joint, self.grip = world.model.joint("opening").qposadr[0], world.model.geom("handle").id

    def reach(self, world: World) -> float:
        return math.dist(world.geom_position[self.grip].tolist(), world.tcp_position.tolist())

    def judge(self, world: World) -> Verdict:
        opened = self.opened(world)
        score = 1.0 if opened >= 1.0 else 0.5 * (opened >= 0.5)
        shortfall = "partly_open" if opened > 0.05 else "still_shut"
        return Verdict(score, self.progress(0.7 * opened - 2.0 * self.reach(world)), "", shortfall)

    def state(self, world: World) -> np.ndarray:
        reach = world.geom_position[self.grip] - world.tcp_position
        return np.concatenate((reach, world.geom_rotation[self.grip, 0::3], (self.opened(world),)))


class OpenDrawer(Open):
    instruction = "open the drawer"
    mjcf = '<include file="objects/drawer.xml"/>'
    travel = 0.08

    def local_handle(self, position: float) -> tuple[np.ndarray, np.ndarray]:
        return np.array([-0.04 - position, 0.0, 0.085]), np.eye(3)


class OpenCupboard(Open):
    instruction = "open the cupboard"
    mjcf = '<include file="objects/cupboard.xml"/>'
    travel = math.radians(60)

    def local_handle(self, position: float) -> tuple[np.ndarray, np.ndarray]:
        swing = yawed(-position)
        return (0.0, 0.08, 0.0) + swing @ (-0.04, -0.135, 0.11), swing
