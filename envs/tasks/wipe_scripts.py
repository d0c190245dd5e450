"""Scripted wipers: the expert, and the blind one of the force ladder."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.controllers.frames import rotation_from_6d, rotation_matrix
from wrenchbench.envs.sim.world import DOWN, UP
from wrenchbench.envs.tasks.script import TRAVEL, Blind, Script, towards

OVERRUN = 0.006  # m; a pass starts this far before the drawing
PRESSURE = 9.0  # N
PRESSURE_GAIN = 0.00035  # m in a step for each newton
TOUCH_DOWN, PRESS = 0.001, 0.0025  # m in a step, before and after the felt touches
HIDDEN = (0.025, 0.05)  # m; this far ahead of the tool, things pass behind it in the wrist camera's view
SLIDE = 0.003
CLEARANCE = 0.008


def facing(normal: np.ndarray) -> np.ndarray:
    """The tool's rotation that lays the felt flat on a surface."""
    z, x, y = rotation_from_6d(np.append(-normal, DOWN[:, 0])).T
    return np.column_stack((x, y, z))


def along_surface(vector: np.ndarray, normal: np.ndarray) -> np.ndarray:
    return vector - (vector @ normal) * normal


class Wiper(Script):
    def pick_up(self) -> np.ndarray:
        eraser = self.task.eraser
        return self.grasp(self.world.body_position[eraser], self.world.body_rotation[eraser].reshape(3, 3))

    def approach(self, face: np.ndarray, point: np.ndarray, normal: np.ndarray, touch_down: float) -> np.ndarray:
        """Carries the felt over `point` and lowers it, at `touch_down` for the last few millimetres."""
        gap = (face - point) @ normal
        across = along_surface(point - face, normal)
        aside = np.linalg.norm(across)
        descent = np.clip(0.25 * (gap - CLEARANCE - min(aside, 0.07)), -0.008, 0.008)
        if aside < 0.008:
            descent = max(descent, touch_down)
        else:
            across *= np.clip(gap / 0.015, 0.0, 1.0) ** 2  # rise clear before travelling
        return self.move(towards(across, TRAVEL) - descent * normal, self.turn_to(facing(normal)), face)


class WipeExpert(Wiper):
    """Sweeps to and fro over the ink that is left, and sinks as it sweeps until it feels `PRESSURE`.

    Its misjudgements are a policy's own: it lands away from the ink, runs on past it, or sweeps just above the surface.
    """

    slip_chance = 0.12
    misjudgement_share = 0.85
    longest_misjudgement = 20

    def begin(self) -> None:
        self.sweeping = self.touched = False
        self.direction = 1.0
        self.gap = 0.1
        self.sweeping_gap = self.rng.uniform(0.003, 0.012)  # the camera shows the gap only roughly

    def plan(self) -> np.ndarray:
        face = self.task.face(self.world)
        if self.squeeze() < 8.0:
            self.sweeping, self.gap = False, self.world.tcp_position[2] - 0.06
            return self.pick_up()
        return self._sweep(face) if self.sweeping else self._come_down(face)

    def _come_down(self, face: np.ndarray) -> np.ndarray:
        task, drawing = self.task, self.task.drawing
        error = drawing.spread * self.misjudgement[:2].clip(-1.5, 1.5) * (0.7, 1.3)
        start = task.point(-drawing.half_length - OVERRUN + error[1], error[0])
        start[1] = np.interp(start[0] - face[0], HIDDEN, (start[1], task.position[1] - drawing.half_length / 2))
        normal = task.normal(start) if task.curved else UP
        self.gap = (face - start) @ normal
        self.sweeping = self.gap < self.sweeping_gap and math.dist(face, start) < 0.025
        return self.approach(face, start, normal, 0.0015)

    def _sweep(self, face: np.ndarray) -> np.ndarray:
        task, drawing, error = self.task, self.task.drawing, self.misjudgement
        # The vase's shape is plain to see; the board's slight tilt is not, until the felt has lain on it.
        self.touched |= math.hypot(*self.force()) > 2.0
        normal = task.normal(face) if task.curved or self.touched else UP
        station = ((face - task.position) @ task.rotation[:, :2] - drawing.centre) @ drawing.along
        if self.turns_at(station):
            self.direction = -self.direction
        aside = 0.5 * drawing.spread * np.clip(error[0], -1.5, 1.5)
        here, ahead = task.point(station, aside), task.point(station + 0.001 * self.direction, aside)
        slide = along_surface(ahead - here, normal)
        slide *= SLIDE / np.linalg.norm(slide)
        astray = towards(along_surface(here - face, normal), SLIDE)
        press = self._press(self.force() @ normal, (face - here) @ task.normal(here))
        turn = self.turn_to(facing(normal)) + np.cross(task.normal(here), task.normal(here + slide))
        return self.move(slide + astray - press * normal, turn, face)

    def turns_at(self, station: float) -> bool:
        drawing = self.task.drawing
        left = drawing.stations[drawing.ink > 0.1]
        overshoot = 0.008 + drawing.spread * abs(self.misjudgement[1])
        return (
            self.direction * (left - station) < -overshoot
        ).all() or self.direction * station > 0.04 + drawing.spread

    def _press(self, pressure: float, gap: float) -> float:
        """How far to sink in this step."""
        error = self.misjudgement
        if error[3] > -0.4 and error.any():  # it skims the surface
            return max(0.3 * (gap + 0.001 - 0.0035 * abs(error[2])) - PRESSURE_GAIN * max(pressure, 0.0), -PRESS)
        wanted = min(PRESSURE + 3.0 * error[2], PRESSURE + 4.0)
        return np.clip(PRESSURE_GAIN * (wanted - pressure), -PRESS, PRESS if pressure > 0.0 else TOUCH_DOWN)

    def kick_size(self) -> np.ndarray:
        if self.sweeping or self.gap < 0.012:
            return np.array([0.0012, 0.0012, 0.0004, 0.004, 0.004, 0.004])
        return self.free_kick(self.gap)


