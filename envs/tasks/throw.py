"""Throw a cube into a bin from behind a line. Let go at rest, it falls short."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.gripper import OPEN_WIDTH
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN, World
from wrenchbench.envs.tasks.bodies import RESTING_STEPS, is_still, pressed_fingers
from wrenchbench.envs.tasks.pick_place import GOALS
from wrenchbench.envs.tasks.script import Script, towards

CUBE_SIZE = 0.03  # m
LINE = 0.08  # m before the bin's middle, and 1 cm before its rim; the cube may not be held beyond it
LINE_HALF_WIDTH = 0.004  # m, of the painted stripe

THROW_HEIGHT = 0.52  # m
RUN_UP = 0.1  # m before the line
START_TOLERANCE = 0.03  # m from the start of the run-up, within which the run begins
RELEASE = 0.038  # m before the line, where the fingers are told to open
FOLLOW_THROUGH = 0.01  # m beyond the line, where the hand stops
TOP_SPEED = 0.01  # m in a step


class ThrowExpert(Script):
    """Rises to the start of a run-up, drives at the bin at top speed, and opens on the way."""

    task: "ThrowInBin"

    def begin(self) -> None:
        """Starts before the run."""
        self.running = False

    def plan(self) -> np.ndarray:
        """Makes for the start of the run-up, and then runs along x."""
        tcp = self.world.tcp_position
        to_start = self.task.bin + (-LINE - RUN_UP, 0.0, THROW_HEIGHT) - tcp
        if math.hypot(*to_start) < START_TOLERANCE:
            self.running = True
        if not self.running:
            return self.move(towards(to_start, TOP_SPEED), self.turn_to(DOWN))

        to_line = self.task.bin[0] - LINE - tcp[0]
        forwards = TOP_SPEED if to_line > -FOLLOW_THROUGH else 0.0
        shift = np.append(forwards, towards(to_start[1:], most=0.003))
        return self.move(shift, self.turn_to(DOWN), width=OPEN_WIDTH if to_line < RELEASE else 0.0)

    def kick_size(self) -> np.ndarray:
        """Kicks freely, since the hand is always far from everything."""
        return self.free_kick(clearance=0.1)

    def can_slip(self) -> bool:
        """Allows no slip during the run, since there is only one throw."""
        return not self.running


class ThrowInBin(Task):
    """The cube must come to rest in the bin. Touching it beyond the line is a failure."""

    instruction = "throw the object into the bin"
    max_steps = 160
    state_size = 9
    scripts: ClassVar = {"expert": ThrowExpert}
    starts_holding = True
    mjcf = f"""
      <include file="objects/bin.xml"/>
      <worldbody>
        <body name="line" mocap="true">
          <geom class="look" type="box" size="{LINE_HALF_WIDTH} .2 .0003" rgba=".9 .1 .1 1"/>
        </body>
        <body name="cube" childclass="object"><freejoint/>
          <geom type="box" size="{CUBE_SIZE / 2} {CUBE_SIZE / 2} {CUBE_SIZE / 2}" mass=".06" rgba=".95 .55 .1 1"/>
        </body>
      </worldbody>"""

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.bin = rng.uniform(low=(0.58, -0.08, 0.0), high=(0.64, 0.08, 0.0))
        self.hand_start = rng.uniform(low=(0.38, -0.03, 0.28), high=(0.42, 0.03, 0.32))
        self.resting_steps = 0

    def arrange(self, world: World) -> None:
        """Places the bin and its line, with the cube in the hand."""
        world.place("bin", self.bin)
        world.place("line", self.bin - (LINE + LINE_HALF_WIDTH, 0.0, 0.0))
        world.place("cube", self.hand_start, DOWN)
        world.place_hand(self.hand_start, DOWN, holding=CUBE_SIZE)
        cube = world.model.body("cube")
        self.cube = cube.id
        self.dof = cube.dofadr[0]

    def judge(self, world: World) -> Verdict:
        """Scores a cube at rest in the bin, and rewards raising it and bringing it nearer."""
        x, y, z = (world.body_position[self.cube] - self.bin).tolist()
        touched = any(pressed_fingers(world))
        foul = touched and x > -LINE
        inside = max(abs(x), abs(y)) < GOALS["bin"].radius and z < CUBE_SIZE
        self.resting_steps = self.resting_steps + 1 if inside and is_still(world, self.dof) else 0

        # A cube that has been let go keeps the credit for height, so that its fall costs nothing.
        height_credit = min(z, THROW_HEIGHT) if touched else THROW_HEIGHT
        bin_credit = 0.3 if inside else 0.0
        return Verdict(
            score=1.0 if self.resting_steps >= RESTING_STEPS and not foul else 0.0,
            reward=self.progress(bin_credit - 2.0 * math.hypot(x, y) + height_credit),
            failure="over_the_line" if foul else "",
            shortfall="not_released" if touched else "missed_bin",
        )

    def state(self, world: World) -> np.ndarray:
        """Returns the cube from the TCP, the bin from the cube, and the cube's velocity."""
        cube = world.body_position[self.cube]
        velocity = world.qvel[self.dof : self.dof + 3]
        return np.concatenate((cube - world.tcp_position, self.bin - cube, velocity))
