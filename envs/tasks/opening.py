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
from wrenchbench.envs.tasks.blind import Blind
from wrenchbench.envs.tasks.bodies import X_AXIS
from wrenchbench.envs.tasks.script import FINGER_TRAVEL, HOLDING_SQUEEZE, MOVE_WIDTH, Script, towards

HALF_CREDIT = 0.5  # as a share of the travel
AJAR = 0.05  # as a share of the travel, above which the handle has been moved

PACE = 0.025  # of the travel, in a step
YIELD_GAIN = 0.0002  # m in a step for each newton from the side
MAX_YIELD = 0.002  # m in a step
CLEAR_HEIGHT = 0.15  # m, above which the TCP is in free space
STALLED_LAG = 0.008  # m, by which the fingers lag their command once they have the handle


class OpenExpert(Script):
    """Pulls the way that the handle can go, and gives way to any force across that."""

    task: "Open"

    def begin(self) -> None:
        """Starts with an empty hand."""
        self.holding = False

    def plan(self) -> np.ndarray:
        """Grasps the handle, and then follows its path."""
        opened = self.task.opened(self.world)
        point, rotation = self.task.handle(opened)
        self.holding = self.squeeze() > HOLDING_SQUEEZE
        if not self.holding:
            return self.grasp(point, rotation)

        next_point, next_rotation = self.task.handle(opened + PACE)
        shift = next_point - point
        turn = rotation_vector(next_rotation @ rotation.T)
        force = self.force()
        side_force = force - shift * (force @ shift) / (shift @ shift)
        pace = self.pace(resistance=-(force @ shift) / math.hypot(*shift))
        return self.move(pace * shift + towards(side_force, MAX_YIELD, gain=YIELD_GAIN), pace * turn)

    def pace(self, resistance: float) -> float:
        """Returns the share of its usual speed to pull at, against a resistance in newtons."""
        return 1.0

    def kick_size(self) -> np.ndarray:
        """Shrinks kicks as the hand nears the handle."""
        return self.free_kick(0.0 if self.holding else self.world.tcp_position[2] - CLEAR_HEIGHT)


class BlindOpener(Blind):
    """Grasps the handle, and follows the path that it expects by "pace" of the travel in a step.

    It closes by only "closing" metres in a step, since a fixed handle takes a snap badly.
    """

    task: "Open"
    ranges: ClassVar = {"pace": (0.008, 0.05), "closing": (0.001, FINGER_TRAVEL)}
    compliance_ranges: ClassVar = Blind.stiffness_ranges
    SETTLING_STEPS = 8  # between closing and pulling
    DEFAULT_END = 1.35  # as a share of the travel, where the path ends unless the setting "end" says otherwise

    def begin(self) -> None:
        """Draws its errors about the cabinet's pose."""
        self.offset = self.draw_position_error()
        self.tilt = rotation_matrix(self.rng.normal(0.0, self.TILT_ERROR, size=3))
        self.closed_steps = 0
        # With a numpy count, the push's ramp is added to the action in double precision, which the last bits depend on.
        self.contact_steps = np.int64(0)  # type: ignore[assignment]

    def plan(self) -> np.ndarray:
        """Grasps until the fingers stall, waits, and then tracks the path."""
        if self.closed_steps >= self.SETTLING_STEPS:
            self.contact_steps += 1
        if self.rig.proprio[WIDTH] - self.rig.command[WIDTH] > STALLED_LAG:
            self.closed_steps += 1

        start, start_rotation = self.task.handle(0.0)
        if not self.closed_steps:
            move = self.grasp(start + self.offset, self.tilt @ start_rotation)
            move[MOVE_WIDTH] = max(move[MOVE_WIDTH], -self.settings["closing"])
            return move

        if not self.contact_steps:  # The path starts wherever the handle has drawn the hand.
            self.offset = self.world.tcp_position - start
            self.grasp_rotation = self.world.tcp_rotation.copy()
        opened = min(self.settings["pace"] * self.contact_steps, self.settings.get("end", self.DEFAULT_END))
        point, rotation = self.task.handle(opened)
        turn = self.tilt @ rotation @ (self.tilt @ start_rotation).T
        return self.track(start + self.offset + self.tilt @ (point - start), turn @ self.grasp_rotation)


