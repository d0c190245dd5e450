"""What other projects' training code would find in our exports."""

import json
import shutil
from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest
import zarr
from scipy.spatial.transform import Rotation
from support.recordings import put, umi_ft

from wrenchbench import InputError
from wrenchbench.controllers.command import MOVE_SCALE
from wrenchbench.controllers.poses import pose
from wrenchbench.demonstrations.formats import rotations
from wrenchbench.demonstrations.formats.convert import export_dataset, import_dataset
from wrenchbench.demonstrations.formats.recording import Frames, Recording, Signal
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.sim.world import DOWN

TIMES = np.arange(41) / 20


def episode(seed, yaw=0.0):
    """A hand that points down and wobbles. Each episode is elsewhere, and its images are brighter."""
    rng = np.random.default_rng(seed)
    turns = Rotation.from_rotvec(rng.normal(0, 0.01, (41, 3)) + np.outer(yaw + 0.1 * TIMES, (0, 0, 1)))
    poses = pose(np.add((0.4 + 0.1 * seed, 0, 0.2), rng.normal(0, 0.001, (41, 3))), turns.as_matrix() @ DOWN)
    images = rng.integers(10, 60 + 35 * seed, (41, 6, 8, 3), np.uint8)
    wrenches = tuple(Signal(TIMES, np.tile(sign * np.arange(1.0, 7.0), (41, 1))) for sign in (1, -2))
    frames = {"wrist_rgb": Frames(TIMES, images.__getitem__)}
    return Recording(Signal(TIMES, poses), Signal(TIMES, np.full(41, 0.04)), frames, wrenches).episode(seed)


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "ours")
    store.claim({"task": None, "split": "train", "env": {}})
    for seed in range(4):
        store.write(episode(seed, yaw=0.6 * seed - 1))
    return store


def arrays_of(path, group):
    with zarr.storage.ZipStore(path) if path.is_file() else zarr.storage.LocalStore(path) as source:
        return {name: array[:] for name, array in zarr.open_group(source, mode="r")[group].arrays()}


def test_lerobots_statistics_are_those_of_all_the_frames(store, tmp_path, monkeypatch):
    monkeypatch.setattr("wrenchbench.demonstrations.formats.lerobot_stats.VALUES_AT_ONCE", 7 * 160)
    export_dataset("lerobot", store.folder, tmp_path / "out")
    stats = json.loads((tmp_path / "out/meta/stats.json").read_bytes())
    frames = pd.read_parquet(tmp_path / "out/data")
    assert stats.keys() == set(frames.columns)
    pixels = np.array([store.read(seed).streams["wrist_rgb"][:-1] for seed in range(4)]).reshape(-1, 3, 1, 1) / 255
    for name, found in stats.items():
        values = pixels if "images" in name else np.vstack(frames[name].tolist()).astype(float)
        wanted = {kind: getattr(values, kind)(axis=0) for kind in ("min", "max", "mean", "std")} | {"count": [160]}
        wanted |= {f"q{share:02d}": np.percentile(values, share, axis=0) for share in (1, 10, 50, 90, 99)}
        assert found.keys() == wanted.keys()
        for kind in wanted:
            np.testing.assert_allclose(found[kind], wanted[kind], atol=1e-9, err_msg=f"{name} {kind}", strict=True)


def test_umis_rotation_vectors_agree_from_row_to_row_and_between_episodes(store, tmp_path):
    export_dataset("umi", store.folder, tmp_path / "out")
    data = arrays_of(tmp_path / "out", "data")
    vectors = data["robot0_eef_rot_axis_angle"]
    assert np.linalg.norm(np.diff(vectors.reshape(4, -1, 3), axis=1), axis=2).max() < 0.1
    assert np.linalg.norm(np.diff(vectors, axis=0), axis=1).max() < 1
    assert np.linalg.norm(data["action"][:, 3:6] - vectors, axis=1).max() < 0.2


def test_umi_fts_quaternions_never_change_sign(store, tmp_path):
    store.write(episode(4, yaw=np.pi / 2 - 0.1))  # where a quaternion's largest part changes
    store.write(episode(5, yaw=-np.pi / 2 - 0.1))
    export_dataset("umi-ft", store.folder, tmp_path / "out")
    for seed in store.seeds():
        data = arrays_of(tmp_path / "out", f"data/episode_{seed}")
        achieved, commanded = (data[f"ts_pose_{name}_0"][:, 3:] for name in ("fb", "command"))
        assert np.abs(np.diff(achieved, axis=0)).max() < 0.1 and np.abs(commanded - achieved).max() < 0.1


@pytest.mark.parametrize("near", [None, (0, 0, -3), (3, 0, 0)])
@pytest.mark.parametrize("angles", [(0, 14), (3, -1), (2.5, 4)])
def test_rotation_vectors_stay_smooth_through_half_and_whole_turns(angles, near):
    turns = Rotation.from_rotvec(np.outer(np.linspace(*angles, 400), (0, 0, 1)))
    if angles[1] < 10:  # past no rotation, and not through it
        turns *= Rotation.from_rotvec((0.01, 0, 0))
    vectors = rotations.smooth_vectors(pose(np.zeros((400, 3)), turns.as_matrix()), near and np.array(near, float))
    assert np.linalg.norm(np.diff(vectors, axis=0), axis=1).max() < 0.05
    assert (Rotation.from_rotvec(vectors).inv() * turns).magnitude().max() < 1e-9


