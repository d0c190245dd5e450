"""Pick up the object that the instruction names, among distractors, and place it in the goal that it names."""

import colorsys
import math
from typing import ClassVar, NamedTuple

import numpy as np

from wrenchbench.controllers.command import WIDTH
from wrenchbench.controllers.gripper import OPEN_WIDTH
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.stepping import LEFT_FINGER, RIGHT_FINGER
from wrenchbench.envs.sim.task import Task, draw
from wrenchbench.envs.sim.world import DOWN, World, yawed
from wrenchbench.envs.tasks.script import TRAVEL, Script, towards

LIFTED = 0.015  # m above the table, at which a held object counts as grasped
RESTING_SPEED, RESTING_STEPS = 0.01, 4
SPACING = 0.085


class Goal(NamedTuple):
    radius: float  # within which an object's origin counts as placed
    drop: float  # how high an object can be let go with the open fingers clear of the rim


class Order(NamedTuple):
    instruction: str
    thing: str
    goal: str


GOALS = {
    "pot": Goal(0.06, 0.022),
    "plate": Goal(0.06, 0.012),
    "bowl": Goal(0.055, 0.014),
    "saucer": Goal(0.035, 0.01),
    "bin": Goal(0.066, 0.022),
}
GRASP_HEIGHTS = {"pepper": 0.03, "grapes": 0.024, "can": 0.038, "cup": 0.03, "pear": 0.024}
GRASP_HEIGHTS |= {"beans": 0.021, "block": 0.024, "pizza": 0.02}
COLOURS = {"pear": (0.55, 0.74, 0.2), "block": (0.12, 0.35, 0.85)}
ROUND_THINGS = ("pepper", "can", "cup", "pear")  # any heading of the hand will do


def pressed_fingers(world: World) -> list[bool]:
    return [math.hypot(*world.loads[finger, 3:].tolist()) > 0.05 for finger in (LEFT_FINGER, RIGHT_FINGER)]


def is_still(world: World, dof: int) -> bool:
    return math.hypot(*world.qvel[dof : dof + 3].tolist()) < RESTING_SPEED


class PickExpert(Script):
    slip_chance = 0.08
    misjudgement_share = 0.6

    def begin(self) -> None:
        self.releasing = False

    def plan(self) -> np.ndarray:
        task, world = self.task, self.world
        thing = world.body_position[task.body]
        offset = task.goal_position - thing
        aside, goal = math.hypot(offset[0], offset[1]), GOALS[task.goal]
        held = self.squeeze() > 8.0
        if held and aside < 0.015 and thing[2] < goal.drop + 0.006:
            self.releasing = True
        elif aside > goal.radius:
            self.releasing = False
        if self.releasing:
            clear = self.rig.proprio[WIDTH] > OPEN_WIDTH - 0.012
            return self.move(np.array([0.0, 0.0, 0.005 * clear]), np.zeros(3), width=OPEN_WIDTH)
        if not held:
            axes = world.body_rotation[task.body]
            heading = 0.0 if task.thing in ROUND_THINGS else np.clip(math.atan2(axes[3], axes[0]), -0.7, 0.7)
            return self.grasp(np.append(thing[:2], GRASP_HEIGHTS[task.thing]), yawed(heading) @ DOWN)
        height = goal.drop + np.clip(2.5 * (aside - 0.012), 0.0, 0.085)
        pace = np.clip((thing[2] - 0.025) / 0.045, 0.0, 1.0) if aside > 0.04 else 1.0  # rise clear before travelling
        astray = self.misjudgement[:2] * np.clip(0.4 * (thing[2] - 0.02), 0.0, 0.04)
        shift = np.append(
            pace * towards(offset[:2] + astray, TRAVEL), np.clip(0.25 * (height - thing[2]), -0.006, 0.009)
        )
        return self.move(shift, self.turn_to(DOWN))

    def kick_size(self) -> np.ndarray:
        return self.free_kick(self.world.tcp_position[2] - 0.05)


