"""The dm_env adapter."""

import unittest

import numpy as np
import pytest
from dm_env import test_utils

import wrenchbench
from wrenchbench import dm
from wrenchbench.envs.sensors import SENSORS

ID, EVERYTHING = "wrenchbench/PegInsert-v0", {"sensors": SENSORS, "image_size": 36, "tactile_shape": (6, 8)}


def ramming(count, steps=50):
    """Actions under which episodes end at different steps."""
    return (
        np.random.default_rng(0).uniform(-1, 1, (steps, count, 7)).astype(np.float32) * 0.3 - np.eye(7, dtype="f4")[2]
    )


@pytest.mark.parametrize("task", wrenchbench.tasks())
def test_dm_envs_own_mixin_passes(task):
    class Case(test_utils.EnvironmentTestMixin, unittest.TestCase):
        def make_object_under_test(self):
            return dm.Environment(task, seed=0, **EVERYTHING)

        def make_action_sequence(self):
            return ramming(1, 40)[:, 0].clip(-1, 1)

    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(Case).run(result)
    assert result.testsRun >= 4 and not result.errors + result.failures


def test_the_discount_is_zero_only_at_a_real_end():
    for action, discount in ((np.zeros(7), 1.0), (-np.eye(7)[2], 0.0)):
        env = dm.Environment("PegInsert", seed=0, sensors=["proprio"])
        while not (step := env.step(action)).last():
            pass
        assert step.discount == discount and env.step(action).first()
