"""Fits a real arm's dynamics to the same free motion as the simulated one's."""

import time
from contextlib import closing
from pathlib import Path

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.controllers.arm import joint_walk
from wrenchbench.controllers.command import WIDTH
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
    """Returns the RMS force, in newtons at 20 Hz, that the fit leaves unexplained."""
    config = load_rig(rig)
    with make_env(
        rig, operator, max_steps=10**6, yielding=False, sensors=["proprio", "joint_state"], control="target"
    ) as env:
        actions = strict_actions(_motion(env.reset()[0], config), env.rig.command[WIDTH])
        try:
            samples = _joints_during(actions, env, config)
        except Fault as fault:
            raise InputError(f"The motion ended early ({fault.cause}), and nothing was fitted.") from fault
    return save_fit(samples, out)


def save_fit(samples: np.ndarray, out: Path) -> float:
    estimator = Estimator.fit([samples])
    forces = estimator.wrenches(samples)[len(samples) % SAMPLES :, :3].reshape(-1, SAMPLES, 3).mean(axis=1)
    if (unexplained := float(np.sqrt((forces**2).sum(axis=1).mean()))) > MAX_UNEXPLAINED:
        raise InputError(
            f"The fit leaves {unexplained:.0f} N unexplained, and was not saved. Did the arm touch something?"
        )
    save_dynamics(estimator, out)
    return unexplained


def _motion(first: Observation, config: RigFile) -> np.ndarray:
    start, joints = first["proprio"].astype(float), first["joint_state"][-1, 0].astype(float)
    poses = exercise(pose(start[:3], rotation_from_6d(start[3:WIDTH])))
    if not config.limits.contains(poses[:, :3, 3]):
        low, high = (corner.round(2) for corner in np.percentile(poses[:, :3, 3], (0, 100), axis=0))
        raise InputError(f"From here, the motion spans {low} to {high}, which leaves the workspace.")
    if len(joint_walk(poses, tuple(joints.tolist()))) < len(poses):
        raise InputError("From here, the motion is out of the arm's reach. Start nearer the base.")
    return poses


def _joints_during(actions: np.ndarray, env: WrenchEnv, config: RigFile) -> np.ndarray:
    """By the arm's own clock. Observations leave a gap whenever this computer is late, which reads as acceleration."""
    rows = []
    with closing(Joints(config.arm)) as joints:
        for action in actions:
            _, _, terminated, _, info = env.step(action)
            if terminated:
                raise Fault(info["failure"], "during the free motion")
            joints.poll(time.monotonic())
            rows.append(joints.fresh)
    return joint_samples(np.concatenate(rows))[0]
