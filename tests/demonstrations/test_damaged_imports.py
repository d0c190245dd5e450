"""An import refuses what is damaged, and names all that it leaves out."""

import shutil
import warnings
import zipfile
from dataclasses import replace

import h5py
import numpy as np
import pytest
import zarr
from support.recordings import acp, put, umi, umi_ft, univtac

from wrenchbench import InputError
from wrenchbench.demonstrations.formats.convert import export_dataset, import_dataset
from wrenchbench.demonstrations.store import Store

BUILDERS = {"umi": umi, "umi-ft": umi_ft, "acp": acp}
# Of each format's second episode: an array of numbers, its camera, and an array without which it could be read.
ARRAYS = {
    "umi": ("data/robot0_gripper_width", "data/camera0_rgb", "data/timestamp"),
    "umi-ft": ("data/episode_1/wrench_left_0", "data/episode_1/rgb_0", "data/episode_1/ts_pose_command_0"),
    "acp": tuple(f"data/episode_1727294689/{name}" for name in ("wrench_0", "rgb_0", "ts_pose_command_0")),
}
LAYOUTS = ("2", "2 zipped", "3", "3 sharded")


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """Each format's arrays, by their paths."""
    folder = tmp_path_factory.mktemp("originals")
    found = {}
    for kind, build in BUILDERS.items():
        build(folder / kind)
        with zarr.storage.ZipStore(folder / kind) if kind == "umi" else zarr.storage.LocalStore(folder / kind) as store:
            members = zarr.open_group(store, mode="r").members(max_depth=None)
            found[kind] = {name: member[:] for name, member in members if isinstance(member, zarr.Array)}
    found["umi"]["data/timestamp"] = np.arange(240) / 60
    return found


def save(arrays, folder, layout="2"):
    """Each array in two chunks, or two shards of two."""
    root = zarr.open_group(folder, mode="w", zarr_format=int(layout[0]))
    for name, values in arrays.items():
        rows = -(-len(values) // 4)
        options = {"chunks": (2 * rows, *values.shape[1:])}
        if layout == "3 sharded":
            options = {"chunks": (rows, *values.shape[1:]), "shards": options["chunks"]}
        codec = zarr.codecs.BloscCodec() if layout[0] == "3" else {"id": "blosc"}
        root.create_array(name, data=values, compressors=codec, **options)
    return folder


def run(kind, folder, layout="2", **options):
    source = shutil.make_archive(folder, "zip", folder) if "zipped" in layout else folder
    return import_dataset(kind, source, folder.with_name("out"), **options)


def last_chunk(folder):
    return max(file for file in folder.rglob("*") if file.is_file() and file.name[0].isdigit())


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("kind", "which", "size"), [("umi", 0, None), ("umi", 1, -1), ("umi-ft", 0, -9), ("umi-ft", 1, None), ("acp", 0, 0)]
)
def test_a_chunk_that_is_missing_or_cut_short_is_refused_by_name(originals, kind, which, size, layout, tmp_path):
    source = save(originals[kind], tmp_path / "source", layout)
    chunk = last_chunk(source / ARRAYS[kind][which])
    if size is None:
        chunk.unlink()
    else:
        chunk.write_bytes(chunk.read_bytes()[:size])
    report = run(kind, source, layout)
    (cause,) = report.refused.values()
    assert report.episodes == 1 and cause.startswith(ARRAYS[kind][which])
    assert ("missing chunk" if size is None else "cut short") in cause


@pytest.mark.parametrize("layout", ["2", "2 zipped", "3"])
@pytest.mark.parametrize("lost", ["data/episode_1", "data/episode_1/ts_pose_command_0"])
def test_what_has_lost_its_metadata_is_not_passed_over(originals, lost, layout, tmp_path):
    source = save(originals["umi-ft"], tmp_path / "source", layout)
    for name in (".zarray", ".zgroup", "zarr.json"):
        (source / lost / name).unlink(missing_ok=True)
    assert run("umi-ft", source, layout).refused[1].startswith(f"{lost} lacks its metadata")


