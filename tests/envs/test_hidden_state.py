"""What a task with a hidden state builds on: the deadband, motor encoders, twins, commitment and model changes."""

import copy
import pickle

import mujoco
import numpy as np
import pytest
from support.sorting import Sort

import wrenchbench
from wrenchbench import InputError, World
from wrenchbench.controllers.deflection import Deflection
from wrenchbench.envs.sim.make import make_env
from wrenchbench.envs.sim.rendering.camera import Cameras
from wrenchbench.envs.vector import WrenchVectorEnv

STILL = np.zeros(7)
RIGHT = np.array([0, 1, 0, 0, 0, 0, 0.0])


def sort_env(**options):
    return make_env(Sort, **{"sensors": ["proprio", "state", "wrist_wrench", "joint_state"], **options})


def seed_with(heavy):
    env = sort_env()
    return next(seed for seed in range(20) if (env.reset(seed=seed)[0]["state"][0] > 1) == heavy)


def friction(env):
    return env.rig.world.model.geom("mat").friction[0]


@pytest.mark.parametrize(("load", "deadband", "felt"), [(1.5, 0.0, 1.5), (1.5, 2.0, 0.0), (5.0, 2.0, 3.0)])
def test_the_arm_gives_way_only_to_what_exceeds_the_deadband(load, deadband, felt):
    env = sort_env(deadband=deadband, noise=False)
    env.reset(seed=0)
    loads = env.rig.world.data.xfrc_applied
    loads[loads != 0] = -load
    for _ in range(60):
        env.rig.max_steps += 1
        observation, *_ = env.step(STILL)
    assert 1000 * (env.rig.command[2] - observation["proprio"][2]) == pytest.approx(felt, abs=0.01)
    assert np.linalg.norm(observation["wrist_wrench"][-1, :3]) == pytest.approx(load, abs=0.01)


@pytest.mark.parametrize("motor_encoders", [False, True])
def test_only_encoders_on_the_motors_hide_a_load_inside_the_deadband(motor_encoders):
    env = sort_env(motor_encoders=motor_encoders)
    seen = []
    for twin in (False, True):
        env.reset(seed=0, options={"twin": twin})
        seen.append([env.step(0.1 * RIGHT)[0] for _ in range(5)][-1])
    first, second = seen
    assert first["state"] != second["state"]
    assert np.array_equal(first["proprio"][:9], second["proprio"][:9]) == motor_encoders
    assert np.array_equal(first["joint_state"][:, :2], second["joint_state"][:, :2]) == motor_encoders


def test_motor_encoders_have_the_noise_of_the_sensor_model():
    def spread(noise):
        env = sort_env(noise=noise)
        env.reset(seed=0)
        return np.std([env.step(STILL)[0]["proprio"][[0, 1, 2, 9]].astype(float) for _ in range(40)], axis=0)

    assert spread(False).max() < 1e-7
    assert 5e-6 < spread(True).min() < spread(True).max() < 3e-5


def test_a_twin_differs_only_in_its_hidden_state():
    env = sort_env()
    tasks = []
    for options in (None, {"twin": True}, {"twin": False}, {"twin": True}):
        env.reset(seed=3, options=options)
        tasks.append(env.rig.task)
    assert all(np.array_equal(task.start, tasks[0].start) for task in tasks)
    assert tasks[0].load == tasks[2].load != tasks[1].load == tasks[3].load


def test_a_vector_env_has_the_same_twins():
    vector = WrenchVectorEnv(2, task=Sort, sensors=["state"])
    observations, _ = vector.reset(seed=3, options={"twin": True})
    assert observations["state"][1] == sort_env().reset(seed=4, options={"twin": True})[0]["state"]
    vector.close()


@pytest.mark.parametrize(
    ("task", "twin", "message"),
    [("PegInsert", True, "hidden state in `hide` has twins"), (Sort, "yes", "twin is 'yes'")],
)
def test_a_twin_that_cannot_be_had_is_refused(task, twin, message):
    with pytest.raises(InputError, match=message):
        make_env(task).reset(seed=0, options={"twin": twin})


