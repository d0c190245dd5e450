"""Scripted wipers: the expert, and the blind one of the force ladder."""

import math
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.controllers.frames import rotation_from_6d, rotation_matrix
from wrenchbench.envs.sim.world import DOWN, UP
from wrenchbench.envs.tasks.blind import Blind
from wrenchbench.envs.tasks.script import HOLDING_SQUEEZE, TRAVEL, Script, perpendicular, towards

if TYPE_CHECKING:
    from wrenchbench.envs.tasks.wipe import Wipe

# On the way to the surface.
OVERRUN = 0.006  # m; a pass starts this far before the drawing
HOVER_GAP = 0.008  # m above the surface, where the funnel ends
CENTRED = 0.008  # m beside the landing point, within which the felt goes on down
CLEAR_GAP = 0.015  # m above the surface, from where it travels at full speed
LANDING_SPEED = 0.0015  # m in a step
LANDED_DISTANCE = 0.025  # m from the landing point, within which sweeping may begin
HIDDEN_RANGE = (0.025, 0.05)  # m; this far ahead of the tool, things pass behind it in the wrist camera's view

# On the surface.
WIPING_FORCE = 9.0  # N
TOUCHED_FORCE = 2.0  # N, above which the felt has lain on the surface
FORCE_GAIN = 0.00035  # m in a step for each newton of error
FREE_SINK_SPEED = 0.001  # m in a step, before the felt touches
PRESSING_SINK_SPEED = 0.0025  # m in a step, after that
SLIDE_SPEED = 0.003  # m in a step
VISIBLE_INK = 0.1  # the share of a mark, above which it is worth another pass
OVERSHOOT = 0.008  # m past the last ink, where a pass turns

# These are the entries of a misjudgement.
ASIDE_ERROR = 0
ALONG_ERROR = 1
FORCE_ERROR = 2
SKIMMING = 3  # Above `SKIM_THRESHOLD`, the expert sweeps just above the surface.
REVERSING = 4  # Above `REVERSE_THRESHOLD`, the vase's expert sweeps away from the ink.
SKIM_THRESHOLD = -0.4
REVERSE_THRESHOLD = -0.3
MAX_ERROR = 1.5  # standard deviations, of the two errors of position


def facing(normal: np.ndarray) -> np.ndarray:
    """Returns the tool's rotation, (3, 3), that lays the felt flat on a surface with an outward normal, (3,)."""
    z, x, y = rotation_from_6d(np.append(-normal, DOWN[:, 0])).T
    return np.column_stack((x, y, z))


class Wiper(Script):
    """Holds what the expert and the blind script share: fetching the eraser, and bringing it to the surface."""

    task: "Wipe"

    def pick_up(self) -> np.ndarray:
        """Returns one step of grasping the eraser where it lies."""
        eraser = self.task.eraser
        return self.grasp(self.world.body_position[eraser], self.world.body_rotation[eraser].reshape(3, 3))

    def approach(self, face: np.ndarray, point: np.ndarray, normal: np.ndarray, landing_speed: float) -> np.ndarray:
        """Carries the felt over a point, and lowers it through a funnel.

        Args:
            face: The middle of the felt's face, (3,).
            point: Where to land, (3,).
            normal: The surface's outward normal there, (3,).
            landing_speed: The speed for the last few millimetres, in metres in a step.

        Returns:
            The move, (7,).
        """
        gap = (face - point) @ normal
        across = perpendicular(point - face, normal)
        aside = np.linalg.norm(across)
        descent = np.clip(0.25 * (gap - HOVER_GAP - min(aside, 0.07)), -0.008, 0.008)  # m in a step
        if aside < CENTRED:
            descent = max(descent, landing_speed)
        else:  # It rises clear before it travels.
            across *= np.clip(gap / CLEAR_GAP, 0.0, 1.0) ** 2
        return self.move(towards(across, TRAVEL) - descent * normal, self.turn_to(facing(normal)), pivot=face)


