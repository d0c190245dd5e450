"""A task of your own: press a stamp, which is a mesh, onto a pad with 6 to 12 N for half a second.

python examples/own_task.py
wrenchbench view examples/own_task.py:Stamp
wrenchbench collect --tasks examples/own_task.py:Stamp --episodes 20
"""

import math
from pathlib import Path
from typing import ClassVar

import numpy as np

from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN, World
from wrenchbench.envs.tasks.script import TRAVEL, Script, towards

MESH = Path(__file__).with_name("stamp.obj")
HANDLE_WIDTH, LENGTH, PAD_TOP = 0.024, 0.04, 0.01  # m; LENGTH runs from the grasp to the stamp's face


class StampExpert(Script):
    def plan(self) -> np.ndarray:
        offset = self.task.offset(self.world)
        hover = 2.0 * np.hypot(offset[0], offset[1])
        press = 0.00015 * (self.force()[2] - 9.0)
        sink = np.clip(0.2 * (offset[2] + hover), -0.006, 0.004) + press
        return self.move(np.append(towards(offset[:2], TRAVEL), sink), self.turn_to(DOWN))

    def kick_size(self) -> np.ndarray:
        return self.free_kick(-self.task.offset(self.world)[2])


class Stamp(Task):
    instruction = "stamp the pad"
    max_steps, state_size, starts_holding = 150, 3, True
    scripts: ClassVar = {"expert": StampExpert}
    mjcf = f"""
      <asset><mesh name="stamp" file="{MESH}"/></asset>
      <worldbody>
        <body name="pad" mocap="true">
          <geom class="fixture" type="cylinder" size=".03 {PAD_TOP}" rgba=".2 .3 .7 1" solref=".02 1" priority="1"/>
        </body>
        <body name="stamp"><freejoint/>
          <geom class="object" type="mesh" mesh="stamp" mass=".05" rgba=".8 .2 .15 1"/>
        </body>
      </worldbody>"""

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.pad = rng.uniform((0.45, -0.05, 0.0), (0.55, 0.05, 0.0))
        self.start = rng.uniform((0.47, -0.02, 0.13), (0.53, 0.02, 0.16))

    def arrange(self, world: World) -> None:
        world.place("pad", self.pad)
        world.place("stamp", self.start, DOWN)
        world.place_hand(self.start, DOWN, holding=HANDLE_WIDTH)
        self.stamp, self.pad_body = world.model.body("stamp").id, world.model.body("pad").id

    def offset(self, world: World) -> np.ndarray:
        """From the stamp's face to the middle of the pad's top."""
        face = world.body_position[self.stamp] + LENGTH * world.body_rotation[self.stamp, 2::3]
        return self.pad + (0.0, 0.0, PAD_TOP) - face

    def judge(self, world: World) -> Verdict:
        away, force = math.hypot(*self.offset(world)), -world.loads[self.pad_body, 5]
        held = self.hold(away < 0.01 and 6.0 < force < 12.0)
        reward = self.progress(0.5 * held - 5.0 * away)
        return Verdict(float(held == 1.0), reward, "dropped" * world.has_dropped(self.stamp), "not_stamped")

    def state(self, world: World) -> np.ndarray:
        return self.offset(world)


if __name__ == "__main__":
    from wrenchbench import testing

    testing.assert_task_conforms(f"{__file__}:Stamp")
    print("Stamp conforms")
