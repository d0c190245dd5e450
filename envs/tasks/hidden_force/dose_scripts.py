"""Scripts that dose: the expert, which weighs as it pours, and the blind one, which always leaves the same volume."""

from collections import deque
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from wrenchbench.controllers.dynamics import GRAVITY
from wrenchbench.controllers.frames import rotation_matrix, rotation_vector
from wrenchbench.envs.sensors import SensorModel
from wrenchbench.envs.tasks.blind import Blind
from wrenchbench.envs.tasks.hidden_force.dose_vessel import (
    CARRYING_HEIGHT,
    JUG,
    LEVEL_HAND,
    SCOOP,
    Vessel,
    VesselPose,
)
from wrenchbench.envs.tasks.observing import ObservingScript
from wrenchbench.envs.tasks.script import Script, perpendicular, towards

if TYPE_CHECKING:
    from wrenchbench.envs.tasks.hidden_force.dose import Dosing

# The entries of the task's `sight`.
BASIN = slice(0, 2)
GOAL = slice(2, 4)
FILL = 4

CARRYING_SPEED = 0.005  # m in a step
CLIMBING_SPEED = 0.001  # m in a step
AIMED_DISTANCE = 0.03  # m between the lip and the basin's axis, within which it is safe to pour
SAFE_TILT = 0.08  # rad short of pouring, at which the vessel may travel
TILT_RATE = 0.02  # rad in a step
LEVELLING_RATE = 0.03  # rad in a step
CREEP_RATE = 0.001  # rad in a step, the least while there is too much

WEIGHING_STEPS = 4  # over which the weight is averaged
# The arm on which the sensor's torque is as good a scale as its force, when both have drifted.
BREAK_EVEN_LEVER = SensorModel.torque_drift / SensorModel.force_drift  # m
MISJUDGED_WEIGHT = 0.15  # N for each unit of a misjudgement
MISJUDGED_AIM = 0.012  # m for each unit


class Pourer(Script):
    """The motions of both scripts. They turn the vessel about its centre, so that the weight can be read meanwhile.

    Attributes:
        vessel: What the hand holds. It is set on the class.
    """

    vessel: ClassVar[Vessel]

    def vessel_pose(self) -> VesselPose:
        """Returns the vessel's pose, from the hand's."""
        return self.vessel.pose(self.world.tcp_position, self.world.tcp_rotation)

    def pour(self, basin: np.ndarray, fill: float, tilt_rate: float) -> np.ndarray:
        """Returns the move that takes the lip over the basin, (2,), and there tilts by `tilt_rate` radians."""
        pose = self.vessel_pose()
        offset = basin - pose.lip[:2]
        if np.hypot(*offset) > AIMED_DISTANCE:
            short_of_pouring = self.vessel.tilt_for(fill) - SAFE_TILT - pose.tilt
            tilt_rate = float(np.clip(0.25 * short_of_pouring, -LEVELLING_RATE, tilt_rate))
        return self._steer(pose, offset, tilt_rate)

    def deliver(self, goal: np.ndarray, fill: float) -> np.ndarray:
        """Returns the move that levels the vessel, and takes it to the goal, (2,), once it has stopped pouring."""
        pose = self.vessel_pose()
        has_stopped = pose.tilt < self.vessel.tilt_for(fill) - SAFE_TILT
        offset = goal - pose.centre[:2] if has_stopped else np.zeros(2)
        return self._steer(pose, offset, float(np.clip(-0.25 * pose.tilt, -LEVELLING_RATE, LEVELLING_RATE)))

    def _steer(self, pose: VesselPose, offset: np.ndarray, tilt_rate: float) -> np.ndarray:
        axis = self.vessel.tilt_axis
        upright = rotation_matrix(pose.tilt * axis) @ LEVEL_HAND
        straightening = 0.2 * perpendicular(rotation_vector(upright @ self.world.tcp_rotation.T), axis)
        climb = np.clip(0.1 * (CARRYING_HEIGHT - pose.centre[2]), -CLIMBING_SPEED, CLIMBING_SPEED)
        shift = np.append(towards(offset, CARRYING_SPEED, gain=0.12), climb)
        return self.move(shift, tilt_rate * axis + straightening, pivot=np.array(pose.centre))


