"""The force ladder and its blind scripts."""

import numpy as np
import pytest

import wrenchbench
from wrenchbench.benchmarks.scoring import ladder
from wrenchbench.benchmarks.suites.schema import load_suite
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.rollout import prepare, run_episode

pytestmark = pytest.mark.slow


def test_the_ladder_has_every_task_with_a_blind_script():
    with_scripts = {task for task in wrenchbench.tasks() if "blind" in task_class(task).scripts}
    assert set(load_suite("force_ladder").tasks) == with_scripts and len(with_scripts) == 35


@pytest.mark.parametrize("task", ["OpenDrawer", "OpenCupboard"])
def test_the_compliant_opener_does_not_trip_the_stop_as_it_takes_the_handle(task):
    script = task_class(task).scripts["blind"](load_suite("force_ladder").scripts["compliant"][task])
    assert wrenchbench.evaluate(script, task, 10, split="validation").score >= 0.9


@pytest.mark.parametrize("task", load_suite("force_ladder").tasks)
@pytest.mark.parametrize("rung", ladder.RUNGS)
def test_blind_scripts_never_read_a_force(task, rung):
    settings = load_suite("force_ladder").scripts[rung][task]
    script = task_class(task).scripts["blind"](settings)
    deafening = wrenchbench.SensorModel(force_noise=30.0, torque_noise=3.0)
    for seed in range(1 if task == "Scoop" else 2):
        record = run_episode(*prepare(script, task, "validation"), seed)
        assert not record.is_fault
        assert record == run_episode(*prepare(script, task, "validation", noise=deafening), seed)


def test_a_blind_script_does_not_follow_what_it_has_not_moved_itself():
    def actions(nudge):
        script = task_class("PushDisc").scripts["blind"](load_suite("force_ladder").scripts["rigid"]["PushDisc"])
        env, script = prepare(script, "PushDisc", "validation", yielding=False, motor_encoders=True)
        observation, info = env.reset(seed=0)
        script.reset(info["instruction"])
        world = env.unwrapped.rig.world
        world.qpos[world.model.jnt_qposadr[world.model.body("thing").jntadr[0]] + 1] += nudge
        given = []
        for _ in range(12):
            given.append(script.act(observation)[:9])
            observation, *_ = env.step(np.append(given[-1], env.unwrapped.rig.command[9:]))
        return np.array(given)

    np.testing.assert_array_equal(actions(0.0), actions(0.05))


@pytest.mark.parametrize("task", wrenchbench.tasks("hidden_force"))
def test_a_blind_script_does_the_same_in_twins(task):
    script = task_class(task).scripts["blind"](load_suite("force_ladder").scripts["rigid"][task])
    env, script = prepare(script, task, "validation", yielding=False)

    def commanded_poses(twin):
        observation, info = env.reset(seed=0, options={"twin": twin})
        script.reset(info["instruction"])
        poses = []
        while not env.unwrapped.over:
            action = script.act(observation)
            poses.append(action[:9])
            observation, *_ = env.step(action)
        return poses

    both = np.array(list(zip(commanded_poses(False), commanded_poses(True), strict=False)))
    assert len(both) > 15
    np.testing.assert_array_equal(both[:, 0], both[:, 1])


def test_the_search_finds_a_compliant_script_that_wipes():
    settings = ladder.search("VaseWipe", "compliant", 1, ((2, None, 2), (0, 0.0, 4)))
    assert (
        wrenchbench.evaluate(
            task_class("VaseWipe").scripts["blind"](settings), "VaseWipe", 10, split="validation"
        ).score
        > 0.6
    )
