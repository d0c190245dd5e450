"""Pick up the object that the instruction names, among distractors, and place it in the goal that it names."""

import colorsys
import math
from typing import ClassVar, NamedTuple

import numpy as np

from wrenchbench.controllers.command import WIDTH
from wrenchbench.controllers.gripper import OPEN_WIDTH
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task, draw
from wrenchbench.envs.sim.world import DOWN, World, yawed
from wrenchbench.envs.tasks.bodies import RESTING_STEPS, X_AXIS, Z_AXIS, is_still, pressed_fingers, yaw_of
from wrenchbench.envs.tasks.script import HOLDING_SQUEEZE, TRAVEL, Script, towards

Point = tuple[float, float, float]

LIFTED_HEIGHT = 0.015  # m above the table, at which a held object counts as grasped
PLACED_HEIGHT = 0.035  # m above the table, below which an object can count as placed
HOLDING_REACH = 0.04  # m from the TCP to the object's grasp point, within which it can count as held
OBJECT_SPACING = 0.085  # m
GOAL_SPACING = 0.17  # m
DISTRACTORS = 2  # on the table
RECOLOUR_CHANCE = 0.6
LAYOUT_BATCH = 64  # how many layouts are drawn at once

RELEASE_ASIDE = 0.015  # m from the goal's middle, within which the expert lets go
RELEASE_MARGIN = 0.006  # m above the goal's drop height, below which it does
RELEASED_WIDTH = OPEN_WIDTH - 0.012  # m between the fingers, above which they are clear of the object
RETREAT_SPEED = 0.005  # m in a step
MAX_GRASP_YAW = 0.7  # rad


class Goal(NamedTuple):
    """A place to put an object.

    Attributes:
        radius: The distance from its middle within which an object's origin counts as placed.
        drop_height: How high an object can be let go, with the open fingers clear of the rim.
    """

    radius: float
    drop_height: float


class Request(NamedTuple):
    """An instruction, with the object and the goal that it names. Those are the names of files under assets/objects."""

    instruction: str
    item: str
    goal: str


GOALS = {
    "pot": Goal(radius=0.06, drop_height=0.022),
    "plate": Goal(radius=0.06, drop_height=0.012),
    "bowl": Goal(radius=0.055, drop_height=0.014),
    "saucer": Goal(radius=0.035, drop_height=0.01),
    "bin": Goal(radius=0.066, drop_height=0.022),
}
GRASP_HEIGHTS = {  # m above an object's origin
    "pepper": 0.03,
    "grapes": 0.024,
    "can": 0.038,
    "cup": 0.03,
    "pear": 0.024,
    "beans": 0.021,
    "block": 0.024,
    "pizza": 0.02,
}
USUAL_COLOURS = {"pear": (0.55, 0.74, 0.2), "block": (0.12, 0.35, 0.85)}
ROUND_ITEMS = ("pepper", "can", "cup", "pear")  # Any heading of the hand will do for these.


class PickExpert(Script):
    """Grasps the object from above, carries it over the goal, lowers it and lets go."""

    task: "PickAndPlace"
    slip_chance = 0.08
    misjudgement_share = 0.6

    def begin(self) -> None:
        """Starts with nothing to release."""
        self.releasing = False

    def plan(self) -> np.ndarray:
        """Chooses between picking, carrying and releasing."""
        item = self.world.body_position[self.task.body]
        goal = GOALS[self.task.goal]
        offset = self.task.goal_position - item
        aside = math.hypot(offset[0], offset[1])
        holding = self.squeeze() > HOLDING_SQUEEZE
        if holding and aside < RELEASE_ASIDE and item[2] < goal.drop_height + RELEASE_MARGIN:
            self.releasing = True
        elif aside > goal.radius:
            self.releasing = False

        if self.releasing:
            return self._release()
        if not holding:
            return self._pick(item)
        return self._carry(offset[:2], aside, height=item[2], drop_height=goal.drop_height)

    def _pick(self, item: np.ndarray) -> np.ndarray:
        task = self.task
        if task.item in ROUND_ITEMS:
            yaw = 0.0
        else:
            yaw = np.clip(yaw_of(self.world.body_rotation[task.body]), -MAX_GRASP_YAW, MAX_GRASP_YAW)
        return self.grasp(np.append(item[:2], GRASP_HEIGHTS[task.item]), yawed(yaw) @ DOWN)

    def _carry(self, to_goal: np.ndarray, aside: float, height: float, drop_height: float) -> np.ndarray:
        """Rises clear before it travels, and comes down through a funnel. It may misjudge where the goal is."""
        wanted_height = drop_height + np.clip(2.5 * (aside - 0.012), 0.0, 0.085)
        rise = np.clip(0.25 * (wanted_height - height), -0.006, 0.009)  # m in a step
        pace = np.clip((height - 0.025) / 0.045, 0.0, 1.0) if aside > 0.04 else 1.0
        aim_error = self.misjudgement[:2] * np.clip(0.4 * (height - 0.02), 0.0, 0.04)  # m
        shift = np.append(pace * towards(to_goal + aim_error, TRAVEL), rise)
        return self.move(shift, self.turn_to(DOWN))

    def _release(self) -> np.ndarray:
        rise = RETREAT_SPEED if self.rig.proprio[WIDTH] > RELEASED_WIDTH else 0.0
        return self.move(np.array([0.0, 0.0, rise]), np.zeros(3), width=OPEN_WIDTH)

    def kick_size(self) -> np.ndarray:
        """Shrinks kicks as the hand comes down among the objects."""
        return self.free_kick(clearance=self.world.tcp_position[2] - 0.05)


