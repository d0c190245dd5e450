"""Push a flat object onto its outline on the table, with a stick."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN, World, yawed
from wrenchbench.envs.tasks.pick_place import RESTING_STEPS, is_still
from wrenchbench.envs.tasks.script import TRAVEL, Blind, Script, towards

HANDLE_WIDTH = 0.024
STICK = 0.053  # from the TCP to the middle of the stick's round end
REAR = 0.037  # from either object's origin back to the stick's axis, as they touch
PUSHING_HEIGHT = 0.013
NEAR, ALIGNED = 0.015, math.radians(15)


class PushExpert(Script):
    """Gets behind the object, and steers it by where it pushes. It goes by sight alone."""

    speed = 0.0025  # m in a step

    def begin(self) -> None:
        self.error = np.zeros(3)

    def plan(self) -> np.ndarray:
        task, end = self.task, self.task.end(self.world)
        centre = self.world.body_position[task.thing] + self.error
        ahead, contact = task.steer(centre, task.heading(self.world))
        offset = np.append((contact - end)[:2], 0.0)
        gap = offset @ ahead
        across = offset - gap * ahead
        aside = np.linalg.norm(across)
        if end[2] > 0.028:  # on the way down behind it
            offset -= 0.015 * ahead
            height = PUSHING_HEIGHT + np.clip(3.0 * (np.linalg.norm(offset) - 0.006), 0.0, 0.04)
            shift = towards(offset, TRAVEL)
        elif gap < -0.012:  # it has slipped past, and must rise clear
            shift, height = np.zeros(3), 0.05
        else:
            advance = min(self.speed, 0.15 * max((task.target - centre) @ ahead - 0.004, 0.0) + 0.25 * max(gap, 0.0))
            shift = towards(across, 0.004, 0.35) + advance * np.clip(1.2 - aside / 0.012, 0.0, 1.0) * ahead
            height = PUSHING_HEIGHT
        shift[2] = np.clip(0.25 * (height - end[2]), -0.006, 0.006)
        return self.move(shift, self.turn_to(DOWN))

    def kick_size(self) -> np.ndarray:
        return self.free_kick(self.task.end(self.world)[2] - 0.03)


class BlindPusher(Blind, PushExpert):
    """The expert's way, with a camera's errors."""

    ranges: ClassVar = {"speed": (0.001, 0.005)}
    compliance_ranges: ClassVar = Blind.stiffness_ranges

    def begin(self) -> None:
        self.error = self.rng.normal(0.0, self.LATERAL_ERROR, 3) * (1, 1, 0)
        self.speed = self.settings["speed"]
        self.contact_steps = 1


class Push(Task):
    max_steps = 240
    state_size = 10
    scripts: ClassVar = {"expert": PushExpert, "blind": BlindPusher}
    starts_holding = True
    shape: ClassVar[str]
    symmetric: ClassVar[bool]

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.mjcf = f'<include file="objects/stick.xml"/><include file="objects/{self.shape}.xml"/>'
        self.target = rng.uniform((0.38, -0.04, 0.0), (0.41, 0.04, 0.0))
        self.target_heading = math.pi + rng.uniform(-0.3, 0.3)  # towards the base, where the wrist camera sees best
        self.start = self.target + yawed(self.target_heading) @ rng.uniform((-0.16, -0.03, 0.0), (-0.13, 0.03, 0.0))
        self.start_heading = self.target_heading + rng.uniform(-0.4, 0.4)
        self.hand_start = rng.uniform((0.56, -0.03, 0.13), (0.6, 0.03, 0.16))
        self.resting_steps = 0

    @abstractmethod
    def steer(self, centre: np.ndarray, heading: float) -> tuple[np.ndarray, np.ndarray]:
        """Which way to push an object that lies like this, and where the stick has to be."""

    def arrange(self, world: World) -> None:
        world.place("target", self.target, yawed(self.target_heading))
        world.place("thing", self.start, yawed(self.start_heading))
        world.place("stick", self.hand_start, DOWN)
        world.place_hand(self.hand_start, DOWN, HANDLE_WIDTH)
        thing = world.model.body("thing")
        self.thing, self.dof, self.stick = thing.id, thing.dofadr[0], world.model.body("stick").id

    def end(self, world: World) -> np.ndarray:
        return world.body_position[self.stick] + STICK * world.body_rotation[self.stick, 2::3]

    def heading(self, world: World) -> float:
        return math.atan2(world.body_rotation[self.thing, 3], world.body_rotation[self.thing, 0])

    def judge(self, world: World) -> Verdict:
        centre = world.body_position[self.thing].tolist()
        away = math.dist(centre, self.target.tolist())
        askew = 0.0 if self.symmetric else abs(math.remainder(self.heading(world) - self.target_heading, math.tau))
        still = is_still(world, self.dof)
        self.resting_steps = self.resting_steps + 1 if away < NEAR and askew < ALIGNED and still else 0
        reach = math.dist(self.end(world).tolist(), centre)
        reward = self.progress(-5.0 * away - 0.2 * askew - 2.0 * reach)
        failure = "dropped" * world.has_dropped(self.stick)
        shortfall = "askew" if away < NEAR else "off_target"
        return Verdict(float(self.resting_steps >= RESTING_STEPS), reward, failure, shortfall)

    def state(self, world: World) -> np.ndarray:
        centre = world.body_position[self.thing]
        headings = np.array([self.heading(world), self.target_heading])
        return np.concatenate((centre - self.end(world), self.target - centre, np.cos(headings), np.sin(headings)))


class PushDisc(Push):
    instruction = "push the disc to the target"
    shape, symmetric = "disc", True

    def steer(self, centre: np.ndarray, heading: float) -> tuple[np.ndarray, np.ndarray]:
        # Aiming a little past the target keeps the direction steady at the end.
        aim = self.target + yawed(self.target_heading)[:, 0] * 0.008 - centre
        ahead = yawed(math.atan2(aim[1], aim[0]))[:, 0]
        return ahead, centre - REAR * ahead


class PushT(Push):
    instruction = "push the T-block to the target"
    shape, symmetric = "t_block", False

    def steer(self, centre: np.ndarray, heading: float) -> tuple[np.ndarray, np.ndarray]:
        """Pushed off the middle of its bar, the block turns like a car. It is driven onto the target's centre line."""
        _, aside, _ = (centre - self.target) @ yawed(self.target_heading)
        wanted = self.target_heading - math.atan(aside / 0.04)
        axes = yawed(heading)
        off_middle = np.clip(0.07 * math.remainder(heading - wanted, math.tau), -0.035, 0.035)
        return axes[:, 0], centre + axes @ (-REAR, off_middle, 0.0)