class WipeExpert(Wiper):
    """Sweeps to and fro over the ink that is left, and sinks as it sweeps until it feels `WIPING_FORCE`.

    Its misjudgements are a policy's own: it lands away from the ink, runs on past it, or sweeps just above the surface.
    """

    slip_chance = 0.12
    misjudgement_share = 0.85
    longest_misjudgement = 20

    def begin(self) -> None:
        """Draws the gap at which it starts to sweep, since the camera shows that only roughly."""
        self.sweeping = False
        self.touched = False
        self.direction = 1.0  # along the drawing
        self.gap = 0.1  # m, to whatever is below
        self.sweeping_gap = self.rng.uniform(0.003, 0.012)

    def plan(self) -> np.ndarray:
        """Chooses between fetching the eraser, coming down and sweeping."""
        if self.squeeze() < HOLDING_SQUEEZE:
            self.sweeping = False
            self.gap = self.world.tcp_position[2] - 0.06
            return self.pick_up()
        face = self.task.face(self.world)
        return self._sweep(face) if self.sweeping else self._come_down(face)

    def _come_down(self, face: np.ndarray) -> np.ndarray:
        task = self.task
        drawing = task.drawing
        errors = self.misjudgement[ASIDE_ERROR : ALONG_ERROR + 1].clip(-MAX_ERROR, MAX_ERROR)
        aside_error, along_error = drawing.spread * errors * (0.7, 1.3)
        landing = task.point(-drawing.half_length - OVERRUN + along_error, aside_error)

        # While the drawing is hidden behind the tool, it makes for where a drawing usually starts.
        usual_y = task.position[1] - drawing.half_length / 2
        landing[1] = np.interp(landing[0] - face[0], HIDDEN_RANGE, (landing[1], usual_y))

        normal = task.normal(landing) if task.curved else UP
        self.gap = (face - landing) @ normal
        self.sweeping = self.gap < self.sweeping_gap and math.dist(face, landing) < LANDED_DISTANCE
        return self.approach(face, landing, normal, LANDING_SPEED)

    def _sweep(self, face: np.ndarray) -> np.ndarray:
        task = self.task
        drawing = task.drawing
        force = self.force()
        # The vase's shape is plain to see; the board's slight tilt is not, until the felt has lain on it.
        self.touched |= math.hypot(*force) > TOUCHED_FORCE
        normal = task.normal(face) if task.curved or self.touched else UP

        face_on_surface = (face - task.position) @ task.rotation[:, :2]
        station = (face_on_surface - drawing.centre) @ drawing.along
        if self._turns_at(station):
            self.direction = -self.direction
        aside = 0.5 * drawing.spread * np.clip(self.misjudgement[ASIDE_ERROR], -MAX_ERROR, MAX_ERROR)
        here = task.point(station, aside)
        ahead = task.point(station + 0.001 * self.direction, aside)

        slide = perpendicular(ahead - here, normal)
        slide *= SLIDE_SPEED / np.linalg.norm(slide)
        centring = towards(perpendicular(here - face, normal), SLIDE_SPEED)
        true_normal = task.normal(here)
        sink = self._sink(normal_force=force @ normal, gap=(face - here) @ true_normal)
        curvature_turn = np.cross(true_normal, task.normal(here + slide))
        return self.move(slide + centring - sink * normal, self.turn_to(facing(normal)) + curvature_turn, pivot=face)

    def _turns_at(self, station: float) -> bool:
        """Returns whether a pass is well beyond all the ink that is left, or as far as any drawing can reach."""
        drawing = self.task.drawing
        inked_stations = drawing.stations[drawing.ink > VISIBLE_INK]
        overshoot = OVERSHOOT + drawing.spread * abs(self.misjudgement[ALONG_ERROR])
        beyond_ink = (self.direction * (inked_stations - station) < -overshoot).all()
        return beyond_ink or self.direction * station > 0.04 + drawing.spread

    def _sink(self, normal_force: float, gap: float) -> float:
        """Returns how far to sink in this step."""
        errors = self.misjudgement
        if errors[SKIMMING] > SKIM_THRESHOLD and errors.any():
            excess_gap = gap + 0.001 - 0.0035 * abs(errors[FORCE_ERROR])  # m
            return max(0.3 * excess_gap - FORCE_GAIN * max(normal_force, 0.0), -PRESSING_SINK_SPEED)
        wanted_force = min(WIPING_FORCE + 3.0 * errors[FORCE_ERROR], WIPING_FORCE + 4.0)
        fastest = PRESSING_SINK_SPEED if normal_force > 0.0 else FREE_SINK_SPEED
        return np.clip(FORCE_GAIN * (wanted_force - normal_force), -PRESSING_SINK_SPEED, fastest)

    def kick_size(self) -> np.ndarray:
        """Kicks mostly along the surface once it is near it."""
        if self.sweeping or self.gap < 0.012:
            return np.array([0.0012, 0.0012, 0.0004, 0.004, 0.004, 0.004])
        return self.free_kick(self.gap)


