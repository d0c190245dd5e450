"""The native vector env, and Stable-Baselines3's adapter of it."""

import signal

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from support import make

import wrenchbench
from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.common.interrupts import uninterrupted
from wrenchbench.envs.sensors import SENSORS
from wrenchbench.envs.vector import WrenchVectorEnv
from wrenchbench.sb3 import Agent, FeelExtractor, WrenchVecEnv

ID = "wrenchbench/PegInsert-v0"
EVERYTHING = {"sensors": SENSORS, "image_size": 36, "tactile_shape": (6, 8)}


def ramming(count, steps=50):
    """Actions under which episodes end at different steps."""
    return (
        np.random.default_rng(0).uniform(-1, 1, (steps, count, 7)).astype(np.float32) * 0.3 - np.eye(7, dtype="f4")[2]
    )


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_env_equals_gymnasiums_own_over_single_envs(mode):
    ours = gymnasium.make_vec(ID, 5, threads=3, autoreset_mode=mode, **EVERYTHING)
    theirs = gymnasium.make_vec(ID, 5, "sync", {"autoreset_mode": mode}, **EVERYTHING)
    assert isinstance(ours, WrenchVectorEnv) and ours.observation_space == theirs.observation_space
    assert data_equivalence(ours.reset(seed=3), theirs.reset(seed=3), exact=True)
    ends = 0
    for actions in ramming(5):
        found = ours.step(actions)
        wanted = theirs.step(actions)
        np.testing.assert_equal(found[:4], wanted[:4])
        for name, values in wanted[4].items():
            np.testing.assert_equal(
                *([list(side) if name == "final_obs" else side for side in (found[4][name], values)])
            )
        over = found[2] | found[3]
        ends += over.sum()
        if mode == AutoresetMode.DISABLED and over.any():
            with pytest.raises(gymnasium.error.ResetNeeded):
                ours.step(actions)
            np.testing.assert_equal(*(env.reset(options={"reset_mask": over})[0] for env in (ours, theirs)))
    assert ends > 10


def test_one_bad_action_moves_no_env():
    env, untouched = (gymnasium.make_vec(ID, 3) for _ in range(2))
    env.reset(seed=0), untouched.reset(seed=0)
    actions = ramming(3)[0]
    with pytest.raises(wrenchbench.InputError, match=r"In env 2, action\[1\] \(dy\) is nan"):
        env.step(np.where(np.arange(21).reshape(3, 7) == 15, np.nan, actions))
    with pytest.raises(wrenchbench.InputError, match=r"shape \(3, 7\), and these have shape \(7,\)"):
        env.step(actions[0])
    np.testing.assert_equal(env.step(actions)[0], untouched.step(actions)[0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"options": {"split": "test"}}, "Unknown reset option 'split'. A reset takes only twin, reset_mask"),
        ({"seed": [4, -1]}, "A seed is -1"),
        ({"seed": 0.5}, "A seed is 0.5"),
    ],
)
def test_a_bad_reset_resets_no_env(arguments, message):
    env, untouched = (gymnasium.make_vec(ID, 2, sensors=["proprio"]) for _ in range(2))
    env.reset(seed=0)
    untouched.reset(seed=0)
    with pytest.raises(wrenchbench.InputError, match=message):
        env.reset(**arguments)
    np.testing.assert_equal(env.step(np.ones((2, 7))), untouched.step(np.ones((2, 7))))


def test_the_vec_env_refuses_reset_options_once():
    envs = WrenchVecEnv("PegInsert", 2, sensors=["proprio"])
    envs.set_options([{}, {"split": "test"}])
    with pytest.raises(wrenchbench.InputError, match="Unknown reset option 'split'"):
        envs.reset()
    envs.reset()
    assert all(info["instruction"] for info in envs.reset_infos)


def test_attributes_are_set_for_all_envs_or_for_each():
    envs = gymnasium.make_vec(ID, 2)
    envs.set_attr("level", 3)
    assert envs.get_attr("level") == (3, 3)
    envs.set_attr("level", [1, 2])
    assert envs.get_attr("level") == (1, 2)
    with pytest.raises(wrenchbench.InputError, match="3 values of level for 2 envs"):
        envs.set_attr("level", [1, 2, 3])