class Doser(Pourer, ObservingScript):
    """Weighs the contents as they run out, and tilts the slower the nearer they are to the dose.

    It stops "lead" newtons early, since some still runs out while it levels, and goes back to pour more if the weight
    then seems "doubt" newtons above that. In each step it tilts by the share "gain" of the way to the tilt that would
    leave the dose. It takes the cue times "scale" for the weight.
    """

    defaults: ClassVar = {"lead": 0.015, "doubt": 0.03, "gain": 0.1, "scale": 1.0}
    ranges: ClassVar = {"lead": (0.002, 0.06), "doubt": (0.03, 1.0), "gain": (0.05, 0.25), "scale": (0.75, 1.3)}
    slip_chance = 0.08
    misjudgement_share = 0.5
    longest_misjudgement = 8

    def begin(self) -> None:
        """Starts with nothing weighed."""
        self.weights: deque[float] = deque(maxlen=WEIGHING_STEPS)
        self.dosed = False
        self.tilt_to_go = 0.0

    def feel(self, wrenches: np.ndarray) -> np.ndarray:
        """Returns the contents' weight in newtons, as the fit to the force and the torque of the last 0.2 s."""
        _, _, force_z, torque_x, torque_y, _ = wrenches.mean(axis=0)
        lever_x, lever_y, _ = self.vessel_pose().centre - self.world.tcp_position
        weighted_sum = lever_x * torque_y - lever_y * torque_x - BREAK_EVEN_LEVER**2 * force_z
        self.weights.append(weighted_sum / (lever_x**2 + lever_y**2 + BREAK_EVEN_LEVER**2))
        return np.array([np.mean(self.weights) - GRAVITY * self.vessel.mass])

    def plan(self) -> np.ndarray:
        """Pours while there is too much, and otherwise delivers. A misjudgement makes it leave early, or aim aside."""
        fill = self.sight[FILL]
        dose_weight = GRAVITY * self.vessel.dose
        weight = self.settings["scale"] * self.cue[0] - MISJUDGED_WEIGHT * abs(self.misjudgement[2])
        excess = weight - dose_weight - self.settings["lead"]
        self.dosed = excess < (self.settings["doubt"] if self.dosed else 0.0)
        last_tilt = self.vessel.tilt_for(fill * dose_weight / max(weight, dose_weight))
        self.tilt_to_go = max(last_tilt - self.vessel_pose().tilt, 0.0)
        if self.dosed:
            return self.deliver(self.sight[GOAL], fill)
        tilt_rate = min(CREEP_RATE + self.settings["gain"] * self.tilt_to_go, TILT_RATE)
        return self.pour(self.sight[BASIN] + MISJUDGED_AIM * self.misjudgement[:2], fill, tilt_rate)

    def kick_size(self) -> np.ndarray:
        """Kicks the tilt the less the nearer it is to leaving the dose, since nothing poured comes back."""
        tilt_kick = min(0.001 + 0.04 * self.tilt_to_go, 0.006)  # rad in a step
        turn = np.where(self.vessel.tilt_axis != 0.0, tilt_kick, 0.004)
        return np.concatenate(((0.0015, 0.0015, 0.0005), turn))


class BlindPourer(Pourer, Blind):
    """Tilts until the share "fill" of the volume is left, waits "wait" steps for the flow to stop, and delivers."""

    task: "Dosing"
    ranges: ClassVar = {"fill": (0.3, 1.0), "wait": (2.0, 20.0)}

    def begin(self) -> None:
        """Estimates where the basin and the goal stand."""
        self.basin = self.task.basin + self.draw_position_error()[:2]
        self.goal = self.task.goal + self.draw_position_error()[:2]
        self.waited = 0

    def plan(self) -> np.ndarray:
        """Pours by the tilt alone."""
        fill = self.settings["fill"]
        if self.waited >= self.settings["wait"]:
            return self.deliver(self.goal, fill)
        tilt_to_go = self.vessel.tilt_for(fill) - self.vessel_pose().tilt
        self.waited += tilt_to_go < TILT_RATE
        return self.pour(self.basin, fill=1.0, tilt_rate=min(0.25 * tilt_to_go, TILT_RATE))


class ScoopDoser(Doser):
    """The expert of `Dose`."""

    vessel = SCOOP


class BlindScoopDoser(BlindPourer):
    """The blind script of `Dose`."""

    vessel = SCOOP


class JugPourer(Doser):
    """The expert of `PourOff`."""

    vessel = JUG


class BlindJugPourer(BlindPourer):
    """The blind script of `PourOff`."""

    vessel = JUG
