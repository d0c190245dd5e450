"""Other projects' formats. The imports are of files built here from their layouts, with motion that is known."""

import json
import os
import subprocess

import h5py
import imageio.v3 as iio
import numpy as np
import pandas as pd
import pytest
import zarr
from support import EXAMPLES, TESTS, command, make
from support.recordings import (
    EPOCH,
    START,
    acp,
    position,
    rotation,
    umi,
    umi_ft,
    univtac,
)

import wrenchbench
from wrenchbench.demonstrations.collect import collect
from wrenchbench.demonstrations.formats.convert import export_dataset, import_dataset
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.sensors import SENSORS

BUILDERS = {"umi": umi, "umi-ft": umi_ft, "acp": acp, "univtac": univtac}


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imports")
    for kind, build in BUILDERS.items():
        build(folder / f"{kind}.source")
        assert command("import", kind, folder / f"{kind}.source", "--out", folder / kind, "--instruction", "go") == 0
    return {kind: Store(folder / kind) for kind in BUILDERS}


@pytest.mark.parametrize("kind", BUILDERS)
def test_an_import_has_the_tcps_motion_at_20_hz(imported, kind):
    store = imported[kind]
    episode = store.read(store.seeds()[1])
    times = np.arange(episode.steps + 1) / 20
    proprio = episode.streams["proprio"]
    assert len(store.seeds()) == 2 and episode.steps == (39 if kind == "umi" else 40) and episode.instruction == "go"
    np.testing.assert_allclose(episode.times["proprio"], times, atol=1e-6)
    np.testing.assert_allclose(proprio[:, :3], position(times), atol=2e-6)
    for start, turned in ((3, rotation(times)), (10, START.inv() * rotation(times))):
        np.testing.assert_allclose(
            proprio[:, start : start + 6], turned.as_matrix().mT[:, :2].reshape(-1, 6), atol=2e-6
        )
    np.testing.assert_allclose(proprio[:, 9], (0.05 - 0.01 * times) * (kind != "acp"), atol=1e-6)
    red, _, blue = episode.streams["wrist_rgb"][:, 0, 0].T
    assert np.abs(red - 50 * times).max() < 2.5 and blue.max() < 3
    ahead = position(times[:-1]) + rotation(times[:-1]).apply((0, 0, 0.004)) if kind == "acp" else position(times[1:])
    np.testing.assert_allclose(episode.streams["command"][:, :3], ahead, atol=2e-6)


@pytest.mark.parametrize("kind", ["umi-ft", "acp"])
def test_an_imports_wrenches_are_about_the_tcp_at_120_hz(imported, kind):
    episode = imported[kind].read(imported[kind].seeds()[0])
    moments = (np.arange(41 * 6).reshape(41, 6) - 6) / 120
    np.testing.assert_allclose(episode.times["wrist_wrench"], moments, atol=1e-6)
    np.testing.assert_allclose(episode.streams["wrist_wrench"], -6 * moments[..., None] * np.eye(6)[2], atol=0.01)
    if kind == "umi-ft":  # as in the env, what is held pushes the left finger towards +x
        assert episode.streams["finger_wrench"][5, :, 0, 0] == pytest.approx([10, -10])


def test_univtacs_distances_become_indentation(imported):
    depth = imported["univtac"].read(3).streams["tactile_depth"]
    np.testing.assert_allclose(depth[7, :, 0], [[0, 0.001], [0, 0.0005]], atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "model", "file", "sense"),
    [
        ("umi", "pretrain_only", "pretrain_only.safetensors", "wrist_rgb"),
        ("umi-ft", "muse", "muse.safetensors", "finger_wrench"),
        ("acp", "act", "act.safetensors", "wrist_wrench"),
        ("univtac", "vt_muse", "vt_muse/univtac.safetensors", "tactile_rgb"),
    ],
)
def test_each_import_trains_a_policy_that_runs(imported, kind, model, file, sense, tmp_path, toy_size):
    assert command("train", model, "--dataset", imported[kind].folder, "--out", tmp_path, "--workers", 1) == 0
    row = wrenchbench.evaluate(wrenchbench.load_policy(tmp_path / file), "PegInsert", 1)
    assert sense in row.env_kwargs["sensors"] and not row.records[0].is_fault


