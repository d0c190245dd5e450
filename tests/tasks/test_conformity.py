"""Every registered task goes through every test here."""

import hashlib
import subprocess
import sys

import numpy as np
import pytest
from support import TESTS, make, presses
from support.episodes import expert_steps, repeat_until_over

import wrenchbench
from wrenchbench.benchmarks.checks import conformity
from wrenchbench.benchmarks.checks.conformity import as_bytes, play_expert
from wrenchbench.envs.registry import EVALUATION_TASKS, task_class

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("task", wrenchbench.tasks())]


def digest(task):
    return hashlib.sha256(b"".join(conformity.trajectory(make(task), 3))).hexdigest()


@pytest.mark.parametrize("check", [check for check in conformity.CHECKS if check is not conformity.the_expert_succeeds])
def test_what_is_asked_of_any_task(task, check):
    check(task)


def test_the_expert_clears_its_floor(task):
    floor = 0.95 if task in (*EVALUATION_TASKS, "Scoop") else 0.9
    episodes = 100 if task in EVALUATION_TASKS else 20
    assert wrenchbench.evaluate(task_class(task).scripts["expert"](), task, episodes, split="validation").score >= floor


def test_the_expert_also_acts_in_delta_control_and_earns_dense_reward(task):
    steps = expert_steps(make(task, sensors=["proprio"]), seed=0)
    rewards = np.array([step.reward for step in steps])
    assert steps[-1].info["is_success"]
    assert steps[-1].info["failure"] == ""
    assert rewards.sum() > 0.5
    assert (rewards > 0).mean() > 0.6


@pytest.fixture(scope="module")
def from_another_process():
    program = "from tasks.test_conformity import *; print(*map(digest, wrenchbench.tasks()))"
    output = subprocess.check_output([sys.executable, "-c", program], cwd=TESTS, text=True)
    return dict(zip(wrenchbench.tasks(), output.split(), strict=True))


@pytest.mark.xdist_group("another_process")  # so that only one worker starts it
def test_a_seed_gives_the_same_bytes_in_another_process(task, from_another_process):
    assert from_another_process[task] == digest(task)


def test_ramming_stops_the_episode_and_scores_zero(task):
    env = make(task)
    env.reset(seed=0)
    ending = repeat_until_over(env, [0, 0, -1, 0, 0, 0, 0])
    assert ending.terminated
    score, failure = ending.outcome
    assert score == 0
    if task in wrenchbench.tasks("papers"):  # in the others, something fragile may give way first
        assert failure == "force_limit"
        assert ending.info["peak_force"] > 20


@pytest.mark.parametrize(("control", "entry"), [("delta", "dz"), ("target", "position z")])
def test_a_nan_action_is_named_and_changes_nothing(task, control, entry):
    env = make(task, control=control)
    untouched = make(task, control=control)
    action, expected, _, _ = next(play_expert(untouched, 0))
    env.reset(seed=0)
    spoiled = action.copy()
    spoiled[2] = np.nan
    with pytest.raises(ValueError, match=rf"action\[2\] \({entry}\) is nan"):
        env.step(spoiled)
    observation, *_ = env.step(action)
    assert as_bytes(observation) == as_bytes(expected)


def test_the_expert_feels_its_work_and_the_fingers_add_up_to_the_wrist(task):
    env = make(task, sensors=["wrist_wrench", "finger_wrench"], noise=False)
    steps = expert_steps(env, seed=0)
    wrist = np.array([step.observation["wrist_wrench"] for step in steps])
    fingers = np.array([step.observation["finger_wrench"] for step in steps])
    np.testing.assert_allclose(fingers.sum(axis=1), wrist, atol=1e-4)
    force_in_each_step = wrist[..., :3].mean(axis=1)
    assert np.linalg.norm(force_in_each_step, axis=1).max() > (1.5 if presses(task) else 0.25)


def test_records_do_not_depend_on_the_number_of_workers(task, monkeypatch):
    monkeypatch.setattr("wrenchbench.benchmarks.scoring.batching.BATCH", 2)
    expert = task_class(task).scripts["expert"](disturbed=True)
    episodes = 7 if task in EVALUATION_TASKS else 3
    assert wrenchbench.evaluate(expert, task, episodes) == wrenchbench.evaluate(expert, task, episodes, workers=3)