@pytest.mark.parametrize("options", [{"deadband": -1}, {"deadband": np.nan}, {"deadband": "2"}, {"motor_encoders": 1}])
def test_bad_settings_of_the_rig_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        sort_env(**options)


@pytest.mark.parametrize(("heavy", "outcome"), [(True, (1.0, "")), (False, (0.0, "wrong_side"))])
def test_a_commitment_stands_whatever_follows_and_ends_the_episode_half_a_second_later(heavy, outcome):
    env = sort_env()
    env.reset(seed=seed_with(heavy))
    while not env.rig.task.committed:
        env.step(RIGHT)
    steps = [env.step(-RIGHT) for _ in range(10)]
    assert env.rig.world.tcp_position[1] < env.rig.task.start[1] - 0.02  # it has tried the other side too
    assert [step[2] for step in steps] == [False] * 9 + [True]
    assert [step[1] for step in steps] == [0.25] * 10
    assert (steps[-1][4]["score"], steps[-1][4]["failure"]) == outcome


def test_a_commitment_just_before_the_step_limit_counts():
    env = sort_env()
    env.reset(seed=seed_with(heavy=True))
    for _ in range(Sort.max_steps - 5):
        env.step(STILL)
    *_, info = [env.step(RIGHT) for _ in range(5)][-1]
    assert info["is_success"]


def test_a_change_of_the_model_is_kept_by_snapshots_and_undone_by_a_reset():
    env = sort_env()
    env.reset(seed=0)
    before = env.get_state()
    while not env.rig.task.committed:
        env.step(RIGHT)
    after = pickle.loads(pickle.dumps(env.get_state()))
    other = sort_env()
    other.set_state(after)
    assert friction(env) == friction(other) == friction(copy.deepcopy(env)) == 0.9
    env.set_state(before)
    other.reset(seed=1)
    assert friction(env) == friction(other) == 0.5


@pytest.mark.parametrize("kind", ["sphere", "capsule", "cylinder", "ellipsoid", "box"])
def test_a_resized_geom_is_drawn_as_one_that_was_compiled_so(kind):
    def world_with(size):
        world = World(
            f'<worldbody><geom name="it" class="look" type="{kind}" size="{size}" pos=".5 0 .1"/></worldbody>', 480
        )
        mujoco.mj_forward(world.model, world.data)
        return world

    def picture(world):
        return Cameras(world).snapshot("external", 64, 64).astype(int)

    small = world_with(".01 .01 .01")
    large = world_with(".05 .08 .03")
    before = picture(small)
    index = small.model.geom("it").id
    small.change("geom_size", index, large.model.geom_size[index])
    assert np.abs(picture(small) - picture(large)).max() <= 1 < np.abs(before - picture(large)).max()
    small.restore({})
    np.testing.assert_array_equal(picture(small), before)


def test_an_observing_script_feels_the_hidden_state_and_cannot_read_it():
    env = sort_env()
    expert = wrenchbench.make_expert(env)
    for heavy in (False, True):
        observation, info = env.reset(seed=seed_with(heavy))
        expert.reset(info["instruction"])
        while not env.over:
            observation, *_, info = env.step(expert.act(observation))
        assert info["is_success"]
    assert expert.task is None
    for read in (expert.force, expert.squeeze, lambda: expert.world.qpos, lambda: expert.env):
        with pytest.raises(AttributeError):
            read()


@pytest.mark.parametrize(("rig", "error"), [({}, 0.4), ({"motor_encoders": True, "noise": False}, 0.1)])
def test_poses_and_commands_give_away_the_force_without_a_deadband(rig, error):
    env = make_env("WhiteboardWipe", sensors=["proprio"], control="target", **rig)
    observation, info = env.reset(seed=0)
    expert = wrenchbench.make_expert(env)
    expert.reset(info["instruction"])
    deflection = Deflection(observation["proprio"])
    implied = []
    true = []
    while not env.over:
        action = expert.act(observation)
        observation, *_ = env.step(action)
        implied.append(deflection.wrench(action, observation["proprio"])[:3])
        true.append(env.rig.true_samples[:, 12:15].mean(axis=0))
    assert np.abs(true).max() > 5
    assert np.abs(np.subtract(implied, true)).mean() < error
