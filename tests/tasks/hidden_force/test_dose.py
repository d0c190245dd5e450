"""The dosing tasks: the weight as a cue, what must not show it, and each way to fail."""

import numpy as np
import pytest

from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.dynamics import GRAVITY
from wrenchbench.envs.sim.make import make_env
from wrenchbench.envs.tasks.hidden_force.dose import TOLERANCE, Dose, PourOff

pytestmark = pytest.mark.parametrize("task", [Dose, PourOff])

STILL = np.zeros(7)


def filled(task, mass, **options):
    """An env at the start of one and the same episode, whose vessel holds this mass."""

    def hide(self, rng):
        self.full_mass = mass

    env = make_env(type(task.__name__, (task,), {"hide": hide}), sensors=["proprio", "wrist_wrench"], **options)
    env.reset(seed=1)
    return env


def extremes(task, **options):
    return [filled(task, mass, **options) for mass in (task.vessel.dose, task.vessel.heaviest)]


def turn(axis, angle):
    return np.concatenate((np.zeros(3), np.multiply(axis, angle), [0.0])) / cmd.MOVE_SCALE


def repeat(env, action, steps):
    return [env.step(action)[0] for _ in range(steps)][-1]


def outcome(env, act):
    while not env.over:
        *_, info = env.step(act())
    return info["score"], info["failure"]


def play(env, script, seed=0):
    script = script.for_env(env)
    script.reset("", seed)
    return outcome(env, lambda: script.act({}))


def mean_score(script, task, episodes, **options):
    env = make_env(task, sensors=["proprio"], **options)
    scores = []
    for seed in range(episodes):
        env.reset(seed=seed)
        scores.append(play(env, script, seed)[0])
    return np.mean(scores)


@pytest.mark.parametrize("physics_hz", [480, 960])
def test_the_wrist_feels_the_weight_of_what_is_left_on_its_lever(task, physics_hz):
    vessel = task.vessel
    env = filled(task, 0.12, noise=False, physics_hz=physics_hz)
    repeat(env, turn(vessel.tilt_axis, vessel.tilt_for(0.6) / 25), 25)
    observation = repeat(env, STILL, 20)
    world = env.rig.world
    force, torque = observation["wrist_wrench"][-1].reshape(2, 3) @ world.tcp_rotation.T
    weight = (0.0, 0.0, -GRAVITY * (vessel.mass + 0.6 * 0.12))
    lever = world.body_position[world.model.body("vessel").id] - world.tcp_position
    np.testing.assert_allclose(force, weight, atol=0.01)
    np.testing.assert_allclose(torque, np.cross(lever, weight), atol=0.001)
    np.testing.assert_allclose(world.tcp_position + lever, env.rig.task.pose.centre, atol=0.0005)

    expert = task.scripts["expert"]().for_env(env)
    expert.reset("")
    expert.act({})
    assert expert.cue == pytest.approx(env.rig.task.truth(world), abs=0.005)


def test_nothing_runs_out_below_the_first_tilt_and_nothing_comes_back(task):
    env = filled(task, task.vessel.heaviest)
    axis = task.vessel.tilt_axis
    repeat(env, turn(axis, 0.09 * task.vessel.first_tilt), 10)
    repeat(env, STILL, 5)
    assert env.rig.task.fill == 1.0
    repeat(env, turn(axis, 0.02), 10)
    repeat(env, turn(axis, -0.02), 10)
    poured_to = env.rig.task.fill
    repeat(env, turn(axis, -0.01), 10)
    assert env.rig.task.fill == poured_to < 0.9


def test_the_pose_the_width_and_the_sag_are_the_same_for_the_lightest_and_the_heaviest(task):
    readings = []
    for env in extremes(task, control="target"):
        env.rig.task.commit = lambda failure: None  # The lightest would soon have too little.
        script = task.scripts["blind"]({"fill": 0.4, "wait": 100}).for_env(env)
        script.reset("")
        for _ in range(100):
            action = script.act({})
            action[cmd.GRIP_FORCE] = 9.0  # N, nearly the least that is allowed
            proprio = env.step(action)[0]["proprio"]
        world = env.rig.world
        centre = world.body_position[world.model.body("vessel").id]
        readings.append(np.append(proprio[: cmd.WIDTH + 1], (centre - world.tcp_position) @ world.tcp_rotation))
        assert env.rig.task.fill == pytest.approx(0.4, abs=0.01)
    difference = np.abs(np.subtract(*readings))
    assert difference.max() < 2e-5
    assert difference[cmd.WIDTH] < 3e-7


