"""Pose files, calibration, and the way from a track to a dataset."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from support import command
from support.tracks import CALIBRATION, CAMERA, NAMES, ROWS, TOOL_FROM_TCP, TRACK, assert_is_the_track, circle, table

from wrenchbench import InputError
from wrenchbench.common.settings import read_yaml, validate
from wrenchbench.controllers.poses import looking_at, pose
from wrenchbench.demonstrations.replay import studio
from wrenchbench.demonstrations.replay.calibration import Calibration
from wrenchbench.demonstrations.replay.datasets import replay_files
from wrenchbench.demonstrations.replay.track import Track, arm_path, smoothed
from wrenchbench.demonstrations.replay.track_files import read_track, write_track
from wrenchbench.demonstrations.replay.tracker import Tracker
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.sim.world import View

SAVED = {
    "clean": table(),
    "semicolons": table(separator=";"),
    "decimal commas": table(separator=";").replace(".", ","),
    "decimal commas and spaces": table(separator=" ").replace(".", ","),
    "spaces": table(separator="   "),
    "commas and spaces": table(separator=", "),
    "tabs": table(separator="\t"),
    "titles": "Spoon, take 3\n2027-01-02\n\n" + table(),
    "comments": "# " + table(separator=" ") + "# the end\n",
    "empty rows": table().replace("\n", "\n\n,,,,,,,\n  \n"),
    "windows": "\ufeff" + table().upper().replace("\n", ",\r\n"),
    "notes": table(names=NAMES + ",note").replace("0\n", "0,in hand\n"),
    "a row of units": table().replace("qw\n", "qw\n-,m,m,m,-,-,-,-\n"),
    "quoted": table(style='"{:.9e}"'),
    "units": table(ROWS * (1, 1e3, 1e3, 1e3, 1, 1, 1, 1), "Frame ID,X (mm),Y [mm],pos_z_mm,q.x,q_y,Quat Z,QW"),
    "scalar first": table(ROWS[:, [7, 4, 5, 6, 1, 2, 3, 0]], "qw,qx,qy,qz,tx,ty,tz,frame"),
    "times": table(np.column_stack((TRACK.times + 7, ROWS[:, 1:], ROWS[:, 1])), "time,x,y,z,qx,qy,qz,qw,confidence"),
    "nanoseconds": table(
        np.column_stack((1.58e18 + TRACK.times * 1e9, ROWS[:, 1:])), NAMES.replace("frame", "timestamp")
    ),
    "matrices": table(TRACK.poses.reshape(-1, 16), ""),
    "numbered matrices": table(np.column_stack((TRACK.frames, TRACK.poses[:, :3].reshape(-1, 12))), ""),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(form, tmp_path):
    (tmp_path / "a.csv").write_bytes(SAVED[form].encode())
    assert_is_the_track(read_track(tmp_path / "a.csv", fps=30))


def test_an_order_of_quaternions_can_be_given_and_empty_poses_are_dropouts(tmp_path):
    (tmp_path / "a.txt").write_text(table(ROWS[:, [0, 1, 2, 3, 7, 4, 5, 6]], ""))
    assert_is_the_track(read_track(tmp_path / "a.txt", 30, "WXYZ"))
    (tmp_path / "b.csv").write_text(table(ROWS[:3]) + "3,,,,,,,\n4" + ",NaN" * 7 + "\n" + table(ROWS[5:], ""))
    assert read_track(tmp_path / "b.csv", 30).frames.tolist() == [0, 1, 2, *range(5, 12)]


@pytest.mark.parametrize("name", ["{:06d}.txt", "{}.TXT", "Frame_{}.txt", "stamps"])
def test_foundationposes_folder_reads_in_the_order_of_its_numbers(name, tmp_path):
    (folder := tmp_path / "ob_in_cam").mkdir()
    for frame, matrix in enumerate(TRACK.poses.astype(np.float32)):
        stamp = f"{1581120424100262102 + round(frame * 1e9 / 30)}.txt"
        np.savetxt(folder / (stamp if name == "stamps" else name.format(frame)), matrix)
    (folder / "._3.txt").write_bytes(b"\0")
    for path in (folder, tmp_path):
        assert_is_the_track(read_track(path, None if name == "stamps" else 30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table(ROWS * (1, 1e3, 1e3, 1e3, 1, 1, 1, 1)), "look like millimetres"),
        (table(names=""), "in which order its quaternions"),
        (table(names="frame,x,y,z,q0,q1,q2,q3"), "in which order its quaternions"),
        (table(ROWS[:, :7], "frame,x,y,z,roll,pitch,yaw"), "no column qx"),
        (table(ROWS[:, :5], ""), "has 5 columns"),
        (table(ROWS * (1, 1, 1, 1, 2, 2, 2, 2)), "frame 0: .* the rotation is not one"),
        (table(TRACK.poses.swapaxes(1, 2).reshape(-1, 16), ""), "frame 0: .* the rotation is not one"),
        (table() + "12,0.1,0.1,0.4\n", "frame 12: .* a value is missing"),
        (table() + "12,lost\n", "line 14: 'lost' is not a number"),
        (table().replace("\n0.000000000,", "\nN/A,"), "line 2: 'N/A' is not a number"),
        (table(names="frame,x,x,z,qx,qy,qz,qw"), "two columns for x"),
        (table().encode("utf-16").decode("latin-1"), "UTF-16"),
        ("", "no row of numbers"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(text, message, tmp_path):
    (tmp_path / "a.csv").write_bytes(text.encode("latin-1"))
    with pytest.raises(InputError, match=message):
        read_track(tmp_path / "a.csv", fps=30)


def test_a_damaged_file_is_read_or_refused_and_never_crashes(tmp_path):
    rng = np.random.default_rng(0)
    texts = list(SAVED.values())
    for _ in range(300):
        text = list(texts[rng.integers(len(texts))])
        for place in rng.integers(len(text), size=3):
            text[place] = str(rng.choice(["", ",", ";", " ", "\n", "e", "9e999", "nan", '"', "-", "#"]))
        (tmp_path / "a.csv").write_bytes("".join(text[: rng.integers(2 * len(text))]).encode())
        try:
            assert np.isfinite(arm_path(read_track(tmp_path / "a.csv", 30), CAMERA, TOOL_FROM_TCP).poses).all()
        except InputError as error:
            assert "a.csv" in str(error)


def test_the_arms_path_is_the_tools_with_less_of_the_trackers_noise():
    track, tcp = circle(120)
    exact = arm_path(track, CAMERA, TOOL_FROM_TCP)
    np.testing.assert_allclose(exact.poses[4:-1:2], tcp[3::3], atol=2e-4)
    noisy = Tracker(drift=0, angle_drift=0, dropout_chance=0.1).observe(track, np.random.default_rng(0))
    errors = [(each.poses - track.at(each.times).poses)[:, :3, 3].std() for each in (noisy, smoothed(noisy))]
    assert len(noisy.times) < 110 and errors[0] == pytest.approx(0.001, rel=0.15) and errors[1] < 0.6 * errors[0]


def test_a_trackers_drift_has_its_size_and_its_pace():
    track = circle(30_000)[0]
    drift = (Tracker(noise=0, dropout_chance=0).observe(track, np.random.default_rng(0)).poses - track.poses)[:, :3, 3]
    assert drift.std() == pytest.approx(0.0005, rel=0.1)
    assert (drift[90:] * drift[:-90]).mean() / drift.var() == pytest.approx(np.exp(-1), abs=0.08)


def test_the_replay_slows_down_where_the_arm_cannot_keep_up():
    path = arm_path(circle(31, speed=8.0)[0], CAMERA, TOOL_FROM_TCP)
    assert path.moves()[:, 0].max() * 20 == pytest.approx(0.18, rel=0.02) and 45 <= len(path.times) <= 50


def test_jumps_gaps_and_unreachable_poses_are_refused_by_frame():
    track = replace(circle()[0], frames=np.arange(100, 145))
    jumped = track.poses.copy()
    flipped = track.poses.copy()
    kept = np.r_[:10, 30:45]
    jumped[20:, 0, 3] += 0.1
    flipped[7, :3, :2] *= -1
    down, away = (
        np.linalg.inv(CAMERA) @ pose(np.outer(track.times, way), np.eye(3)) @ CAMERA
        for way in ((0, 0, -0.4), (0.4, 0, 0))
    )
    for faulty, message in (
        (replace(track, poses=jumped), r"frame 120: the tool jumps \d+ mm and \d° from frame 119"),
        (replace(track, poses=flipped), "frame 107: the tool jumps .* 1[78]\\d°"),
        (
            Track("a", track.frames[kept], track.times[kept], track.poses[kept]),
            "frame 130: it is 0.7 s after frame 109",
        ),
        (replace(track, times=track.times * 1000), "milliseconds"),
        (replace(track, poses=down @ track.poses), "frame 115: the hand would be under the table"),
        (replace(track, poses=away @ track.poses), "frame 1[23]\\d: the arm (cannot reach|would swing)"),
    ):
        with pytest.raises(InputError, match=message):
            arm_path(faulty, CAMERA, TOOL_FROM_TCP)


@pytest.mark.parametrize("eye", [(0.78, -0.3, 0.42), (0.5, 0.35, 0.5), (1.05, 0.1, 0.3)])
def test_the_board_is_found_in_rendered_images(eye):
    view = View(looking_at(eye, (0.64, 0.03, 0.0)), 40.0)
    image, lens = studio.photograph(view)
    # As a real camera would have it: bent by a lens, blurred and noisy.
    lens = lens.model_copy(update={"distortion": (-0.15, 0.05, 0.001, -0.001, 0.0)})
    pixels = np.mgrid[: image.shape[1] : 4, : image.shape[0] : 4].T.astype(np.float32) + 1.5
    rays = cv2.undistortPoints(pixels.reshape(-1, 1, 2), *lens.arrays(), P=lens.arrays()[0]).reshape(pixels.shape)
    image = cv2.GaussianBlur(
        cv2.remap(image, cv2.resize(rays, image.shape[1::-1]), None, cv2.INTER_LINEAR), (0, 0), 0.7
    )
    image = (image + np.random.default_rng(0).normal(0, 3, image.shape)).clip(0, 255).astype(np.uint8)
    error = view.pose @ studio.BOARD.locate(image, lens) @ np.linalg.inv(studio.BASE_FROM_BOARD)
    assert np.linalg.norm((error - np.eye(4)) @ (0.5, 0.0, 0.03, 1.0)) < 0.001  # at the bowl
    for board, message in (({"dictionary": "DICT_6X6_250"}, "0 markers"), ({"columns": 5, "rows": 7}, "corners")):
        with pytest.raises(InputError, match=message):
            studio.BOARD.model_copy(update=board).locate(image, lens)
    with pytest.raises(InputError, match=r"is 640×360, .* about 1279×719"):
        studio.BOARD.locate(image[::2, ::2], lens)


def test_a_clean_picture_of_the_board_gives_the_cameras_pose_without_bias():
    """Corners that are all half a pixel off would move the bowl by 0.5 mm, and weaken a replay's press on it."""
    error = studio.CAMERA.pose @ studio.BOARD.locate(*studio.photograph()) @ np.linalg.inv(studio.BASE_FROM_BOARD)
    assert np.linalg.norm((error - np.eye(4)) @ (0.5, 0.0, 0.03, 1.0)) < 0.0002


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tool_from_tcp": {"position": [0, 0, 50], "quaternion_xyzw": [0, 0, 0, 1]}}, "tool_from_tcp: .*millimetres"),
        ({"tool_from_tcp": {"position": [0, 0, 0], "quaternion": [0, 0, 0, 1]}}, "order is not stated"),
        ({"tool_from_tcp": {"position": [0, 0, 0]}}, "needs one of rotation"),
        ({"base_from_board": np.diag([1, 1, -1, 1]).tolist()}, "base_from_board: .*not a rotation"),
        ({"camera_from_board": None}, "either sighting or camera_from_board"),
    ],
)
def test_a_calibration_that_is_unclear_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        validate(Calibration, CALIBRATION | change, "calibration.yaml")