class PickAndPlace(Task):
    max_steps = 200
    state_size = 12
    scripts: ClassVar = {"expert": PickExpert}
    starts_holding = False
    orders: ClassVar[dict[Order, float]]  # each with its share of episodes
    things: ClassVar[tuple[str, ...]]  # always on the table, like the goals
    goals: ClassVar[tuple[str, ...]]
    distractors: ClassVar[tuple[str, ...]]  # two of them are on the table
    held_out_distractors: ClassVar[tuple[str, ...]] = ()

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.instruction, self.thing, self.goal = draw(rng, self.orders)
        extras = rng.choice(self.distractors + self.held_out_distractors * held_out, 2, replace=False)
        things, goals = sorted([*self.things, *extras.tolist()]), sorted(self.goals)
        self.mjcf = "".join(f'<include file="objects/{name}.xml"/>' for name in things + goals)
        spots = _scatter(rng, len(things), (0.37, -0.12, 0.0), (0.5, 0.12, 0.0), SPACING)
        spots += _scatter(rng, len(goals), (0.62, -0.12, 0.0), (0.66, 0.12, 0.0), 0.17)
        self.poses = {
            name: (spot, yawed(rng.uniform(-0.5, 0.5))) for name, spot in zip(things + goals, spots, strict=True)
        }
        self.goal_position = self.poses[self.goal][0]
        self.others = [name for name in things if name != self.thing]
        self.hand_start = rng.uniform((0.4, -0.02, 0.16), (0.44, 0.02, 0.2))
        # Demonstrations show these two distractors in other colours, mostly warm ones like the targets', so that a
        # policy has to go by shape as well.
        self.colours = {name: colour for name, colour in COLOURS.items() if name in things}
        for name in self.colours:
            if not held_out and name != self.thing and rng.random() < 0.6:
                self.colours[name] = colorsys.hsv_to_rgb(rng.normal(0.0, 0.2) % 1.0, *rng.uniform((0.5, 0.6), 1.0))
        self.grasped = self.took_another = False
        self.resting_steps = 0

    def arrange(self, world: World) -> None:
        for name, pose in self.poses.items():
            world.place(name, *pose)
        world.place_hand(self.hand_start, DOWN)
        body = world.model.body(self.thing)
        self.body, self.dof = body.id, body.dofadr[0]
        self.other_bodies = [world.model.body(name).id for name in self.others]

    def paint(self, world: World) -> None:
        for name, colour in self.colours.items():
            world.colour(name, colour)

    def judge(self, world: World) -> Verdict:
        thing, tcp = world.body_position[self.body].tolist(), world.tcp_position.tolist()
        pressed = pressed_fingers(world)
        reach = math.dist(tcp, (thing[0], thing[1], thing[2] + GRASP_HEIGHTS[self.thing]))
        held = all(pressed) and reach < 0.04
        self.grasped |= held and thing[2] > LIFTED
        self.took_another |= all(pressed) and any(world.body_position[body, 2] > LIFTED for body in self.other_bodies)
        aside = math.dist(thing[:2], self.goal_position[:2].tolist())
        there = aside < GOALS[self.goal].radius and thing[2] < 0.035
        still = is_still(world, self.dof)
        self.resting_steps = self.resting_steps + 1 if self.grasped and there and still and not any(pressed) else 0
        score = 1.0 if self.resting_steps >= RESTING_STEPS else 0.5 * self.grasped
        reward = self.progress(0.4 * score + 0.1 * (held or there) - 1.5 * aside - (0.0 if there else reach))
        if self.grasped:
            return Verdict(score, reward, "", "not_released" if held else "misplaced")
        return Verdict(score, reward, "", "wrong_object" if self.took_another else "no_grasp")

    def state(self, world: World) -> np.ndarray:
        thing = world.body_position[self.body]
        axes = world.body_rotation[self.body]
        return np.concatenate((thing - world.tcp_position, self.goal_position - thing, axes[0::3], axes[2::3]))


def _scatter(rng: np.random.Generator, count: int, low: tuple, high: tuple, spacing: float) -> list[np.ndarray]:
    """Uniform points in a box, at least `spacing` apart."""
    while True:
        layouts = rng.uniform(low, high, (64, count, 3))
        gaps = np.linalg.norm(layouts[:, :, None] - layouts[:, None], axis=-1) + np.eye(count)
        if len(fits := layouts[gaps.min(axis=(1, 2)) >= spacing]):
            return list(fits[0])