@pytest.mark.parametrize("options", [{"sensor": "proprio"}, {"autoreset_mode": "Never"}, {"threads": 0}])
def test_a_vector_env_that_was_refused_still_closes(options):
    envs = WrenchVectorEnv.__new__(WrenchVectorEnv)
    with pytest.raises(wrenchbench.InputError):
        envs.__init__(2, task="PegInsert", **options)
    envs.close()
    assert envs.closed


def test_an_env_that_is_restored_after_its_end_goes_on():
    envs = gymnasium.make_vec(ID, 1, sensors=["proprio"], max_episode_steps=2)
    envs.reset(seed=0)
    (state,) = envs.call("get_state")
    first, _ = [envs.step(np.ones((1, 7))) for _ in range(2)]
    envs.call("set_state", state)
    np.testing.assert_equal(envs.step(np.ones((1, 7))), first)


def press_ctrl_c_within(rig, method, presses=1):
    """The signal comes just after the rig's next call of the method, when the env's own work is half done."""

    def once(*arguments):
        delattr(rig, method)
        result = getattr(rig, method)(*arguments)
        for _ in range(presses):
            signal.raise_signal(signal.SIGINT)
        return result

    setattr(rig, method, once)


@pytest.fixture
def ctrl_c_raises():
    """A test run in the background starts with the signal ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.usefixtures("ctrl_c_raises")
@pytest.mark.parametrize("interrupted", ["reset", "first step", "last step"])
@pytest.mark.parametrize("kind", ["NextStep", "SameStep", "sb3"])
def test_after_ctrl_c_the_envs_go_on_as_if_nothing_had_happened(kind, interrupted):
    def play(interrupt):
        options = {"sensors": ["proprio"], "threads": 1, "max_episode_steps": 3}
        if kind == "sb3":
            envs = WrenchVecEnv("PegInsert", 3, **options)
            envs.seed(0)
            vector = envs.vector
            calls = [envs.reset]
        else:
            envs = vector = gymnasium.make_vec(ID, 3, autoreset_mode=kind, **options)
            calls = [lambda: envs.reset(seed=0)]
        calls += [lambda: envs.step(np.full((3, 7), 0.1))] * 8
        when = {"reset": 0, "first step": 1, "last step": 3}[interrupted]
        for call in calls[:when]:
            call()
        if interrupt:
            press_ctrl_c_within(vector.envs[1].rig, "step" if when else "reset")
            with pytest.raises(KeyboardInterrupt):
                calls[when]()
        else:
            calls[when]()
        return repr([call() for call in calls[when + 1 :]])

    assert play(interrupt=True) == play(interrupt=False)


@pytest.mark.usefixtures("ctrl_c_raises")
def test_a_second_ctrl_c_ends_only_the_episode_that_it_cuts_short():
    envs, untouched = (gymnasium.make_vec(ID, 3, sensors=["proprio"], threads=1) for _ in range(2))
    actions = np.full((3, 7), 0.1)
    envs.reset(seed=0)
    press_ctrl_c_within(envs.envs[1].rig, "step", presses=2)
    with pytest.raises(KeyboardInterrupt):
        envs.step(actions)
    untouched.reset(seed=0)
    untouched.step(actions)
    untouched.step(actions)
    expected, _ = untouched.reset(options={"reset_mask": [False, True, False]})
    np.testing.assert_equal(envs.step(actions)[0], expected)


@pytest.mark.usefixtures("ctrl_c_raises")
def test_ctrl_c_while_the_handler_is_put_back_leaves_the_programs_own(monkeypatch):
    install = signal.signal

    def pressing_first(number, handler):
        if handler is signal.default_int_handler:
            signal.raise_signal(signal.SIGINT)
        return install(number, handler)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(signal, "signal", pressing_first)
        uninterrupted(list)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.usefixtures("ctrl_c_raises")
def test_a_programs_own_handler_runs_after_the_work():
    events = []
    before = signal.signal(signal.SIGINT, lambda *_: events.append("handler"))
    uninterrupted(lambda: (signal.raise_signal(signal.SIGINT), events.append("work")))
    signal.signal(signal.SIGINT, before)
    assert events == ["work", "handler"]


@pytest.mark.filterwarnings("ignore:.*(unconventional shape|CnnPolicy|image)")
def test_stable_baselines_checker_passes():
    check_env(make("PegInsert", **EVERYTHING))


def test_the_vec_env_equals_stable_baselines_own():
    ours = WrenchVecEnv("PegInsert", 3)
    theirs = DummyVecEnv([lambda: Monitor(make("PegInsert"))] * 3)
    ours.seed(5), theirs.seed(5)
    np.testing.assert_equal(ours.reset(), dict(theirs.reset()))
    ends = 0
    for actions in ramming(3):
        (seen, *rest, infos) = ours.step(actions)
        (wanted, *wanted_rest, wanted_infos) = theirs.step(actions)
        np.testing.assert_equal((seen, *rest), (dict(wanted), *wanted_rest))
        for info, other in ((infos[i], wanted_infos[i]) for i in np.flatnonzero(rest[1])):
            assert [info["episode"][key] for key in "rl"] == pytest.approx(
                [other["episode"][key] for key in "rl"], 1e-4
            )
            np.testing.assert_equal(info | {"episode": 0}, other | {"episode": 0})
            ends += 1
    assert ends > 5


@pytest.mark.parametrize("order", ["plain", "normalise first", "stack first"])
def test_a_model_acts_in_evaluation_as_it_does_in_training(order, tmp_path):
    env = WrenchVecEnv("PegInsert", 1, stiffness=300, **EVERYTHING)
    for wrapper in {"plain": "", "normalise first": "NS", "stack first": "SN"}[order]:
        env = VecFrameStack(env, 3) if wrapper == "S" else VecNormalize(env, norm_obs_keys=["proprio", "state"])
    extractor = {"features_extractor_class": FeelExtractor}
    model = PPO("MultiInputPolicy", env, n_steps=16, batch_size=16, n_epochs=1, policy_kwargs=extractor, seed=0).learn(
        16
    )
    if normalizer := model.get_vec_normalize_env():
        normalizer.training = False
        model.save(tmp_path / "model")
        with pytest.raises(wrenchbench.InputError, match="trained under a VecNormalize"):
            Agent(PPO.load(tmp_path / "model"))
    agent = Agent(model)
    trained = model.get_env()
    assert agent.env_kwargs["stiffness"] == 300
    single = make("PegInsert", **agent.env_kwargs)
    trained.seed(1)
    seen = trained.reset()
    (observation, _) = single.reset(seed=1)
    agent.reset("")
    for _ in range(5):
        action = model.predict(seen, deterministic=True)[0]
        np.testing.assert_allclose(agent.act(observation), action[0], atol=1e-7)
        seen = trained.step(action)[0]
        observation = single.step(action[0])[0]


def test_a_model_is_a_policy_here_on_workers_and_after_loading(tmp_path):
    model = SAC("MultiInputPolicy", WrenchVecEnv("PegInsert", 2, sensors=["wrist_wrench"]), buffer_size=10, seed=0)
    model.save(tmp_path / "model")
    here = wrenchbench.evaluate(model, "PegInsert", 11)
    assert here.env_kwargs["sensors"] == ["wrist_wrench"] and not any(record.is_fault for record in here.records)
    assert wrenchbench.evaluate(model, "PegInsert", 11, workers=2).records == here.records
    assert wrenchbench.evaluate(lambda: SAC.load(tmp_path / "model"), "PegInsert", 2).records == here.records[:2]


@pytest.mark.parametrize("sensor", ["wrist_wrench", "finger_wrench", "tactile_depth", "tactile_rgb"])
def test_the_extractor_tells_contact_from_none(sensor):
    env = make("PickPlace", sensors=[sensor])
    free, _ = env.reset(seed=0)
    *_, (_, held, _, _) = play_expert(env, 0, 55)
    torch.manual_seed(0)
    features = FeelExtractor(env.observation_space)(
        {sensor: torch.tensor(np.stack((free[sensor], held[sensor]))).float()}
    )
    assert features.shape == (2, 32) and (features[0] - features[1]).abs().max() > 1e-3