def test_a_jpeg_xl_frame_that_is_cut_short_is_refused(tmp_path):
    umi_ft(tmp_path / "source")
    frame = tmp_path / "source/data/episode_1/rgb_0/3.0.0.0"
    frame.write_bytes(frame.read_bytes()[:-4])
    assert "rgb_0 is damaged" in run("umi-ft", tmp_path / "source").refused[1]


def test_a_zip_that_is_cut_short_or_has_a_flipped_bit_is_refused(originals, tmp_path):
    archive = tmp_path / "source.zip"
    shutil.make_archive(tmp_path / "source", "zip", save(originals["umi-ft"], tmp_path / "source"))
    content = bytearray(archive.read_bytes())
    with zipfile.ZipFile(archive) as opened:
        content[opened.getinfo("data/episode_1/wrench_left_0/0.0").header_offset + 200] ^= 1
    archive.write_bytes(content)
    assert "wrench_left_0" in import_dataset("umi-ft", archive, tmp_path / "out").refused[1]
    archive.write_bytes(content[:-100])
    with pytest.raises(InputError, match="not a whole Zarr store"):
        import_dataset("umi-ft", archive, tmp_path / "other")


@pytest.mark.parametrize("layout", ["2", "3 sharded"])
def test_chunks_that_a_writer_left_out_are_read_only_when_asked_for(originals, layout, tmp_path):
    widths = np.where(np.arange(121)[:, None] < 93, 0.04, 0.0) if "sharded" in layout else np.zeros((121, 1))
    source = save(originals["umi-ft"] | {"data/episode_1/gripper_0": widths}, tmp_path / "source", layout)
    assert "--fill-missing-chunks" in run("umi-ft", source).refused[1]
    report = run("umi-ft", source, fill_missing_chunks=True)
    assert not report.refused and report.notes == {"The missing chunks of gripper_0 were read as its fill value."}
    np.testing.assert_allclose(Store(tmp_path / "out").read(1).streams["proprio"][:, 9], widths[::3, 0], atol=1e-6)


@pytest.mark.parametrize("kind", ["umi", "umi-ft"])
def test_an_export_writes_chunks_of_zeros_too(originals, kind, tmp_path):
    run("umi-ft", save(originals["umi-ft"], tmp_path / "source"))
    store = Store(tmp_path / "out")
    for episode in map(store.read, store.seeds()):
        episode.streams["proprio"][:, 9] = 0
        store.write(replace(episode, streams=episode.streams | {"wrist_rgb": 0 * episode.streams["wrist_rgb"]}))
    export_dataset(kind, store.folder, tmp_path / "export")
    assert import_dataset(kind, tmp_path / "export", tmp_path / "back").episodes == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data/camera0_rgb": lambda rows: rows[:200]}, "camera0_rgb has 200 rows, and robot0_eef_pos has 240"),
        ({"meta/episode_ends": lambda ends: ends + 10}, "240 rows, and meta/episode_ends counts 250"),
        ({"meta/episode_ends": lambda ends: ends[::-1]}, "does not rise"),
        ({"data/camera0_rgb": lambda rows: rows / 255}, "holds float64"),
        ({"data/camera0_rgb": lambda rows: rows.swapaxes(1, 3)}, r"must have \(rows, any, any, 3\)"),
        ({"data/action": lambda _: np.ones((240, 10))}, r"action has the shape \(240, 10\)"),
        ({"data/action": lambda _: np.full((240, 7), 0.001)}, "not absolute"),
        ({"data/timestamp": lambda times: times * np.nan}, "do not rise"),
    ],
)
def test_an_unfamiliar_umi_buffer_is_refused(originals, change, cause, tmp_path):
    arrays = originals["umi"] | {name: edit(originals["umi"].get(name)) for name, edit in change.items()}
    with pytest.raises(InputError, match=cause):
        run("umi", save(arrays, tmp_path / "source"))


