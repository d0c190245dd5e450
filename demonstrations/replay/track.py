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

MAX_SECONDS, MAX_GAP = 3600.0, 0.5
# Between two frames, a jump is more than a tracker's scatter and a quick hand together: in metres, and in radians.
SCATTER, HAND_SPEED = np.array([0.02, 0.2]), np.array([1.5, 10.0])
SMOOTHING_SAMPLES = 49  # at 120 Hz
MAX_JOINT_STEP = 0.2  # rad in one such sample; more is a swing through a singularity
SPEED_SHARE = 0.9  # of the arm's limits
RUN_UP = 0.2  # s, in which the arm gathers the track's first speed


@dataclass(frozen=True)
class Track:
    name: str  # for messages
    frames: np.ndarray  # what each pose is called: its frame's number
    times: np.ndarray  # seconds
    poses: np.ndarray  # (n, 4, 4)

    def at(self, times: np.ndarray) -> "Track":
        """Interpolated. Each new pose is called after the nearest frame."""
        times = times.clip(self.times[0], self.times[-1])
        nearest = np.interp(times, self.times, np.arange(len(self.times))).round().astype(int)
        return Track(self.name, self.frames[nearest], times, interpolated(self.times, self.poses, times))

    def moves(self) -> np.ndarray:
        """The distance and the angle from each pose to the next."""
        steps = np.linalg.inv(self.poses[:-1]) @ self.poses[1:]
        angles = Rotation.from_matrix(steps[:, :3, :3]).magnitude()
        return np.column_stack((np.linalg.norm(steps[:, :3, 3], axis=1), angles))

    def error(self, index: int | np.integer, problem: str) -> InputError:
        return InputError(f"{self.name}, frame {self.frames[index]}: {problem}.")


def arm_path(track: Track, base_from_camera: np.ndarray, tool_from_tcp: np.ndarray) -> Track:
    """The TCP's pose in the base frame at each step. Its `times` stay the track's, which the arm may lag behind."""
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
    return path.at(np.interp(np.arange(np.ceil(clock[-1] * ACTION_HZ - 1e-6) + 1) / ACTION_HZ, clock, path.times))


def check(track: Track) -> None:
    if len(track.times) < 2:
        raise InputError(f"{track.name} has {len(track.times)} poses, and a track needs at least two.")
    gaps, moves = np.diff(track.times), track.moves()
    for index in np.flatnonzero((gaps <= 0) | (gaps > MAX_GAP) | (moves > SCATTER + gaps[:, None] * HAND_SPEED).any(1)):
        before, (distance, angle) = f"frame {track.frames[index]}", moves[index]
        if gaps[index] <= 0:
            raise track.error(index + 1, f"it comes no later than {before}")
        if gaps[index] > MAX_GAP:
            cause = "Is time in milliseconds, or fps wrong?" if np.median(gaps) > MAX_GAP else "Split the track there."
            raise track.error(
                index + 1, f"it is {gaps[index]:.3g} s after {before}, and {MAX_GAP} s is the most. {cause[:-1]}"
            )
        raise track.error(
            index + 1, f"the tool jumps {1e3 * distance:.0f} mm and {np.degrees(angle):.0f}° from {before}"
        )
    if track.times[-1] - track.times[0] > MAX_SECONDS:
        raise InputError(f"{track.name} is longer than {MAX_SECONDS / 60:.0f} minutes. Split it.")


def smoothed(track: Track) -> Track:
    """At 120 Hz, with gaps bridged, under a local parabola, which does not lag and barely rounds a turn."""
    samples = max(round((track.times[-1] - track.times[0]) * SAMPLE_HZ), 2) + 1
    even = track.at(np.linspace(track.times[0], track.times[-1], samples))
    poses = savgol_filter(even.poses, min(SMOOTHING_SAMPLES, (samples - 1) | 1 if samples > 3 else 3), 2, axis=0)
    return replace(even, poses=pose(poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_matrix()))


def joint_path(path: Track) -> np.ndarray:
    """Inverse kinematics, each pose on the branch of the one before."""
    joints, heights = joint_walk(path.poses), path.poses[:, 2, 3]
    if (index := min([*np.flatnonzero(heights < 0).tolist(), len(joints)])) < len(heights):
        problem = "the hand would be under the table," if heights[index] < 0 else "the arm cannot reach the hand's pose"
        raise path.error(index, "{} at ({:.3f}, {:.3f}, {:.3f}) m".format(problem, *path.poses[index, :3, 3]))
    return np.array(joints)
