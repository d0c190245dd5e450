"""A tool's tracked poses, and the smooth path of the arm that retraces them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import savgol_filter
from scipy.spatial.transform import Rotation

from wrenchbench.common.errors import InputError
from wrenchbench.controllers.admittance import MAX_ANGULAR_SPEED, MAX_SPEED
from wrenchbench.controllers.arm import MAX_JOINT_SPEED, joint_walk
from wrenchbench.controllers.command import ACTION_HZ, SAMPLE_HZ
from wrenchbench.controllers.poses import pose
from wrenchbench.demonstrations.transforms import interpolated

MAX_SECONDS = 3600.0
MAX_GAP = 0.5  # s between two frames
# Between two frames, a jump is more than a tracker's scatter and a quick hand together.
SCATTER = np.array([0.02, 0.2])  # m and rad
HAND_SPEED = np.array([1.5, 10.0])  # m/s and rad/s
SMOOTHING_SAMPLES = 49  # at 120 Hz
MAX_JOINT_STEP = 0.2  # rad in one such sample; more is a swing through a singularity
SPEED_SHARE = 0.9  # of the arm's limits
RUN_UP = 0.2  # s, in which the arm gathers the track's first speed


@dataclass(frozen=True)
class Track:
    """Holds the poses of a tool or of the TCP over time, in metres."""

    name: str  # for messages
    frames: np.ndarray  # what each pose is called: its frame's number
    times: np.ndarray  # seconds
    poses: np.ndarray  # (n, 4, 4)

    def at(self, times: np.ndarray) -> "Track":
        """Interpolates the track at `times`, in seconds. Each new pose is called after the nearest frame."""
        times = times.clip(self.times[0], self.times[-1])
        nearest = np.interp(times, self.times, np.arange(len(self.times))).round().astype(int)
        return Track(self.name, self.frames[nearest], times, interpolated(self.times, self.poses, times))

    def moves(self) -> np.ndarray:
        """Returns the distance and the angle from each pose to the next, (n - 1, 2), in metres and radians."""
        steps = np.linalg.inv(self.poses[:-1]) @ self.poses[1:]
        angles = Rotation.from_matrix(steps[:, :3, :3]).magnitude()
        return np.column_stack((np.linalg.norm(steps[:, :3, 3], axis=1), angles))

    def error(self, index: int | np.integer, problem: str) -> InputError:
        """Returns an error about the pose at `index`, which names the track and the frame."""
        return InputError(f"{self.name}, frame {self.frames[index]}: {problem}.")


def arm_path(track: Track, base_from_camera: np.ndarray, tool_from_tcp: np.ndarray) -> Track:
    """Turns a tracked tool's poses into a smooth path that the arm can follow.

    Args:
        track: The tool's poses in the camera's frame.
        base_from_camera: The camera's pose in the base frame, (4, 4).
        tool_from_tcp: The TCP's pose in the tracked tool's frame, (4, 4).

    Returns:
        The TCP's pose in the base frame at each step. Its `times` stay the track's, which the arm may lag behind.

    Raises:
        InputError: If the track has a gap or a jump, or the arm cannot follow it.
    """
    check(track)
    tool = smoothed(track)
    path = replace(tool, poses=base_from_camera @ tool.poses @ tool_from_tcp)
    swings = np.abs(np.diff(joint_path(path), axis=0)).max(axis=1)
    if (swings > MAX_JOINT_STEP).any():
        raise path.error(int(np.argmax(swings > MAX_JOINT_STEP)) + 1, "the arm would swing through a singularity")
    # Only where the hand was faster than the arm may be does the replay slow down.
    needed = np.column_stack((path.moves(), swings)) / (MAX_SPEED, MAX_ANGULAR_SPEED, MAX_JOINT_SPEED) / SPEED_SHARE
    clock = np.append(0.0, np.maximum(np.diff(path.times), needed.max(axis=1)).cumsum())
    clock = np.where(clock < RUN_UP / 2, np.sqrt(2 * RUN_UP * clock), clock + RUN_UP / 2)
    steps = np.ceil(clock[-1] * ACTION_HZ - 1e-6)
    step_times = np.arange(steps + 1) / ACTION_HZ
    return path.at(np.interp(step_times, clock, path.times))


def check(track: Track) -> None:
    """Raises `InputError` if a track is too short or too long, goes back in time, or has a gap or a jump."""
    if len(track.times) < 2:
        raise InputError(f"{track.name} has {len(track.times)} poses, and a track needs at least two.")
    gaps = np.diff(track.times)
    moves = track.moves()
    jumps = (moves > SCATTER + gaps[:, None] * HAND_SPEED).any(axis=1)
    bad_steps = np.flatnonzero((gaps <= 0) | (gaps > MAX_GAP) | jumps)
    if bad_steps.size:
        index = bad_steps[0]
        before = f"frame {track.frames[index]}"
        if gaps[index] <= 0:
            problem = f"it comes no later than {before}"
        elif gaps[index] > MAX_GAP:
            advice = "Is time in milliseconds, or fps wrong" if np.median(gaps) > MAX_GAP else "Split the track there"
            problem = f"it is {gaps[index]:.3g} s after {before}, and {MAX_GAP} s is the most. {advice}"
        else:
            distance, angle = moves[index]
            problem = f"the tool jumps {1e3 * distance:.0f} mm and {np.degrees(angle):.0f}° from {before}"
        raise track.error(index + 1, problem)
    if track.times[-1] - track.times[0] > MAX_SECONDS:
        raise InputError(f"{track.name} is longer than {MAX_SECONDS / 60:.0f} minutes. Split it.")


def smoothed(track: Track) -> Track:
    """Resamples a track at 120 Hz, bridges its gaps, and smooths it.

    The filter fits a local parabola, which does not lag and barely rounds a turn.
    """
    samples = max(round((track.times[-1] - track.times[0]) * SAMPLE_HZ), 2) + 1
    even = track.at(np.linspace(track.times[0], track.times[-1], samples))
    longest_odd_window = samples if samples % 2 else samples - 1
    poses = savgol_filter(even.poses, window_length=min(SMOOTHING_SAMPLES, longest_odd_window), polyorder=2, axis=0)
    return replace(even, poses=pose(poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_matrix()))


def joint_path(path: Track) -> np.ndarray:
    """Returns the joint angles along a path, (n, 6), in radians, each on the branch of the one before.

    Raises:
        InputError: If a pose is under the table, or out of reach.
    """
    joints = joint_walk(path.poses)  # it stops at the first pose that is out of reach
    heights = path.poses[:, 2, 3]
    index = min([*np.flatnonzero(heights < 0).tolist(), len(joints)])
    if index < len(heights):
        problem = "the hand would be under the table," if heights[index] < 0 else "the arm cannot reach the hand's pose"
        x, y, z = path.poses[index, :3, 3]
        raise path.error(index, f"{problem} at ({x:.3f}, {y:.3f}, {z:.3f}) m")
    return np.array(joints)
