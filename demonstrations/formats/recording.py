"""Streams on their own clocks, in our units and frames, and the episode that they make at our rates."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from wrenchbench.common.errors import InputError
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.poses import pose
from wrenchbench.controllers.resampling import interval_means
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.transforms import MAX_DISTANCE, ROTATION_TOLERANCE, interpolated
from wrenchbench.envs.sensors import SensorModel, sample_times

SAME_TIME = 1e-5  # s
MIN_HZ = 0.9  # a stream that is slower than this, or faster than MAX_HZ, has the wrong unit of time
MAX_HZ = 8000.0
LONGEST_GAP = 0.25  # s, or three of a slow stream's periods
MAX_WIDTH = 0.3  # m
FARTHEST_COMMAND = 0.25  # m from the pose, for most of an episode
MAX_WRENCH = 5000.0  # N, or N·m
IMAGE = (None, None, 3)  # the shape of an RGB image of any size, for `check_shape`


class Signal(NamedTuple):
    """Holds a stream of numbers, with a time stamp for each row."""

    times: np.ndarray  # (n,) in seconds
    values: np.ndarray


class Frames(NamedTuple):
    """Holds a camera's time stamps, in seconds, and a function that decodes its images when they are needed."""

    times: np.ndarray
    read: Callable[[np.ndarray], np.ndarray]  # the images of these rows


@dataclass(frozen=True)
class Recording:
    """Holds signal episode of another project, in metres, seconds and newtons, with each stream on its own clock."""

    poses: Signal  # of the TCP, (n, 4, 4)
    widths: Signal
    frames: Mapping[str, Frames]  # by sensor
    wrenches: tuple[Signal, ...] = ()  # the wrist's alone, or the left and the right finger's
    commands: Signal | None = None  # at the poses' times; without them, the pose that was reached a step later
    commanded_widths: Signal | None = None
    instruction: str = ""
    unread: frozenset[str] = field(default_factory=frozenset)  # the source's streams that have no place here
    filled: frozenset[str] = field(default_factory=frozenset)  # those whose missing chunks were read as the fill value

    def episode(self, seed: int) -> Episode:
        """Resamples the span that all the streams cover to 20 Hz, with wrenches at 120 Hz.

        Raises:
            InputError: If a stream has a gap, a wrong unit or a value that is not finite, or the streams do not
                overlap.
        """
        times = self._clock()
        self._check_sizes()
        poses = poses_at(self.poses, times)
        widths = values_at(self.widths, times)
        turns = poses[0, :3, :3].T @ poses[:, :3, :3]
        streams = {"proprio": np.column_stack((poses[:, :3, 3], _rotation_6d(poses), widths, _rotation_6d(turns)))}
        clocks = {"proprio": times, "command": times[:-1]}
        targets = poses_at(self.commands, times[:-1]) if self.commands else poses[1:]
        grips = values_at(self.commanded_widths, times[:-1]) if self.commanded_widths else widths[1:]
        streams["command"] = np.array(
            [
                cmd.target_action(target[:3, 3], target[:3, :3], width)
                for target, width in zip(targets, grips, strict=True)
            ]
        )
        if self.wrenches:
            moments = sample_times(times, SensorModel().delay)
            felt = np.stack([_samples(signal, moments) for signal in self.wrenches], axis=1)
            streams["wrist_wrench"] = felt.sum(axis=1)
            clocks["wrist_wrench"] = moments
            if len(self.wrenches) == 2:
                streams["finger_wrench"] = felt
                clocks["finger_wrench"] = moments
        streams = {name: values.astype(np.float32) for name, values in streams.items()}
        for name, frames in self.frames.items():
            rows = np.searchsorted(frames.times, times + SAME_TIME) - 1
            distinct, places = np.unique(rows, return_inverse=True)
            streams[name] = frames.read(distinct)[places]
            clocks[name] = frames.times[rows]
        since_start = {name: clock - times[0] for name, clock in clocks.items()}
        return Episode(
            seed=seed, instruction=self.instruction, score=1.0, failure="", streams=streams, times=since_start
        )

    def left_out(self, seed: int) -> set[str]:
        """Names all that `episode(seed)` does not hold: other streams, and poses that some stream does not cover."""
        times = self._clock()
        spare = {"first": times[0] - self.poses.times[0], "last": self.poses.times[-1] - times[-1]}
        return {*self.unread} | {
            f"the {end} {seconds:.2f} s of episode {seed}, which not all of its streams cover"
            for end, seconds in spare.items()
            if seconds > LONGEST_GAP
        }

    def _check_sizes(self) -> None:
        farthest = max(np.abs(signal.values[:, :3, 3]).max() for signal in (self.poses, self.commands) if signal)
        widest = max(np.abs(signal.values).max() for signal in (self.widths, self.commanded_widths) if signal)
        if farthest > MAX_DISTANCE or widest > MAX_WIDTH:
            raise InputError("its positions or widths are too large to be in metres")
        if any(np.abs(signal.values).max() > MAX_WRENCH for signal in self.wrenches):
            raise InputError("its wrenches are too large to be in newtons and newton metres")
        if self.commands:
            leads = np.linalg.norm((self.commands.values - self.poses.values)[:, :3, 3], axis=1)
            if np.median(leads) > FARTHEST_COMMAND:
                raise InputError(f"its commands lie {np.median(leads):.2f} m from its poses, so they are not absolute")

    def _clock(self) -> np.ndarray:
        """Returns the times of the episode's steps, (steps + 1,), on the source's clock."""
        named: dict[str, Signal | Frames] = {"pose": self.poses, "width": self.widths, **self.frames}
        named |= {f"wrench {index + 1} of {len(self.wrenches)}": signal for index, signal in enumerate(self.wrenches)}
        if self.commanded_widths:
            named["commanded width"] = self.commanded_widths
        periods = {name: _period(name, stream) for name, stream in named.items()}
        start = max(stream.times[0] for stream in named.values())
        # A sensor's last reading stands until its next would have come.
        end = min(self.poses.times[-1], *(named[name].times[-1] + period for name, period in periods.items()))
        steps = int((end - start + SAME_TIME) * cmd.ACTION_HZ)
        if steps < 1:
            spans = ", ".join(
                f"{name} {signal.times[0]:.2f} to {signal.times[-1]:.2f}" for name, signal in named.items()
            )
            raise InputError(f"its streams do not overlap for even a step. In seconds: {spans}")
        return start + np.arange(steps + 1) / cmd.ACTION_HZ


