"""A Stable-Baselines3 model is scored on what it was trained on."""

import numpy as np
import pytest
from gymnasium.wrappers import FrameStackObservation, RescaleAction
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack
from support import make

import wrenchbench
from wrenchbench.envs.env import SETUP_ATTRIBUTE
from wrenchbench.envs.sensors import SENSORS
from wrenchbench.sb3 import Agent, WrenchVecEnv

SIZES = {"image_size": 36, "tactile_shape": (6, 8)}
BLIND = {"sensors": ["proprio"]}


def new_model(envs):
    return PPO("MultiInputPolicy", envs, n_steps=2, batch_size=2, policy_kwargs={"net_arch": [4]}, seed=0)


def reloaded(model, folder, **options):
    model.save(folder / "model")
    return PPO.load(folder / "model", **options)


def assert_acts_as_in_training(agent, model):
    trained = model.get_env()
    single = make("PegInsert", **agent.env_kwargs)
    trained.seed(1)
    seen = trained.reset()
    observation, _ = single.reset(seed=1)
    agent.reset("")
    for _ in range(6):
        action = model.predict(seen, deterministic=True)[0]
        assert action.any()
        np.testing.assert_allclose(agent.act(observation), action[0], rtol=1e-4, atol=1e-10)
        move = np.full(7, 0.2)
        seen = trained.step(move[None])[0]
        observation = single.step(move)[0]


@pytest.mark.parametrize(
    ("sensor", "depth", "order"),
    [
        *((sensor, 3, None) for sensor in SENSORS),
        *((sensor, 2, "first") for sensor in ("wrist_wrench", "tactile_depth", "wrist_rgb")),
        ("wrist_rgb", 1, None),
    ],
)
def test_a_loaded_model_sees_its_frame_stack_whatever_its_sensor(sensor, depth, order, tmp_path):
    model = new_model(VecFrameStack(WrenchVecEnv("PegInsert", 1, sensors=[sensor], **SIZES), depth, order))
    agent = Agent(reloaded(model, tmp_path))
    assert agent.depth == depth
    assert_acts_as_in_training(agent, model)


@pytest.mark.parametrize("kind", ["native", "dummy", "closed processes"])
def test_a_model_keeps_its_envs_options_and_none_of_the_tests(kind, tmp_path):
    kept = {"stiffness": 300, "rotational_stiffness": 5, "grip_force": 12, "camera_hz": 20, "yielding": False}
    options = {"split": "validation", "max_episode_steps": 7, "moved_camera": 0.1, **BLIND, **kept}
    options |= {"noise": wrenchbench.SensorModel(delay=3), "physics_hz": 600}
    if kind == "native":
        envs = WrenchVecEnv("PegInsert", 1, **options)
    elif kind == "dummy":
        envs = DummyVecEnv([lambda: make("PegInsert", **options)])
    else:
        envs = SubprocVecEnv([lambda: make("PegInsert", **options)], "fork")
    model = new_model(envs)
    envs.close()
    expected = {"sensors": ("proprio",), "control": "delta", **kept}
    assert Agent(model).env_kwargs == Agent(reloaded(model, tmp_path)).env_kwargs == expected
    assert Agent(model, **options).env_kwargs == expected | BLIND


def test_envs_that_differ_are_refused_until_one_is_chosen(tmp_path):
    mixed = new_model(DummyVecEnv([lambda k=k: make("PegInsert", stiffness=k, **BLIND) for k in (300, 1000)]))
    moved = reloaded(mixed, tmp_path, env=WrenchVecEnv("PegInsert", 1, **BLIND))
    for model in (mixed, moved):
        with pytest.raises(wrenchbench.InputError, match="envs differ in stiffness"):
            Agent(model)
        assert Agent(model, stiffness=500).env_kwargs["stiffness"] == 500


@pytest.mark.parametrize("sensor", ["state", "tactile_depth", "wrist_rgb"])
def test_a_model_with_no_record_of_its_env_must_be_told(sensor, tmp_path):
    model = new_model(VecFrameStack(WrenchVecEnv("PegInsert", 1, sensors=[sensor], stiffness=300, **SIZES), 3))
    old = reloaded(model, tmp_path)
    delattr(old.action_space, SETUP_ATTRIBUTE)
    if sensor == "wrist_rgb":
        with pytest.warns(match="no record of the env"):
            assert "stiffness" not in Agent(old).env_kwargs
        assert_acts_as_in_training(Agent(old, stiffness=300), model)
    elif sensor == "state":
        with pytest.warns(match="through faults such as policy_error.*shape"):
            wrenchbench.evaluate(Agent(old, stiffness=300), "PegInsert", 1)
    else:
        with pytest.raises(wrenchbench.InputError, match="frame stack cannot be told"):
            Agent(old, stiffness=300)
    assert_acts_as_in_training(Agent(old, frame_stack=3, stiffness=300), model)


def test_wrappers_that_change_a_space_are_refused():
    rescaled = RescaleAction(make("PegInsert", control="target", **BLIND), np.float32(-1), np.float32(1))
    with pytest.raises(wrenchbench.InputError, match="actions are those of a wrapper"):
        Agent(new_model(rescaled))
    with pytest.raises(wrenchbench.InputError, match=r"proprio of shape \(3, 16\), which is no VecFrameStack"):
        Agent(new_model(FrameStackObservation(make("PegInsert", **BLIND), 3)))
