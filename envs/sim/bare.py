"""The rig at a bare table, and the estimator that it fits there."""

from functools import cache

import numpy as np

from wrenchbench.controllers.command import WIDTH
from wrenchbench.controllers.estimator import Estimator
from wrenchbench.controllers.poses import pose
from wrenchbench.controllers.position_control import exercise, strict_actions
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sensors import SensorModel, read_stream
from wrenchbench.envs.sim.rig import SimRig
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN, World


class Bare(Task):
    """A task with nothing to hold and nothing to achieve."""

    instruction = ""
    mjcf = ""
    max_steps = 200
    state_size = 0
    starts_holding = False

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        pass

    def arrange(self, world: World) -> None:
        """Places the open hand above the table."""
        world.place_hand(np.array([0.5, 0.05, 0.18]), DOWN)

    def judge(self, world: World) -> Verdict:
        """Never ends the episode."""
        return Verdict()

    def state(self, world: World) -> np.ndarray:
        """Returns an empty state."""
        return np.zeros(0)


def exercise_log(rig: SimRig) -> np.ndarray:
    """Takes a rig through the free motion, and returns its measured joint states, (samples, 3, 6)."""
    log = []
    poses = exercise(pose(rig.world.tcp_position, rig.world.tcp_rotation))
    for action in strict_actions(poses, rig.command[WIDTH]):
        rig.step(action)
        log.append(read_stream("joint_state", rig.samples))
    return np.concatenate(log)


@cache
def fitted_estimator(noise: SensorModel, physics_hz: int) -> Estimator:
    """Returns the estimator fitted to the free motion of a simulated arm with this noise and physics rate."""
    rig = SimRig(Bare, noise=noise, physics_hz=physics_hz, yielding=False)
    rig.reset(0)
    return Estimator.fit([exercise_log(rig)])
