"""Push a flat object onto its outline on the table, with a stick."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN, World, yawed
from wrenchbench.envs.tasks.blind import Blind
from wrenchbench.envs.tasks.bodies import RESTING_STEPS, Z_AXIS, is_still, yaw_of
from wrenchbench.envs.tasks.script import TRAVEL, Script, towards

HANDLE_WIDTH = 0.024  # m
STICK_LENGTH = 0.053  # m, from the TCP to the tip, which is the middle of the stick's round end
CONTACT_DISTANCE = 0.037  # m, from either object's origin back to the stick's axis, as they touch
POSITION_TOLERANCE = 0.015  # m
HEADING_TOLERANCE = math.radians(15)

# The tip's heights, in metres.
PUSHING_HEIGHT = 0.013
LANDED_HEIGHT = 0.028  # below which it has come down
CLEAR_HEIGHT = 0.05  # at which it passes over the object

LANDING_GAP = 0.015  # m, that the tip leaves behind the object as it comes down
OVERRUN = 0.012  # m past the point to push at, beyond which the tip has slipped off
STOPPING_DISTANCE = 0.004  # m short of the target
MAX_VERTICAL_SPEED = 0.006  # m in a step


class PushExpert(Script):
    """Gets behind the object, and steers it by where it pushes. It goes by sight alone."""

    task: "Push"
    speed = 0.0025  # m in a step

    def locate(self) -> tuple[np.ndarray, float]:
        """Returns the object's position, (3,), and its yaw in radians."""
        return self.world.body_position[self.task.body], self.task.heading(self.world)

    def plan(self) -> np.ndarray:
        """Comes down behind the object, pushes it, or rises to try again."""
        task = self.task
        tip = task.tip(self.world)
        centre, heading = self.locate()
        ahead, contact = task.steer(centre, heading)
        offset = np.append((contact - tip)[:2], 0.0)
        gap = offset @ ahead

        if tip[2] > LANDED_HEIGHT:  # It comes down through a funnel.
            offset -= LANDING_GAP * ahead
            shift = towards(offset, TRAVEL)
            height = PUSHING_HEIGHT + np.clip(3.0 * (np.linalg.norm(offset) - 0.006), 0.0, 0.04)
        elif gap < -OVERRUN:
            shift = np.zeros(3)
            height = CLEAR_HEIGHT
        else:  # It slows near the target, and waits while it is beside the point to push at.
            across = offset - gap * ahead
            distance_left = max((task.target - centre) @ ahead - STOPPING_DISTANCE, 0.0)
            advance = min(self.speed, 0.15 * distance_left + 0.25 * max(gap, 0.0))
            lined_up = np.clip(1.2 - np.linalg.norm(across) / 0.012, 0.0, 1.0)
            shift = towards(across, most=0.004, gain=0.35) + advance * lined_up * ahead
            height = PUSHING_HEIGHT
        shift[2] = np.clip(0.25 * (height - tip[2]), -MAX_VERTICAL_SPEED, MAX_VERTICAL_SPEED)
        return self.move(shift, self.turn_to(DOWN))

    def kick_size(self) -> np.ndarray:
        """Shrinks kicks as the tip comes down to the object's height."""
        return self.free_kick(clearance=self.task.tip(self.world)[2] - 0.03)


class BlindPusher(Blind, PushExpert):
    """Pushes as the expert does, but an object that it sees only at the start, and from then on imagines."""

    ranges: ClassVar = {
        "speed": (0.001, 0.005),  # m in a step
        "turning": (
            50.0,
            1500.0,
        ),  # rad that the object is taken to turn, for each metre pushed and each off its middle
    }
    compliance_ranges: ClassVar = Blind.stiffness_ranges

    def begin(self) -> None:
        """Sees the object, with an error along the table. Its stiffness applies from the start."""
        centre, self.heading = super().locate()
        self.centre = centre + self.rng.normal(0.0, self.LATERAL_ERROR, size=3) * (1, 1, 0)
        self.speed = self.settings["speed"]
        self.contact_steps = 1
        self.world.carry(self.task.stick)

    def locate(self) -> tuple[np.ndarray, float]:
        """Moves the imagined object out of the stick's way, and returns its position and yaw."""
        tip = self.task.tip(self.world)
        ahead, contact = self.task.steer(self.centre, self.heading)
        pushed = (tip - contact) @ ahead
        if tip[2] < LANDED_HEIGHT and pushed > 0:
            off_middle = np.cross(tip - self.centre, ahead)[2]
            self.heading += self.settings["turning"] * off_middle * pushed
            self.centre = self.centre + pushed * ahead
        return self.centre, self.heading


