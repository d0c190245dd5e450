"""The suite owns the test, and each row records it."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import command
from support.examples import edited_stamp

import wrenchbench
from wrenchbench.benchmarks.checks.regression import check_alike, compare
from wrenchbench.benchmarks.scoring.conditions import Impaired
from wrenchbench.benchmarks.scoring.force_prediction import evaluate_forces
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.envs.registry import expert_of
from wrenchbench.policies.modalities import Depths

pytestmark = pytest.mark.usefixtures("users_folder", "brief_films")


def pressing(**options):
    return SimpleNamespace(
        env_kwargs={"sensors": ["proprio", "finger_wrench"], **options},
        reset=lambda instruction, seed: None,
        act=lambda observation: [0, 0, -0.12, 0, 0, 0, 0],
        predict_wrench=lambda: np.zeros((2, 96, 6)),
    )


@pytest.mark.parametrize(
    "options",
    [
        {"task": "SkewerZucchini"},
        {"split": "train"},
        {"noise": wrenchbench.SensorModel(force_range=0.0, torque_range=0.0)},
        {"physics_hz": 360},
        {"moved_camera": 0.1},
        {"max_episode_steps": 3},
    ],
    ids=lambda options: next(iter(options)),
)
@pytest.mark.parametrize("score", [wrenchbench.evaluate, wrenchbench.evaluate_force])
def test_a_policy_cannot_change_the_test(options, score):
    with pytest.warns(match=f"scored without the {next(iter(options))}"):
        row = score(pressing(**options), "PegInsert", episodes=1)
    assert row == score(pressing(), "PegInsert", episodes=1)
    assert (row.setup["physics_hz"], row.setup["noise"]["force_range"], row.setup["max_steps"]) == (480, 50, 220)


@pytest.mark.parametrize("options", [{"yielding": False}, {"wrench_source": "joint_torque"}, {"grip_force": 5.0}])
def test_a_policys_control_settings_do_not_change_the_forces_that_it_must_predict(options):
    found, usual = (wrenchbench.evaluate_force(policy, "VaseWipe", 1) for policy in (pressing(**options), pressing()))
    assert found.records == usual.records


def test_the_suite_says_what_is_predicted_and_at_what_size():
    def error(policy):
        rows, faults = evaluate_forces({("a", "VaseWipe"): policy}, [0], "test", 1, modality=Depths((6, 8)))
        return faults or rows[0].ft_error

    assert "predict_depth() must give" in error(pressing())["a"]
    small, large = (pressing(sensors=["tactile_depth"], tactile_shape=shape) for shape in ((1, 1), (24, 32)))
    small.predict_depth = large.predict_depth = lambda: np.zeros((2, 16, 48))
    assert error(small) == error(large) > 500


def test_the_caller_may_change_the_test_and_such_rows_are_not_compared_with_others():
    usual = wrenchbench.evaluate(pressing(), "SkewerZucchini", 8)
    changed = wrenchbench.evaluate(pressing(), "SkewerZucchini", 8, conditions={"noise": False, "physics_hz": 360})
    assert changed.privileged and not usual.privileged and changed.records != usual.records
    with pytest.raises(wrenchbench.InputError, match=r"force_noise was 0.1 and is 0.0.*physics_hz was 480 and is 360"):
        compare([usual], [changed])
    check_alike(usual, wrenchbench.evaluate(pressing(image_size=8, yielding=False), "SkewerZucchini", 1))
    with pytest.raises(wrenchbench.InputError, match="Unknown condition 'task'"):
        wrenchbench.evaluate(pressing(), "PegInsert", conditions={"task": "VaseWipe"})


def test_a_policy_that_is_handed_the_env_is_privileged_also_under_a_condition():
    policy = pressing()
    policy.for_env = lambda env: policy
    assert wrenchbench.evaluate(policy, "PegInsert", 1).privileged
    row = wrenchbench.evaluate(Impaired(expert_of("InsertHDMI"), "camera_blanked"), "InsertHDMI", 2)
    assert (row.score, row.privileged, row.setup["condition"]) == (1, True, "camera_blanked")


def test_a_task_whose_score_is_out_of_range_is_refused():
    Path("mine.py").write_text(edited_stamp({"score=1.0 if held == 1.0 else 0.0": "score=1.2 * held"}))
    with pytest.raises(wrenchbench.InputError, match=r"score of 1\.\d+ in episode 0\. Scores are from 0 to 1"):
        wrenchbench.evaluate(expert_of("mine:Stamp"), "mine:Stamp", 1)


@pytest.mark.parametrize(
    ("suite", "method", "task"),
    [("forward_transfer", "position_only", "VaseWipe"), ("visuotactile", "act_position_only", "PullKey")],
)
def test_position_control_feels_no_force(suite, method, task):
    options = ["--methods", method, "--tasks", task, "--episodes", 2, "--workers", 1, "--out", "out"]
    assert command("run", "--suite", suite, *options) == 0
    (row,) = Results.load("out/results.json").rows
    assert row.env_kwargs["yielding"] is False and set(row.env_kwargs["sensors"]) == {"proprio", "wrist_rgb"}
