"""Scripted wipers: the expert, and the blind one of the force ladder."""

import math
from typing import ClassVar

import numpy as np

from wrenchbench.controllers.frames import rotation_from_6d, rotation_matrix
from wrenchbench.envs.sim.world import DOWN
from wrenchbench.envs.tasks.script import TRAVEL, Blind, Script, towards

UP = np.array([0.0, 0.0, 1.0])
OVERRUN = 0.006  # m; a pass starts this far before the drawing
PRESSURE = 9.0  # N
PRESSURE_GAIN = 0.00015  # m in a step for each newton
TOUCH_DOWN = 0.0009  # m in a step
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
    """Sweeps to and fro over the ink that is left, and sinks as it sweeps until it feels `PRESSURE`."""

    slip_chance = 0.08
    misjudgement_share = 0.75

    def begin(self) -> None:
        self.sweeping = self.touched = False
        self.direction = 1.0
        self.gap = 0.1
        self.sweeping_gap = self.rng.uniform(0.003, 0.012)  # the camera shows the gap only roughly

    def plan(self) -> np.ndarray:
        task, drawing, error = self.task, self.task.drawing, self.misjudgement
        face = task.face(self.world)
        if self.squeeze() < 8.0:
            self.sweeping, self.gap = False, self.world.tcp_position[2] - 0.06
            return self.pick_up()
        if not self.sweeping:
            start = task.point(-drawing.half_length - OVERRUN)
            normal = task.normal(start) if task.curved else UP
            start += 0.012 * np.cross(normal, error[:3])
            self.gap = (face - start) @ normal
            self.sweeping = self.gap < self.sweeping_gap and math.dist(face, start) < 0.025
            return self.approach(face, start, normal, 0.0015)

        # The vase's shape is plain to see; the board's slight tilt is not, until the felt has lain on it.
        self.touched |= math.hypot(*self.force()) > 2.0
        normal = task.normal(face) if task.curved or self.touched else UP
        pressure = self.force() @ normal
        station = ((face - task.position) @ task.rotation[:, :2] - drawing.centre) @ drawing.along
        left = drawing.stations[drawing.ink > 0.1]
        overshoot = 0.008 + 0.015 * abs(error[1])
        if (self.direction * (left - station) < -overshoot).all() or self.direction * station > 0.055:
            self.direction = -self.direction
        here, ahead = task.point(station), task.point(station + 0.001 * self.direction)
        slide = along_surface(ahead - here, normal)
        slide *= SLIDE / np.linalg.norm(slide)
        astray = along_surface(here + 0.012 * error[0] * task.rotation[:, 0] - face, normal)
        wanted = min(PRESSURE + 3.0 * error[2] - 6.0 * abs(error[3]), PRESSURE + 4.0)
        press = np.clip(PRESSURE_GAIN * (wanted - pressure), -0.001, TOUCH_DOWN)
        turn = self.turn_to(facing(normal)) + np.cross(task.normal(here), task.normal(here + slide))
        return self.move(slide + towards(astray, 0.002) - press * normal, turn, face)

    def kick_size(self) -> np.ndarray:
        if self.sweeping or self.gap < 0.012:
            return np.array([0.0012, 0.0012, 0.0004, 0.004, 0.004, 0.004])
        return self.free_kick(self.gap)


class BlindWiper(Wiper, Blind):
    """Sweeps to and fro over where it takes the surface to be, `depth` below it and `creep` deeper each second."""

    ranges: ClassVar = {"depth": (-0.014, 0.006), "creep": (0.0, 0.004), "slide": (0.001, 0.008)}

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
            self.depth += TOUCH_DOWN / 2
        else:
            self.depth += self.settings["creep"] / 20
            self.station += self.direction * self.settings["slide"]
            if abs(self.station) > self.reach:
                self.direction = -np.sign(self.station)
        point, normal = self._guess()
        return self.track(point + facing(normal) @ self.arm, facing(normal))