class Push(Task):
    """The object must come to rest on its outline.

    Attributes:
        shape: The name of the object's file under assets/objects.
        symmetric: Whether any heading will do.
    """

    max_steps = 240
    state_size = 10
    scripts: ClassVar = {"expert": PushExpert, "blind": BlindPusher}
    starts_holding = True
    shape: ClassVar[str]
    symmetric: ClassVar[bool]

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.mjcf = f'<include file="objects/stick.xml"/><include file="objects/{self.shape}.xml"/>'
        self.target = rng.uniform(low=(0.38, -0.04, 0.0), high=(0.41, 0.04, 0.0))
        self.target_heading = math.pi + rng.uniform(-0.3, 0.3)  # towards the base, where the wrist camera sees best
        from_target = rng.uniform(low=(-0.16, -0.03, 0.0), high=(-0.13, 0.03, 0.0))  # in the target's frame
        self.start = self.target + yawed(self.target_heading) @ from_target
        self.start_heading = self.target_heading + rng.uniform(-0.4, 0.4)
        self.hand_start = rng.uniform(low=(0.56, -0.03, 0.13), high=(0.6, 0.03, 0.16))
        self.resting_steps = 0

    def arrange(self, world: World) -> None:
        """Places the outline and the object, with the stick in the hand."""
        world.place("target", self.target, yawed(self.target_heading))
        world.place("thing", self.start, yawed(self.start_heading))
        world.place("stick", self.hand_start, DOWN)
        world.place_hand(self.hand_start, DOWN, holding=HANDLE_WIDTH)
        body = world.model.body("thing")
        self.body = body.id
        self.dof = body.dofadr[0]
        self.stick = world.model.body("stick").id

    @abstractmethod
    def steer(self, centre: np.ndarray, heading: float) -> tuple[np.ndarray, np.ndarray]:
        """Tells the scripts how to push the object.

        Args:
            centre: The object's position, (3,).
            heading: Its yaw, in radians.

        Returns:
            The unit direction to push in, (3,), and where the stick has to be, (3,).
        """

    def tip(self, world: World) -> np.ndarray:
        """Returns the middle of the stick's round end, (3,)."""
        return world.body_position[self.stick] + STICK_LENGTH * world.body_rotation[self.stick, Z_AXIS]

    def heading(self, world: World) -> float:
        """Returns the object's yaw, in radians."""
        return yaw_of(world.body_rotation[self.body])

    def judge(self, world: World) -> Verdict:
        """Scores an object at rest on its outline, and rewards reaching, moving and aligning it."""
        centre = world.body_position[self.body].tolist()
        distance = math.dist(centre, self.target.tolist())
        askew = 0.0 if self.symmetric else abs(math.remainder(self.heading(world) - self.target_heading, math.tau))
        reach = math.dist(self.tip(world).tolist(), centre)
        near = distance < POSITION_TOLERANCE
        placed = near and askew < HEADING_TOLERANCE and is_still(world, self.dof)
        self.resting_steps = self.resting_steps + 1 if placed else 0
        return Verdict(
            score=1.0 if self.resting_steps >= RESTING_STEPS else 0.0,
            reward=self.progress(-5.0 * distance - 0.2 * askew - 2.0 * reach),
            failure="dropped" if world.has_dropped(self.stick) else "",
            shortfall="askew" if near else "off_target",
        )

    def state(self, world: World) -> np.ndarray:
        """Returns the object from the tip, the target from the object, and the cosines and sines of their headings."""
        centre = world.body_position[self.body]
        headings = np.array([self.heading(world), self.target_heading])
        return np.concatenate((centre - self.tip(world), self.target - centre, np.cos(headings), np.sin(headings)))


class PushDisc(Push):
    """The object is a disc, so only its position matters."""

    instruction = "push the disc to the target"
    shape = "disc"
    symmetric = True
    AIM_BEYOND = 0.008  # m past the target, which keeps the direction steady at the end

    def steer(self, centre: np.ndarray, heading: float) -> tuple[np.ndarray, np.ndarray]:
        """Pushes straight through the disc's middle."""
        aim = self.target + yawed(self.target_heading)[:, 0] * self.AIM_BEYOND - centre
        ahead = yawed(math.atan2(aim[1], aim[0]))[:, 0]
        return ahead, centre - CONTACT_DISTANCE * ahead


class PushT(Push):
    """The object is a T, which must match its outline's heading too."""

    instruction = "push the T-block to the target"
    shape = "t_block"
    symmetric = False
    LOOKAHEAD = 0.04  # m along the target's centre line
    STEERING_GAIN = 0.07  # m along the bar, for each radian of error
    MAX_STEERING = 0.035  # m along the bar

    def steer(self, centre: np.ndarray, heading: float) -> tuple[np.ndarray, np.ndarray]:
        """Drives the block onto the target's centre line. Pushed off the middle of its bar, it turns like a car."""
        _, aside, _ = (centre - self.target) @ yawed(self.target_heading)
        wanted_heading = self.target_heading - math.atan(aside / self.LOOKAHEAD)
        error = math.remainder(heading - wanted_heading, math.tau)
        off_middle = np.clip(self.STEERING_GAIN * error, -self.MAX_STEERING, self.MAX_STEERING)
        axes = yawed(heading)
        return axes[:, 0], centre + axes @ (-CONTACT_DISTANCE, off_middle, 0.0)
