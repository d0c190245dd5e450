"""Gymnasium's `max_episode_steps`, through every way of making an env."""

import pickle
import sys
import types

import gymnasium
import numpy as np
import pytest
import yaml
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import TimeAwareObservation
from support import make

import wrenchbench
from wrenchbench import dm
from wrenchbench.envs.registry import task_class
from wrenchbench.sb3 import WrenchVecEnv

ID = "wrenchbench/PegInsert-v0"
BLIND = {"sensors": ["proprio"]}
STILL = np.zeros(7)
LIMITS = [(None, 220), (5, 5), (230, 230)]  # what is given, and the episode's length


def run_out(env):
    """How many more steps the episode takes, and the last of them."""
    for count in range(1, 300):
        outcome = env.step(STILL)
        if outcome[2] or outcome[3]:
            return count, outcome
    return None, outcome


def length(env):
    env.reset(seed=0)
    return run_out(env)[0]


@pytest.fixture(scope="module")
def shortfall():
    env = make("PegInsert", **BLIND)
    env.reset(seed=0)
    cause = run_out(env)[1][4]["failure"]
    assert cause
    return cause


def test_the_registry_states_every_tasks_own_limit():
    stated = {task: gymnasium.spec(wrenchbench.env_id(task)).max_episode_steps for task in wrenchbench.tasks()}
    assert stated == {task: task_class(task).max_steps for task in wrenchbench.tasks()}


@pytest.mark.parametrize(("given", "steps"), LIMITS)
@pytest.mark.parametrize("unchecked", [True, False])
@pytest.mark.filterwarnings("ignore:.*Box observation space")
def test_an_env_ends_at_its_limit_with_the_cause(given, steps, unchecked, shortfall):
    env = make("PegInsert", max_episode_steps=given, disable_env_checker=unchecked, **BLIND)
    assert env.spec.max_episode_steps == steps
    env.reset(seed=0)
    count, (_, _, terminated, truncated, info) = run_out(env)
    assert (count, terminated, truncated, info["failure"]) == (steps, False, True, shortfall)


@pytest.mark.parametrize(("given", "steps"), [*LIMITS, (-1, None)])
def test_a_spec_makes_an_env_with_the_same_limit(given, steps):
    spec = make("PegInsert", max_episode_steps=given, **BLIND).spec
    assert length(gymnasium.make(EnvSpec.from_json(spec.to_json()))) == steps
    assert gymnasium.make_vec(spec, 2, max_episode_steps=given).spec.max_episode_steps == steps


def test_a_registered_limit_binds_only_its_own_task():
    anothers = gymnasium.spec("wrenchbench/PushT-v0").max_episode_steps
    assert gymnasium.make(ID, max_episode_steps=anothers).spec.max_episode_steps == 240
    assert gymnasium.make_vec(ID, max_episode_steps=anothers).spec.max_episode_steps == 240
    assert gymnasium.make(ID, task="PushT").spec.max_episode_steps == 240
    assert gymnasium.make_vec(ID, task="PushT").spec.max_episode_steps == 240


@pytest.mark.parametrize("limit", [8, 230])
def test_snapshots_and_pickles_end_at_the_same_step(limit):
    env = make("PegInsert", max_episode_steps=limit, **BLIND)
    env.reset(seed=0)
    for _ in range(3):
        env.step(STILL)
    state = env.unwrapped.get_state()
    pickled = pickle.loads(pickle.dumps(env))
    expected = run_out(env)
    assert expected[0] == limit - 3
    never_reset = make("PegInsert", max_episode_steps=limit, **BLIND)
    for restored in (env, never_reset):
        restored.unwrapped.set_state(state)
    for other in (env, never_reset, pickled):
        np.testing.assert_equal(run_out(other), expected)


