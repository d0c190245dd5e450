"""Scrape clear, dried glue off a varnished surface. No camera shows the glue, and scrubbing bare varnish scuffs it.

The glue is gritty, so the blade chatters as it crosses it. That is too fast to move the arm, and the slow forces that
do move it are drowned by those of the varnish, whose friction and firmness are uneven.
"""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.poses import looking_at
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN, View, World, pitched, yawed
from wrenchbench.envs.tasks.hidden_force.scrape_scene import KEG, MOST_SPOTS, SHELF, Job, scene
from wrenchbench.envs.tasks.hidden_force.scrape_scripts import BlindScraper, KegScraper, Scraper

CELL = 0.002  # m of the lane, over which wear is counted
RUN_OUT = 0.02  # m beyond each end of the lane, where wear is still counted

# Wear is counted in passes of the blade. A lighter pass counts in proportion, and a harder one takes no more off.
BITING_FORCE = 3.0  # N
GOUGING_FORCE = 18.0  # N, above which the blade digs into the wood
GLUE_PASSES = (4.2, 5.8)  # between which a spot's toughness is drawn
VARNISH_PASSES = 3.6  # above which it is scuffed
SCUFF_ALLOWED = 0.007  # m of the lane in all, beyond the spots' margins

FIRST_SPOT = 0.03  # m from the lane's start to a spot's middle, at least
LAST_SPOT = 0.018  # m from a spot's middle to the lane's end, at least
SPOT_SPACING = 0.05  # m between the middles of two spots, at least

# The varnish's friction and firmness are drawn afresh at this spacing, and are linear in between.
UNEVEN_SPACING = 0.007  # m
UNEVEN_FIRMNESS = 0.08  # the most that the blade's stiffness against the surface differs by, as a share
GRIT_DRAG = 0.14  # the friction that climbing the grains amounts to; theirs is lower by this, so it does not show
LEAST_FRICTION = 0.01
FLAKED_OFF = (0.0, 0.0, -1.0)  # where a spot is kept that is not on the surface

VARNISHES = ((0.72, 0.42, 0.28), (0.6, 0.4, 0.3), (0.85, 0.55, 0.3))
TAPES = ((0.2, 0.5, 0.9), (0.95, 0.93, 0.85))
GRIPS = ((0.85, 0.2, 0.15), (0.9, 0.75, 0.15))
HELD_OUT_VARNISH = (0.7, 0.35, 0.3)
HELD_OUT_GRIP = (0.9, 0.45, 0.1)


