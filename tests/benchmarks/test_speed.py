"""The speed benchmark."""

import numpy as np
import pytest

from wrenchbench.benchmarks.speed.envs import rates


@pytest.mark.parametrize("task", ["PegInsert", "CrustScrape"])  # the second changes its model as it goes
def test_the_speed_benchmark_replays_the_same_motion_bare(task):
    assert np.isfinite(rates(task, [0], [], rounds=1)).all()  # it raises if the motions differ