def test_replay_follows_a_users_track_and_replaces_no_episode(tmp_path, capsys):
    track, tcp = circle()
    write_track(track, tmp_path / "take7.csv")
    (tmp_path / "calibration.yaml").write_text(yaml.safe_dump(CALIBRATION))
    options = ["--calibration", tmp_path / "calibration.yaml", "--out", tmp_path / "out", "--image-size", 16]
    assert command("replay", tmp_path / "take7.csv", *options) == 0
    streams = Store(tmp_path / "out").read(7).streams
    on_track = streams["proprio"][streams["slipping"].sum() :, :3]
    np.testing.assert_allclose(on_track[4:-1:2], tcp[3::3, :3, 3], atol=6e-4)
    assert np.abs(streams["wrist_wrench"][..., :3].mean(axis=(0, 1))).max() < 0.1
    assert command("replay", tmp_path / "take7.csv", *options) == 2
    assert "episode 7" in capsys.readouterr().err


def test_a_demonstration_has_no_robot_and_keeps_only_poses(tmp_path):
    model = studio._set_up(studio.Scoop, "train", 0)[1].model
    assert model.nu == model.nsensor == 0 and "hand" not in [model.body(i).name for i in range(model.nbody)]
    assert command("demonstrate", "--episodes", 1, "--out", tmp_path, "--workers", 1) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["000000.csv", "board.png", "calibration.yaml"]
    assert (tmp_path / "000000.csv").read_text().startswith("frame,time,x,y,z,qx,qy,qz,qw\n")
    assert read_yaml(Calibration, tmp_path / "calibration.yaml").camera_from_board is None
    options = ["--calibration", tmp_path / "calibration.yaml", "--out", tmp_path / "out", "--task", "Scoop"]
    assert command("replay", tmp_path / "000000.csv", *options, "--image-size", 16) == 0
    forces = np.linalg.norm(Store(tmp_path / "out").read(0).streams["wrist_wrench"][..., :3].mean(axis=1), axis=1)
    assert 2 < np.median(forces[30:70]) < 7 and np.median(forces[100:]) < 0.6


