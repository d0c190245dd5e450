"""The speed benchmark."""

import numpy as np

from wrenchbench.benchmarks.speed.envs import rates


def test_the_speed_benchmark_replays_the_same_motion_bare():
    assert np.isfinite(rates("PegInsert", [0], [], rounds=1)).all()  # it raises if the motions differ