@pytest.mark.parametrize("kind", BUILDERS)
def test_an_import_names_every_array_group_and_file_that_it_leaves_out(originals, kind, tmp_path):
    inner = ARRAYS[kind][0].rpartition("/")[0]
    extras = (f"{inner}/wrench_palm_0", f"{inner}/audio_time_stamps_0", f"{inner}/skin/left", "meta/grades", "labels")
    source = save(originals[kind] | dict.fromkeys(extras, np.ones(3)), tmp_path / "source")
    (source / inner / "video.mp4").write_bytes(b"film")
    with warnings.catch_warnings(action="error"):
        left_out = run(kind, source).left_out
    assert left_out - {"depth_0"} == {"wrench_palm_0", "audio_time_stamps_0", "skin", "video.mp4", *extras[3:]}


def test_an_import_names_the_time_and_the_episodes_that_are_not_there(tmp_path):
    shorter = ("wrench_left_0", "wrench_time_stamps_left_0")
    umi_ft(tmp_path / "source", **dict.fromkeys(shorter, lambda rows: rows[:761]))
    put(zarr.open_group(tmp_path / "source").create_group("meta"), {"episode_robot0_len": np.arange(1, 6)})
    assert run("umi-ft", tmp_path / "source").left_out == {
        "depth_0",
        "the last 1.00 s of episode 1, which not all of its streams cover",
        "3 of the 5 episodes that meta counts, which data lacks",
    }


def test_univtacs_gels_are_read_under_either_name_and_the_rest_is_named(tmp_path):
    univtac(tmp_path / "source")
    with h5py.File(tmp_path / "source/hdf5/12.hdf5", "a") as file:
        for side in ("left", "right"):
            file.move(f"tactile/{side}_tactile", f"tactile/{side}_gsmini")
        extras = {"tactile/palm/depth", "tactile/right_gsmini/marker", "observation/side/rgb", "atom/id"}
        for name in extras:
            file[name] = np.ones(121)
    (tmp_path / "source/metadata.json").write_text("{}")
    assert run("univtac", tmp_path / "source").left_out == {*extras, "metadata.json", "the arm's joints"}
    old, new = (Store(tmp_path / "out").read(seed).streams for seed in (3, 12))
    for name in ("tactile_rgb", "tactile_depth"):
        np.testing.assert_array_equal(new[name], old[name])


def with_row(rows, value):
    rows[6] = value
    return rows


@pytest.mark.parametrize(
    ("key", "edit", "cause"),
    [
        ("observation/wrist/rgb", lambda rows: with_row(rows, rows[6][:-9]), "has a damaged image in row 6"),
        ("observation/wrist/rgb", lambda rows: with_row(rows, b""), "has a damaged image in row 6"),
        ("observation/wrist/rgb", lambda rows: np.append(rows, rows[:5]), "has 126 rows, and step has 121"),
        ("tactile/left_tactile/depth", lambda rows: with_row(rows, [28.0, np.inf]), "not finite"),
        ("tactile/left_tactile/depth", lambda rows: with_row(rows, 0.0), "is about 0 in row 6"),
        ("tactile/left_tactile/depth", None, "is missing"),
        ("embodiment/ee", lambda rows: rows[:, :6], "has the shape (121, 6)"),
        ("embodiment/joint", "half written", "was not written in full"),
    ],
)
def test_a_damaged_univtac_stream_is_refused_by_name(key, edit, cause, tmp_path):
    univtac(tmp_path / "source")
    with h5py.File(tmp_path / "source/hdf5/12.hdf5", "a") as file:
        rows = file.pop(key)[:]
        if edit == "half written":
            file.create_dataset(key, rows.shape, float, chunks=(20, 9))[:60] = rows[:60]
        elif edit:
            file[key] = edit(rows)
    refused = run("univtac", tmp_path / "source").refused
    assert refused.keys() == {12} and key in refused[12] and cause in refused[12]


def test_a_univtac_file_that_is_cut_short_is_refused(tmp_path):
    univtac(tmp_path / "source")
    file = tmp_path / "source/hdf5/12.hdf5"
    file.write_bytes(file.read_bytes()[:-1000])
    assert run("univtac", tmp_path / "source").refused[12].startswith("12.hdf5 is cut short")
