"""The rig against known loads and closed forms."""

import time

import mujoco
import numpy as np
import pytest
from support import make, presses

import wrenchbench
from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.controllers.command import drag
from wrenchbench.controllers.frames import rotation_matrix
from wrenchbench.envs.sensors import SensorModel
from wrenchbench.envs.sim.native import watching_ticks
from wrenchbench.envs.sim.rig import PHYSICS_HZ
from wrenchbench.envs.sim.stepping import HAND, LEFT_FINGER, RIGHT_FINGER
from wrenchbench.envs.sim.world import DOWN
from wrenchbench.envs.tasks.wipe import FELT_DEPTH
from wrenchbench.envs.tasks.wipe_scripts import facing

FELT = ["proprio", "wrist_wrench", "finger_wrench", "joint_state"]
WIPING = ["WhiteboardWipe", "VaseWipe"]
PEGS = ["PegInsert", "PegInsertDiverse"]
RIGID = {"stiffness": 1e5, "rotational_stiffness": 500.0}
ERASER_WEIGHT = 0.07 * 9.81
every_task = pytest.mark.parametrize("task", wrenchbench.tasks())


def start(task, seed=0, **options):
    env = make(task, **{"sensors": FELT, "control": "target", "noise": False, **options})
    env.reset(seed=seed)
    env.unwrapped.rig.max_steps = 10_000
    return env, env.unwrapped.rig


def hold(env, action, steps):
    for _ in range(steps):
        observation, *_ = env.step(action)
    return observation


def empty_handed(task):
    """The task's scene with the hand open, high up, and nothing that can touch it."""
    env, rig = start(task)
    rig.task.judge = lambda world: wrenchbench.envs.rig.Verdict()
    rig.world.model.geom_contype[:] = 0
    action = wrenchbench.target_action((0.45, 0.0, 0.4), DOWN, 0.06, **RIGID)
    hold(env, action, 40)
    return env, rig, action


@every_task
def test_an_empty_hand_reads_nothing_in_any_orientation(task):
    env, _, _ = empty_handed(task)
    for rotvec in np.random.default_rng(0).uniform(-0.8, 0.8, (20, 3)):
        rotation = rotation_matrix(rotvec) @ DOWN
        observation = hold(env, wrenchbench.target_action((0.45, 0.0, 0.4), rotation, 0.06, **RIGID), 35)
        np.testing.assert_allclose(observation["proprio"][3:9], rotation[:, :2].T.ravel(), atol=0.01)
        assert np.abs(observation["wrist_wrench"]).max() < 0.05 and np.abs(observation["finger_wrench"]).max() < 0.05


@every_task
def test_a_known_load_on_each_axis_reads_true(task):
    env, rig, action = empty_handed(task)
    world = rig.world
    for body, finger in ((HAND, None), (LEFT_FINGER, 0), (RIGHT_FINGER, 1)):
        for load in np.diag([4.0, 4.0, 4.0, 0.3, 0.3, 0.3]):
            world.data.xfrc_applied[:] = 0
            world.data.xfrc_applied[body] = load
            observation = hold(env, action, 6)
            torque = load[3:] + np.cross(world.data.xipos[body] - world.tcp_position, load[:3])
            expected = np.append(load[:3] @ DOWN, torque @ DOWN)
            fingers = np.zeros((2, 6))
            if finger is not None:
                fingers[finger] = expected
            np.testing.assert_allclose(observation["wrist_wrench"][-1], expected, atol=0.01 * load.max())
            np.testing.assert_allclose(observation["finger_wrench"][:, -1], fingers, atol=0.01 * load.max())