class PickAndPlace(Task):
    """Lifting the right object earns half credit. Leaving it at rest in the right goal earns all of it.

    Attributes:
        requests: What may be asked for, each with its share of the episodes.
        items: The objects that are always on the table.
        goals: The goals, which are always on the table too.
        distractors: More objects, of which two are on the table.
        held_out_distractors: Those that join the distractors outside the train split.
    """

    max_steps = 200
    state_size = 12
    scripts: ClassVar = {"expert": PickExpert}
    starts_holding = False
    requests: ClassVar[dict[Request, float]]
    items: ClassVar[tuple[str, ...]]
    goals: ClassVar[tuple[str, ...]]
    distractors: ClassVar[tuple[str, ...]]
    held_out_distractors: ClassVar[tuple[str, ...]] = ()

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.instruction, self.item, self.goal = draw(rng, self.requests)
        candidates = self.distractors + self.held_out_distractors if held_out else self.distractors
        distractors = rng.choice(candidates, DISTRACTORS, replace=False).tolist()
        items = sorted([*self.items, *distractors])
        goals = sorted(self.goals)
        self.other_items = [name for name in items if name != self.item]
        self.mjcf = "".join(f'<include file="objects/{name}.xml"/>' for name in items + goals)

        spots = _scatter(rng, len(items), low=(0.37, -0.12, 0.0), high=(0.5, 0.12, 0.0), spacing=OBJECT_SPACING)
        spots += _scatter(rng, len(goals), low=(0.62, -0.12, 0.0), high=(0.66, 0.12, 0.0), spacing=GOAL_SPACING)
        self.positions = dict(zip(items + goals, spots, strict=True))
        self.rotations = {name: yawed(rng.uniform(-0.5, 0.5)) for name in self.positions}
        self.goal_position = self.positions[self.goal]
        self.hand_start = rng.uniform(low=(0.4, -0.02, 0.16), high=(0.44, 0.02, 0.2))

        # Demonstrations show these two distractors in other colours, mostly warm ones like the targets', so that a
        # policy has to go by shape as well.
        self.colours = {name: colour for name, colour in USUAL_COLOURS.items() if name in items}
        for name in self.colours:
            if not held_out and name != self.item and rng.random() < RECOLOUR_CHANCE:
                self.colours[name] = _warm_colour(rng)

        self.grasped = False
        self.took_another = False
        self.resting_steps = 0

    def arrange(self, world: World) -> None:
        """Sets out the objects and the goals, with the open hand above them."""
        for name, position in self.positions.items():
            world.place(name, position, self.rotations[name])
        world.place_hand(self.hand_start, DOWN)
        body = world.model.body(self.item)
        self.body = body.id
        self.dof = body.dofadr[0]
        self.other_bodies = [world.model.body(name).id for name in self.other_items]

    def paint(self, world: World) -> None:
        """Gives the objects this episode's colours."""
        for name, colour in self.colours.items():
            world.colour(name, colour)

    def judge(self, world: World) -> Verdict:
        """Scores the grasp and the placing, and rewards reaching and carrying."""
        x, y, z = world.body_position[self.body].tolist()
        reach = math.dist(world.tcp_position.tolist(), (x, y, z + GRASP_HEIGHTS[self.item]))
        pressed = pressed_fingers(world)
        holding = all(pressed) and reach < HOLDING_REACH
        if holding and z > LIFTED_HEIGHT:
            self.grasped = True
        if all(pressed) and any(world.body_position[body, 2] > LIFTED_HEIGHT for body in self.other_bodies):
            self.took_another = True

        aside = math.dist((x, y), self.goal_position[:2].tolist())
        in_goal = aside < GOALS[self.goal].radius and z < PLACED_HEIGHT
        placed = self.grasped and in_goal and not any(pressed) and is_still(world, self.dof)
        self.resting_steps = self.resting_steps + 1 if placed else 0

        if self.grasped:
            score = 1.0 if self.resting_steps >= RESTING_STEPS else 0.5
            shortfall = "not_released" if holding else "misplaced"
        else:
            score = 0.0
            shortfall = "wrong_object" if self.took_another else "no_grasp"

        # Once the object is in the goal, letting go and drawing back cost nothing.
        holding_credit = 0.1 if holding or in_goal else 0.0
        reach_cost = 0.0 if in_goal else reach
        reward = self.progress(0.4 * score + holding_credit - 1.5 * aside - reach_cost)
        return Verdict(score=score, reward=reward, shortfall=shortfall)

    def state(self, world: World) -> np.ndarray:
        """Returns the object from the TCP, the goal from the object, and the object's x and z axes."""
        item = world.body_position[self.body]
        axes = world.body_rotation[self.body]
        return np.concatenate((item - world.tcp_position, self.goal_position - item, axes[X_AXIS], axes[Z_AXIS]))


def _scatter(rng: np.random.Generator, count: int, low: Point, high: Point, spacing: float) -> list[np.ndarray]:
    """Draws uniform points in a box until they are at least `spacing` apart."""
    while True:
        layouts = rng.uniform(low, high, size=(LAYOUT_BATCH, count, 3))
        gaps = np.linalg.norm(layouts[:, :, None] - layouts[:, None], axis=-1)
        gaps += np.eye(count)  # A point's distance from itself does not count.
        spaced = layouts[gaps.min(axis=(1, 2)) >= spacing]
        if len(spaced) > 0:
            return list(spaced[0])


def _warm_colour(rng: np.random.Generator) -> tuple[float, float, float]:
    """Draws a strong colour whose hue is usually near red."""
    hue = rng.normal(0.0, 0.2) % 1.0
    saturation, value = rng.uniform(low=(0.5, 0.6), high=1.0)
    return colorsys.hsv_to_rgb(hue, saturation, value)
