"""The bent bores: the side force that reveals the bends, and the rules that keep it out of the poses."""

import numpy as np
import pytest
from support import make
from support.episodes import expert_steps, repeat_until_over

import wrenchbench
from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.admittance import DEADBAND_LEVER
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.envs.sim import native
from wrenchbench.envs.sim.rig import draw_episode
from wrenchbench.envs.tasks.hidden_force.bore_scene import AXIAL_STIFFNESS, STEM_RADIUS
from wrenchbench.envs.tasks.hidden_force.bore_scripts import PROBE_WEIGHT

pytestmark = pytest.mark.parametrize("task", ["BentBore", "SquareBentBore"])
STILL = np.zeros(7)


def started(task, steps=0, twin=False, **options):
    """An env in which the expert has taken some steps."""
    env = make(task, sensors=["proprio", "wrist_wrench"], **options).unwrapped
    if steps:
        list(play_expert(env, 0, steps))
    else:
        env.reset(seed=0, options={"twin": twin})
    return env


def shift(env, x=0.0, y=0.0, z=0.0):
    """The delta action that moves the hand by these metres along the bore's axes."""
    return np.append(env.rig.task.bore.axes @ (x, y, z), np.zeros(4)) / cmd.MOVE_SCALE


def head(env):
    return env.rig.task.head_position(env.rig.world)


def go_to(env, place, steps=20):
    """Takes the head to a place in the bore's frame, if nothing is in the way, and lets it settle."""
    action = shift(env, *(np.array(place) - head(env)) / steps)
    for each in [action] * steps + [STILL] * 6:
        observation, *_ = env.step(each)
    return observation


def felt(env, observation):
    """The wrist's force without the probe's weight, in the bore's axes."""
    force = env.rig.world.tcp_rotation @ observation["wrist_wrench"][-1, :3]
    return (force - PROBE_WEIGHT) @ env.rig.task.bore.axes


def play(env, script, seed, amend=lambda action: action):
    """Plays a script's episode, with each of its actions amended, and returns the last `info`."""
    observation, info = env.reset(seed=seed)
    script = script.for_env(env)
    script.reset(info["instruction"], seed)
    while not env.unwrapped.over:
        observation, *_, info = env.step(amend(script.act(observation)))
    return info


@pytest.mark.parametrize("physics_hz", [480, 960])
def test_the_wrist_feels_the_stems_stiffness_times_its_bend(task, physics_hz):
    env = started(task, noise=False, physics_hz=physics_hz)
    env.rig.task.offsets[:] = 0.0
    env.rig.task.arrange(env.rig.world)
    bore = env.rig.task.bore
    go_to(env, (0.0, 0.0, -bore.head_radius))
    go_to(env, (0.0, 0.0, 2 * bore.pitch))
    force = felt(env, go_to(env, (bore.clearance + 0.002, 0.0, 2 * bore.pitch)))
    assert force[0] == pytest.approx(-0.002 * bore.stem_stiffness, rel=0.1)
    assert force == pytest.approx(env.rig.task.truth(env.rig.world), abs=0.01)


def test_the_cue_and_the_expert_survive_a_doubled_physics_rate(task):
    def forces(physics_hz, seed):
        steps = expert_steps(make(task, sensors=["wrist_wrench"], noise=False, physics_hz=physics_hz), seed)
        assert steps[-1].info["is_success"]
        means = np.array([step.observation["wrist_wrench"][:, :3].mean(axis=0) for step in steps[:75]])
        return means - means[0]

    for seed in range(4):
        usual = forces(480, seed)
        doubled = forces(960, seed)
        assert np.linalg.norm(usual, axis=1).max() > 0.4
        assert np.linalg.norm(doubled - usual) < 0.15 * np.linalg.norm(usual)


def test_the_expert_succeeds_on_a_cue_that_is_refreshed_with_the_camera(task):
    class Late(task_class(task).scripts["expert"]):
        def begin(self):
            super().begin()
            self.cues = []

        def feel(self, wrenches):
            self.cues.append(super().feel(wrenches))
            if len(self.cues) % STEPS_PER_FRAME == 1:
                self.held = np.mean(self.cues[-STEPS_PER_FRAME:], axis=0)
            return self.held

    assert wrenchbench.evaluate(Late(), task, 8, split="validation", workers=1).score >= 0.85