class VaseExpert(WipeExpert):
    """Also sweeps away from the ink under full pressure.

    Otherwise it turns mostly while it skims, and a policy that feels learns never to turn while it presses.
    """

    def misjudge(self, steps: int, errors: np.ndarray) -> None:
        if self.sweeping and errors[4] > -0.3:
            self.direction = -self.direction
            errors[1], errors[3] = 10.0, -1.0  # any overshoot, and no skimming
        super().misjudge(steps, errors)


class BlindWiper(Wiper, Blind):
    """Sweeps to and fro over where it takes the surface to be, `depth` below it and `creep` deeper each second."""

    ranges: ClassVar = {"depth": (-0.014, 0.006), "creep": (0.0, 0.004), "slide": (0.001, 0.008)}
    SINK = 0.00045  # m in a step, on the way to that depth

    def begin(self) -> None:
        self.offset = self.rng.normal(0.0, (self.LATERAL_ERROR, self.LATERAL_ERROR, self.DEPTH_ERROR))
        self.tilt = rotation_matrix(self.rng.normal(0.0, self.TILT_ERROR, 3) * (1, 1, 0))
        self.closed_steps = 12 * self.task.starts_holding
        self.reach = self.task.drawing.half_length + OVERRUN
        self.station, self.direction = -self.reach, 1.0
        self.depth = -CLEARANCE - 2 * self.DEPTH_ERROR

    def stiffnesses(self) -> tuple[float, float]:
        return self.settings["stiffness"], max(self.settings["stiffness"], 3000.0)

    def _guess(self) -> tuple[np.ndarray, np.ndarray]:
        """The point that the felt should be at, and the normal there."""
        middle, point = self.task.point(0.0), self.task.point(self.station)
        normal = self.tilt @ self.task.normal(point)
        return middle + self.offset + self.tilt @ (point - middle) - self.depth * normal, normal

    def plan(self) -> np.ndarray:
        if self.closed_steps < 12:
            self.closed_steps += self.closing
            return self.pick_up()
        face = self.task.face(self.world)
        point, normal = self._guess()
        if not self.contact_steps and np.linalg.norm(point - face) > 0.002:
            return self.approach(face, point - CLEARANCE * normal, normal, 0.0)
        if not self.contact_steps:
            self.arm = self.world.tcp_rotation.T @ (self.world.tcp_position - face)
        self.contact_steps += 1
        if self.depth < self.settings["depth"]:
            self.depth += self.SINK
        else:
            self.depth += self.settings["creep"] / ACTION_HZ
            self.station += self.direction * self.settings["slide"]
            if abs(self.station) > self.reach:
                self.direction = -np.sign(self.station)
        point, normal = self._guess()
        return self.track(point + facing(normal) @ self.arm, facing(normal))