class Open(Task):
    """Moves a handle along its one joint. The scene has the body "cabinet", the joint "opening" and the geom "handle".

    Attributes:
        travel: How far the joint must go for full credit, in metres or radians.
    """

    max_steps = 200
    state_size = 7
    scripts: ClassVar = {"expert": OpenExpert, "blind": BlindOpener}
    starts_holding = False
    travel: ClassVar[float]

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.position = rng.uniform(low=(0.56, -0.04, 0.0), high=(0.61, 0.04, 0.0))
        self.heading = yawed(rng.uniform(-0.25, 0.25))
        self.hand_start = rng.uniform(low=(0.44, -0.03, 0.21), high=(0.48, 0.03, 0.25))

    def arrange(self, world: World) -> None:
        """Places the shut cabinet, and the open hand above and before it."""
        world.place("cabinet", self.position, self.heading)
        world.place_hand(self.hand_start, DOWN)
        self.joint = world.model.joint("opening").qposadr[0]
        self.handle_geom = world.model.geom("handle").id

    @abstractmethod
    def local_handle(self, position: float) -> tuple[np.ndarray, np.ndarray]:
        """Returns the handle's position, (3,), and rotation, (3, 3), in the cabinet's frame, at a joint position."""

    def handle(self, opened: float) -> tuple[np.ndarray, np.ndarray]:
        """Returns the position, (3,), and rotation, (3, 3), of a tool that holds the handle at a share of `travel`."""
        point, rotation = self.local_handle(opened * self.travel)
        return self.position + self.heading @ point, self.heading @ rotation @ DOWN

    def opened(self, world: World) -> float:
        """Returns how far the joint has gone, as a share of `travel`."""
        return float(world.qpos[self.joint]) / self.travel

    def reach(self, world: World) -> float:
        """Returns the distance from the TCP to the handle."""
        return math.dist(world.geom_position[self.handle_geom].tolist(), world.tcp_position.tolist())

    def judge(self, world: World) -> Verdict:
        """Gives half credit for half of the travel, and rewards reaching and opening."""
        opened = self.opened(world)
        if opened >= 1.0:
            score = 1.0
        elif opened >= HALF_CREDIT:
            score = 0.5
        else:
            score = 0.0
        return Verdict(
            score=score,
            reward=self.progress(0.7 * opened - 2.0 * self.reach(world)),
            shortfall="partly_open" if opened > AJAR else "still_shut",
        )

    def state(self, world: World) -> np.ndarray:
        """Returns the handle from the TCP, the handle's x axis, and the share that is open."""
        to_handle = world.geom_position[self.handle_geom] - world.tcp_position
        return np.concatenate((to_handle, world.geom_rotation[self.handle_geom, X_AXIS], (self.opened(world),)))


class OpenDrawer(Open):
    """The drawer slides towards the robot."""

    instruction = "open the drawer"
    mjcf = '<include file="objects/drawer.xml"/>'
    travel = 0.08

    def local_handle(self, position: float) -> tuple[np.ndarray, np.ndarray]:
        """Follows the slide, as in drawer.xml."""
        return np.array([-0.04 - position, 0.0, 0.085]), np.eye(3)


class OpenCupboard(Open):
    """The door swings about an upright hinge."""

    instruction = "open the cupboard"
    mjcf = '<include file="objects/cupboard.xml"/>'
    travel = math.radians(60)
    HINGE = (0.0, 0.08, 0.0)
    HANDLE_FROM_HINGE = (-0.04, -0.135, 0.11)

    def local_handle(self, position: float) -> tuple[np.ndarray, np.ndarray]:
        """Follows the hinge, as in cupboard.xml."""
        swing = yawed(-position)
        return self.HINGE + swing @ self.HANDLE_FROM_HINGE, swing