class CrustScrape(Task):
    """One or two spots of glue lie on a shelf. They must all come off, and the varnish away from them must be spared.

    Attributes:
        job: The surface, the glue's grain and the scraper. It is set on the class.
        frictions: The least and the most friction of the varnish. They are set on the class.
        middle: Of the lane, (3,), on the surface.
        heading: The direction of the work, in radians from the base's x axis.
        spots: The station of each spot's middle.
        toughness: The passes that each spot takes.
        worn: The share of those that each spot has had. At 1 it flakes off.
        wear: The passes that each cell of the lane has had.
        scuffed: The length of the lane that is scuffed beyond the spots' margins, in metres.
        station: Where the blade was after the last step.
    """

    instruction = "scrape the dried glue off the shelf"
    max_steps = 200
    state_size = 9
    scripts: ClassVar = {"expert": Scraper, "blind": BlindScraper}
    motor_encoders = True
    starts_holding = True
    job: ClassVar[Job] = SHELF
    frictions: ClassVar[tuple[float, float]] = (0.11, 0.36)

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        job = self.job
        self.mjcf = scene(job)
        self.middle = job.middle + rng.uniform(-1, 1, size=3) * (0.02, 0.02, 0.005)
        self.heading = job.heading + rng.uniform(-0.08, 0.08)
        hover = rng.uniform(low=(-0.005, -0.005, 0.008), high=(0.005, 0.005, 0.014))
        self.hand_start = self.point(-job.half_length) + hover + (0.0, 0.0, job.reach)
        self.colours = {
            "varnish": rng.choice((*VARNISHES, HELD_OUT_VARNISH) if held_out else VARNISHES),
            "tape": rng.choice(TAPES),
            "grip": rng.choice((*GRIPS, HELD_OUT_GRIP) if held_out else GRIPS),
        }

    def hide(self, rng: np.random.Generator) -> None:
        """Draws the spots, their toughness, and the varnish's unevenness."""
        job = self.job
        count = int(rng.integers(1, MOST_SPOTS + 1))
        gaps = SPOT_SPACING * np.arange(count)
        first = FIRST_SPOT - job.half_length
        last = job.half_length - LAST_SPOT - gaps[-1]
        spots = np.sort(rng.uniform(first, last, count)) + gaps
        self.lay_glue(spots.tolist(), toughness=rng.uniform(*GLUE_PASSES, count).tolist())

        end = job.half_length + RUN_OUT
        cells = self._cell_stations()
        knots = np.arange(-end - rng.uniform(0.0, UNEVEN_SPACING), end + UNEVEN_SPACING, UNEVEN_SPACING)
        self.friction: list[float] = np.interp(cells, knots, rng.uniform(*self.frictions, len(knots))).tolist()
        firmness = 1.0 + UNEVEN_FIRMNESS * rng.uniform(-1, 1, len(knots))
        self.stiffness: list[float] = np.interp(cells, knots, job.spring * firmness).tolist()

    def lay_glue(self, spots: list[float], toughness: list[float]) -> None:
        """Sets the spots of an unworn lane, before it is arranged.

        Args:
            spots: The station of each one's middle, in metres.
            toughness: The passes that each one takes.
        """
        job = self.job
        cells = self._cell_stations()
        self.spots = spots
        self.toughness = toughness
        beyond = np.abs(cells - np.array(spots)[:, None]) - job.spot_length / 2  # (spots, cells)
        self.glued_cells: list[list[int]] = [np.flatnonzero(row < 0.0).tolist() for row in beyond]
        self.to_spare: list[bool] = (beyond > job.margin).all(axis=0).tolist()
        self.wear = [0.0] * len(cells)
        self.worn = [0.0] * len(spots)
        self.scuffed = 0.0

    def point(self, station: float) -> np.ndarray:
        """Returns the point of the surface at a station, (3,), in the base frame."""
        return self.middle + yawed(self.heading) @ (station, 0.0, self.job.height(station))

    def arrange(self, world: World) -> None:
        """Places the work and its glue, with the scraper held just above the lane's start."""
        heading = yawed(self.heading)
        world.place("work", self.middle, heading)
        for index in range(MOST_SPOTS):
            world.place(f"spot{index}", FLAKED_OFF)
        for index, station in enumerate(self.spots):
            world.place(f"spot{index}", self.point(station), heading @ pitched(self.job.tilt(station)))
        world.place("scraper", self.hand_start, DOWN)
        world.place_hand(self.hand_start, DOWN, holding=self.job.handle_width)
        self.scraper = world.model.body("scraper").id
        self.edge = world.model.geom("edge").id
        self.spring = world.model.joint("spring").id
        self.spring_position = int(world.model.joint("spring").qposadr[0])  # in `world.qpos`
        self.grains = slice(world.model.body("spot0").geomadr[0], world.model.body("scraper").geomadr[0])
        self.station = -self.job.half_length
        self.furthest = self.station
        self.on_glue = False

    def paint(self, world: World) -> None:
        """Colours the varnish, the lane's marks and the scraper."""
        for material, colour in self.colours.items():
            world.colour(material, colour)

    def press(self, world: World) -> float:
        """Returns the force on the blade's spring, in newtons."""
        return self.job.spring * world.qpos.item(self.spring_position)

    def judge(self, world: World) -> Verdict:
        """Wears what the blade has crossed, and rewards pressing, searching the lane and wearing the glue."""
        job = self.job
        station, aside = self._edge_on_lane(world)
        press = self.press(world)
        bite = min(max(press / BITING_FORCE, 0.0), 1.0) if abs(aside) < job.half_width else 0.0
        low, high = sorted((self.station, station))
        self.station = station
        self.on_glue = False
        if bite:
            self._wear_varnish(low, high, bite)
            self._wear_glue(world, low, high)
        if bite == 1.0:
            self.furthest = min(max(self.furthest, station), job.half_length)
        self._roughen(world)

        if press > GOUGING_FORCE:
            self.commit("gouged")
        elif self.scuffed > SCUFF_ALLOWED:
            self.commit("scuffed")
        elif world.has_dropped(self.scraper):
            self.commit("dropped")
        elif min(self.worn) == 1.0:
            self.commit()
        searched = self.furthest / (2 * job.half_length)
        potential = 0.7 * sum(self.worn) / len(self.worn) + 0.2 * searched + 0.1 * bite - 20 * self.scuffed
        return Verdict(reward=self.progress(potential), shortfall="glue_left")

    def friction_under_blade(self) -> float:
        """Returns the coefficient of friction at the blade's station."""
        return self.friction[self._cell(self.station)]

    def state(self, world: World) -> np.ndarray:
        """Returns the blade's station, its distance aside, its spring's travel, the lane's heading and the wear.

        The wear is the scuffed length, and then each spot's station and the share of it that is left. A spot that the
        episode lacks has zeros.
        """
        spots = np.zeros((MOST_SPOTS, 2))
        spots[: len(self.spots)] = np.column_stack((self.spots, np.subtract(1.0, self.worn)))
        travel = world.qpos[self.spring_position]
        return np.array((*self._edge_on_lane(world), travel, self.heading, self.scuffed, *spots.flat))

    def sight(self, world: World) -> np.ndarray:
        """Returns the lane's middle and its heading."""
        return np.append(self.middle, self.heading)

    def truth(self, world: World) -> np.ndarray:
        """Returns 1 if the blade has pressed on glue in the last step, and otherwise 0."""
        return np.array([float(self.on_glue)])

    def _edge_on_lane(self, world: World) -> tuple[float, float]:
        """Returns the edge's station, and how far it is to the left of the lane's centre line, in metres."""
        x, y, _ = (world.geom_position[self.edge] - self.middle).tolist()
        cosine = math.cos(self.heading)
        sine = math.sin(self.heading)
        return x * cosine + y * sine, y * cosine - x * sine

    def _cell_stations(self) -> np.ndarray:
        """Returns the station of each cell's middle."""
        end = self.job.half_length + RUN_OUT
        return np.arange(CELL / 2 - end, end, CELL)

    def _in_cells(self, station: float) -> float:
        """Returns how many cells a station lies beyond the start of the first."""
        return (station + self.job.half_length + RUN_OUT) / CELL

    def _cell(self, station: float) -> int:
        """Returns the cell that is nearest to a station."""
        return min(max(int(self._in_cells(station)), 0), len(self.wear) - 1)

    def _wear_varnish(self, low: float, high: float, bite: float) -> None:
        """Adds a pass of the strength `bite` between two stations."""
        start = self._in_cells(low)
        end = self._in_cells(high)
        for cell in range(max(int(start), 0), min(math.ceil(end), len(self.wear))):
            before = self.wear[cell]
            self.wear[cell] += bite * (min(end, cell + 1) - max(start, cell))
            if self.to_spare[cell] and before <= VARNISH_PASSES < self.wear[cell]:
                self.scuffed += CELL

    def _wear_glue(self, world: World, low: float, high: float) -> None:
        """Updates the spots that lie between two stations, and takes away any that is worn through."""
        half_length = self.job.spot_length / 2
        for index, station in enumerate(self.spots):
            if self.worn[index] < 1.0 and low - half_length < station < high + half_length:
                self.on_glue = True
                cells = self.glued_cells[index]
                passes = sum(self.wear[cell] for cell in cells) / len(cells)
                self.worn[index] = min(passes / self.toughness[index], 1.0)
                if self.worn[index] == 1.0:
                    world.place(f"spot{index}", FLAKED_OFF)

    def _roughen(self, world: World) -> None:
        """Sets the friction and the firmness of the place that the blade is at, for the next step."""
        friction = self.friction_under_blade()
        world.change("geom_friction", (self.edge, 0), friction)
        world.change("geom_friction", (self.grains, 0), max(friction - GRIT_DRAG, LEAST_FRICTION))
        world.change("jnt_stiffness", self.spring, self.stiffness[self._cell(self.station)])


class CurvedCrustScrape(CrustScrape):
    """Smaller spots of a finer grit lie on a keg's belly. A shave hook is drawn over it, aslant towards the arm."""

    instruction = "scrape the dried glue off the keg"
    scripts: ClassVar = {"expert": KegScraper, "blind": BlindScraper}
    job = KEG
    view = View(looking_at(eye=(1.08, -0.25, 0.68), target=(0.47, 0.0, 0.28)), fovy=42.0)
