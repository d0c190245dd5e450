"""Throw a cube into a bin from behind a line. Let go at rest, it falls short."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.gripper import OPEN_WIDTH
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN, World
from wrenchbench.envs.tasks.pick_place import GOALS, RESTING_STEPS, is_still, pressed_fingers
from wrenchbench.envs.tasks.script import Script, towards

SIZE = 0.03
LINE = 0.08  # m before the bin's middle, and 1 cm before its rim; the cube may not be held beyond it
RUN_UP, HEIGHT = 0.1, 0.52
RELEASE = 0.038  # m before the line, where the fingers are told to open


class ThrowExpert(Script):
    """Rises to the start of a run-up, drives at the bin at top speed, and opens on the way."""

    def begin(self) -> None:
        self.running = False

    def plan(self) -> np.ndarray:
        tcp = self.world.tcp_position
        offset = self.task.bin + (-LINE - RUN_UP, 0.0, HEIGHT) - tcp
        self.running |= math.hypot(*offset) < 0.03
        if not self.running:
            return self.move(towards(offset, 0.01), self.turn_to(DOWN))
        to_line = self.task.bin[0] - LINE - tcp[0]
        shift = np.append(0.01 * (to_line > -0.01), towards(offset[1:], 0.003))
        return self.move(shift, self.turn_to(DOWN), width=OPEN_WIDTH * (to_line < RELEASE))

    def kick_size(self) -> np.ndarray:
        return self.free_kick(0.1)

    def can_slip(self) -> bool:
        return not self.running


class ThrowInBin(Task):
    instruction = "throw the object into the bin"
    max_steps = 160
    state_size = 9
    scripts: ClassVar = {"expert": ThrowExpert}
    starts_holding = True
    mjcf = f"""
      <include file="objects/bin.xml"/>
      <worldbody>
        <body name="line" mocap="true"><geom class="look" type="box" size=".004 .2 .0003" rgba=".9 .1 .1 1"/></body>
        <body name="cube" childclass="object"><freejoint/>
          <geom type="box" size="{SIZE / 2} {SIZE / 2} {SIZE / 2}" mass=".06" rgba=".95 .55 .1 1"/></body>
      </worldbody>"""

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.bin = rng.uniform((0.58, -0.08, 0.0), (0.64, 0.08, 0.0))
        self.hand_start = rng.uniform((0.38, -0.03, 0.28), (0.42, 0.03, 0.32))
        self.resting_steps = 0

    def arrange(self, world: World) -> None:
        world.place("bin", self.bin)
        world.place("line", self.bin - (LINE + 0.004, 0.0, 0.0))
        world.place("cube", self.hand_start, DOWN)
        world.place_hand(self.hand_start, DOWN, SIZE)
        cube = world.model.body("cube")
        self.cube, self.dof = cube.id, cube.dofadr[0]

    def judge(self, world: World) -> Verdict:
        x, y, z = (world.body_position[self.cube] - self.bin).tolist()
        touched = any(pressed_fingers(world))
        inside = max(abs(x), abs(y)) < GOALS["bin"].radius and z < SIZE
        self.resting_steps = self.resting_steps + 1 if inside and is_still(world, self.dof) else 0
        reward = self.progress(0.3 * inside - 2.0 * math.hypot(x, y) + (min(z, HEIGHT) if touched else HEIGHT))
        foul = "over_the_line" * (touched and x > -LINE)
        score = float(self.resting_steps >= RESTING_STEPS and not foul)
        return Verdict(score, reward, foul, "not_released" if touched else "missed_bin")

    def state(self, world: World) -> np.ndarray:
        cube = world.body_position[self.cube]
        return np.concatenate((cube - world.tcp_position, self.bin - cube, world.qvel[self.dof : self.dof + 3]))
