"""Every registered task goes through every test here."""

import copy
import hashlib
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from conftest import as_bytes, make, play_expert, presses
from gymnasium.utils.env_checker import check_env

import wrenchbench
from wrenchbench.envs.registry import EVALUATION_TASKS, task_class
from wrenchbench.envs.sensors import SENSORS

pytestmark = pytest.mark.parametrize("task", wrenchbench.tasks())


def trajectory(env, seed, steps=30):
    return hashlib.sha256(b"".join(as_bytes(step[1]) for step in play_expert(env, seed, steps))).hexdigest()


@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")
@pytest.mark.parametrize("control", ["delta", "target"])
def test_gymnasiums_checker_passes(task, control):
    check_env(make(task, sensors=SENSORS, control=control, image_size=24, render_mode="rgb_array").unwrapped)


def test_the_expert_clears_its_floor(task):
    floor = 0.95 if task in (*EVALUATION_TASKS, "Scoop") else 0.9
    episodes = 100 if task in EVALUATION_TASKS else 40
    assert wrenchbench.evaluate(task_class(task).scripts["expert"](), task, episodes, split="validation").score >= floor


def test_the_expert_also_acts_in_delta_control_and_earns_dense_reward(task):
    steps = list(play_expert(make(task, sensors=["proprio"]), seed=0))
    rewards = np.array([reward for _, _, reward, _ in steps])
    assert steps[-1][3]["is_success"] and steps[-1][3]["failure"] == ""
    assert rewards.sum() > 0.5 and (rewards > 0).mean() > 0.6


def test_a_seed_gives_the_same_bytes_whatever_came_before(task):
    fresh, used = (make(task, sensors=SENSORS, image_size=32) for _ in range(2))
    for seed in (4, 1, 2):
        trajectory(used, seed, 70)
    generators = random.getstate(), np.random.get_state()[1].tobytes()  # noqa: NPY002
    assert trajectory(fresh, 1) == trajectory(used, 1) != trajectory(used, 2)
    assert generators == (random.getstate(), np.random.get_state()[1].tobytes())  # noqa: NPY002


@pytest.fixture(scope="module")
def from_another_process():
    program = "from test_conformity import *; print(*(trajectory(make(task), 3) for task in wrenchbench.tasks()))"
    output = subprocess.check_output([sys.executable, "-c", program], cwd=__file__.rpartition("test_")[0], text=True)
    return dict(zip(wrenchbench.tasks(), output.split(), strict=True))


def test_a_seed_gives_the_same_bytes_in_another_process(task, from_another_process):
    assert from_another_process[task] == trajectory(make(task), 3)


def test_splits_share_no_episode(task):
    envs = [make(task, sensors=["state"], split=split) for split in ("train", "validation", "test")]
    assert len({as_bytes(env.reset(seed=seed)[0]) for env in envs for seed in range(10)}) == 30


def test_a_state_restored_in_contact_continues_exactly(task):
    env, other = (make(task, sensors=SENSORS, image_size=32) for _ in range(2))
    # The moment of the most force on the tool. In pick and place, that is while the object is carried.
    forces = [np.linalg.norm(step[1]["wrist_wrench"][:, :3].mean(axis=0)) for step in play_expert(env, 0)]
    moment = np.argmax(forces[: -25 if task in ("PullDrawer", "PressToaster") else -10])  # before the goal is held
    assert forces[moment] > (1.5 if presses(task) else 0.25)
    for either in (env, other):
        either.unwrapped.rig.max_steps = 1000
    list(play_expert(env, 0, moment + 1))
    state = pickle.loads(pickle.dumps(env.unwrapped.get_state()))
    actions = np.random.default_rng(0).uniform(-0.02, 0.02, (200, 7))

    def carry_on(env):
        return [(as_bytes(observation), *rest) for observation, *rest in map(env.step, actions)]

    clone = copy.deepcopy(env)
    clone.unwrapped.rig.max_steps = 1000
    expected = carry_on(env)
    other.reset(seed=7)
    for restored in (env, other):
        restored.unwrapped.set_state(state)
        assert carry_on(restored) == expected
    assert carry_on(clone) == expected


def test_episodes_start_at_rest_and_zeros_hold_still(task):
    env = make(task, sensors=["proprio", "state"], noise=False, split="test")
    for seed in range(10):
        first, _ = env.reset(seed=seed)
        assert np.abs(env.unwrapped.rig.world.qvel).max() < 0.01
        for _ in range(10):
            last, *_ = env.step(np.zeros(7))
        np.testing.assert_allclose(last["proprio"], first["proprio"], atol=2e-3)
        np.testing.assert_allclose(last["state"], first["state"], atol=2e-3)


def test_doing_nothing_times_out_with_a_cause(task):
    env = make(task, sensors=["proprio"])
    env.reset(seed=0)
    ends = [env.step(np.zeros(7))[2:] for _ in range(env.unwrapped.rig.max_steps)]
    assert not any(terminated or truncated for terminated, truncated, _ in ends[:-1])
    assert ends[-1][:2] == (False, True) and ends[-1][2]["score"] == 0 and ends[-1][2]["failure"]


def test_ramming_stops_the_episode_and_scores_zero(task):
    env = make(task)
    env.reset(seed=0)
    while not any((step := env.step([0, 0, -1, 0, 0, 0, 0]))[2:4]):
        pass
    assert step[2] and (step[4]["score"], step[4]["failure"]) == (0, "force_limit") and step[4]["peak_force"] > 20


@pytest.mark.parametrize(("control", "entry"), [("delta", "dz"), ("target", "position z")])
def test_a_nan_action_is_named_and_changes_nothing(task, control, entry):
    env, untouched = make(task, control=control), make(task, control=control)
    action, expected, _, _ = next(play_expert(untouched, 0))
    env.reset(seed=0)
    with pytest.raises(ValueError, match=rf"action\[2\] \({entry}\) is nan"):
        env.step(np.where(np.arange(len(action)) == 2, np.nan, action))
    assert as_bytes(env.step(action)[0]) == as_bytes(expected)


def test_observations_are_fresh_and_fingers_add_up_to_the_wrist(task):
    env = make(task, sensors=SENSORS, noise=False, image_size=16)
    observations = [step[1] for step in play_expert(env, 0)]
    for before, after in zip(observations, observations[1:], strict=False):  # noqa: RUF007
        assert after in env.observation_space
        assert not any(np.shares_memory(before[name], after[name]) for name in SENSORS)
        np.testing.assert_allclose(after["finger_wrench"].sum(axis=0), after["wrist_wrench"], atol=1e-4)


def test_records_do_not_depend_on_the_number_of_workers(task, monkeypatch):
    monkeypatch.setattr("wrenchbench.benchmarks.evaluation.BATCH", 2)
    expert = task_class(task).scripts["expert"](disturbed=True)
    assert wrenchbench.evaluate(expert, task, 7, workers=1) == wrenchbench.evaluate(expert, task, 7, workers=3)
