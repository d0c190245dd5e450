"""The wrench from joint torque: its model, its accuracy, and what it is kept from knowing."""

import mujoco
import numpy as np
import pytest
from support import command, make

import wrenchbench
from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.benchmarks.reporting.replay_report import pooled
from wrenchbench.benchmarks.scoring.replay_scores import score_replays
from wrenchbench.controllers import dynamics
from wrenchbench.controllers.arm import HOME
from wrenchbench.controllers.estimator import Estimator
from wrenchbench.envs.real.fitting import save_fit
from wrenchbench.envs.sensors import SensorModel
from wrenchbench.envs.sim.bare import Bare, exercise_log, fitted_estimator
from wrenchbench.envs.sim.make import make_env
from wrenchbench.envs.sim.rig import PHYSICS_HZ, SimRig
from wrenchbench.envs.sim.stepping import HAND
from wrenchbench.envs.sim.world import World
from wrenchbench.policies.studies.catalogue import load_profile


def bare_rig(**options):
    rig = SimRig(Bare, **options)
    rig.reset(1)
    return rig


def rms(vectors):
    return np.sqrt((vectors**2).sum(axis=-1).mean())


def force_at_20_hz(estimator, log):
    return estimator.wrenches(log).reshape(-1, 6, 6).mean(axis=1)[:, :3]


def true_parameters(model):
    """The simulator's links, with the fingers' mass left out."""
    rows = np.zeros((6, dynamics.SIZE))
    for row, body in zip(rows, range(1, HAND + 1), strict=True):
        mass = model.body_mass[body]
        centre = model.body_ipos[body]
        axes = np.empty(9)
        mujoco.mju_quat2Mat(axes, model.body_iquat[body])
        inertia = axes.reshape(3, 3) * model.body_inertia[body] @ axes.reshape(3, 3).T
        inertia += mass * (centre @ centre * np.eye(3) - np.outer(centre, centre))
        row[:10] = (mass, *(mass * centre), *(inertia[entry] for entry in dynamics.INERTIA_ENTRIES))
    return rows


def test_the_regressor_gives_mujocos_inverse_dynamics():
    world = World("", PHYSICS_HZ)
    world.model.body_mass[HAND + 1 :] = world.model.body_inertia[HAND + 1 :] = 1e-12
    torques = np.empty(world.model.nv)
    for state in np.random.default_rng(0).uniform(-3, 3, (20, 3, 6)):
        world.qpos[:6], world.qvel[:6] = state[:2]
        mujoco.mj_forward(world.model, world.data)
        world.data.qacc[:] = (*state[2], 0, 0)
        mujoco.mj_rne(world.model, world.data, 1, torques)
        predicted = np.tensordot(dynamics.regressor(*state), true_parameters(world.model))
        np.testing.assert_allclose(predicted, torques[:6], atol=1e-6)


def test_the_nominal_model_is_a_tenth_off_and_the_fit_mends_that():
    model = World("", PHYSICS_HZ).model
    nominal = dynamics.nominal_parameters()
    masses = model.body_mass[1 : HAND + 1] + (0, 0, 0, 0, 0, model.body_mass[HAND + 1 :].sum())
    np.testing.assert_allclose(np.abs(nominal[:, 0] / masses - 1), 0.1, atol=0.002)
    np.testing.assert_allclose(np.abs(nominal[:, 10] / model.dof_armature[:6] - 1), 0.1, atol=0.002)
    rig = bare_rig(yielding=False)
    rig.step(wrenchbench.target_action((0.45, -0.05, 0.25), rig.proprio[3:9], 0.05))
    for _ in range(40):
        rig.step(rig.command)
    elsewhere = exercise_log(rig)
    assert rms(force_at_20_hz(Estimator(nominal), elsewhere)) > 3
    assert rms(force_at_20_hz(fitted_estimator(SensorModel(), PHYSICS_HZ), elsewhere)) < 0.3


def test_the_inertia_is_learned_from_the_log_and_not_read_from_the_simulator():
    rig = bare_rig(yielding=False)
    rig.world.model.body_mass[HAND] += 0.5
    log = exercise_log(rig)
    assert rms(force_at_20_hz(fitted_estimator(SensorModel(), PHYSICS_HZ), log)) == pytest.approx(0.5 * 9.81, rel=0.05)
    assert rms(force_at_20_hz(Estimator.fit([log[:3600]]), log[3600:])) < 0.3


def test_no_true_wrench_reaches_the_observation_or_the_controller():
    """The wrist's reading follows from the joint sensors alone, and an arm whose estimate is false acts on that."""
    sensors = ["proprio", "wrist_wrench", "joint_state"]
    env = make_env(Bare, sensors=sensors, wrench_source="joint_torque", noise=SensorModel(force_noise=30.0))
    seen = [env.reset(seed=0)[0]]
    env.rig.world.data.xfrc_applied[HAND, 2] = 5.0
    seen += [env.step(np.zeros(7))[0] for _ in range(30)]
    joints, wrist = (np.concatenate([step[name] for step in seen]) for name in ("joint_state", "wrist_wrench"))
    np.testing.assert_allclose(wrist, env.rig.estimator.wrenches(joints), atol=1e-5)
    np.testing.assert_allclose(wrist[-60:, :3].mean(axis=0), (0, 0, -5), atol=0.2)
    assert seen[-1]["proprio"][2] - seen[0]["proprio"][2] == pytest.approx(5 / 1000, rel=0.06)

    # This one takes the hand for 5 N lighter, so it reads the same push as nothing, and the arm does not yield.
    parameters = env.rig.estimator.parameters.copy()
    parameters[5, [0, 3]] -= 5 / 9.81 * np.array([1.0, env.rig.world.model.body_ipos[HAND, 2]])
    fooled = make_env(Bare, sensors=sensors, wrench_source=Estimator(parameters))
    start = fooled.reset(seed=0)[0]["proprio"][2]
    fooled.rig.world.data.xfrc_applied[HAND, 2] = 5.0
    assert abs([fooled.step(np.zeros(7))[0] for _ in range(30)][-1]["proprio"][2] - start) < 0.0004


