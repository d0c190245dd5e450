"""The wrench on the tool from a UR5e's own logs of joint angles, speeds and torques."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.common.files import superseding
from wrenchbench.controllers import dynamics
from wrenchbench.controllers.arm import JOINT_LIMITS, SINGULARITY_DAMPING, forward_kinematics
from wrenchbench.controllers.command import ACTION_HZ, SAMPLE_HZ
from wrenchbench.controllers.estimator import Estimator
from wrenchbench.controllers.resampling import joint_samples
from wrenchbench.demonstrations.number_tables import read_numbers
from wrenchbench.envs.sensors import SAMPLES

TIME = "t|time|timestamp|times"
# Each heading ends in its joint's number, from 0 or from 1. The longer forms are RTDE's.
FIELDS = {"q": "q|actualq", "qd": "qd|actualqd", "torque": "tau|torque|actualcurrentastorque"}
ANGLE_COLUMNS = slice(1, 7)  # of a log's values, after the time
# The rows of one sample, (3, 6). The speeds lie between them.
ANGLES = 0
TORQUES = 2
MAX_GAP = 0.1  # s between two rows
MAX_SECONDS = 3600
MIN_FREE_SECONDS = 5
# A log's torques must hold the arm and its payload up. These are shares of what the nominal arm takes.
MIN_GRAVITY_SHARE = 0.5
MAX_GRAVITY_SHARE = 3.0
LEAST_GRAVITY = 5.0  # N·m; an arm that stands upright has less, and shows nothing
# Below this singular value of the Jacobian, the damping takes over a tenth of a wrench.
MIN_SINGULAR_VALUE = 3 * SINGULARITY_DAMPING
BEYOND_FIT = 0.5  # rad outside the free motion's range


def read_joint_log(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Reads a table of times and of the six joints' angles, speeds and torques.

    Returns:
        The means over each 1/120 s, (samples, 3, 6), in rad, rad/s and N·m, and the time at which each ends, in s.

    Raises:
        InputError: If a column or a value is missing, or a unit is wrong.
    """
    table = read_numbers(path)
    names = [re.sub(r"[^a-z0-9]", "", name) for name in table.names]
    columns = [index for index, name in enumerate(names) if re.fullmatch(TIME, name)][:1]
    if not columns:
        raise InputError(f"{path} has no column headed time or timestamp.")
    for field, pattern in FIELDS.items():
        joints = sorted((name[-1], index) for index, name in enumerate(names) if re.fullmatch(rf"({pattern})\d", name))
        if len(joints) != 6:
            raise InputError(f"{path} needs the six columns {field}_0 to {field}_5, and has {len(joints)} such.")
        if "".join(digit for digit, _ in joints) not in ("012345", "123456"):
            raise InputError(f"{path} must number its six columns of {field} from 0 to 5, or from 1 to 6.")
        columns += [index for _, index in joints]
    table.check_headings()
    values = table.columns(columns)
    times = values[:, 0]
    gaps = np.diff(times, prepend=times[0] - MAX_GAP / 2)
    is_complete = np.isfinite(values).all(axis=1)
    is_in_time = (gaps > 0) & (gaps <= MAX_GAP)
    bad_rows = np.flatnonzero(~is_complete | ~is_in_time)
    if bad_rows.size:
        row = bad_rows[0]
        bad_time = f"time must be in seconds, and rise by at most {MAX_GAP} a row"
        raise InputError(f"{path}, line {table.lines[row]}: {bad_time if is_complete[row] else 'a value is missing'}.")
    largest_angle = np.abs(values[:, ANGLE_COLUMNS]).max()
    if largest_angle > max(JOINT_LIMITS) + 0.1:
        raise InputError(f"{path} has angles up to {largest_angle:.0f}. They must be in radians.")
    if not 1 / ACTION_HZ <= times[-1] - times[0] <= MAX_SECONDS:
        raise InputError(
            f"{path} lasts {times[-1] - times[0]:.3g} s, and must last from {1 / ACTION_HZ} to {MAX_SECONDS}."
        )
    return joint_samples(values)