@pytest.mark.parametrize(("given", "steps"), LIMITS)
@pytest.mark.parametrize("mode", ["vector_entry_point", "sync", "async"])
def test_vector_envs_end_at_the_limit_with_the_cause(mode, given, steps, shortfall):
    envs = gymnasium.make_vec(ID, 1, mode, **BLIND, **({"max_episode_steps": given} if given else {}))
    assert envs.get_attr("spec")[0].max_episode_steps == steps
    envs.reset(seed=0)
    outcomes = [envs.step([STILL]) for _ in range(steps + 1)]
    envs.close()
    assert np.flatnonzero([outcome[3][0] for outcome in outcomes]).tolist() == [steps - 1]
    assert outcomes[-2][4]["failure"][0] == shortfall


@pytest.mark.parametrize("limit", [5, 230])
def test_the_adapters_end_at_the_limit_with_the_cause(limit, shortfall):
    envs = WrenchVecEnv("PegInsert", 1, max_episode_steps=limit, **BLIND)
    envs.seed(0)
    envs.reset()
    (info,) = [envs.step(STILL[None]) for _ in range(limit)][-1][3]
    assert (info["episode"]["l"], info["TimeLimit.truncated"], info["failure"]) == (limit, True, shortfall)

    env = dm.Environment("PegInsert", seed=0, max_episode_steps=limit, **BLIND)
    env.reset()
    last = [env.step(STILL) for _ in range(limit)][-1]
    assert (last.last(), last.discount, env.info["failure"]) == (True, 1.0, shortfall)


@pytest.mark.parametrize("limit", [0, -2, 2.5, "100"])
def test_the_vector_env_refuses_a_bad_limit(limit):
    with pytest.raises(wrenchbench.InputError, match="max_episode_steps is"):
        gymnasium.make_vec(ID, 2, max_episode_steps=limit)


def test_time_aware_observations_count_up_to_the_limit():
    env = TimeAwareObservation(make("PegInsert", max_episode_steps=4, **BLIND), flatten=False, normalize_time=True)
    env.reset(seed=0)
    assert [env.step(STILL)[0]["time"][0] for _ in range(4)] == [0.25, 0.5, 0.75, 1.0]
    assert TimeAwareObservation(make("PushDisc", **BLIND)).max_timesteps == 240


def test_a_users_task_states_its_limit_also_after_a_change(monkeypatch):
    module = types.ModuleType("limited_tasks")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for steps in (6, 9):
        module.Brief = type("Brief", (task_class("PegInsert"),), {"max_steps": steps})
        name = wrenchbench.env_id("limited_tasks:Brief")
        assert gymnasium.spec(name).max_episode_steps == length(gymnasium.make(name, **BLIND)) == steps
    module.Brief.max_steps = 0
    with pytest.raises(wrenchbench.InputError, match=r"Brief\.max_steps is 0"):
        wrenchbench.env_id("limited_tasks:Brief")


@pytest.fixture
def make_real(tmp_path):
    """Makes a real rig's env, which connects to nothing until it is reset."""
    path = tmp_path / "rig.yaml"
    limits = {"workspace": [[0.3, -0.2, 0.0], [0.7, 0.2, 0.4]]}
    path.write_text(yaml.safe_dump({"arm": {"host": "127.0.0.1"}, "gripper": {"host": "127.0.0.1"}, "limits": limits}))
    return lambda **options: gymnasium.make("wrenchbench/Real-v0", rig=path, **BLIND, **options)


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({}, 400),
        ({"task": "PegInsert"}, 220),
        ({"max_steps": 60}, 60),
        ({"max_episode_steps": 900}, 900),
        ({"task": "PegInsert", "max_episode_steps": 400}, 400),
    ],
)
def test_a_real_rig_asks_its_operator_at_the_stated_limit(options, steps, make_real):
    env = make_real(**options)
    assert env.spec.max_episode_steps == env.unwrapped.rig.max_steps == steps


def test_a_real_rig_refuses_two_limits_and_none(make_real):
    with pytest.raises(wrenchbench.InputError, match="Give only one"):
        make_real(max_steps=60, max_episode_steps=70)
    with pytest.raises(wrenchbench.InputError, match="needs a step limit"):
        make_real(max_episode_steps=-1)
