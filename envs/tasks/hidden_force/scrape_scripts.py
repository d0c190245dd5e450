"""Scripted scrapers: the expert, which feels the blade chatter, and the blind one."""

import math
from collections import deque
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from wrenchbench.envs.sim.world import yawed
from wrenchbench.envs.tasks.blind import Blind
from wrenchbench.envs.tasks.hidden_force.scrape_scene import KEG, SHELF, Job
from wrenchbench.envs.tasks.observing import ObservingScript
from wrenchbench.envs.tasks.script import Script

if TYPE_CHECKING:
    from wrenchbench.envs.tasks.hidden_force.scrape import CrustScrape

PRESS = 9.0  # N on the blade, of which the give in the grasp and the contact takes about one
LANDED_PRESS = 2.0  # N, from which the blade begins to move along the lane
STROKING_PRESS = 4.0  # N, from which it has its full speed
SINK_SPEED = 0.003  # m in a step, at most
DEPTH_GAIN = 0.4  # the share of the error in height that a step takes back
CENTRING_GAIN = 0.2  # the same, across the lane

CHATTER = 0.08  # the chatter that glue gives for each newton of press
LEAST_PRESS = 4.0  # N; a lighter press counts as this, so that the sensor's noise is not taken for chatter
CHATTER_SAMPLES = 8  # at 120 Hz
MEMORY_STEPS = 10  # for which the expert remembers where it has felt glue

# The entries of a misjudgement, and what one standard deviation of each stands for.
PRESS_ERROR = 0
ASIDE_ERROR = 1
PRESS_DEVIATION = 3.0  # N
ASIDE_DEVIATION = 0.005  # m
MAX_ERROR = 1.5  # standard deviations


class LaneFollower(Script):
    """Holds what the expert and the blind script share: keeping the blade on the lane by the hand's pose alone.

    Attributes:
        job: The task's.
        middle: Where the script takes the lane's middle to be, (3,).
        axes: The lane's axes as it takes them, (3, 3): along the lane, to its left, and up.
    """

    job: Job
    middle: np.ndarray
    axes: np.ndarray

    def on_lane(self) -> list[float]:
        """Returns the hand's station, its distance to the left of the lane, and its height above the lane's middle."""
        return ((self.world.tcp_position - self.middle) @ self.axes).tolist()

    def stroke(self, along: float, press: float, aside: float = 0.0) -> np.ndarray:
        """Builds one step of a stroke. It first sinks, until the blade's spring must be bearing on the surface.

        Args:
            along: How far to go along the lane, in metres.
            press: The force to put on the blade, in newtons.
            aside: How far to the left of the lane's centre line to keep, in metres.

        Returns:
            The move, (7,).
        """
        job = self.job
        station, left, height = self.on_lane()
        pressing = job.spring * (job.height(station) + job.reach - height)  # N, and negative above the surface
        along *= min(max((pressing - LANDED_PRESS) / (STROKING_PRESS - LANDED_PRESS), 0.0), 1.0)
        rise = max(DEPTH_GAIN * (pressing - press) / job.spring, -SINK_SPEED) - along * math.tan(job.tilt(station))
        return self.move(self.axes @ (along, CENTRING_GAIN * (aside - left), rise), np.zeros(3))