def recover_file(log: Path, free_motions: Sequence[Path], out: Path) -> np.ndarray:
    """Writes the wrench on the tool at 20 Hz. It warns of times near a singularity, or far from the free motion.

    Args:
        log: The joint log to explain.
        free_motions: Joint logs in which the tool touches nothing, to which the arm's dynamics are fitted.
        out: The CSV file to write.

    Returns:
        (steps, 6), in N and N·m, in tool axes and about the TCP.

    Raises:
        InputError: A log cannot be read, or the free motion is too short or has no whole torques.
    """
    samples, times = read_joint_log(log)
    if out.exists() and any(out.samefile(source) for source in (log, *free_motions)):
        raise InputError(f"{out} is one of the logs. Choose another file to write.")
    free = [motion for motion, _ in map(read_joint_log, free_motions)]
    if (seconds := sum(map(len, free)) / SAMPLE_HZ) < MIN_FREE_SECONDS:
        raise InputError(f"The free motion lasts {seconds:.1f} s, and the fit needs at least {MIN_FREE_SECONDS}.")
    for path, motion in zip(free_motions, free, strict=True):
        _check_gravity(path, motion)
    steps = len(samples) // SAMPLES
    ends = np.s_[SAMPLES - 1 :: SAMPLES]
    _warn_of_poses(log, times[ends], samples[ends, ANGLES], np.concatenate(free)[:, ANGLES])
    wrenches = Estimator.fit(free).wrenches(samples[: steps * SAMPLES]).reshape(steps, SAMPLES, 6).mean(axis=1)
    with superseding(out.parent) as scratch:
        rows = np.column_stack((times[ends], wrenches))
        np.savetxt(scratch / out.name, rows, fmt="%.4f", delimiter=",", header="time,fx,fy,fz,mx,my,mz", comments="")
    return wrenches


def _check_gravity(path: Path, samples: np.ndarray) -> None:
    nominal = dynamics.nominal_parameters().ravel()
    rest = np.zeros(6)
    sparse = np.ascontiguousarray(samples[::SAMPLE_HZ])
    gravity = np.array(
        [dynamics.regressor(angles, rest, rest).reshape(6, -1) @ nominal for angles in sparse[:, ANGLES]]
    )
    if np.linalg.norm(gravity, axis=1).mean() < LEAST_GRAVITY:
        return
    share = (gravity * sparse[:, TORQUES]).sum() / (gravity**2).sum()
    if not MIN_GRAVITY_SHARE < share < MAX_GRAVITY_SHARE:
        raise InputError(
            f"{path} has {share:.0%} of the torque that holds a UR5e up. Log the motors' whole torque in N·m, which "
            "neither getJointTorques() nor a current is."
        )


def _warn_of_poses(log: Path, times: np.ndarray, angles: np.ndarray, fitted: np.ndarray) -> None:
    jacobians = np.empty((len(angles), 6, 6))
    for joints, jacobian in zip(np.ascontiguousarray(angles), jacobians, strict=True):
        forward_kinematics(joints, jacobian)
    is_singular = np.linalg.norm(jacobians, ord=-2, axis=(1, 2)) < MIN_SINGULAR_VALUE
    beyond = np.maximum(fitted.min(axis=0) - angles, angles - fitted.max(axis=0))
    is_far = beyond[:, 1:].max(axis=1) > BEYOND_FIT  # the base's angle moves no load
    doubts = {
        "is near a singularity, and part of the wrench reads too low": is_singular,
        "is far from the free motion's poses. Add a free motion there": is_far,
    }
    for doubt, rows in doubts.items():
        if rows.any():
            span = f"{rows.sum()} rows from {times[rows][0]:.2f} to {times[rows][-1]:.2f} s"
            warnings.warn(f"{log}: in {span}, the arm {doubt}.", stacklevel=3)