def test_an_arm_that_does_not_yield_keeps_its_place_under_a_load():
    env = make_env(Bare, sensors=["proprio"], yielding=False)
    start = env.reset(seed=0)[0]["proprio"]
    env.rig.world.data.xfrc_applied[HAND, :3] = 8.0
    np.testing.assert_allclose([env.step(np.zeros(7))[0] for _ in range(10)][-1]["proprio"], start, atol=5e-4)


def test_recovered_force_is_accurate_on_held_out_replays(monkeypatch):
    monkeypatch.setattr("wrenchbench.benchmarks.scoring.replay_scores.TRACKER_SCALES", (1.0,))
    scoops = load_profile("cpu").scooping.scoops.model_copy(update={"views": 0})
    records = score_replays(scoops, "validation", range(3), workers=1).replays
    assert pooled(records, "contact_error") < min(0.5, 0.25 * pooled(records, "true_force"))
    assert pooled(records, "free_error") < 0.3 and pooled(records, "true_force") > 3
    assert pooled(records, "demonstration_error") < 0.5 * pooled(records, "true_force")


@pytest.mark.parametrize("task", ["PushDisc", "Scoop"])
def test_experts_work_on_the_live_estimate(task):
    env = make(task, sensors=["proprio"], wrench_source="joint_torque")
    assert list(play_expert(env, 1))[-1][3]["is_success"]


@pytest.mark.parametrize(("stiffness", "rotational"), [(1.0, 0.01), (3000.0, 30.0), (1e5, 500.0)])
def test_the_live_estimate_sets_nothing_shaking(stiffness, rotational):
    env = make_env(Bare, wrench_source="joint_torque", sensors=["wrist_wrench"], control="target")
    env.reset(seed=0)
    for position in ((0.35, 0.2, 0.3), (0.7, -0.1, 0.15)):
        for step in range(90):
            settings = {"stiffness": stiffness, "rotational_stiffness": rotational} if step > 60 else {}
            wrench = env.step(wrenchbench.target_action(position, env.rig.command[3:9], 0.05, **settings))[0]
        env._steps = 0
        assert rms(wrench["wrist_wrench"][:, :3]) < 1.5


def test_the_wrench_stays_small_at_a_singularity():
    stretched = np.array([[0.0] * 6, [0.0] * 6, [0.0] * 6])
    for sample in (stretched, stretched + np.array([[1e-7], [0], [0]]), np.array([HOME, [0.0] * 6, [0.0] * 6])):
        sample[2] = 0.05  # a torque that no model explains
        assert np.abs(Estimator(np.zeros((6, dynamics.SIZE))).wrenches(sample[None])).max() < 5


def test_recover_reads_rtde_logs_at_their_own_rate(tmp_path, capsys):
    def save(name, log, scale=1.0):
        times = np.arange(len(log)) / 120
        fine = np.arange(0, times[-1], 1 / 500)
        columns = [np.interp(fine, times, column) for column in scale * log.reshape(-1, 18).T]
        names = [f"{field}_{j}" for field in ("actual_q", "actual_qd", "actual_current_as_torque") for j in range(6)]
        np.savetxt(
            tmp_path / name,
            np.column_stack((fine + 900, *columns)),
            "%.7f",
            header=" ".join(["timestamp", *names]),
            comments="",
        )
        return tmp_path / name

    free = save("free.csv", exercise_log(bare_rig(yielding=False))[:2400])
    rig = bare_rig(yielding=False)
    rig.world.data.xfrc_applied[HAND, 2] = 4.0
    pushed = np.concatenate([(rig.step(rig.command), rig.samples[:, 18:])[1] for _ in range(30)])
    assert command("recover", save("push.csv", pushed), "--free-motion", free, "--out", tmp_path / "wrench.csv") == 0
    rows = np.loadtxt(tmp_path / "wrench.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(np.diff(rows[:, 0]), 0.05, atol=2e-4)
    np.testing.assert_allclose(rows[8:, 1:4].mean(axis=0), (0, 0, -4), atol=0.25)
    for log, out, cause in (
        (save("degrees.csv", pushed, 57.3), "a.csv", "radians"),
        (free, "free.csv", "one of the logs"),
    ):
        assert command("recover", log, "--free-motion", free, "--out", tmp_path / out) == 2
        assert cause in capsys.readouterr().err


def test_a_fit_to_motion_that_met_something_is_not_saved(tmp_path):
    log = exercise_log(bare_rig(yielding=False))[:1200]
    assert save_fit(log, tmp_path / "free.json") < 0.3
    log[np.arange(1200) % 100 < 30, 2, :3] += 15.0
    with pytest.raises(wrenchbench.InputError, match="unexplained, and was not saved"):
        save_fit(log, tmp_path / "bumped.json")
    assert [path.name for path in tmp_path.iterdir()] == ["free.json"]
