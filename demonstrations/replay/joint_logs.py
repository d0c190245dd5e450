"""The wrench on the tool from a UR5e's own logs of joint angles, speeds and torques."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wrenchbench.controllers.arm import JOINT_LIMITS
from wrenchbench.controllers.command import ACTION_HZ, SAMPLE_HZ
from wrenchbench.controllers.estimator import Estimator
from wrenchbench.controllers.resampling import joint_samples
from wrenchbench.demonstrations.numbers import read_numbers
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.files import replacing
from wrenchbench.envs.sensors import SAMPLES

TIME = "t|time|timestamp|times"
# Each heading ends in its joint's number, from 0 or from 1. The longer forms are RTDE's.
FIELDS = {"q": "q|actualq", "qd": "qd|actualqd", "torque": "tau|torque|actualcurrentastorque"}
MAX_GAP, MAX_SECONDS, MIN_FREE_SECONDS = 0.1, 3600, 5


def read_joint_log(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The means over each 1/120 s, (samples, 3, 6), and the time at which each ends."""
    table = read_numbers(path)
    names = [re.sub(r"[^a-z0-9]", "", name) for name in table.names]
    columns = [index for index, name in enumerate(names) if re.fullmatch(TIME, name)][:1]
    if not columns:
        raise InputError(f"{path} has no column headed time or timestamp.")
    for field, pattern in FIELDS.items():
        joints = sorted((name[-1], index) for index, name in enumerate(names) if re.fullmatch(rf"({pattern})\d", name))
        if len(joints) != 6:
            raise InputError(f"{path} needs the six columns {field}_0 to {field}_5, and has {len(joints)} such.")
        columns += [index for _, index in joints]
    values = table.columns(columns)
    times, gaps = values[:, 0], np.diff(values[:, 0], prepend=values[0, 0] - MAX_GAP / 2)
    for row in np.flatnonzero(~np.isfinite(values).all(axis=1) | ~((gaps > 0) & (gaps <= MAX_GAP))):
        cause = f"time must be in seconds, and rise by at most {MAX_GAP} a row"
        raise InputError(
            f"{path}, line {table.lines[row]}: {cause if np.isfinite(values[row]).all() else 'a value is missing'}."
        )
    if np.abs(values[:, 1:7]).max() > max(JOINT_LIMITS) + 0.1:
        raise InputError(f"{path} has angles up to {np.abs(values[:, 1:7]).max():.0f}. They must be in radians.")
    if not 1 / ACTION_HZ <= times[-1] - times[0] <= MAX_SECONDS:
        raise InputError(
            f"{path} lasts {times[-1] - times[0]:.3g} s, and must last from {1 / ACTION_HZ} to {MAX_SECONDS}."
        )
    return joint_samples(values)


def recover_file(log: Path, free_motions: Sequence[Path], out: Path) -> np.ndarray:
    """Fits to `free_motions`, and writes the wrench of `log` at 20 Hz: in tool axes, about the TCP."""
    samples, times = read_joint_log(log)
    if out.exists() and any(out.samefile(source) for source in (log, *free_motions)):
        raise InputError(f"{out} is one of the logs. Choose another file to write.")
    free = [read_joint_log(path)[0] for path in free_motions]
    if (seconds := sum(map(len, free)) / SAMPLE_HZ) < MIN_FREE_SECONDS:
        raise InputError(f"The free motion lasts {seconds:.1f} s, and the fit needs at least {MIN_FREE_SECONDS}.")
    steps = len(samples) // SAMPLES
    wrenches = Estimator.fit(free).wrenches(samples[: steps * SAMPLES]).reshape(steps, SAMPLES, 6).mean(axis=1)
    with replacing(out) as scratch:
        rows = np.column_stack((times[SAMPLES - 1 :: SAMPLES], wrenches))
        np.savetxt(scratch, rows, "%.4f", ",", header="time,fx,fy,fz,mx,my,mz", comments="")
    return wrenches