@pytest.mark.parametrize("physics_hz", [480, 960])
def test_shaking_fails_before_the_load_leaves_the_deadband(task, physics_hz):
    env = filled(task, task.vessel.heaviest, physics_hz=physics_hz, control="target")
    start = env.rig.command.copy()
    loads = []
    while not env.rig.task.committed:
        action = start.copy()
        action[cmd.STIFF] = action[cmd.SOFT] = 1e5
        swing = min(0.02 * len(loads), 1.0) * (-1) ** len(loads)
        action[cmd.POSITION + 2] += 0.005 * swing
        action[cmd.WRENCH : cmd.WRENCH + 3] = -100.0 * swing * env.rig.world.tcp_rotation[2]
        action[cmd.WRENCH + 3] = 8.0 * swing
        env.step(action)
        loads.append(np.linalg.norm(env.rig.true_samples[:, 12:18].reshape(-1, 2, 3), axis=2).max(axis=0))
    force, torque = np.max(loads[:-1], axis=0)
    assert 1.6 < force < 2.0
    assert torque < 0.2
    assert outcome(env, lambda: start) == (0.0, "jolted")


@pytest.mark.parametrize(
    ("error", "failure"), [(-0.002, "too_little"), (0.002, ""), (0.01, ""), (0.014, "too_much")], ids=str
)
def test_only_a_dose_within_the_tolerance_scores(task, error, failure):
    left = task.vessel.dose - TOLERANCE + error
    script = task.scripts["blind"]({"fill": left / 0.1, "wait": 20})
    assert play(filled(task, 0.1), script) == (0.0 if failure else 1.0, failure)


def test_pouring_beside_the_basin_is_a_spill(task):
    env = filled(task, task.vessel.heaviest)
    repeat(env, [0, -0.5, 0, 0, 0, 0, 0], 25)
    assert outcome(env, lambda: turn(task.vessel.tilt_axis, 0.02)) == (0.0, "spilled")
    assert env.rig.task.spilled > 0.02


def test_leaning_any_other_way_is_a_spill(task):
    for axis in (task.vessel.pouring_direction, -task.vessel.tilt_axis):
        env = filled(task, task.vessel.heaviest)
        assert outcome(env, lambda axis=axis: turn(axis, 0.01)) == (0.0, "spilled")


def test_touching_anything_fails(task):
    assert outcome(filled(task, 0.1), lambda: [0, 0, -0.1, 0, 0, 0, 0]) == (0.0, "bumped")


def test_loosening_the_grip_fails(task):
    assert outcome(filled(task, 0.1), lambda: [0, 0, 0, 0, 0, 0, 0.05]) == (0.0, "loose_grip")


def test_a_dose_must_be_delivered(task):
    assert outcome(filled(task, task.vessel.dose), lambda: STILL) == (0.0, "not_delivered")


def test_the_camera_sees_the_contents_shrink_and_a_reset_refills_them(task):
    env = filled(task, task.vessel.heaviest)
    model = env.rig.world.model
    in_vessel = [model.geom(name).id for name in task.drawn_geoms[2:]]

    def pixels(geoms):
        return np.isin(env.rig.cameras.depth("wrist", 96, 96)[1], geoms).sum()

    full = pixels(in_vessel)
    assert pixels(model.geom("stream").id) == 0
    repeat(env, turn(task.vessel.tilt_axis, 0.02), 20)
    assert pixels(model.geom("stream").id) > 5
    repeat(env, turn(task.vessel.tilt_axis, 0.02), 12)
    assert 0 < pixels(in_vessel) < 0.8 * full
    env.reset(seed=1)
    assert pixels(in_vessel) == full


def test_the_expert_succeeds_at_twice_the_physics_rate(task):
    assert mean_score(task.scripts["expert"](), task, 10, physics_hz=960) >= 0.9


def test_the_expert_succeeds_when_it_is_disturbed(task):
    assert mean_score(task.scripts["expert"](disturbed=True), task, 20) >= 0.85


def test_the_expert_succeeds_if_it_learns_the_weight_only_five_times_a_second(task):
    class Slow(task.scripts["expert"]):
        def feel(self, wrenches):
            weight = super().feel(wrenches)
            return weight if self.step % 4 == 3 else self.cue

    assert mean_score(Slow(), task, 20) >= 0.85
