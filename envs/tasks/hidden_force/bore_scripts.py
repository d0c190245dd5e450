"""The bent bores' scripts: an expert that gives way to the wall, and a blind one that guesses the bends."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from wrenchbench.controllers.dynamics import GRAVITY
from wrenchbench.envs.tasks.blind import Blind
from wrenchbench.envs.tasks.hidden_force.bore_scene import CABLE_DUCT, HANDLE_MASS, HEAD_MASS, OIL_WAY, Bore
from wrenchbench.envs.tasks.observing import ObservingScript
from wrenchbench.envs.tasks.script import towards

if TYPE_CHECKING:
    from wrenchbench.envs.tasks.hidden_force.bore import BoreFeeding

PROBE_WEIGHT = np.array([0.0, 0.0, -GRAVITY * (HANDLE_MASS + HEAD_MASS)])  # N
AIM_SPEED = 0.002  # m in a step: the most that the head goes aside by on its way to the mouth
APPROACH_GAIN = 0.08  # the share of its distance from the mouth that the head gains in a step, beyond the usual feed
FUNNEL_SLOPE = 1.5  # how far the head keeps from the mouth for each metre that it is aside
OVERRUN = 0.006  # m beyond the needed depth, at which the scripts stop
BACKING_SHARE = 0.5  # of the feed: the fastest that the expert draws back

# The slips of demonstrations. Those of kicks are deviations in one step.
IMAGINED_SHARE = 0.7  # of the stem's strength: the greatest side force that a misjudgement adds to the felt one
KICK_SHARES = np.array([0.11, 0.11, 0.05])  # of the bend that the stem can still take, along the bore's axes
KICK_IN_THE_OPEN = 0.0009  # m
KICK_TURN = 0.0006  # rad


class BoreExpert(ObservingScript):
    """Feeds the probe in, gives way to the side force, and feeds the slower the greater the load is.

    It feeds by "feed" metres in a step without a load, and not at all at "stall" newtons. It goes aside by "give"
    metres in a step for each newton. It remembers nothing from one step to the next.
    """

    bore: ClassVar[Bore]
    slip_chance = 0.15
    misjudgement_share = 0.6
    longest_misjudgement = 8

    def begin(self) -> None:
        """Works out the hand's rotation, and where the head is from the TCP in tool axes."""
        self.hand = self.bore.hand
        self.stem = self.bore.stem_length * self.hand.T @ self.bore.axes[:, 2]

    def feel(self, wrenches: np.ndarray) -> np.ndarray:
        """Returns the step's mean force on the head, (3,), in newtons and the bore's axes."""
        return (wrenches[:, :3].mean(axis=0) - PROBE_WEIGHT) @ self.bore.axes

    def head(self) -> np.ndarray:
        """Returns where the head would be if the stem were straight, (3,), in the bore's frame."""
        return (self.world.tcp_position + self.world.tcp_rotation @ self.stem - self.sight) @ self.bore.axes

    def plan(self) -> np.ndarray:
        """Steers by sight as far as the mouth, and by force alone from there. It may imagine a side force."""
        bore = self.bore
        settings = self.settings
        head = self.head()
        imagined = bore.strength * towards(self.misjudgement[:2], most=IMAGINED_SHARE, gain=IMAGINED_SHARE)
        aside = settings["give"] * (self.cue[:2] + imagined)
        load = np.linalg.norm(self.cue)
        feed = settings["feed"] * max(1.0 - load / settings["stall"], -BACKING_SHARE)

        if head[2] < 0.0:
            gap = -head[2] - bore.head_radius / 2
            funnel = FUNNEL_SLOPE * np.hypot(head[0], head[1])
            aside += towards(-head[:2], AIM_SPEED) * min(-head[2] / bore.head_radius, 1.0)
            feed += APPROACH_GAIN * (max(gap, 0.0) - funnel)
        feed = min(feed, 0.25 * (bore.depth + OVERRUN - head[2]))
        return self.move(bore.axes @ np.append(aside, feed), self.turn_to(self.hand))

    def kick_size(self) -> np.ndarray:
        """Kicks the less, the more the stem is loaded already."""
        bore = self.bore
        if self.head()[2] < -1.5 * bore.head_radius:
            shifts = np.full(3, KICK_IN_THE_OPEN)
        else:
            spare_load = max(bore.strength - float(np.linalg.norm(self.cue)), 0.0)
            shifts = np.abs(bore.axes) @ KICK_SHARES * spare_load / bore.stem_stiffness
        return np.append(shifts, np.full(3, KICK_TURN))


class OilWayExpert(BoreExpert):
    """The expert of `BentBore`."""

    bore = OIL_WAY
    defaults: ClassVar = {"feed": 0.0013, "give": 0.0006, "stall": 1.5}
    ranges: ClassVar = {"feed": (0.0006, 0.002), "give": (0.0002, 0.002), "stall": (0.6, 3.0)}


class CableDuctExpert(BoreExpert):
    """The expert of `SquareBentBore`."""

    bore = CABLE_DUCT
    defaults: ClassVar = {"feed": 0.0017, "give": 0.001, "stall": 1.2}
    ranges: ClassVar = {"feed": (0.0008, 0.0026), "give": (0.0003, 0.003), "stall": (0.5, 2.5)}


class BlindFeeder(Blind):
    """Feeds by "feed" metres in a step, along a bore that it guesses. A soft one may hope that the wall guides it.

    The guess runs straight for "straight" metres, and ends "x" and "y" metres along the bore's axes. Halfway between,
    it has gone the shares "early_x" and "early_y" of those.
    """

    task: "BoreFeeding"
    ranges: ClassVar = {
        "feed": (0.0009, 0.002),
        "straight": (0.006, 0.02),
        "x": (0.004, 0.012),
        "y": (0.004, 0.012),
        "early_x": (0.5, 1.5),
        "early_y": (0.0, 0.6),
    }
    compliance_ranges: ClassVar = Blind.stiffness_ranges | {"push": (0.0, 3.0)}

    def begin(self) -> None:
        """Estimates where the TCP is when the head is at the mouth."""
        bore = self.task.bore
        self.bore = bore
        self.entry = self.task.mouth + bore.axes @ (self.draw_position_error() - (0.0, 0.0, bore.stem_length))
        self.depth = (self.world.tcp_position - self.entry) @ bore.axes[:, 2]

    def plan(self) -> np.ndarray:
        """Tracks the guessed bore at this step's depth."""
        bore = self.bore
        settings = self.settings
        self.depth = min(self.depth + settings["feed"], bore.depth + 2 * OVERRUN)
        if self.depth > -bore.head_radius:
            self.contact_steps += 1
        corners = np.linspace(settings["straight"], bore.depth, 3)
        x = settings["x"] * np.interp(self.depth, corners, (0.0, settings["early_x"], 1.0))
        y = settings["y"] * np.interp(self.depth, corners, (0.0, settings["early_y"], 1.0))
        return self.track(self.entry + bore.axes @ (x, y, self.depth), bore.hand)