class VaseExpert(WipeExpert):
    """Also sweeps away from the ink with its full force.

    Otherwise it turns mostly while it skims, and a policy that feels learns never to turn while it presses.
    """

    def misjudge(self, steps: int, errors: np.ndarray) -> None:
        """Turns most misjudgements during a sweep into a reversal."""
        if self.sweeping and errors[REVERSING] > REVERSE_THRESHOLD:
            self.direction = -self.direction
            errors[ALONG_ERROR] = 10.0  # This allows any overshoot.
            errors[SKIMMING] = -1.0  # This is below the threshold.
        super().misjudge(steps, errors)


class BlindWiper(Wiper, Blind):
    """Sweeps to and fro over where it takes the surface to be."""

    ranges: ClassVar = {
        "depth": (-0.014, 0.006),  # m below that surface, where the sweeping starts
        "creep": (0.0, 0.004),  # m/s, deeper from there on
        "slide": (0.001, 0.008),  # m in a step
    }
    SINK_SPEED = 0.00045  # m in a step, on the way to that depth
    CLOSING_STEPS = 12
    ARRIVED_DISTANCE = 0.002  # m
    LEAST_LATERAL_STIFFNESS = 3000.0  # N/m

    def begin(self) -> None:
        """Draws its errors about the surface's pose, and starts safely above it."""
        self.offset = self.draw_position_error()
        self.tilt = rotation_matrix(self.rng.normal(0.0, self.TILT_ERROR, size=3) * (1, 1, 0))
        self.closed_steps = self.CLOSING_STEPS if self.task.starts_holding else 0
        self.last_station = self.task.drawing.half_length + OVERRUN
        self.station = -self.last_station
        self.direction = 1.0
        self.depth = -HOVER_GAP - 2 * self.DEPTH_ERROR

    def stiffnesses(self) -> tuple[float, float]:
        """Stays stiff along the surface, so that friction does not hold the felt back."""
        stiffness = self.settings["stiffness"]
        return stiffness, max(stiffness, self.LEAST_LATERAL_STIFFNESS)

    def plan(self) -> np.ndarray:
        """Fetches the eraser, approaches, sinks to its depth, and then sweeps."""
        if self.closed_steps < self.CLOSING_STEPS:
            if self.closing:
                self.closed_steps += 1
            return self.pick_up()

        self.world.carry(self.task.eraser)
        if not self.contact_steps:
            face = self.task.face(self.world)
            point, normal = self._guess()
            if np.linalg.norm(point - face) > self.ARRIVED_DISTANCE:
                return self.approach(face, point - HOVER_GAP * normal, normal, landing_speed=0.0)
            self.face_to_tcp = self.world.tcp_rotation.T @ (self.world.tcp_position - face)  # in tool axes

        self.contact_steps += 1
        if self.depth < self.settings["depth"]:
            self.depth += self.SINK_SPEED
        else:
            self.depth += self.settings["creep"] / ACTION_HZ
            self.station += self.direction * self.settings["slide"]
            if abs(self.station) > self.last_station:
                self.direction = -np.sign(self.station)
        point, normal = self._guess()
        rotation = facing(normal)
        return self.track(point + rotation @ self.face_to_tcp, rotation)

    def _guess(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the point that the felt should be at, and the normal there."""
        middle = self.task.point(0.0)
        point = self.task.point(self.station)
        normal = self.tilt @ self.task.normal(point)
        return middle + self.offset + self.tilt @ (point - middle) - self.depth * normal, normal
