"""Pour from a full vessel until a set mass is left, and carry that away. The density is hidden, so it must be weighed.

The contents' flow is modelled, as `dose_vessel` describes. Their weight is a force on the vessel, and reaches the
sensors through the grasp. They have no inertia: MuJoCo's contacts are the softer the lighter a body is, so a change of
the vessel's mass would show in the gripper's width.
"""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from wrenchbench.common.jit import jit_no_alloc
from wrenchbench.controllers.dynamics import GRAVITY
from wrenchbench.controllers.frames import norm, vec_at
from wrenchbench.controllers.poses import looking_at
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.stepping import LEFT_FINGER
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import View, World
from wrenchbench.envs.tasks.bodies import LOAD_FORCE
from wrenchbench.envs.tasks.hidden_force import dose_looks, dose_scripts
from wrenchbench.envs.tasks.hidden_force.dose_looks import Shape
from wrenchbench.envs.tasks.hidden_force.dose_vessel import (
    CARRYING_HEIGHT,
    HANDLE_WIDTH,
    JUG,
    LEVEL_HAND,
    SCOOP,
    Vessel,
)
from wrenchbench.envs.tasks.script import HOLDING_SQUEEZE

Colours = tuple[tuple[float, float, float], ...]

TOLERANCE = 0.006  # kg, either side of the dose
GOAL_RADIUS = 0.05  # m from the goal's axis, within which the vessel has arrived and the dose is final
SPILL_ALLOWED = 0.02  # of the starting volume
MAX_LEAN = 0.3  # rad sideways or backwards, beyond which the contents run over the wall
JOLT_MARGIN = 0.97  # of the deadband, which the densest contents may load the hand with

# The changes after which the contents are drawn anew. Each is about a pixel of the wrist camera.
STALE_FILL = 0.04
STALE_DISTANCE = 0.003  # m, of the lip
STALE_TILT = 0.08  # rad

# A jolt may be over within a step, so the sensor keeps 50 ms of readings. They are the last values of MuJoCo's history.
JOLT_READINGS = 24
JOLT_SENSOR = f'<sensor><accelerometer site="centre" nsample="{JOLT_READINGS}" interval=".00208"/></sensor>'


@jit_no_alloc
def _peak_acceleration(history: np.ndarray) -> float:
    """Returns the greatest of the jolt sensor's readings, which include gravity, in m/s²."""
    peak = 0.0
    for start in range(len(history) - 3 * JOLT_READINGS, len(history), 3):
        peak = max(peak, norm(vec_at(history, start)))
    return peak


