import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from support import make

import wrenchbench
from wrenchbench.envs import sensors
from wrenchbench.envs.actions import TARGET_HIGH, TARGET_LOW


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensors": ["wrist_rbg"]}, "Unknown sensor 'wrist_rbg'. Did you mean 'wrist_rgb'.*proprio, wrist_wrench"),
        ({"sensors": []}, "sensor.*Valid choices: proprio"),
        ({"control": "torque"}, "Valid choices: delta, target"),
        ({"split": "val"}, "Valid choices: train, validation, test"),
        ({"camera_hz": 7}, "camera_hz is 7. Valid choices: 1, 2, 4, 5, 10, 20"),
        ({"image_size": 0}, "image_size is 0"),
        ({"physics_hz": 500}, "multiple of 120"),
        ({"stiffness": float("nan")}, "stiffness is nan"),
        ({"sensor": ["proprio"]}, "Unknown option 'sensor'. Did you mean 'sensors'"),
        ({"noise": 0.1}, "True, False, or a wrenchbench.SensorModel"),
    ],
)
def test_a_bad_option_names_the_cause_and_the_choices(options, message):
    with pytest.raises(wrenchbench.InputError, match=message):
        make("PegInsert", **options)


def test_an_unknown_task_lists_the_tasks():
    with pytest.raises(wrenchbench.InputError, match=r"Did you mean 'VaseWipe'.*WhiteboardWipe"):
        wrenchbench.evaluate(wrenchbench.make_expert(make("VaseWipe")), "vasewipe")
    with pytest.raises(gymnasium.error.NameNotFound, match="VaseWipe"):
        gymnasium.make("wrenchbench/VaseWype-v0")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a[:7], r"shape \(23,\), and this one has shape \(7,\).*control='delta'"),
        (lambda a: a[None], r"shape \(1, 23\)"),
        (lambda a: {"position": a}, "this dict is not"),
        (lambda a: np.r_[1000 * a[:3], a[3:]], r"action\[0\] \(position x\).*from -1.5 to 1.5, in SI units"),
        (lambda a: np.r_[a[:3], np.zeros(6), a[9:]], "neither zero nor parallel"),
        (lambda a: np.r_[a[:11], -5, a[12:]], "soft stiffness"),
        (lambda a: np.r_[a[:11], 200, 1000, 0, 0, 0, a[16:]], "soft direction"),
    ],
)
def test_a_malformed_action_is_explained(change, message):
    env = make("PegInsert", control="target")
    proprio = env.reset(seed=0)[0]["proprio"]
    with pytest.raises(wrenchbench.InputError, match=message):
        env.step(change(wrenchbench.target_action(proprio[:3], proprio[3:9], 0.0)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("ends", [(-1, 1), (0, 1)])
def test_a_rescaled_action_at_its_bound_is_that_bound(dtype, ends):
    env = make("PegInsert", control="target", sensors=["proprio"])
    rescaled = gymnasium.wrappers.RescaleAction(env, *np.float32(ends))
    for index in range(23):
        for end, bounds in zip(ends, (TARGET_LOW, TARGET_HIGH), strict=True):
            rescaled.reset(seed=0)
            action = np.linspace(*ends, 25, dtype=dtype)[1:-1]
            action[index] = end
            rescaled.step(action)
            command = env.unwrapped.rig.command
            assert command[index] == pytest.approx(bounds[index], rel=1e-6, abs=1e-6)
            assert TARGET_LOW[index] <= command[index] <= TARGET_HIGH[index]
    with pytest.raises(wrenchbench.InputError, match=r"\(expected Mz\) is 10.0"):
        rescaled.reset(seed=0)
        rescaled.step(np.r_[action[:-1], 1.0001])


@pytest.mark.parametrize("options", [{"split": "test"}, {"reset_mask": [True]}, ["split"], {"twin": True}])
def test_a_reset_refuses_options_and_changes_nothing(options):
    env, untouched = (make("PegInsert", sensors=["proprio"]) for _ in range(2))
    env.reset(seed=0, options={})
    untouched.reset(seed=0)
    with pytest.raises(wrenchbench.InputError, match=r"reset option|must be a dict|has twins"):
        env.reset(seed=1, options=options)
    np.testing.assert_equal(env.step(np.ones(7)), untouched.step(np.ones(7)))
    np.testing.assert_equal(env.reset(), untouched.reset())


def test_a_sensor_with_no_source_never_gets_the_privileged_state(monkeypatch):
    monkeypatch.setattr("wrenchbench.envs.env.SENSORS", (*sensors.SENSORS, "sound"))
    with pytest.raises(wrenchbench.InputError, match="Unknown sensor 'sound'"):
        make("PegInsert", sensors=["sound"])
    monkeypatch.setitem(sensors.SHAPES, "sound", (4,))
    with pytest.raises(wrenchbench.InputError, match="Unknown sensor 'sound'"):
        make("PegInsert", sensors=["sound"]).reset(seed=0)
    with pytest.raises(TypeError, match="read"):
        sensors.Sensor(name="sound", kind=sensors.Kind.STEP, shape=(4,), on_real_rig=lambda config: False)


def test_a_target_of_the_wrong_shape_is_bad_input():
    with pytest.raises(wrenchbench.InputError, match=r"position needs 3 values, and has shape \(2,\)"):
        wrenchbench.target_action([0.5, 0.0], np.eye(3), 0.05)


def test_a_state_of_another_task_is_refused():
    vase = make("VaseWipe")
    peg = make("PegInsert")
    vase.reset(seed=0)
    with pytest.raises(wrenchbench.InputError, match=r"VaseWipe.*PegInsert"):
        peg.unwrapped.set_state(vase.unwrapped.get_state())


def test_a_state_moves_to_an_env_with_other_cameras_and_stiffness():
    plain = make("VaseWipe", sensors=["proprio"], stiffness=100)
    seeing = make("VaseWipe", stiffness=5000)
    plain.reset(seed=0)
    seeing.reset(seed=1)
    seeing.unwrapped.set_state(plain.unwrapped.get_state())
    restored = seeing.step(np.ones(7))[0]
    seeing.reset(seed=0)
    np.testing.assert_equal(restored, seeing.step(np.ones(7))[0])


def test_a_finished_episode_needs_a_reset():
    env = make("PegInsert")
    env.reset(seed=0)
    with pytest.raises(gymnasium.error.ResetNeeded):
        for _ in range(50):
            env.step([0, 0, -1, 0, 0, 0, 0])


def test_making_an_env_loads_neither_torch_nor_opengl():
    program = (
        "import sys, gymnasium, wrenchbench; assert 'mujoco' not in sys.modules\n"
        "env = gymnasium.make('wrenchbench/VaseWipe-v0', render_mode='rgb_array'); env.reset(); env.render()\n"
        "print(sorted({'torch', 'OpenGL'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
