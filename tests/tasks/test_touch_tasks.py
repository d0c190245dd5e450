"""The rules and mechanisms of the visuotactile tasks."""

import math

import mujoco
import numpy as np
import pytest
from support import make
from support.episodes import expert_steps, repeat_until_over

from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.controllers.frames import rotation_matrix
from wrenchbench.envs.sensors import WRIST
from wrenchbench.envs.sim.world import DOWN
from wrenchbench.envs.tasks import bottle

HELD = ["LiftBottle", "PullKey", "InsertHole", "InsertHDMI", "InsertTube", "PullDrawer", "PressToaster"]


def start(task, seed=0, **options):
    env = make(task, sensors=["state"], **options)
    env.reset(seed=seed)
    return env, env.unwrapped.rig


def score_if_it_stays(rig):
    """Returns the score after the scene has been as it is now for just over half a second."""
    mujoco.mj_forward(rig.world.model, rig.world.data)
    for _ in range(11):
        verdict = rig.task.judge(rig.world)
    return verdict.score


@pytest.mark.parametrize("task", HELD)
def test_success_must_hold_for_half_a_second_without_a_break(task):
    env, rig = start(task)
    unmet = env.unwrapped.get_state()["rig"]["data"]
    assert expert_steps(env, seed=0)[-1].info["is_success"]
    met = env.unwrapped.get_state()["rig"]["data"]

    def scores(data, steps):
        mujoco.mj_copyData(rig.world.data, rig.world.model, data)
        return [rig.task.judge(rig.world).score for _ in range(steps)]

    assert scores(unmet, 1) + scores(met, 10) + scores(unmet, 1) + scores(met, 11) == [0] * 22 + [1]


@pytest.mark.parametrize(
    ("offset", "degrees", "score"),
    [
        ((0, 0, 0), 7, 1),
        ((0, 0, 0), 9, 0),
        ((-0.019, 0.099, 0), 0, 1),
        ((-0.021, 0, 0), 0, 0),
        ((0, -0.101, 0), 0, 0),
        ((0, 0, 0.0012), 0, 0),
    ],
)
def test_the_bottle_must_stand_on_the_table_near_the_wall(offset, degrees, score):
    _, rig = start("LiftBottle")
    rig.world.place("bottle", bottle.SPOT + offset, rotation_matrix(np.radians([degrees, 0.0, 0.0])))
    assert score_if_it_stays(rig) == score


@pytest.mark.parametrize(
    ("task", "depth", "degrees", "score"),
    [
        ("InsertHole", 0.041, 7, 1),
        ("InsertHole", 0.039, 0, 0),
        ("InsertHole", 0.045, 9, 0),
        ("InsertHDMI", 0.003, 14, 1),
        ("InsertHDMI", 0.0026, 0, 0),
        ("InsertHDMI", 0.005, 16, 0),
    ],
)
def test_an_insertion_must_be_deep_and_along_the_bore(task, depth, degrees, score):
    _, rig = start(task)
    task = rig.task
    world = rig.world
    rotation = task.axes @ rotation_matrix(np.radians([0.0, degrees, 0.0])) @ DOWN
    origin = task.mouth - depth * task.axes[:, 2] - task.length * rotation[:, 2]
    world.place("peg", origin, rotation)
    world.place_hand(origin, rotation, task.width)
    assert score_if_it_stays(rig) == score


def test_the_hole_leans_either_way_and_stops_an_upright_tube():
    leans = set()
    for seed in range(6):
        env, rig = start("InsertHole", seed, rotational_stiffness=500.0)
        leans.add(round(math.degrees(math.asin(rig.task.axes[0, 2]))))
        ending = repeat_until_over(env, [0, 0, -0.05, 0, 0, 0, 0])
        tip_height = ending.observation["state"][2]
        assert ending.info["failure"] == "force_limit"
        assert tip_height > -0.025
    assert leans == {-30, 30}


@pytest.mark.parametrize(("angle", "rises"), [(0.0, True), (0.05, True), (-0.2, False), (0.135, False), (-1.0, False)])
def test_the_key_leaves_only_along_the_slot(angle, rises):
    env, rig = start("PullKey", rotational_stiffness=100.0)
    for _ in range(70):
        _, key_angle, _ = rig.task.joints(rig.world)
        yaw = np.clip(4 * (angle - key_angle), -0.6, 0.6)
        env.step([0, 0, 0, 0, 0, yaw, 0])
    ending = repeat_until_over(env, [0, 0, 0.03, 0, 0, 0, 0])
    assert ending.outcome == ((1, "") if rises else (0, "force_limit"))


def test_forcing_the_key_past_its_stop_turns_the_lock_and_fails():
    env, _ = start("PullKey")
    ending = repeat_until_over(env, [0, 0, 0, 0, 0, 0.4, 0])
    assert ending.terminated
    assert ending.outcome == (0, "lock_turned")


@pytest.mark.parametrize("task", ["PullDrawer", "PressToaster"])
def test_holding_a_handle_takes_the_force_of_its_spring(task):
    env, rig = start(task)
    forces = {}
    for seed in range(8):
        for _ in play_expert(env, seed):
            if rig.task.opened(rig.world) < 0.8:
                _, force_y, force_z = rig.true_samples[-1, WRIST : WRIST + 3]  # The fingers close along x.
                force = math.hypot(force_y, force_z)
        forces[rig.world.model.tendon_stiffness[0]] = force
    springs = sorted(forces)
    slope, _ = np.polyfit(springs, [forces[spring] for spring in springs], deg=1)
    assert len(springs) == 3
    assert slope == pytest.approx(0.8 * rig.task.travel + rig.task.preload, rel=0.3)