class Dosing(Task):
    """What the dosing tasks share. The excess goes into a *basin*, and the dose is carried over a *goal*.

    Pouring too much is final, and so is arriving with too much. A jolt, a bump or a loose grip is a failure too. Each
    would otherwise show the weight: the first two by taking the load out of the deadband, the last by a slip.

    Attributes:
        vessel: What the hand holds. It is set on the class, as are the next six.
        basin_radius: Within which the basin catches what falls, in metres.
        basin_place: The middle of the places where the basin stands, in metres along x and y.
        goal_place: The same for the goal.
        drawn_geoms: The names of the geoms whose shapes `shapes` gives.
        vessel_colours: The last is held out.
        contents_colours: The last is held out. None says anything of the density.
        basin: Where the basin stands, in metres along x and y.
        goal: Where the goal stands, likewise.
        full_mass: The hidden mass of the contents at the start, in kg.
        fill: The share of them that is left.
        flow: The share that ran out in the last step.
        spilled: The share that has missed the basin.
        pose: The vessel's, after the last step.
    """

    max_steps = 160
    state_size = 7
    starts_holding = True
    deadband = 2.0
    motor_encoders = True

    vessel: ClassVar[Vessel]
    basin_radius: ClassVar[float]
    basin_place: ClassVar[tuple[float, float]]
    goal_place: ClassVar[tuple[float, float]]
    drawn_geoms: ClassVar[tuple[str, ...]]
    vessel_colours: ClassVar[Colours]
    contents_colours: ClassVar[Colours]

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        shift = rng.uniform(-0.02, 0.02, size=2)
        self.basin = (self.basin_place + shift).tolist()
        self.goal = (self.goal_place + shift + rng.uniform(-0.012, 0.012, size=2)).tolist()
        lip = (*self.basin, 0.0) + rng.uniform(low=(-0.03, -0.03, -0.008), high=(0.03, 0.03, 0.008))
        self.start = lip - (*self.vessel.lip[:2], self.vessel.centre[2] - CARRYING_HEIGHT)
        self.colours = {
            material: colours[rng.integers(len(colours) if held_out else len(colours) - 1)]
            for material, colours in (("vessel", self.vessel_colours), ("contents", self.contents_colours))
        }
        self.fill = 1.0
        self.flow = 0.0
        self.spilled = 0.0
        self.pose = self.vessel.pose(self.start, LEVEL_HAND)

    def hide(self, rng: np.random.Generator) -> None:
        """Draws the density evenly on a log scale, so that no volume is a likelier dose than another."""
        self.full_mass = math.exp(rng.uniform(math.log(self.vessel.dose), math.log(self.vessel.heaviest)))

    @property
    def mass(self) -> float:
        """The mass of the contents that are left, in kg."""
        return self.full_mass * self.fill

    @abstractmethod
    def shapes(self, lip: tuple[float, float, float]) -> list[Shape]:
        """Returns the shapes of `drawn_geoms`, given where the lip is from the basin, in metres."""

    def paint(self, world: World) -> None:
        """Colours the vessel and its contents."""
        for material, colour in self.colours.items():
            world.colour(material, colour)
        self.geoms = np.array([world.model.geom(name).id for name in self.drawn_geoms])

    def draw(self, world: World) -> None:
        """Shapes the contents, their stream and what has been poured."""
        x, y, z = self.pose.lip
        basin_x, basin_y = self.basin
        self.drawn = (self.pose, self.fill, self._is_streaming())
        dose_looks.reshape(world, self.geoms, self.shapes((x - basin_x, y - basin_y, z)))

    def arrange(self, world: World) -> None:
        """Places the basin and the goal, and closes the hand on the full vessel."""
        self.vertical_dof = world.model.body("vessel").dofadr[0] + 2
        self.grasp_geoms = {world.model.geom(name).id for name in ("handle", "left_pad", "right_pad")}
        world.place("basin", (*self.basin, 0.0))
        world.place("goal", (*self.goal, 0.0))
        world.place("vessel", self.start + self.vessel.centre)
        world.place_hand(self.start, LEVEL_HAND, holding=HANDLE_WIDTH)
        self._load(world)
        self.draw(world)

    def judge(self, world: World) -> Verdict:
        """Lets the contents flow for a step, and settles the outcome once it cannot change."""
        mishap = self._mishap(world)
        self._pour(world)
        pose = self.pose
        error = self.mass - self.vessel.dose
        from_goal = math.dist(pose.centre[:2], self.goal)
        if mishap:
            self.commit(mishap)
        elif self.spilled > SPILL_ALLOWED or max(pose.lean, -pose.tilt) > MAX_LEAN:
            self.commit("spilled")
        elif error < -TOLERANCE:
            self.commit("too_little")
        elif from_goal < GOAL_RADIUS:
            self.commit("too_much" if error > TOLERANCE else "")

        # The reward follows the lip to the basin and the mass to the dose, and then the level vessel to the goal.
        if abs(error) > TOLERANCE:
            tipping = min(pose.tilt, self.vessel.first_tilt)
            potential = 0.3 * tipping - self._from_basin() - 5.0 * abs(error)
        else:
            potential = 0.7 - 0.2 * abs(pose.tilt) - 2.0 * from_goal - 5.0 * abs(error)
        return Verdict(reward=self.progress(potential), shortfall="not_delivered")

    def sight(self, world: World) -> np.ndarray:
        """Returns where the basin and the goal stand, along x and y, and the fill."""
        return np.array((*self.basin, *self.goal, self.fill))

    def truth(self, world: World) -> np.ndarray:
        """Returns the weight of the contents that are left, in newtons."""
        return np.array([GRAVITY * self.mass])

    def state(self, world: World) -> np.ndarray:
        """Returns `sight`, and the weight of the contents now and at the start, in newtons."""
        return np.append(self.sight(world), (GRAVITY * self.mass, GRAVITY * self.full_mass))

    def _load(self, world: World) -> None:
        world.data.qfrc_applied[self.vertical_dof] = -GRAVITY * self.mass

    def _from_basin(self) -> float:
        return math.dist(self.pose.lip[:2], self.basin)

    def _pour(self, world: World) -> None:
        self.pose = self.vessel.pose(world.tcp_position, world.tcp_rotation)
        self.flow = self.vessel.outflow(self.fill, self.pose.tilt)
        if self.flow:
            self.fill -= self.flow
            self._load(world)
            if self._from_basin() > self.basin_radius:
                self.spilled += self.flow
        if self._looks_stale():
            self.draw(world)

    def _looks_stale(self) -> bool:
        """Returns whether the contents are worth drawing anew. That takes longer than the rest of `judge`."""
        drawn_pose, drawn_fill, drawn_streaming = self.drawn
        if self._is_streaming() != drawn_streaming or drawn_fill - self.fill > STALE_FILL:
            return True
        if drawn_streaming and math.dist(self.pose.lip, drawn_pose.lip) > STALE_DISTANCE:
            return True
        return abs(self.pose.tilt - drawn_pose.tilt) > STALE_TILT

    def _is_streaming(self) -> bool:
        return self.flow >= dose_looks.LEAST_VISIBLE_FLOW

    def _mishap(self, world: World) -> str:
        """Returns how the vessel was mishandled in the last step, or "". The rules are the same for any density."""
        data = world.data
        if math.hypot(*world.loads[LEFT_FINGER, LOAD_FORCE].tolist()) < HOLDING_SQUEEZE:
            return "loose_grip"
        if not self.grasp_geoms.issuperset(data.contact.geom.ravel().tolist()):
            return "bumped"  # or within the MJCF's gap of it, so that a tap between two steps counts too
        most_load = self.vessel.mass * _peak_acceleration(data.history) + GRAVITY * self.vessel.heaviest
        return "jolted" if most_load > JOLT_MARGIN * self.deadband else ""


