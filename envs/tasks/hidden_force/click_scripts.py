"""Scripts for the click tasks: the expert, which feels for the click, and a blind one, which guesses its depth."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from wrenchbench.controllers.gripper import OPEN_WIDTH
from wrenchbench.envs.sim.world import DOWN, UP, yawed
from wrenchbench.envs.tasks.blind import Blind
from wrenchbench.envs.tasks.hidden_force.click_scene import BATTERY, PLUG
from wrenchbench.envs.tasks.observing import ObservingScript
from wrenchbench.envs.tasks.script import MOVE_SHIFT, MOVE_TURN, perpendicular, towards

if TYPE_CHECKING:
    from wrenchbench.envs.tasks.hidden_force.click import Click

# The entries of a task's `sight`.
START = slice(0, 3)
AXIS = slice(3, 6)
YAW = 6

RING_SAMPLES = 7  # second differences of the 120 Hz force; a step, as when friction reverses, raises only three
FULL_RING = 2.0  # N, of their median, which nearly every click exceeds
CLEAR_OPENING = 0.003  # m by which the fingers have opened before the hand rises
RISE = 0.006  # m in a step
RETURN_GAIN = 0.7  # the share of the reference's way back to the guide's line that a step asks for
CENTRING = 0.003  # m in a step, at most
LEVELLING = 0.03  # rad in a step, at most


class Presser(ObservingScript):
    """Pushes along the guide by "advance" metres in a step, until its cue exceeds "threshold".

    It goes on for "follow_through" steps, which puts the part well inside its seat. Then it lets go and rises.
    """

    defaults: ClassVar = {"advance": 0.001, "threshold": 0.6, "follow_through": 2.0}
    ranges: ClassVar = {"advance": (0.0006, 0.0015), "threshold": (0.03, 0.9), "follow_through": (0.0, 5.0)}
    slip_chance = 0.12

    def begin(self) -> None:
        """Starts without having felt a click."""
        self.held_width = self.world.gripper_width
        self.forces = np.zeros(RING_SAMPLES + 2)  # N along the guide
        self.strongest_ring = 0.0  # N
        self.clicked_steps = 0

    def feel(self, wrenches: np.ndarray) -> np.ndarray:
        """Returns the strongest ring so far in the force along the guide, as a share of a click's, up to 1."""
        self.forces = np.append(self.forces[len(wrenches) :], wrenches[:, :3] @ self.sight[AXIS])
        ring = float(np.median(np.abs(np.diff(self.forces, n=2))))
        self.strongest_ring = max(self.strongest_ring, ring)
        return np.array([min(self.strongest_ring / FULL_RING, 1.0)])

    def plan(self) -> np.ndarray:
        """Keeps the reference on the guide's line while it pushes, and rises only once the fingers are open."""
        settings = self.settings
        if self.clicked_steps or self.cue[0] > settings["threshold"]:
            self.clicked_steps += 1
        axis = self.sight[AXIS]
        to_start = self.track(self.sight[START], yawed(self.sight[YAW]) @ DOWN)
        turn = towards(to_start[MOVE_TURN], LEVELLING, RETURN_GAIN)
        if self.clicked_steps <= settings["follow_through"]:
            centring = towards(perpendicular(to_start[MOVE_SHIFT], axis), CENTRING, RETURN_GAIN)
            return self.move(settings["advance"] * axis + centring, turn)
        is_clear = self.world.gripper_width > self.held_width + CLEAR_OPENING
        return self.move(RISE * UP if is_clear else np.zeros(3), turn, width=OPEN_WIDTH)

    def kick_size(self) -> np.ndarray:
        """Kicks hard enough to stall the part or hurry it, and to load its guide with several newtons."""
        return np.array([0.0005, 0.0005, 0.0005, 0.004, 0.004, 0.004])

    def can_slip(self) -> bool:
        """Returns whether the click is still to come."""
        return not self.clicked_steps


class BatterySlider(Presser):
    """Pushes as the plug's expert does, but faster, since it has further to go."""

    defaults: ClassVar = Presser.defaults | {"advance": 0.0015}
    ranges: ClassVar = Presser.ranges | {"advance": (0.0009, 0.0022)}


class BlindPresser(Blind):
    """Pushes by "advance" metres in a step until the hand has gone "depth" metres, and lets go."""

    task: "Click"
    ranges: ClassVar = {"advance": (0.0006, 0.002), "depth": (PLUG.seats[0], PLUG.travel)}

    def begin(self) -> None:
        """Notes where the hand starts. The part is on its guide already, so only the direction must be seen."""
        self.start = self.world.tcp_position.copy()
        self.axis = self.task.axis
        self.arrived = False

    def push(self) -> float:
        """Pushes only while it holds the part."""
        return 0.0 if self.arrived else super().push()

    def plan(self) -> np.ndarray:
        """Moves the reference along the guide, and then holds it still and opens the fingers."""
        self.contact_steps += 1
        if (self.world.tcp_position - self.start) @ self.axis > self.settings["depth"]:
            self.arrived = True
        if self.arrived:
            return self.move(np.zeros(3), np.zeros(3), width=OPEN_WIDTH)
        return self.move(self.settings["advance"] * self.axis, np.zeros(3))


class BlindBatterySlider(BlindPresser):
    """Guesses as the plug's blind script does, among the bay's depths."""

    ranges: ClassVar = {"advance": (0.0009, 0.003), "depth": (BATTERY.seats[0], BATTERY.travel)}

    def push(self) -> float:
        """Returns 0, since a push along the tool would only press the battery onto its rails."""
        return 0.0
