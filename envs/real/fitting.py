"""Fits a real arm's dynamics to the same free motion as the simulated one's."""

from pathlib import Path

import numpy as np

from wrenchbench.controllers.arm import joint_walk
from wrenchbench.controllers.command import WIDTH
from wrenchbench.controllers.estimator import Estimator
from wrenchbench.controllers.frames import rotation_from_6d
from wrenchbench.controllers.poses import pose
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.real.dynamics import save_dynamics
from wrenchbench.envs.real.make import load_rig, make_env
from wrenchbench.envs.real.operator import Operator
from wrenchbench.envs.strict import exercise, strict_actions


def fit_dynamics(rig: Path, out: Path, operator: Operator | None = None) -> float:
    """Returns the RMS force, in newtons at 20 Hz, that the fit leaves unexplained."""
    limits, log = load_rig(rig).limits, []
    with make_env(
        rig, operator, max_steps=10**6, yielding=False, sensors=["proprio", "joint_state"], control="target"
    ) as env:
        first = env.reset()[0]
        start, joints = first["proprio"].astype(float), first["joint_state"][-1, 0].astype(float)
        poses = exercise(pose(start[:3], rotation_from_6d(start[3:WIDTH])))
        if not limits.contains(poses[:, :3, 3]):
            low, high = (corner.round(2) for corner in np.percentile(poses[:, :3, 3], (0, 100), axis=0))
            raise InputError(f"From here, the motion spans {low} to {high}, which leaves the workspace.")
        if len(joint_walk(poses, tuple(joints.tolist()))) < len(poses):
            raise InputError("From here, the motion is out of the arm's reach. Start nearer the base.")
        for action in strict_actions(poses, env.rig.command[WIDTH]):
            observation, _, terminated, _, info = env.step(action)
            if terminated:
                raise InputError(f"The motion ended early ({info['failure']}), and nothing was fitted.")
            log.append(observation["joint_state"])
    save_dynamics(estimator := Estimator.fit([np.concatenate(log)]), out)
    forces = estimator.wrenches(np.concatenate(log)).reshape(len(log), -1, 6).mean(axis=1)[:, :3]
    return float(np.sqrt((forces**2).sum(axis=1).mean()))