def test_a_model_names_the_stream_that_a_dataset_lacks(imported, tmp_path, capsys):
    options = ["--dataset", imported["umi"].folder, "--profile", EXAMPLES / "tiny.yaml", "--out", tmp_path]
    assert command("train", "no_pretrain", *options) == 2
    assert "has no finger_wrench. Its streams are command, proprio, wrist_rgb" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rgb_time_stamps_0": lambda t: 1000 * t}, "wrist_rgb stream would run at 0.06 Hz, so the unit"),
        ({"ts_pose_fb_0": lambda rows: rows * (1000, 1000, 1000, 1, 1, 1, 1)}, "too large to be in metres"),
        ({"wrench_left_0": lambda rows: rows * np.nan}, "does not have a finite value"),
        ({"gripper_0": lambda rows: rows[1:]}, "gripper_0 has 120 rows, and gripper_time_stamps_0 has 121"),
        ({"robot_time_stamps_0": lambda t: t + (t > EPOCH + 1)}, "pose stream has a gap of 1.02 s, 1.00 s after"),
        ({"robot_time_stamps_0": lambda t: t[::-1]}, "do not rise"),
        ({"wrench_time_stamps_left_0": lambda t: t + 3600}, "do not overlap"),
    ],
)
def test_a_bad_episode_is_refused_with_its_cause_and_the_rest_are_kept(changes, cause, tmp_path, capsys):
    umi_ft(tmp_path / "source", **changes)
    assert command("import", "umi-ft", tmp_path / "source", "--out", tmp_path / "out") == 1
    printed = capsys.readouterr()
    assert cause in printed.err and "no place for: depth_0" in printed.out and Store(tmp_path / "out").seeds() == [0]


def test_a_source_of_another_kind_or_a_folder_in_use_is_refused(imported, tmp_path):
    source = imported["acp"].folder.with_suffix(".source")
    for kind, cause in (("umi", "no meta/episode_ends"), ("umi-ft", "it lacks 'gripper_"), ("univtac", "no .hdf5")):
        with pytest.raises(wrenchbench.InputError, match=cause):
            import_dataset(kind, source, tmp_path / "out")
    with pytest.raises(wrenchbench.InputError, match="holds other episodes"):
        import_dataset("acp", source, imported["umi"].folder)
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return collect("PickPlace", 3, tmp_path_factory.mktemp("ours"), 1, SENSORS, 32, tactile_shape=(6, 8))


@pytest.mark.parametrize("kind", ["umi", "umi-ft"])
def test_an_export_comes_back_whole_or_says_what_it_left(ours, kind, tmp_path):
    left_out = export_dataset(kind, ours.folder, tmp_path / "export").left_out
    assert not import_dataset(kind, tmp_path / "export", tmp_path / "back").left_out
    assert Store(tmp_path / "back").seeds() == ours.seeds()
    for seed in ours.seeds():
        before = ours.read(seed)
        after = Store(tmp_path / "back").read(seed)
        assert after.instruction == before.instruction and {"joint_state", "tactile_depth"} < left_out
        for name in before.streams.keys() - left_out - {"action", "command"}:
            np.testing.assert_allclose(after.at(name, np.s_[:]), before.at(name, np.s_[:]), atol=2e-6, err_msg=name)
        kept = np.s_[:, : 10 if kind == "umi" else 9]
        np.testing.assert_allclose(after.streams["command"][kept], before.streams["command"][kept], atol=2e-6)
    assert ("finger_wrench" in left_out) == (kind == "umi")
    with pytest.raises(wrenchbench.InputError, match="is already there"):
        export_dataset(kind, ours.folder, tmp_path / "export")


