"""The parts of the hardware rig that need no device."""

import io
import queue
import threading
import time

import gymnasium
import imageio.v3 as iio
import numpy as np
import pytest
import yaml
from support import command

import wrenchbench
from wrenchbench.common.images import crop_and_resize
from wrenchbench.controllers import admittance
from wrenchbench.controllers.arm import inverse_kinematics
from wrenchbench.controllers.resampling import interval_means
from wrenchbench.envs.real import loop, operator
from wrenchbench.envs.real.config import Device
from wrenchbench.envs.real.devices.gelsight import GelCalibration, cleaned
from wrenchbench.envs.real.emulator import gels
from wrenchbench.envs.real.make import load_rig
from wrenchbench.envs.real.streams import Stream
from wrenchbench.envs.sim.rendering import gel
from wrenchbench.envs.sim.world import DOWN

RIG = {
    "arm": {"host": "127.0.0.1"},
    "gripper": {"host": "127.0.0.1"},
    "limits": {"workspace": [[0.3, -0.2, 0.0], [0.7, 0.2, 0.4]]},
}


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"arm": {}}, {}, "arm.host: Field required"),
        ({"limits": {}}, {}, "limits.workspace: Field required"),
        (
            {"limits": {"workspace": [[300, -200, 0], [700, 200, 400]]}},
            {},
            "limits.workspace.0.0: .*less than or equal to 1.5",
        ),
        ({"limits": RIG["limits"] | {"force": float("inf")}}, {}, "limits.force"),
        ({"limits": RIG["limits"] | {"speed": 1}}, {}, "limits.speed"),
        ({"wrench": "fingers"}, {}, "no such section"),
        ({"home": [0.1, 0, 0.2, 0, 3.14, 0]}, {}, "home is outside"),
        ({"arm": {"host": "robot.invalid"}, "emulator": 5000}, {}, "must go once arm.host is a real robot"),
        ({"arm": RIG["arm"] | {"dynamics": "absent.json"}}, {}, "there is no file .*absent.json"),
        ({}, {"sensors": ["proprio"], "wrench_source": "joint_torque"}, "needs arm.dynamics"),
        ({}, {}, "nothing that gives finger_wrench. Valid choices: proprio, wrist_wrench, joint_state"),
        ({}, {"sensors": ["state"]}, "nothing that gives state"),
        ({}, {"noise": False}, "Unknown option of a real rig 'noise'"),
        ({}, {"rig": None}, "no default address"),
    ],
)
def test_a_rig_that_is_unsafe_or_incomplete_is_refused_before_anything_connects(change, options, message, tmp_path):
    (tmp_path / "rig.yaml").write_text(yaml.safe_dump(RIG | change))
    with pytest.raises(wrenchbench.InputError, match=message):
        gymnasium.make("wrenchbench/Real-v0", **{"rig": tmp_path / "rig.yaml"} | options)


@pytest.mark.parametrize(("load", "deadband", "felt"), [(1.5, 0.0, 1.5), (1.5, 2.0, 0.0), (5.0, 2.0, 3.0)])
def test_the_real_loop_gives_way_only_to_what_exceeds_the_deadband(load, deadband, felt):
    start = np.array([0.5, 0.0, 0.2])
    box = np.array([start - 0.1, start + 0.1])
    state = admittance.state_at_rest(inverse_kinematics(start, DOWN))
    sent = state[admittance.JOINTS].copy()
    still = wrenchbench.target_action(start, DOWN, 0.0, stiffness=1000)
    for _ in range(2000):
        pose = loop.advance(state, sent, still, still, 1.0, load * np.eye(6)[2], deadband, box, np.ones(2), 0.0)
    assert 1000 * (start[2] - pose[2]) == pytest.approx(felt, abs=0.01)


def test_the_arm_slides_along_the_workspace_within_its_speed():
    start = np.array([0.5, 0.0, 0.2])
    box = np.array([[0.3, -0.2, 0.19], [0.7, 0.2, 0.4]])
    state = admittance.state_at_rest(inverse_kinematics(start, DOWN))
    sent = state[admittance.JOINTS].copy()
    pushing = wrenchbench.target_action(
        start, DOWN, 0.0, stiffness=0.0, rotational_stiffness=0.0, wrench=(15, 0, -60, 0, 0, 2)
    )
    path = np.array(
        [
            loop.advance(state, sent, pushing, pushing, 1.0, np.zeros(6), 0.0, box, np.array([0.05, 0.3]), 0.008)
            for _ in range(3000)
        ]
    )
    assert (path[:, :3] > box[0] - 1e-4).all() and (path[:, :3] < box[1] + 1e-4).all()
    assert path[-1, 2] == pytest.approx(0.19, abs=1e-3) and np.linalg.norm(path[-1, :2] - start[:2]) > 0.15
    assert np.linalg.norm(np.diff(path[:, :3], axis=0), axis=1).max() * 500 == pytest.approx(0.05, rel=0.02)
    assert np.linalg.norm(state[admittance.TWIST, 3:]) == pytest.approx(0.3)


