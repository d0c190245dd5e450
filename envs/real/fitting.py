"""Fits a real arm's dynamics to the same free motion as the simulated one's."""

import time
from contextlib import closing
from pathlib import Path

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.controllers.arm import joint_walk
from wrenchbench.controllers.command import ROTATION, WIDTH
from wrenchbench.controllers.estimator import Estimator
from wrenchbench.controllers.frames import rotation_from_6d
from wrenchbench.controllers.poses import pose
from wrenchbench.controllers.position_control import exercise, strict_actions
from wrenchbench.controllers.resampling import joint_samples
from wrenchbench.envs.env import Observation, WrenchEnv
from wrenchbench.envs.real.config import RigFile
from wrenchbench.envs.real.devices.rtde import Joints
from wrenchbench.envs.real.dynamics import save_dynamics
from wrenchbench.envs.real.make import load_rig, make_env
from wrenchbench.envs.real.operator import Operator
from wrenchbench.envs.real.streams import Fault
from wrenchbench.envs.sensors import SAMPLES

MAX_UNEXPLAINED = 10.0  # N, half of the usual force limit


def fit_dynamics(rig: Path, out: Path, operator: Operator | None = None) -> float:
    """Takes the arm through a free motion about its start, and fits its dynamics to the joints' torques.

    Args:
        rig: The rig file.
        out: The JSON file to write, for the rig file's `arm.dynamics`.
        operator: Who confirms the start. By default, it is the person at the terminal, or the emulator's stand-in.

    Returns:
        The RMS force that the fit leaves unexplained, in newtons at 20 Hz.

    Raises:
        InputError: If the motion leaves the workspace or ends early, or the fit is too poor.
    """
    config = load_rig(rig)
    with make_env(
        rig, operator, max_steps=10**6, yielding=False, sensors=["proprio", "joint_state"], control="target"
    ) as env:
        observation, _ = env.reset()
        actions = strict_actions(_motion(observation, config), env.rig.command[WIDTH])
        try:
            samples = _joints_during(actions, env, config)
        except Fault as fault:
            raise InputError(f"The motion ended early ({fault.cause}), and nothing was fitted.") from fault
    return save_fit(samples, out)


def save_fit(samples: np.ndarray, out: Path) -> float:
    """Fits the dynamics to a free motion, and writes them to `out`.

    Args:
        samples: The joints' angles, speeds and torques at 120 Hz, (samples, 3, 6).
        out: The JSON file to write.

    Returns:
        The RMS force that the fit leaves unexplained, in newtons at 20 Hz.

    Raises:
        InputError: If that is too much. Nothing is written then.
    """
    estimator = Estimator.fit([samples])
    forces = estimator.wrenches(samples)[len(samples) % SAMPLES :, :3].reshape(-1, SAMPLES, 3).mean(axis=1)
    if (unexplained := float(np.sqrt((forces**2).sum(axis=1).mean()))) > MAX_UNEXPLAINED:
        raise InputError(
            f"The fit leaves {unexplained:.0f} N unexplained, and was not saved. Did the arm touch something?"
        )
    save_dynamics(estimator, out)
    return unexplained


def _motion(first: Observation, config: RigFile) -> np.ndarray:
    proprio = first["proprio"].astype(float)
    angles, _, _ = first["joint_state"][-1].astype(float)
    poses = exercise(pose(proprio[:ROTATION], rotation_from_6d(proprio[ROTATION:WIDTH])))
    if not config.limits.contains(poses[:, :3, 3]):
        low = poses[:, :3, 3].min(axis=0).round(2)
        high = poses[:, :3, 3].max(axis=0).round(2)
        raise InputError(f"From here, the motion spans {low} to {high}, which leaves the workspace.")
    if len(joint_walk(poses, tuple(angles.tolist()))) < len(poses):
        raise InputError("From here, the motion is out of the arm's reach. Start nearer the base.")
    return poses


def _joints_during(actions: np.ndarray, env: WrenchEnv, config: RigFile) -> np.ndarray:
    """Runs the actions, and returns the joints' samples by the arm's own clock.

    The env's observations leave a gap whenever this computer is late, which would read as acceleration.
    """
    rows = []
    with closing(Joints(config.arm)) as joints:
        for action in actions:
            _, _, terminated, _, info = env.step(action)
            if terminated:
                raise Fault(info["failure"], "during the free motion")
            joints.poll(time.monotonic())
            rows.append(joints.fresh)
    samples, _ = joint_samples(np.concatenate(rows))
    return samples