def test_umi_fts_sensors_read_a_squeeze_as_negative_fz(ours, tmp_path):
    export_dataset("umi-ft", ours.folder, tmp_path / "export")
    fingers = zarr.open_group(tmp_path / "export")["data/episode_0/wrench_concat_coinft_0"][:]
    squeezed = fingers[fingers[:, 2] < -15].mean(axis=0)
    assert squeezed[[2, 8]] == pytest.approx([-20, -20], abs=1) and np.abs(squeezed[[3, 4, 9, 10]]).max() < 0.1
    assert json.loads((tmp_path / "export/.zgroup").read_text())["zarr_format"] == 2


def test_robomimics_actions_do_the_task_in_the_env_that_the_file_names(ours, tmp_path):
    export_dataset("robomimic", ours.folder, tmp_path / "demos.hdf5")
    with h5py.File(tmp_path / "demos.hdf5") as file:
        env = make("PickPlace", **json.loads(file["data"].attrs["env_args"])["env_kwargs"])
        for demo in file["data"].values():
            env.reset(seed=int(demo.attrs["seed"]))
            for action, wanted in zip(demo["actions"][:-3], demo["next_obs/proprio"], strict=False):
                np.testing.assert_allclose(env.step(action)[0]["proprio"], wanted, atol=2e-3)
            assert demo["obs/proprio"][-3, 9] > 0.05 > demo["obs/proprio"][:, 9].min()  # it grasped, and has let go


@pytest.mark.parametrize("kind", ["lerobot", "robomimic"])
def test_a_projects_own_reader_finds_every_step_unchanged(ours, kind, tmp_path):
    python = os.environ.get(f"{kind.upper()}_PYTHON") or pytest.skip(f"{kind.upper()}_PYTHON is not set")
    export_dataset(kind, ours.folder, tmp_path / "export")
    subprocess.run([python, "-P", TESTS / "readers.py", kind, tmp_path], check=True)
    episodes = [ours.read(seed) for seed in ours.seeds()]
    found = np.load(tmp_path / "read.npz")
    for name in episodes[0].observations():
        wanted = np.concatenate([episode.observations()[name][:-1] for episode in episodes])
        np.testing.assert_array_equal(found[name].reshape(wanted.shape), wanted, err_msg=name)
    np.testing.assert_array_equal(found["command"], np.concatenate([one.streams["command"] for one in episodes]))
    if kind == "lerobot":
        assert list(found["task"]) == [one.instruction for one in episodes for _ in range(one.steps)]
        np.testing.assert_allclose(found["timestamp"], np.concatenate([one.times["command"] for one in episodes]), 1e-6)
        np.testing.assert_allclose(found["deviation"], found["proprio"].std(axis=0, dtype=float), rtol=1e-6)


def test_lerobots_files_hold_every_frame(ours, tmp_path, monkeypatch):
    monkeypatch.setattr("wrenchbench.demonstrations.formats.lerobot.FILE_MB", 0)
    monkeypatch.setattr("wrenchbench.demonstrations.formats.lerobot.ROWS_PER_GROUP", 2)
    assert command("export", "lerobot", ours.folder, "--out", tmp_path / "out") == 0
    frames, episodes = (pd.read_parquet(tmp_path / "out" / part) for part in ("data", "meta/episodes"))
    assert list(episodes["data/file_index"]) == [0, 1, 2] and list(frames["index"]) == list(range(len(frames)))
    stats = json.loads((tmp_path / "out/meta/stats.json").read_bytes())["action"]
    actions = np.stack(frames["action"])
    for kind in ("min", "max", "mean", "std"):
        np.testing.assert_allclose(stats[kind], getattr(actions.astype(float), kind)(axis=0), atol=1e-9)
    last = ours.read(ours.seeds()[2])
    row = frames.iloc[episodes["dataset_from_index"][2] + 9]
    np.testing.assert_array_equal(row["observation.finger_wrench"], last.streams["finger_wrench"][9].ravel())
    np.testing.assert_array_equal(
        iio.imread(row["observation.images.wrist_rgb"]["bytes"]), last.streams["wrist_rgb"][2]
    )
