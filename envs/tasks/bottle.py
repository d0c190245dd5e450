"""Stand up a bottle that lies before a wall, by its stopper. The places and the rule of success are UniVTAC's."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.frames import rotation_matrix
from wrenchbench.controllers.gripper import OPEN_WIDTH
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import UPRIGHT_COSINE, Task
from wrenchbench.envs.sim.world import DOWN, UP, World, pitched, yawed
from wrenchbench.envs.tasks.blind import Blind
from wrenchbench.envs.tasks.bodies import Z_AXIS
from wrenchbench.envs.tasks.script import HOLDING_SQUEEZE, MOVE_SHIFT, MOVE_TURN, Script, towards

WALL = np.array([0.66, 0.0, 0.0])
SPOT = np.array([0.58, 0.0, 0.0])  # where the bottle should stand
RADIUS = 0.025  # m
STOPPER_HEIGHT = 0.13  # m above the bottle's base

# How far from the spot the base may end, in metres.
MAX_SHORT = 0.02
MAX_ASIDE = 0.1
MAX_HEIGHT = 0.001
FLAT_COSINE = 0.1  # of the bottle's axis with the vertical, below which it has not been raised

SWING_RATE = 0.035  # rad in a step
YIELD_GAIN = 0.0002  # m in a step for each newton
RELEASE_COSINE = 0.995  # of the bottle's axis with the vertical, above which the expert lets go
RELEASE_HEIGHT = 0.002  # m, of the base's lowest point


class BottleExpert(Script):
    """Swings the stopper about the lowest point of the base, which it keeps on the table, and lets go at the top."""

    task: "LiftBottle"
    slip_chance = 0.12
    misjudgement_share = 0.5

    def begin(self) -> None:
        """Remembers the hand's rotation, which it keeps while the stopper turns between the fingers."""
        self.rotation = self.world.tcp_rotation.copy()

    def plan(self) -> np.ndarray:
        """Grasps, swings or lets go. It may misjudge which way is up, and how high the table is."""
        base, axis = self.task.pose(self.world)
        stopper = base + STOPPER_HEIGHT * axis
        tilt_sine = math.sqrt(1 - min(axis[2] ** 2, 1.0))
        lowest = base - RADIUS * (UP - axis[2] * axis) / max(tilt_sine, 0.05)
        if axis[2] > RELEASE_COSINE and lowest[2] < RELEASE_HEIGHT:
            return self.move(YIELD_GAIN * self.force(), np.zeros(3), width=OPEN_WIDTH)
        if self.squeeze() < HOLDING_SQUEEZE:
            return self.grasp(stopper, self.rotation)

        believed_up = UP + np.append(0.3 * self.misjudgement[:2], 0.0)
        believed_table = 0.003 * max(self.misjudgement[2], 0.0)  # m
        swing = towards(np.cross(axis, believed_up), SWING_RATE, gain=0.3)
        sink = np.clip(0.3 * (lowest[2] - believed_table), -0.002, 0.003) + 0.0002  # m in a step
        shift = np.cross(swing, stopper - lowest) - sink * UP + YIELD_GAIN * self.force()
        return self.move(shift, self.turn_to(self.rotation))

    def kick_size(self) -> np.ndarray:
        """Keeps kicks small throughout, since the bottle always touches the table."""
        return np.array([0.0015, 0.0015, 0.0006, 0.005, 0.005, 0.005])


class BlindLifter(Blind):
    """Closes where it is, follows the arc that it expects, and lets go.

    It swings by "swing" radians in a step, and ends "depth" metres below the top of that arc.
    """

    task: "LiftBottle"
    ranges: ClassVar = {"swing": (0.01, 0.05), "depth": (-0.012, 0.006)}
    compliance_ranges: ClassVar = Blind.stiffness_ranges
    CLOSING_STEPS = 12
    RELEASE_AT = 1.2  # as a share of the swing's time

    def begin(self) -> None:
        """Estimates the lever from the table to the stopper, and the hinge that it swings about."""
        base, axis = self.task.pose(self.world)
        self.start = self.world.tcp_position.copy()
        self.rotation = self.world.tcp_rotation.copy()
        self.lever = STOPPER_HEIGHT * axis + (0.0, 0.0, base[2]) + self.draw_position_error()
        self.hinge = yawed(self.rng.normal(0.0, self.TILT_ERROR)) @ np.cross(axis, UP)

    def plan(self) -> np.ndarray:
        """Tracks this step's point of the arc."""
        if self.step >= self.CLOSING_STEPS:
            self.contact_steps += 1
        elapsed = self.settings["swing"] * self.contact_steps / (math.pi / 2)
        share = min(elapsed, 1.0)
        swung = rotation_matrix(share * math.pi / 2 * self.hinge) @ self.lever
        move = self.track(self.start + swung - self.lever - share * self.settings["depth"] * UP, self.rotation)
        width = OPEN_WIDTH if elapsed > self.RELEASE_AT else 0.0
        return self.move(move[MOVE_SHIFT], move[MOVE_TURN], width=width)


class LiftBottle(Task):
    """The bottle must stand upright on the table, near the wall, for half a second."""

    instruction = "stand the bottle up"
    mjcf = '<include file="objects/bottle.xml"/>'
    max_steps = 200
    state_size = 9
    scripts: ClassVar = {"expert": BottleExpert, "blind": BlindLifter}
    starts_holding = False

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.base = SPOT + rng.uniform(low=(-0.01, -0.05, RADIUS), high=(0.01, 0.05, RADIUS))
        self.heading = yawed(math.radians(rng.uniform(-10, 10)))
        self.hand_pitch = math.radians(rng.uniform(-15, 0))

    def arrange(self, world: World) -> None:
        """Lays the bottle down, with the open fingers on either side of its stopper."""
        lying = self.heading @ pitched(-math.pi / 2)
        world.place("wall", WALL)
        world.place("bottle", self.base, lying)
        hand = self.heading @ pitched(self.hand_pitch) @ DOWN
        world.place_hand(self.base + STOPPER_HEIGHT * lying[:, 2], hand)
        self.body = world.model.body("bottle").id

    def pose(self, world: World) -> tuple[np.ndarray, np.ndarray]:
        """Returns the middle of the bottle's base, (3,), and its unit axis, (3,)."""
        return world.body_position[self.body], world.body_rotation[self.body, Z_AXIS]

    def judge(self, world: World) -> Verdict:
        """Scores a bottle that stays standing, and rewards raising it."""
        base, axis = self.pose(world)
        x, y, z = (base - SPOT).tolist()
        cosine = float(axis[2])
        upright = cosine > UPRIGHT_COSINE
        in_place = x > -MAX_SHORT and abs(y) < MAX_ASIDE and abs(z) < MAX_HEIGHT
        held = self.hold(upright and in_place)
        elevation = math.asin(min(max(cosine, -1.0), 1.0))
        if cosine < FLAT_COSINE:
            shortfall = "still_flat"
        elif not upright:
            shortfall = "leaning"
        else:
            shortfall = "misplaced"
        return Verdict(
            score=1.0 if held == 1.0 else 0.0,
            reward=self.progress(0.45 * elevation + 0.3 * held),
            shortfall=shortfall,
        )

    def state(self, world: World) -> np.ndarray:
        """Returns the stopper from the TCP, the base from the spot, and the bottle's axis."""
        base, axis = self.pose(world)
        stopper = base + STOPPER_HEIGHT * axis
        return np.concatenate((stopper - world.tcp_position, base - SPOT, axis))