@every_task
def test_wrenches_are_the_sum_of_the_same_steps_contacts(task):
    env, rig = start(task, sensors=["wrist_wrench"])
    world = rig.world
    forces = []

    def sum_contacts():
        total = np.zeros(3)
        local = np.zeros(6)
        on_hand = np.isin(world.model.geom_bodyid[world.data.contact.geom], (HAND, LEFT_FINGER, RIGHT_FINGER))
        for index in np.flatnonzero(on_hand.any(axis=1)):
            mujoco.mj_contactForce(world.model, world.data, index, local)
            total += (1 if on_hand[index, 1] else -1) * local[:3] @ world.data.contact.frame[index].reshape(3, 3)
        forces.append(total @ world.tcp_rotation)

    with watching_ticks(rig, sum_contacts):
        measured = np.concatenate([step[1]["wrist_wrench"][:, :3] for step in play_expert(env, 0, 70)])
    means = np.reshape(forces, (-1, PHYSICS_HZ // 120, 3)).mean(axis=1)
    assert np.abs(measured).max() > (2 if presses(task) else 0.3)
    np.testing.assert_allclose(measured, means[-len(measured) - 1 : -1], atol=1e-4)  # one sample late


@pytest.mark.parametrize("grip", [5.0, 20.0, 30.0])
def test_the_grip_force_and_a_held_objects_weight_show(grip):
    env, rig = start("PegInsert")
    observation = hold(env, wrenchbench.target_action(rig.proprio[:3], DOWN, 0.0, grip_force=grip, **RIGID), 10)
    np.testing.assert_allclose(observation["finger_wrench"][:, -1, 0], (grip, -grip), rtol=0.01)
    np.testing.assert_allclose(observation["wrist_wrench"][-1, :3], (0, 0, 0.07 * 9.81), atol=0.005)
    assert 0.0005 < (0.024 - observation["proprio"][9]) / 2 < 0.0015  # the gel's indentation


@pytest.mark.parametrize(("grip", "slip"), [(20.0, (0, 0.0007)), (1.0, (0.02, 1))])
def test_things_are_held_by_friction_alone(grip, slip):
    env, rig = start("PegInsert")
    rig.task.judge = lambda world: wrenchbench.envs.rig.Verdict()
    before = rig.world.body_position[rig.task.peg, 2]
    rig.world.data.xfrc_applied[rig.task.peg, 2] = -4.0
    action = wrenchbench.target_action(rig.proprio[:3], DOWN, 0.0, grip_force=grip, **RIGID)
    for _ in range(200):
        if before - rig.world.body_position[rig.task.peg, 2] > 0.02 or env.step(action)[2]:
            break
    assert slip[0] < before - rig.world.body_position[rig.task.peg, 2] < slip[1]


def test_joint_torques_carry_gravity_and_a_load():
    env, rig, action = empty_handed("PickPlace")
    world = rig.world
    world.data.xfrc_applied[HAND, 2] = -15.0
    angle, velocity, torque = hold(env, action, 60)["joint_state"][-1]
    jacobian = np.zeros((3, world.model.nv))
    mujoco.mj_jacBodyCom(world.model, world.data, jacobian, None, HAND)
    np.testing.assert_allclose(torque, world.data.qfrc_bias[:6] + 15.0 * jacobian[2, :6], atol=0.02)
    np.testing.assert_allclose(angle, world.qpos[:6], atol=1e-5)
    assert np.abs(velocity).max() < 1e-3


def wipe(task, seed, force, speed, **options):
    """Lays the felt on the drawing, presses with `force`, and slides along it at `speed` for a second.

    Returns the force on the felt in tool axes at 120 Hz, the share of the ink that went meanwhile, and the last info.
    """
    env, rig = start(task, seed, **options)
    scene = rig.task
    forces = []
    lever = FELT_DEPTH * np.array([0, 0, 1.0])

    def go(station, lift, press):
        point = scene.point(station)
        ahead = scene.point(station + speed / 20 * bool(forces))
        rotation = facing(scene.normal(point))
        turn = np.cross(scene.normal(point), scene.normal(ahead))
        move = np.append((ahead - point - np.cross(turn, rotation @ lever)) @ rotation, turn @ rotation)
        expected = drag(move) + (0, 0, -press + ERASER_WEIGHT * bool(press), 0, 0, 0)
        position = point + lift * scene.normal(point) - rotation @ lever
        return env.step(
            wrenchbench.target_action(
                position, rotation, 0.0, stiffness=3000, soft_stiffness=0 if press else 3000, wrench=expected
            )
        )

    for lift in [0.03] * 30 + [0.001] * 15:
        go(-speed / 2, lift, 0.0)
    for press in np.minimum(np.arange(2, 42), force):
        _, _, terminated, _, info = go(-speed / 2, 0.0, press)
        if terminated:
            return None, 0.0, info
    before = scene.removed
    for step in range(20):
        observation, _, terminated, _, info = go(speed * (step / 20 - 0.5), 0.0, force)
        forces.append(observation["wrist_wrench"][:, :3] + ERASER_WEIGHT * rig.world.tcp_rotation[2])
        if terminated:
            break
    return np.concatenate(forces), scene.removed - before, info


def holding_seeds(task):
    env, rig = start(task)
    return [seed for seed in range(6) if env.reset(seed=seed) and rig.task.starts_holding]


@pytest.mark.parametrize("task", WIPING)
def test_a_steady_wipe_is_smooth(task):
    for seed in holding_seeds(task):
        normal = -wipe(task, seed, 5.0, 0.05)[0][:, 2]
        assert normal.min() > 2.5 and normal.std() < 0.1 * normal.mean() and normal.mean() == pytest.approx(5, abs=0.5)


@pytest.mark.parametrize("task", WIPING)
def test_marks_go_only_with_pressure_and_sliding(task):
    seed = holding_seeds(task)[0]
    assert wipe(task, seed, 8.0, 0.05)[1] > 0.5
    assert wipe(task, seed, 2.0, 0.05)[1] == 0
    assert wipe(task, seed, 15.0, 0.0)[1] < 0.005
    info = wipe(task, seed, 25.0, 0.05)[2]
    assert (info["score"], info["failure"]) == (0, "force_limit")


def steady_forces(task, seed, actions):
    """The normal and the sideways force at the end of the same commands, at the usual step and at half of it."""
    forces = []
    for hz in (PHYSICS_HZ, 2 * PHYSICS_HZ):
        env, _ = start(task, seed, physics_hz=hz)
        x, y, z = np.mean([env.step(action)[0]["wrist_wrench"][:, :3] for action in actions][-6:], axis=(0, 1))
        forces.append((-z, np.hypot(x, y)))
    return forces


@pytest.mark.parametrize("task", WIPING)
def test_halving_the_step_leaves_sliding_forces_alone(task):
    usual, halved = steady_forces(task, 0, [step[0] for step in play_expert(start(task)[0], 0)][:-3])
    assert usual[0] > 3 and usual[1] > 0.2
    np.testing.assert_allclose(halved, usual, rtol=0.05)


@pytest.mark.parametrize("task", PEGS)
def test_halving_the_step_leaves_a_jams_force_alone(task):
    for seed in range(4):
        scene = start(task, seed)[1].task
        heights = scene.length + np.append(np.linspace(0.03, -0.018, 80), np.full(30, -0.018))
        push = [
            wrenchbench.target_action(scene.mouth + (0, 0, z), scene.heading @ DOWN, 0.0, stiffness=600)
            for z in heights
        ]
        usual, halved = steady_forces(task, seed, push)
        assert usual[0] > 3 and halved[0] == pytest.approx(usual[0], rel=0.05)


@pytest.mark.parametrize("task", PEGS)
def test_a_peg_at_top_speed_sinks_in_under_half_a_millimetre(task):
    env, rig = start(task)
    depths = []

    def note_depth():
        contact = rig.world.data.contact
        depths.extend(-contact.dist[(contact.geom == rig.world.model.geom("shaft").id).any(axis=1)])

    for seed in range(10):
        env.reset(seed=seed)
        action = wrenchbench.target_action(rig.proprio[:3] - (0, 0, 0.3), DOWN, 0.0, **RIGID)
        with watching_ticks(rig, note_depth):
            while not env.step(action)[2]:
                pass
    assert 0 < max(depths) < 0.0005


def test_a_placed_object_must_be_let_go():
    env = make("PickPlace", sensors=["proprio"])
    actions = [step[0] for step in play_expert(env, 0)]
    env.reset(seed=0)
    closed = False
    for action in actions + [np.zeros(7)] * 20:
        closed |= action[6] < 0
        info = env.step(np.append(action[:6], -1 if closed else 0))[4]
    assert info["score"] == 0.5


def test_noise_drift_delay_and_range_follow_their_settings():
    def forces(**settings):
        quiet = {"force_noise": 0.0, "force_drift": 0.0, "delay": 0}
        env, _ = start("VaseWipe", noise=SensorModel(**quiet | settings))
        return np.concatenate([env.step(action)[0]["finger_wrench"][0, :, :3] for action in actions])

    actions = [step[0] for step in play_expert(start("VaseWipe")[0], 0)]
    true = forces()
    assert (forces(force_noise=0.3) - true).std() == pytest.approx(0.3, rel=0.1)
    assert np.diff((forces(force_drift=2.0) - true)[::6], axis=0).std() == pytest.approx(2.0 / np.sqrt(20), rel=0.2)
    np.testing.assert_array_equal(forces(delay=8)[8:], true[:-8])
    np.testing.assert_array_equal(forces(force_range=3.0), true.clip(-3, 3))


def test_a_diverged_simulation_is_a_failure_and_leaves_no_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env, rig = start("PegInsert", sensors=[*FELT, "tactile_depth", "tactile_rgb"])
    rig.world.qvel[9] = np.nan
    observation, _, terminated, _, info = env.step(rig.command)
    assert terminated and info["failure"] == "diverged"
    assert all(np.isfinite(value).all() for value in observation.values())
    assert not list(tmp_path.iterdir())
    assert list(play_expert(env, 0))[-1][3]["is_success"]


def test_a_link_above_the_wrist_sensor_stops_the_arm():
    env = make("PickPlace", sensors=["wrist_wrench"])
    env.reset(seed=0)
    world = env.unwrapped.rig.world
    ends = []
    for force in (45.0, 55.0):
        world.data.xfrc_applied[world.model.body("forearm").id, 2] = force
        observation, _, _, _, info = env.step(np.zeros(7))
        ends.append(info["failure"])
    assert ends == ["", "arm_collision"] and np.abs(observation["wrist_wrench"]).max() < 1


def test_an_env_stops_mujocos_profiler_but_not_a_users_own_clock():
    def timed():
        (env := make("PressToaster", sensors=["proprio"])).reset(seed=0)
        return env.unwrapped.rig.world.data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration > 0

    mujoco.set_mjcb_time(time.perf_counter)
    assert timed()
    mujoco.set_mjcb_time(None)
    assert not timed()