class Dose(Dosing):
    """A heaped scoop tips forwards, so that powder runs back into its tub. The dose goes sideways to a mixing bowl."""

    instruction = "leave 50 grams of powder in the scoop, and take it to the bowl"
    mjcf = f'<include file="objects/powder_scoop.xml"/>{JOLT_SENSOR}'
    scripts: ClassVar = {"expert": dose_scripts.ScoopDoser, "blind": dose_scripts.BlindScoopDoser}
    view = View(pose=looking_at((0.2, -0.34, 0.33), (0.42, 0.04, 0.09)), fovy=42.0)

    vessel = SCOOP
    basin_radius = 0.07
    basin_place = (0.37, -0.03)
    goal_place = (0.4, 0.135)
    drawn_geoms = ("stream", "poured", "bed", "heap")
    vessel_colours = ((0.8, 0.2, 0.17), (0.85, 0.42, 0.12), (0.7, 0.2, 0.4))
    contents_colours = ((1.0, 0.97, 0.88), (1.0, 1.0, 1.0), (0.96, 0.9, 0.75))

    def shapes(self, lip: tuple[float, float, float]) -> list[Shape]:
        """Returns a broad stream, a mound on the tub's powder, and the powder in the scoop."""
        return [
            dose_looks.stream(lip, self.flow, half_width=0.012),
            dose_looks.poured(1.0 - self.fill - self.spilled, floor=0.016, radius=0.045, height=0.016),
            *dose_looks.powder(self.fill),
        ]


class PourOff(Dosing):
    """A jug rolls sideways, so that whipped batter runs into a basin. It runs on for longer than powder does.

    The dose goes towards the arm's base, to a frying pan. With its jug it weighs what `Dose`'s does with its scoop,
    so that what is learned of the one can serve for the other.
    """

    instruction = "pour off all but 40 grams of the batter, and take the jug to the pan"
    mjcf = f'<include file="objects/batter_jug.xml"/>{JOLT_SENSOR}'
    scripts: ClassVar = {"expert": dose_scripts.JugPourer, "blind": dose_scripts.BlindJugPourer}
    view = View(pose=looking_at((0.14, -0.33, 0.32), (0.41, 0.0, 0.09)), fovy=42.0)

    vessel = JUG
    basin_radius = 0.056
    basin_place = (0.46, -0.04)
    goal_place = (0.315, 0.04)
    drawn_geoms = ("stream", "poured", "surface")
    vessel_colours = ((0.2, 0.5, 0.75), (0.2, 0.6, 0.6), (0.42, 0.42, 0.75))
    contents_colours = ((1.0, 0.85, 0.4), (1.0, 0.9, 0.55), (0.95, 0.72, 0.35))

    def shapes(self, lip: tuple[float, float, float]) -> list[Shape]:
        """Returns a thin stream, a pool in the basin, and the batter's surface in the jug."""
        return [
            dose_looks.stream(lip, self.flow, half_width=0.0),
            dose_looks.poured(1.0 - self.fill - self.spilled, floor=0.004, radius=0.048, height=0.004),
            dose_looks.batter(self.fill, self._surface_tilt()),
        ]

    def draw(self, world: World) -> None:
        """Also keeps the batter's surface level."""
        super().draw(world)
        half_turn = -self._surface_tilt() / 2
        world.change("geom_quat", self.geoms[-1], (math.cos(half_turn), math.sin(half_turn), 0.0, 0.0))

    def _surface_tilt(self) -> float:
        return min(max(self.pose.tilt, 0.0), self.vessel.last_tilt)