def test_a_rigid_spoon_stops_a_strict_replay_and_needs_a_press(tmp_path, capsys):
    assert command("demonstrate", "--task", "RigidScoop", "--episodes", 1, "--out", tmp_path, "--workers", 1) == 0
    given = [tmp_path / "000000.csv", "--calibration", tmp_path / "calibration.yaml", "--task", "RigidScoop"]

    def replay(out, *options):
        return command("replay", *given, "--image-size", 16, "--out", tmp_path / out, *options)

    assert replay("strict") == 1
    assert "force_limit" in capsys.readouterr().out
    for press in (3, 6):
        assert replay(f"{press} N", "--press", press) == 0
        wrenches = Store(tmp_path / f"{press} N").read(0).streams["wrist_wrench"]
        forces = np.linalg.norm(wrenches[..., :3].mean(axis=1), axis=1)
        assert forces[40:65].mean() == pytest.approx(press, abs=1.2)
        assert np.median(forces[100:]) < 0.6
    assert replay("3 N", "--press", 6, "--episode", 1) == 2
    assert "press is 3.0 there, not 6.0" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"press": -1.0}, "from 0 to 8 newtons"),
        ({"press": 9.0}, "from 0 to 8 newtons"),
        ({"press": float("nan")}, "from 0 to 8 newtons"),
        ({"press": 4.0, "rig": "rig.yaml"}, "for the simulated rig"),
    ],
)
def test_a_press_that_cannot_be_used_is_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        next(replay_files([], tmp_path / "calibration.yaml", tmp_path / "out", **options))


def test_only_scooping_can_be_demonstrated(tmp_path, capsys):
    assert command("demonstrate", "--task", "PegInsert", "--out", tmp_path) == 2
    assert "RigidScoop" in capsys.readouterr().err