def check_shape(name: str, shape: tuple[int, ...], row: tuple[int | None, ...]) -> None:
    """Checks the shape of a source's array.

    Args:
        name: The array's, for the message.
        shape: Its shape, with time first.
        row: The shape that each row must have. None stands for any size.

    Raises:
        InputError: It has another shape.
    """
    wanted = (None, *row)
    if len(shape) != len(wanted) or any(size not in (None, found) for size, found in zip(wanted, shape, strict=True)):
        sizes = ", ".join(["rows", *(str(size or "any") for size in row)])
        raise InputError(f"{name} has the shape {shape}, and must have ({sizes})")


def poses_from(positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    """Builds poses, (n, 4, 4), from positions and either rotation vectors or quaternions with the scalar first.

    Raises:
        InputError: If a value is not finite, or a quaternion's length is not 1.
    """
    if not (np.isfinite(positions).all() and np.isfinite(rotations).all()):
        raise InputError("a pose is not finite")
    if rotations.shape[1] == 3:
        return pose(positions, Rotation.from_rotvec(rotations.astype(float)).as_matrix())
    if np.abs(np.linalg.norm(rotations, axis=1) - 1).max() > ROTATION_TOLERANCE:
        raise InputError("a quaternion's length is not 1")
    return pose(positions, Rotation.from_quat(rotations.astype(float), scalar_first=True).as_matrix())


def poses_of(rows: np.ndarray) -> np.ndarray:
    """Returns the TCP's poses, (n, 4, 4), from rows of `proprio` or `command`."""
    x = rows[:, cmd.ROTATION : cmd.ROTATION + 3].astype(float)
    y = rows[:, cmd.ROTATION + 3 : cmd.WIDTH].astype(float)
    axes = np.stack((x, y, np.cross(x, y)), axis=2)
    return pose(rows[:, : cmd.ROTATION], Rotation.from_matrix(axes).as_matrix())


def poses_at(signal: Signal, times: np.ndarray) -> np.ndarray:
    """Interpolates a signal of poses, (n, 4, 4), at `times`. Beyond its ends, the first and last pose hold."""
    known, poses = _without_repeats(signal)
    return interpolated(known, poses, times)


def values_at(signal: Signal, times: np.ndarray) -> np.ndarray:
    """Interpolates a signal linearly at `times`. Beyond its ends, the first and last values hold."""
    known, values = _without_repeats(signal)
    return make_interp_spline(known, values, k=1)(times.clip(known[0], known[-1]))


def _without_repeats(signal: Signal) -> Signal:
    """Keeps only the last of any rows that share a time stamp."""
    kept = np.append(np.diff(signal.times) > 0, True)
    return Signal(signal.times[kept], signal.values[kept])


def _rotation_6d(matrices: np.ndarray) -> np.ndarray:
    """Returns the first two columns of each rotation, (n, 6), as `proprio` has them."""
    return matrices[:, :3, :2].swapaxes(1, 2).reshape(-1, 6)


def _samples(signal: Signal, moments: np.ndarray) -> np.ndarray:
    """A faster sensor is averaged over each 1/120 s, so that its noise does not alias."""
    if len(signal.times) < 1.5 * cmd.SAMPLE_HZ * np.ptp(signal.times):
        return values_at(signal, moments)
    first = moments[0, 0]
    edges = (np.arange(moments.size + 1) - 0.5) / cmd.SAMPLE_HZ
    return interval_means(signal.times - first, signal.values.astype(float), edges).reshape(*moments.shape, -1)


def _period(name: str, stream: Signal | Frames) -> float:
    """Checks a stream's values and time stamps, and returns its usual period in seconds."""
    if isinstance(stream, Signal) and (len(stream.values) != len(stream.times) or not np.isfinite(stream.values).all()):
        raise InputError(f"its {name} stream does not have a finite value for each time stamp")
    gaps = np.diff(stream.times)
    if not (gaps >= 0).all() or not gaps.any():
        raise InputError(f"the time stamps of its {name} stream do not rise")
    period = float(np.median(gaps[gaps > 0]))
    if not MIN_HZ < 1 / period < MAX_HZ:
        raise InputError(f"its {name} stream would run at {1 / period:.3g} Hz, so the unit of its time stamps is wrong")
    if gaps.max() > max(LONGEST_GAP, 3 * period):
        when = stream.times[gaps.argmax()] - stream.times[0]
        raise InputError(f"its {name} stream has a gap of {gaps.max():.2f} s, {when:.2f} s after its start")
    return period
