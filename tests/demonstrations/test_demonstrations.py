import errno
from pathlib import Path

import numpy as np
import pytest
from support import command, make

import wrenchbench
from wrenchbench.demonstrations import collect as collection
from wrenchbench.demonstrations.collect import collect
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.tasks.insert_scripts import InsertExpert


@pytest.mark.parametrize("task", wrenchbench.tasks())
def test_every_stored_episode_replays_to_its_score(task, tmp_path):
    store = collect(task, 2, tmp_path, workers=1)
    env = make(task, **store.setup()["env"])
    assert len(store.seeds()) == 2
    for seed in store.seeds():
        episode = store.read(seed)
        env.reset(seed=seed)
        for action in episode.streams["action"]:
            observation, _, terminated, _, info = env.step(action)
        assert terminated and (info["score"], info["instruction"]) == (episode.score, episode.instruction)
        for name, value in observation.items():
            np.testing.assert_array_equal(value, episode.streams[name][-1])


def test_streams_have_their_rates_and_both_kinds_of_pose(tmp_path):
    episode = collect("VaseWipe", 1, tmp_path, workers=1).read(0)
    for name, hz in {"proprio": 20, "command": 20, "wrist_rgb": 5, "finger_wrench": 120, "joint_state": 120}.items():
        assert len(episode.times[name]) == len(episode.streams[name])
        np.testing.assert_allclose(np.diff(episode.times[name].ravel()), 1 / hz)
    assert episode.times["wrist_wrench"][1, -1] == pytest.approx(1 / 20 - 1 / 120)
    gap = np.linalg.norm(episode.streams["command"][:, :3] - episode.streams["proprio"][1:, :3], axis=1)
    assert gap[0] < 0.003 and 0.004 < gap[-1] < 0.012  # about 8 N on a spring of 1000 N/m


def test_the_wiper_shows_how_to_recover_from_skimming(tmp_path):
    store = collect("VaseWipe", 30, tmp_path, workers=1)
    recoveries = 0
    for streams in (store.read(seed).streams for seed in store.seeds()):
        pressure = -streams["wrist_wrench"][..., 2].mean(axis=1)
        for end in np.flatnonzero(np.diff(streams["slipping"].astype(int)) < 0) + 1:
            recoveries += pressure[:end].max() > 5 and pressure[end] < 1 and pressure[end : end + 12].max() > 5
    assert recoveries >= 3


def test_the_inserters_retreat_shows_in_its_achieved_poses(tmp_path):
    store = collect("PegInsert", 3, tmp_path, workers=1)
    for streams in (store.read(seed).streams for seed in store.seeds()):
        touch = np.argmax(-streams["wrist_wrench"][..., 2].mean(axis=1) > 2)
        heights = streams["proprio"][touch:, 2]
        assert (heights - np.minimum.accumulate(heights)).max() > 0.001


def test_an_interrupted_write_loses_nothing_and_resumes_to_the_same_dataset(tmp_path, monkeypatch):
    monkeypatch.setattr(collection, "BATCH", 2)
    whole = collect("VaseWipe", 5, tmp_path / "whole", workers=2)
    calls = iter(range(10_000))

    def interrupt(**options):
        if next(calls) == 25:
            raise KeyboardInterrupt
        return {}

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("hdf5plugin.Zstd", interrupt)
        collect("VaseWipe", 5, tmp_path / "broken", workers=1)
    broken = Store(tmp_path / "broken" / "VaseWipe")
    assert broken.seeds() == [0, 1]
    written = (broken.folder / "000000.h5").stat().st_mtime_ns
    assert collect("VaseWipe", 5, tmp_path / "broken", workers=1).seeds() == whole.seeds()
    assert (broken.folder / "000000.h5").stat().st_mtime_ns == written
    for seed in whole.seeds():
        np.testing.assert_equal(broken.read(seed).streams, whole.read(seed).streams)


def test_collection_gives_up_on_a_failing_expert(tmp_path, monkeypatch):
    monkeypatch.setattr(InsertExpert, "plan", lambda self: np.array([0, 0, -0.01, 0, 0, 0, 0.0]))
    with pytest.raises(wrenchbench.InputError, match=r"Gave up on PegInsert.* 0 of 25"):
        collect("PegInsert", 1000, tmp_path, workers=1)


def test_other_settings_and_damaged_files_are_refused(tmp_path):
    store = collect("VaseWipe", 1, tmp_path, workers=1)
    with pytest.raises(wrenchbench.InputError, match=r"holds other episodes.*image_size"):
        collect("VaseWipe", 2, tmp_path, workers=1, image_size=64)
    path = store.folder / "000000.h5"
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(wrenchbench.InputError, match=r"Cannot read .*000000\.h5"):
        store.read(0)


def test_no_flipped_bit_gives_other_data(tmp_path):
    store = collect("InsertHDMI", 1, tmp_path, workers=1, sensors=["proprio", "wrist_rgb"], image_size=8)
    whole = store.path(0).read_bytes()
    wanted = vars(store.read(0))
    refused = 0
    texts = whole.index(b"GCOL")
    places = [*range(120), *range(texts, texts + 100), *np.random.default_rng(0).integers(len(whole), size=1000)]
    for place in places:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << place % 8
        store.path(0).write_bytes(damaged)
        try:
            np.testing.assert_equal(vars(store.read(0)), wanted)
        except wrenchbench.InputError:
            refused += 1
    assert refused > len(places) / 2  # the other bytes are unused


@pytest.mark.parametrize("text", ["[]", "3", "null", "{}", "", '{"format": 1, "env": []}', "[" * 10**5], ids=len)
def test_a_malformed_manifest_is_one_line(tmp_path, text, capsys):
    (tmp_path / "dataset.json").write_text(text)
    assert command("export", "robomimic", tmp_path, "--out", tmp_path / "out.hdf5") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "dataset.json" in line


def test_a_full_disk_is_one_line_and_the_rerun_fills_the_gaps(tmp_path, monkeypatch, capsys):
    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    store = collect("PegInsert", 4, tmp_path, 1, camera_hz=5, tactile_shape=(24, 32))
    whole = store.seeds()
    wanted = store.read(1).streams["proprio"]
    store.path(1).unlink()  # as an interrupted larger run leaves it
    arguments = ["collect", "--tasks", "PegInsert", "--episodes", 3, "--out", tmp_path]
    with monkeypatch.context() as disk:
        disk.setattr(Path, "write_bytes", write_half)
        assert command(*arguments) == 2 and "No space left" in capsys.readouterr().err.splitlines()[-1]
    assert not list(store.folder.glob(".*")) and command(*arguments) == 0
    assert store.seeds() == whole and np.array_equal(store.read(1).streams["proprio"], wanted)
