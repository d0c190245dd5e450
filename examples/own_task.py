"""A task of your own: press a stamp, which is a mesh, onto a pad with 6 to 12 N for half a second.

    python examples/own_task.py
    wrenchbench view examples/own_task.py:Stamp
    wrenchbench collect --tasks examples/own_task.py:Stamp --episodes 20

`Stamp` is the task: its scene, its start distribution and its score. `StampExpert` is the scripted policy that gives
demonstrations of it. Lengths are in metres. Positions are in the robot's base frame, whose z axis points up.
"""

import math
from pathlib import Path
from typing import ClassVar

import numpy as np

from wrenchbench import Script, Task, Verdict, World
from wrenchbench.envs.sim.world import DOWN
from wrenchbench.envs.tasks.script import TRAVEL, towards

MESH = Path(__file__).with_name("stamp.obj")
HANDLE_WIDTH = 0.024  # m, between the fingers when they hold the stamp
STAMP_LENGTH = 0.04  # m, from the grasp to the stamp's face
PAD_TOP = 0.01  # m above the table

# What counts as stamping.
MAX_DISTANCE = 0.01  # m, from the stamp's face to the middle of the pad
MIN_FORCE = 6.0  # N
MAX_FORCE = 12.0  # N

# How the expert goes about it.
EXPERT_FORCE = 9.0  # N
FORCE_GAIN = 0.00015  # m in a step, for each newton of error
HEIGHT_GAIN = 0.2  # the share of the height error that one step removes
FUNNEL_SLOPE = 2.0  # m of height, for each metre that the stamp is beside the pad
MAX_DESCENT = 0.006  # m in a step
MAX_RISE = 0.004  # m in a step

FORCE_Z = 5  # A row of `world.loads` is a torque and then a force, in base axes.


class StampExpert(Script):
    """Comes down on the pad through a funnel, and then regulates the force that it feels."""

    task: "Stamp"  # This tells a type checker what `self.task` is.

    def plan(self) -> np.ndarray:
        """Returns the small move to make in this 50 ms step."""
        # An expert may read the simulation's true state, through `self.task` and `self.world`.
        offset = self.task.offset(self.world)
        sideways = towards(offset[:2], TRAVEL)

        # It stays high while it is beside the pad, so that it lands only when it is centred.
        hover_height = FUNNEL_SLOPE * np.hypot(offset[0], offset[1])
        approach = np.clip(HEIGHT_GAIN * (offset[2] + hover_height), -MAX_DESCENT, MAX_RISE)

        # `force()` is measured, with the sensor's noise. The pad pushes the hand up, so pressing makes its z positive.
        press = FORCE_GAIN * (self.force()[2] - EXPERT_FORCE)
        return self.move(shift=np.append(sideways, approach + press), turn=self.turn_to(DOWN))

    def kick_size(self) -> np.ndarray:
        """Says how hard a demonstration may be knocked off course here, so that the data hold recoveries."""
        height = -self.task.offset(self.world)[2]
        return self.free_kick(clearance=height)


class Stamp(Task):
    """One episode of stamping. The env makes a new instance at every reset."""

    instruction = "stamp the pad"
    max_steps = 150  # at 20 Hz
    state_size = 3  # the length of what `state` returns
    starts_holding = True
    scripts: ClassVar = {"expert": StampExpert}

    # These MJCF sections are added to the arm and the table. A mocap body is fixed wherever `arrange` places it.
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
        """Draws the episode. All chance must come from `rng`, so that a seed always gives the same one."""
        self.pad = rng.uniform(low=(0.45, -0.05, 0.0), high=(0.55, 0.05, 0.0))
        self.start = rng.uniform(low=(0.47, -0.02, 0.13), high=(0.53, 0.02, 0.16))

    def arrange(self, world: World) -> None:
        """Sets the start poses, and looks up the bodies that every step needs."""
        world.place("pad", self.pad)
        world.place("stamp", self.start, DOWN)
        world.place_hand(self.start, DOWN, holding=HANDLE_WIDTH)
        self.stamp_body = world.model.body("stamp").id
        self.pad_body = world.model.body("pad").id

    def offset(self, world: World) -> np.ndarray:
        """Returns the vector from the stamp's face to the middle of the pad's top, (3,)."""
        stamp_axes = world.body_rotation[self.stamp_body].reshape(3, 3)
        face = world.body_position[self.stamp_body] + STAMP_LENGTH * stamp_axes[:, 2]
        return self.pad + (0.0, 0.0, PAD_TOP) - face

    def judge(self, world: World) -> Verdict:
        """Says how the episode stands. The env calls this after every step."""
        distance = math.hypot(*self.offset(world))
        force = -world.loads[self.pad_body, FORCE_Z]

        # `hold` rises from 0 to 1 while the goal stays met for half a second.
        held = self.hold(distance < MAX_DISTANCE and MIN_FORCE < force < MAX_FORCE)
        return Verdict(
            # A score of 1 ends the episode as a success.
            score=1.0 if held == 1.0 else 0.0,
            # `progress` rewards the rise in a potential, so that going round in circles earns nothing.
            reward=self.progress(0.5 * held - 5.0 * distance),
            # A failure ends the episode at once. The shortfall is the cause to report if time runs out.
            failure="dropped" if world.has_dropped(self.stamp_body) else "",
            shortfall="not_stamped",
        )

    def state(self, world: World) -> np.ndarray:
        """Returns the privileged observation, which a policy gets only if it asks for the sensor "state"."""
        return self.offset(world)


if __name__ == "__main__":
    from wrenchbench import testing

    # These are the checks that the benchmark's own tasks pass.
    testing.assert_task_conforms(f"{__file__}:Stamp")
    print("Stamp conforms")
