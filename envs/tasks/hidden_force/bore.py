"""Feed a fragile probe to the end of a corrugated bore, which bends twice out of sight.

Only the light force of the bore's wall on the probe's head tells where it bends. Every load that leaves the episode
running lies inside the controller's deadband, so the arm neither follows the wall nor shows the force in its poses.
"""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.stepping import HAND, RIGHT_FINGER
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import PAD_INDENTATION, World
from wrenchbench.envs.tasks.bodies import FINGER_TOUCH_FORCE, LOAD_FORCE
from wrenchbench.envs.tasks.hidden_force.bore_scene import (
    CABLE_DUCT,
    HANDLE_WIDTH,
    LOAD_SAMPLES,
    OIL_WAY,
    Bore,
    scene,
)
from wrenchbench.envs.tasks.hidden_force.bore_scripts import BlindFeeder, CableDuctExpert, OilWayExpert
from wrenchbench.envs.tasks.script import HOLDING_SQUEEZE

START_ASIDE = 0.008  # m: the most that the head starts from the bore's axis, along x and along y
START_GAPS = (0.008, 0.016)  # m between the head's nose and the mouth
BEND_RIDGES = 3  # the pitches that one bend takes
HISTORY_HEADER = 2  # MuJoCo's history of a sensor has this many numbers, then the samples' times, and then the samples

Colour = tuple[float, float, float]


class BoreFeeding(Task):
    """The head must reach the bore's last ridge but one. The stem breaks at a load that is less than the deadband.

    A hand that touches anything but the probe has failed, since leaning on something would use the deadband up. So has
    one that loosens its grip, since a loose probe would find its own way.

    Attributes:
        bore: The sizes of the bore and the probe.
        mouths: The least and the greatest position of the mouth, in the base frame.
        fixture_colours: Those that an episode draws from. Demonstrations never show the last.
        handle_colours: Likewise.
        mouth: The origin of the bore's frame, (3,), in the base frame.
        start: Where the head starts, (3,), in the bore's frame.
        offsets: The hidden state: the middle of each ridge, (ridges, 2), along the bore's x and y axes.
    """

    max_steps = 140
    deadband = 2.0
    motor_encoders = True
    starts_holding = True

    bore: ClassVar[Bore]
    mouths: ClassVar[tuple[tuple[float, ...], tuple[float, ...]]]
    fixture_colours: ClassVar[tuple[Colour, ...]]
    handle_colours: ClassVar[tuple[Colour, ...]]
    offsets: np.ndarray

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.mouth = rng.uniform(*self.mouths)
        aside = rng.uniform(-START_ASIDE, START_ASIDE, size=2)
        self.start = np.append(aside, -self.bore.head_radius - rng.uniform(*START_GAPS))
        self.colours = {}
        for material, colours in (("fixture", self.fixture_colours), ("handle", self.handle_colours)):
            self.colours[material] = colours[rng.integers(len(colours) if held_out else len(colours) - 1)]

    def bend(self, first_ridge: int, shift: np.ndarray) -> np.ndarray:
        """Gives the offsets of a bore with one bend. Those of several bends add up.

        Args:
            first_ridge: The last ridge that the bend leaves in place.
            shift: How far the bend takes the bore aside, (2,), in metres.

        Returns:
            The offsets, (ridges, 2).
        """
        shares = np.clip((np.arange(self.bore.ridges) - first_ridge) / BEND_RIDGES, 0.0, 1.0)
        return np.outer(shares, shift)

    def arrange(self, world: World) -> None:
        """Places the fixture and its ridges, with the probe held before the mouth."""
        bore = self.bore
        world.place("fixture", self.mouth, bore.axes)
        for index, (x, y) in enumerate(self.offsets):
            world.place(f"ridge{index}", self.mouth + bore.axes @ (x, y, index * bore.pitch), bore.axes)
        grip = self.mouth + bore.axes @ (self.start - (0.0, 0.0, bore.stem_length))
        world.place("probe", grip, bore.axes)
        world.place_hand(grip, bore.hand, holding=HANDLE_WIDTH + 2 * PAD_INDENTATION)  # a firm grip indents nothing

        model = world.model
        self.probe = model.body("probe").id
        self.head = model.body("head").id
        first_load = model.sensor_historyadr[model.sensor("stem").id] + HISTORY_HEADER + LOAD_SAMPLES
        self.stem_loads = slice(first_load, first_load + 3 * LOAD_SAMPLES)

    def paint(self, world: World) -> None:
        """Colours the fixture and the handle."""
        for material, colour in self.colours.items():
            world.colour(material, colour)

    def head_position(self, world: World) -> np.ndarray:
        """Returns the middle of the head, (3,), in the bore's frame."""
        return (world.body_position[self.head] - self.mouth) @ self.bore.axes

    def peak_load(self, world: World) -> float:
        """Returns the greatest force that the stem has carried in the last step, in newtons."""
        forces = world.data.history[self.stem_loads].tolist()
        return max(map(math.hypot, forces[0::3], forces[1::3], forces[2::3]))

    def mishap(self, world: World) -> str:
        """Returns the cause of a failure in the last step, or "" if there is none."""
        if self.peak_load(world) > self.bore.strength:
            return "broken"
        hand, left, right = world.loads[HAND : RIGHT_FINGER + 1, LOAD_FORCE].tolist()
        handle = world.loads[self.probe, LOAD_FORCE].tolist()
        # The grip's forces cancel in this sum, which leaves those of anything else.
        if math.hypot(*map(sum, zip(hand, left, right, handle, strict=True))) > FINGER_TOUCH_FORCE:
            return "bumped"
        if min(math.hypot(*left), math.hypot(*right)) < HOLDING_SQUEEZE:
            return "let_go"
        return ""

    def judge(self, world: World) -> Verdict:
        """Settles a success once the head is home, and rewards the way to the mouth and along the bore."""
        bore = self.bore
        x, y, depth = self.head_position(world).tolist()
        ridge = min(max(round(depth / bore.pitch), 0), bore.ridges - 1)
        aside = math.dist((x, y), self.offsets[ridge].tolist())
        inside = depth > 0.0 and aside < bore.head_radius
        failure = self.mishap(world)
        if inside and depth > bore.depth and not failure:
            self.commit()

        # From outside, the way leads through the mouth.
        way_left = max(bore.depth - depth, 0.0) if inside else bore.depth + math.hypot(x, y, depth)
        return Verdict(
            reward=self.progress(-way_left / (bore.depth - self.start[2])),
            failure=failure,
            shortfall="not_home" if inside else "missed_bore",
        )

    def state(self, world: World) -> np.ndarray:
        """Returns the head's position in the bore's frame, the force on it, and the ridges' `offsets`."""
        return np.concatenate((self.head_position(world), self.truth(world), self.offsets.ravel()))

    def sight(self, world: World) -> np.ndarray:
        """Returns the mouth's position in the base frame."""
        return self.mouth.copy()

    def truth(self, world: World) -> np.ndarray:
        """Returns the force on the head, in newtons and the bore's axes."""
        return world.loads[self.head, LOAD_FORCE] @ self.bore.axes