def test_a_stream_is_resampled_at_the_times_of_its_events():
    rng = np.random.default_rng(0)
    stream = Stream("a sensor", Device(latency=0.02))
    for event in np.cumsum(rng.uniform(0.001, 0.005, 400)):
        stream.push(event + 0.02, np.array([3 * event, np.sin(20 * event)]))
    edges = 0.5 + np.arange(7) / 120
    exact = np.column_stack((1.5 * (edges[1:] + edges[:-1]), -np.diff(np.cos(20 * edges)) * 6))
    np.testing.assert_allclose(stream.means(edges), exact, atol=1e-3)
    assert interval_means(
        np.array([0.0, 1]), np.array([[0.0], [2]]), np.array([-1.0, 0.5, 3])
    ).ravel() == pytest.approx([1 / 6, 1.9])


def test_a_frame_is_cut_from_the_middle():
    image = np.pad(np.full((40, 40, 3), 200, np.uint8), ((0, 0), (12, 12), (0, 0)))
    assert crop_and_resize(image, 8, 8).min() == 200 and crop_and_resize(image, 10, 16).min() == 0
    assert crop_and_resize(np.pad(image, ((20, 20), (8, 8), (0, 0))), 8, 8, border=0.25).min() == 200


def test_a_gel_calibrated_with_one_ball_gives_the_depth_of_another(tmp_path, capsys):
    places = np.random.default_rng(1).uniform(-0.006, 0.006, (9, 2))
    for number, place in enumerate(places):
        image = gels.pressed(place, 0.0011 * (number > 0))[0]
        iio.imwrite(tmp_path / f"{number}.png", np.pad(image.repeat(2, 0).repeat(2, 1), ((30, 30), (40, 40), (0, 0))))
    options = ["--view", gel.HEIGHT, gel.WIDTH, "--border", 0.125, "--out", tmp_path / "gel.json"]
    assert (
        command("robot", "calibrate-gel", tmp_path, "--ball", 8, *options) == 2
        and "in metres" in capsys.readouterr().err
    )
    assert command("robot", "calibrate-gel", tmp_path, "--ball", 0.008, *options) == 0
    calibration = GelCalibration.load(tmp_path / "gel.json")
    untouched = cleaned(gels.pressed(places[0], 0.0)[0], 0.0)
    image, true = gels.pressed(np.array([0.002, -0.003]), 0.0008, ball=0.012)
    depth = calibration.depth(cleaned(image, 0.0), untouched)
    assert depth.max() == pytest.approx(0.0008, rel=0.15) and np.sqrt(((depth - true) ** 2).mean()) < 4e-5
    assert not calibration.depth(untouched, untouched).any()


def test_the_console_takes_only_what_is_typed_after_a_question(monkeypatch):
    typed = queue.SimpleQueue()
    console = operator.Console()
    monkeypatch.setattr(operator, "_typed", lambda: typed)

    class Screen(io.StringIO):
        def flush(self):
            if self.getvalue().endswith(": ") and (answer := next(answers, None)) is not None:
                typed.put(answer)

    answers = iter(["wipe it\n", "maybe\n", "Y\n", "2\n", "0,5\n"])
    monkeypatch.setattr("sys.stderr", Screen())
    assert console.set_up("Wipe", "test", 3) == ("wipe it", True) and console.watch() is None
    typed.put("1\n")
    assert console.watch().score == 1
    typed.put("stop\n")
    assert console.watch().failure == "ended_by_operator" and console.judge().score == 0.5

    typed.put("\n")  # a stray Enter must not confirm the reset
    waiting = threading.Thread(target=console.clear, args=("force_limit",))
    waiting.start()
    time.sleep(0.1)
    assert waiting.is_alive()
    typed.put("\n")
    waiting.join()
    typed.put(None)
    with pytest.raises(wrenchbench.InputError, match="needs an operator"):
        console.clear("")


def test_a_rig_file_may_have_pasted_spaces_and_a_quoted_camera_index(tmp_path):
    text = "arm: {host: a}\ngripper:\xa0{host: b}\ncameras: {wrist: {source: '2'}}\n"
    text += "limits: {workspace: [[0, 0, 0], [1, 1, 1]]}"
    (tmp_path / "rig.yaml").write_text(text, encoding="utf-8")
    rig = load_rig(tmp_path / "rig.yaml")
    assert (rig.gripper.host, rig.cameras["wrist"].source) == ("b", 2)