class Scraper(LaneFollower, ObservingScript):
    """Works along the lane. Where the blade has chattered in the last half second, it scrubs to and fro."""

    job = SHELF
    defaults: ClassVar = {
        "threshold": 0.5,  # of the cue, above which the blade is taken to be on glue
        "speed": 0.0045,  # m in a step
        "swing": 0.008,  # m beyond the middle of what it has felt, where a stroke turns
        "lag": 1.0,  # steps, by which the cue is taken to be late
    }
    ranges: ClassVar = {"threshold": (0.1, 0.9), "speed": (0.0015, 0.006), "swing": (0.002, 0.012), "lag": (0.0, 4.0)}
    slip_chance = 0.1
    misjudgement_share = 0.4

    def begin(self) -> None:
        """Finds the lane, and has felt nothing yet."""
        self.middle = self.sight[:3]
        self.axes = yawed(self.sight[3])
        self.way = 1.0
        self.forces = np.zeros((CHATTER_SAMPLES, 3))
        self.stations = deque([self.on_lane()[0]], maxlen=MEMORY_STEPS)
        self.felt: deque[float | None] = deque([None], maxlen=MEMORY_STEPS)  # the glue's station, in each step
        self.scrubbing = False

    def feel(self, wrenches: np.ndarray) -> np.ndarray:
        """Returns the chatter along the lane as a share of what glue gives, up to 1.

        The median of the force's second differences passes over single jumps, as when a stroke turns.
        """
        self.forces = np.concatenate((self.forces, wrenches[:, :3] @ self.axes))[-CHATTER_SAMPLES:]
        chatter = np.median(np.abs(np.diff(self.forces[:, 0], 2))) / 4
        press = max(self.forces[:, 2].mean(), LEAST_PRESS)
        return np.array([min(chatter / press / CHATTER, 1.0)])

    def plan(self) -> np.ndarray:
        """Turns round beyond the glue, or at the lane's end. It may press too hard or too lightly, or stray aside."""
        settings = self.settings
        station = self.on_lane()[0]
        self.stations.appendleft(station)
        felt_at = float(np.interp(settings["lag"], range(len(self.stations)), self.stations))
        self.felt.append(felt_at if self.cue[0] > settings["threshold"] else None)
        glue = [place for place in self.felt if place is not None]

        if glue:
            if self.way * (station - sum(glue) / len(glue)) > settings["swing"]:
                self.way = -self.way
        elif self.scrubbing:
            self.way = 1.0
        elif self.way * station > self.job.half_length:
            self.way = -self.way
        self.scrubbing = bool(glue)

        errors = self.misjudgement.clip(-MAX_ERROR, MAX_ERROR)
        return self.stroke(
            along=self.way * settings["speed"],
            press=PRESS + PRESS_DEVIATION * errors[PRESS_ERROR],
            aside=ASIDE_DEVIATION * errors[ASIDE_ERROR],
        )

    def kick_size(self) -> np.ndarray:
        """Kicks mostly along the lane."""
        shift = np.abs(self.axes) @ (0.003, 0.001, 0.001)
        return np.append(shift, np.zeros(3))


class KegScraper(Scraper):
    """Takes the shorter, slower strokes that the keg's smaller spots call for."""

    job = KEG
    defaults: ClassVar = Scraper.defaults | {"speed": 0.0036, "swing": 0.0065}


class BlindScraper(LaneFollower, Blind):
    """Goes along the lane, and then scrubs one stretch of it, or two, in the hope that the glue is there."""

    task: "CrustScrape"
    ranges: ClassVar = {
        "first": (-0.8, 0.8),  # the middle of the first stretch, as a share of the lane's half length
        "second": (-0.8, 0.8),  # that of the second
        "length": (0.005, 0.19),  # m, of a stretch
        "passes": (4.0, 20.0),  # over each
        "speed": (0.003, 0.01),  # m in a step
        "press": (4.5, 14.0),  # N
    }

    def begin(self) -> None:
        """Estimates where the lane is."""
        self.job = self.task.job
        self.middle = self.task.middle + self.draw_position_error()
        self.axes = yawed(self.task.heading)
        self.turns = 0

    def plan(self) -> np.ndarray:
        """Strokes towards the next turning point."""
        settings = self.settings
        stretch = "first" if self.turns < settings["passes"] else "second"
        way = -1.0 if self.turns % 2 else 1.0
        turning_point = settings[stretch] * self.job.half_length + way * settings["length"] / 2
        if way * (self.on_lane()[0] - turning_point) > 0.0:
            self.turns += 1
        self.contact_steps += 1
        return self.stroke(way * settings["speed"], settings["press"])