def test_an_export_has_umis_camera_at_minus_y_and_its_images_upright(store, tmp_path):
    ours = store.read(0).streams
    towards_camera = ours["proprio"][0, 6:9]
    for kind in ("umi", "umi-ft"):
        export_dataset(kind, store.folder, tmp_path / kind)
    buffer = arrays_of(tmp_path / "umi", "data")
    data = arrays_of(tmp_path / "umi-ft", "data/episode_0")
    for rotation, images in (
        (Rotation.from_rotvec(buffer["robot0_eef_rot_axis_angle"][0]), buffer["camera0_rgb"]),
        (Rotation.from_quat(data["ts_pose_fb_0"][0, 3:], scalar_first=True), data["rgb_0"]),
    ):
        np.testing.assert_allclose(rotation.apply((0, -1, 0)), towards_camera, atol=1e-5)
        np.testing.assert_array_equal(images[0], np.rot90(ours["wrist_rgb"][0], 2))
    assert (data["ts_pose_fb_0"][0, :3] - ours["proprio"][0, :3]) @ towards_camera == pytest.approx(0.081, abs=1e-6)
    np.testing.assert_allclose(data["wrench_left_0"][9, :3], (-1, -2, 3))  # our left finger's, in its axes


def test_an_import_has_our_camera_at_plus_y_with_the_fingers_at_the_top(tmp_path):
    def fingers_at_the_bottom_left(images):
        marked = 0 * images + 1
        marked[:, -1, 0] = 255
        return marked

    pushed = np.array([1.0, 2.0, 3.0])
    wrench = np.tile((*pushed, *np.cross((0, 0.081, 0.166), pushed) + (0.1, 0.2, 0.3)), (1400, 1))
    umi_ft(tmp_path / "source", rgb_0=fingers_at_the_bottom_left, wrench_left_0=lambda _: wrench)
    import_dataset("umi-ft", tmp_path / "source", tmp_path / "out")
    streams = Store(tmp_path / "out").read(1).streams
    assert np.argwhere(streams["wrist_rgb"][0, ..., 0] == 255).tolist() == [[0, 15]]
    np.testing.assert_allclose(streams["finger_wrench"][5, 0, 0], (-1, -2, 3, -0.1, -0.2, 0.3), atol=1e-6)


def test_an_earlier_versions_export_is_not_turned_and_may_lack_its_zero_widths(tmp_path):
    root = zarr.open_group(tmp_path / "old", mode="w", zarr_format=2)
    root.attrs["wrenchbench"] = [{"seed": 7, "instruction": "wipe"}]
    actions = np.tile((0.4, 0.1, 0.2, 0.0, 0.0, 0.3, 0.0), (61, 1))
    images = np.random.default_rng(0).integers(0, 255, (61, 4, 4, 3), np.uint8)
    robot = {"eef_pos": actions[:, :3], "eef_rot_axis_angle": actions[:, 3:6], "gripper_width": actions[:, 6:]}
    arrays = {"action": actions, "timestamp": np.arange(61) / 60, "camera0_rgb": images}
    put(root.create_group("data"), arrays | {f"robot0_{name}": values for name, values in robot.items()})
    put(root.create_group("meta"), {"episode_ends": np.array([61])})
    import_dataset("umi", tmp_path / "old", tmp_path / "out")
    streams = Store(tmp_path / "out").read(7).streams
    np.testing.assert_allclose(streams["proprio"][0, 3:6], (np.cos(0.3), np.sin(0.3), 0), atol=1e-6)
    np.testing.assert_array_equal(streams["wrist_rgb"], images[::3])
    shutil.rmtree(tmp_path / "old/data/action")
    with pytest.raises(InputError, match="it lacks 'action'"):
        import_dataset("umi", tmp_path / "old", tmp_path / "other")


def test_umi_fts_labelling_step_finds_its_other_cameras_and_the_user_is_told(store, tmp_path):
    (note,) = export_dataset("umi-ft", store.folder, tmp_path / "out").notes
    data = arrays_of(tmp_path / "out", "data/episode_0")
    for camera, dtype in (("ultrawide", np.uint8), ("depth", np.float16)):
        assert data[f"{camera}_0"].shape == (41, 6, 8, 3) and data[f"{camera}_0"].dtype == dtype and camera in note
        np.testing.assert_array_equal(data[f"{camera}_time_stamps_0"], data["rgb_time_stamps_0"])


def test_robomimics_actions_catch_up_with_a_command_that_outruns_them(store, tmp_path):
    quick = store.read(0)
    quick.streams["command"][10:, 0] += 0.035
    store.write(quick)
    notes = " ".join(export_dataset("robomimic", store.folder, tmp_path / "out").notes)
    assert "In 3 of 160 steps" in notes and "rollout.enabled" in notes and "no rewards" in notes
    with h5py.File(tmp_path / "out") as file:
        actions = file["data/demo_0/actions"][:]
    reached = quick.streams["proprio"][0, :3] + (actions * MOVE_SCALE)[:, :3].sum(axis=0)
    assert np.abs(actions).max() == 1 and reached == pytest.approx(quick.streams["command"][-1, :3], abs=1e-6)


@pytest.mark.parametrize("kind", ["umi", "umi-ft", "lerobot", "robomimic"])
def test_an_export_names_failures_and_later_episodes_streams_and_refuses_nan(store, kind, tmp_path):
    last = store.read(3)
    views = {"novel_rgb": last.streams["wrist_rgb"][:, None]}
    store.write(replace(last, streams=last.streams | views, times=last.times | {"novel_rgb": TIMES}))
    for seed in (8, 9):
        store.write(replace(last, seed=seed, score=0.5))
    assert {"2 failed episodes", "novel_rgb"} < export_dataset(kind, store.folder, tmp_path / "out").left_out
    last.streams["proprio"][5, 0] = np.nan
    store.write(last)
    with pytest.raises(InputError, match=r"000003\.h5 has a value in proprio that is not finite"):
        export_dataset(kind, store.folder, tmp_path / "other")