class BentBore(BoreFeeding):
    """A glass bulb goes down a round oil way in a casting. That swerves to any side, and then curls left or right."""

    instruction = "feed the glass probe to the bottom of the bore"
    bore = OIL_WAY
    mjcf = scene(OIL_WAY)
    state_size = 6 + 2 * OIL_WAY.ridges
    scripts: ClassVar = {"expert": OilWayExpert, "blind": BlindFeeder}
    mouths = ((0.46, -0.03, 0.09), (0.52, 0.03, 0.095))
    fixture_colours = ((0.3, 0.42, 0.55), (0.45, 0.47, 0.5), (0.28, 0.45, 0.38), (0.45, 0.35, 0.5))
    handle_colours = ((0.9, 0.35, 0.15), (0.85, 0.2, 0.2), (0.9, 0.45, 0.55))

    OFFSETS = (0.0085, 0.01)  # m from the mouth's axis after each bend; any more, and the stem would touch the wall
    CURLS = (0.8, 1.05)  # rad about that axis, between the ends of the two bends

    def hide(self, rng: np.random.Generator) -> None:
        """Draws where each of the two bends ends."""
        first_bearing = rng.uniform(-math.pi, math.pi)
        bearings = first_bearing + np.array([0.0, rng.choice((-1, 1)) * rng.uniform(*self.CURLS)])
        first, second = rng.uniform(*self.OFFSETS, size=(2, 1)) * np.column_stack((np.cos(bearings), np.sin(bearings)))
        self.offsets = self.bend(1, first) + self.bend(1 + BEND_RIDGES, second - first)


class SquareBentBore(BoreFeeding):
    """A square porcelain gauge goes level through a wall's cable duct, which jogs once sideways and once up or down.

    The gauge is larger than the bulb, its stem is softer and weaker, and the hand holds it at an angle.
    """

    instruction = "push the square gauge through the duct in the wall"
    bore = CABLE_DUCT
    mjcf = scene(CABLE_DUCT)
    state_size = 6 + 2 * CABLE_DUCT.ridges
    scripts: ClassVar = {"expert": CableDuctExpert, "blind": BlindFeeder}
    mouths = ((0.47, 0.1, 0.1), (0.53, 0.14, 0.125))
    fixture_colours = ((0.66, 0.3, 0.2), (0.56, 0.27, 0.22), (0.72, 0.42, 0.26), (0.62, 0.5, 0.32))
    handle_colours = ((0.95, 0.8, 0.15), (0.3, 0.7, 0.3), (0.6, 0.8, 0.2))

    JOGS = (0.0105, 0.013)  # m; any more, and the stem would touch the wall

    def hide(self, rng: np.random.Generator) -> None:
        """Draws the two jogs' order, directions and sizes, and where the duct's one straight pitch lies."""
        sizes = rng.choice((-1, 1), size=2) * rng.uniform(*self.JOGS, size=2)
        first, second = rng.permutation(np.diag(sizes))
        first_delay, second_delay = np.sort(rng.integers(2, size=2))
        self.offsets = self.bend(1 + first_delay, first) + self.bend(1 + BEND_RIDGES + second_delay, second)