def test_a_straight_stem_fits_through_every_bore_and_the_head_through_every_bend(task):
    bore = task_class(task).bore
    reach = bore.head_radius + bore.clearance
    norm = np.inf if bore.sides == 4 else 2
    for seed in range(200):
        offsets = draw_episode(task_class(task), "train", seed)[0].offsets
        apart = np.linalg.norm(offsets[:, None] - offsets, norm, axis=2)
        assert apart.max() + STEM_RADIUS < reach
        slope = np.diagonal(apart, 1).max() / bore.pitch
        assert (reach + bore.ridge_radius) * np.cos(np.arctan(slope)) > bore.head_radius + bore.ridge_radius


def test_every_load_that_the_stem_survives_lies_inside_the_deadband(task):
    found = task_class(task)
    bore = found.bore
    weight = np.linalg.norm(PROBE_WEIGHT)
    longest_lever = np.hypot(bore.stem_length + bore.head_radius / 2, 1.5 * bore.head_radius)
    assert bore.strength + weight < found.deadband
    assert bore.strength * longest_lever < found.deadband * DEADBAND_LEVER


def test_twins_fed_straight_report_the_same_poses_until_one_breaks(task):
    pair = [started(task, twin=twin) for twin in (False, True)]
    for env in pair:
        go_to(env, (0.0, 0.0, -env.rig.task.bore.head_radius))
    differences = []
    while True:
        first, second = [env.step(shift(env, z=0.0007))[0] for env in pair]
        if any(env.over for env in pair):
            break
        assert np.array_equal(first["proprio"][: cmd.WIDTH], second["proprio"][: cmd.WIDTH])
        assert first["proprio"][cmd.WIDTH] == pytest.approx(second["proprio"][cmd.WIDTH], abs=5e-9)
        differences.append(np.abs(first["wrist_wrench"] - second["wrist_wrench"]).max())
    assert max(differences) > 0.5


@pytest.mark.parametrize(("deadband", "failure"), [(2.0, "broken"), (0.0, "")])
def test_a_wholly_soft_arm_follows_the_bore_only_without_the_deadband(task, deadband, failure):
    env = started(task, control="target", deadband=deadband)
    env.rig.max_steps = 600
    bore = env.rig.task.bore
    stem = bore.axes[:, 2]

    def soften(action):
        if head(env)[2] > 0.0:
            action[cmd.STIFF] = 0.0
            action[cmd.SOFT_DIRECTION : cmd.ROTATIONAL] = stem @ bore.hand
            action[cmd.ROTATIONAL] = 500.0
        return action

    numb = task_class(task).scripts["expert"](settings={"feed": 0.0003, "give": 0.0, "stall": np.inf})
    assert play(env, numb, seed=0, amend=soften)["failure"] == failure


@pytest.mark.parametrize(("share", "failure"), [(0.8, "missed_bore"), (1.3, "broken")])
def test_pressing_the_head_on_the_fixture_breaks_the_stem_at_its_strength(task, share, failure):
    env = started(task)
    bore = env.rig.task.bore
    go_to(env, (0.0, 0.0, -0.03))
    go_to(env, (3.2 * bore.head_radius, 0.0, -0.03), steps=8)
    press = 0.03 - bore.head_radius + share * bore.strength / AXIAL_STIFFNESS
    for _ in range(30):
        if not env.over:
            *_, info = env.step(shift(env, z=press / 30))
    if not env.over:
        info = repeat_until_over(env, STILL).info
    assert (info["score"], info["failure"]) == (0.0, failure)


def test_a_jab_that_is_over_by_the_steps_end_breaks_the_stem(task):
    env = started(task)
    world = env.rig.world
    pushes = iter([2.5] * 6)  # N, in the step's first physics ticks

    def jab():
        world.data.xfrc_applied[env.rig.task.head, :3] = -next(pushes, 0.0) * env.rig.task.bore.axes[:, 2]

    with native.watching_ticks(env.rig, jab):
        *_, info = env.step(STILL)
    assert AXIAL_STIFFNESS * abs(world.qpos[-1]) < 0.1
    assert info["failure"] == "broken"


def test_leaning_the_hand_on_something_is_a_failure(task):
    env = started(task)
    world = env.rig.world
    world.data.xfrc_applied[world.model.body("left_finger").id, 2] = 0.5
    assert repeat_until_over(env, STILL).outcome == (0.0, "bumped")


def test_a_loose_grip_is_a_failure(task):
    env = started(task, control="target")
    action = env.rig.command.copy()
    action[cmd.GRIP_FORCE] = 5.0
    assert repeat_until_over(env, action).outcome == (0.0, "let_go")


def test_stopping_halfway_is_a_failure(task):
    assert repeat_until_over(started(task, steps=45), STILL).outcome == (0.0, "not_home")
