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
    """Nothing to hold, and nothing to achieve."""

    instruction = mjcf = ""
    max_steps, state_size, starts_holding = 200, 0, False

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        pass

    def arrange(self, world: World) -> None:
        world.place_hand(np.array([0.5, 0.05, 0.18]), DOWN)

    def judge(self, world: World) -> Verdict:
        return Verdict()

    def state(self, world: World) -> np.ndarray:
        return np.zeros(0)


def exercise_log(rig: SimRig) -> np.ndarray:
    """The measured joint states of the free motion, (samples, 3, 6)."""
    log = []
    for action in strict_actions(exercise(pose(rig.world.tcp_position, rig.world.tcp_rotation)), rig.command[WIDTH]):
        rig.step(action)
        log.append(read_stream("joint_state", rig.samples))
    return np.concatenate(log)


@cache
def fitted_estimator(noise: SensorModel, physics_hz: int) -> Estimator:
    rig = SimRig(Bare, "train", noise, physics_hz, yielding=False)
    rig.reset(0)
    return Estimator.fit([exercise_log(rig)])
