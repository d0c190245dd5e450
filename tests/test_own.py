"""A user's own policy, method, task and settings, and the examples that show them."""

import json
import re
import runpy
import shutil
import sys

import imageio.v3 as iio
import mujoco
import numpy as np
import pytest
import torch
from conftest import EXAMPLES, command

import wrenchbench
from wrenchbench import testing
from wrenchbench.benchmarks.profiles.schema import load_profile
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.suites.schema import load_suite
from wrenchbench.demonstrations.collect import collect
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.sim.make import make_env

STAMP = f"{EXAMPLES / 'own_task.py'}:Stamp"
TINY = ["--profile", EXAMPLES / "tiny.yaml", "--workers", 1]

pytestmark = pytest.mark.usefixtures("users_folder")


def run_example(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    return runpy.run_path(str(EXAMPLES / name), run_name="__main__")


@pytest.mark.parametrize(
    ("name", "arguments", "printed"),
    [
        ("own_policy.py", [], r"Score 0\.[2-9]"),
        ("own_task.py", [], "Stamp conforms"),
        ("dm_control_scene.py", [], r"Score 1, with 5\.\d N"),
        ("own_data.py", [], r"'finger_wrench': \(8, 4, 2, 6, 6\)"),
        ("reinforcement_learning.py", ["--steps", "1", "--episodes", "2"], r"On test episodes: 0\.00"),
    ],
)
def test_an_example_runs(name, arguments, printed, monkeypatch, capsys):
    run_example(name, monkeypatch, *arguments)
    assert re.search(printed, capsys.readouterr().out)


def test_the_gallery_has_a_picture_for_each_task(monkeypatch):
    monkeypatch.setattr(wrenchbench, "tasks", lambda: ["VaseWipe", "PushT"])
    run_example("gallery.py", monkeypatch)
    assert [tile.std() > 20 for tile in np.split(iio.imread("gallery.jpg")[:200], 5, axis=1)] == [1, 1, 0, 0, 0]
    assert iio.improps(EXAMPLES.with_name("docs") / "gallery.jpg").shape[0] == 8 * 242


def test_the_example_guards_a_checkpoint(monkeypatch):
    guard = run_example("test_my_checkpoint.py", monkeypatch)
    guard["test_it_gives_the_recorded_actions"](), guard["test_its_score_has_not_fallen"]()
    with pytest.raises(AssertionError, match="At step 0"):
        testing.assert_same_actions("no_er", guard["ACTIONS"])


BROKEN = """
import numpy as np
class Policy:
    def __init__(self, task): self.task = task
    def reset(self, instruction, seed): self.seed = seed
    def act(self, observation): return np.zeros(3) if self.seed else 1 / 0
    def predict_wrench(self): return "<b>"
"""


@pytest.mark.filterwarnings("ignore:.*scored 0 through faults")
def test_a_broken_policy_fails_its_own_episodes_beside_the_reference_methods(tmp_path, capsys, brief_films):
    (tmp_path / "mine.py").write_text(BROKEN)
    options = ["--policy", "mine:Policy", "--tasks", "VaseWipe", "--episodes", 2, "--workers", 1, "--out", "out"]
    assert command("evaluate", *options, "--suite", "forward_transfer", "--methods", "muse") == 0
    muse, mine = Results.load("out/results.json").rows
    assert (muse.score, mine.score, mine.method) == (1, 0, "mine:Policy")
    assert mine.records[0].failure == "policy_error: ZeroDivisionError: division by zero"
    assert re.match(r"bad_action: .*shape \(7,\), and this one has shape \(3,\)", mine.records[1].failure)
    assert re.search("mine:Policy - muse.*Faults.*ZeroDivisionError", capsys.readouterr().out, re.DOTALL)

    assert command("evaluate", *options, "--suite", "cross_modal", "--methods", "last") == 0
    results = Results.load("out/results.json")
    assert [row.method for row in results.rows] == ["last"] and "ZeroDivisionError" in results.faults["mine:Policy"]


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("absent:make", "Cannot import absent:make: ModuleNotFoundError"),
        ("absent.py:make", "there is no file"),
        ("json:make", "has no attribute 'make'"),
        ("json:JSONDecoder", "needs reset.* and JSONDecoder lacks one"),
    ],
)
def test_a_policy_that_cannot_be_made_is_refused_at_once(policy, message, capsys, tmp_path):
    assert command("evaluate", "--policy", policy, "--workers", 1) == 2
    assert re.search(message, capsys.readouterr().err) and not list(tmp_path.iterdir())


def test_a_users_method_enters_the_three_transfer_suites(tmp_path, brief_films):
    shutil.copy(EXAMPLES / "own_method.py", "mine.py")
    text = (EXAMPLES / "own_method.yaml").read_text().replace("own_method.py", "mine.py").replace("300", "20")
    options = ["--methods", "cloner", "cloner_pretrained", "--episodes", 1, *TINY, "--cache", "cache"]
    found = {}
    for suite, task in (
        ("backward_transfer", "WhiteboardWipe"),
        ("forward_transfer", "VaseWipe"),
        ("cross_modal", "VaseWipe"),
    ):
        (tmp_path / "study.yaml").write_text(text.replace("extends: backward_transfer", f"extends: {suite}"))
        assert command("run", "--suite", "study.yaml", "--tasks", task, *options) == 0
        found[suite] = Results.load("runs/study/results.json")
        assert len(list(tmp_path.glob("cache/models/*.done"))) == 2  # each stage has run once
    assert not any(row.records[0].is_fault for suite in found.values() for row in suite.scored)
    adapted, pretrained = found["cross_modal"].rows
    assert adapted.ft_error < pretrained.ft_error / 2 and (tmp_path / "runs/study/checkpoints/cloner").is_dir()
    unpacked = [set(json.loads(path.read_bytes())["layouts"]) for path in tmp_path.glob("cache/corpora/*/index.json")]
    assert sorted(map(sorted, unpacked)) == [
        ["finger_wrench", "items", "proprio", "wrist_rgb"],
        ["items", "proprio", "wrist_rgb"],
    ]

    with (tmp_path / "mine.py").open("a") as file:
        file.write("# edited\n")
    assert command("run", "--suite", "study.yaml", "--tasks", "VaseWipe", *options) == 0
    assert len(list(tmp_path.glob("cache/models/*.done"))) == 4


def test_a_datasets_items_are_windows_of_the_episodes(tmp_path):
    store = collect("PegInsert", 2, tmp_path, 1, image_size=8)
    data = wrenchbench.EpisodeDataset(store.folder, ["proprio", "wrist_rgb", "command"], history=3, horizon=5)
    episode = store.read(store.seeds()[1])
    streams, steps = episode.streams, np.flatnonzero(~episode.streams["slipping"])
    items = list(torch.utils.data.DataLoader(data, None))[-len(steps) :]
    assert streams["slipping"].any() and "future_wrist_rgb" not in items[0]
    for step, item in zip(steps, items, strict=True):
        past, ahead = np.arange(step - 2, step + 1).clip(0), np.arange(step, step + 5)
        np.testing.assert_array_equal(item["wrist_rgb"], streams["wrist_rgb"][past // 4])
        np.testing.assert_array_equal(item["future_proprio"], streams["proprio"][(ahead + 1).clip(max=episode.steps)])
        np.testing.assert_allclose(item["future_command"], streams["command"][ahead.clip(max=episode.steps - 1)])
        assert item["valid"].tolist() == [
            k < episode.steps and not streams["slipping"][step : k + 1].any() for k in ahead
        ]


def test_a_users_task_is_collected_evaluated_and_filmed_on_workers(tmp_path, capsys):
    assert len((EXAMPLES / "own_task.py").read_text().splitlines()) < 100
    assert (
        command("collect", "--tasks", STAMP, "--episodes", 26, "--out", "data", "--workers", 2, "--image-size", 16) == 0
    )
    assert len(Store("data/Stamp").seeds()) == 26
    assert command("evaluate", "--policy", "expert", "--tasks", STAMP, "--episodes", 11, "--workers", 2) == 0
    (row,) = Results.load("runs/expert/results.json").rows
    assert (row.score, row.env_id, row.privileged) == (1, "wrenchbench/own_task.Stamp-v0", True)
    assert command("view", "data/Stamp/000000.h5", "--out", "stored.gif") == 0
    assert iio.imread("stored.gif").shape[:3] == (Store("data/Stamp").read(0).steps // 2 + 1, 360, 360 + 480)


def test_without_a_display_view_writes_a_video_with_touch_and_forces(monkeypatch, capsys):
    monkeypatch.setattr("wrenchbench.benchmarks.reporting.view.has_viewer", lambda: False)
    assert command("view", "InsertHDMI", "--policy", "act_touch") == 0
    frames, steps = iio.imread("runs/view.mp4", plugin="FFMPEG"), re.search(r"in (\d+) steps", capsys.readouterr().out)
    assert frames.shape == ((int(steps[1]) + 1) // 2 + 1, 360, 480 + 240 + 480, 3)
    assert all(
        np.abs(np.diff(panel[[0, -1]].astype(int), axis=0)).max() > 50 for panel in np.split(frames, [480, 720], 2)
    )


def test_cameras_and_gels_see_a_mesh_as_they_do_the_same_box():
    corners = " ".join(f"{x} {y} {z}" for x in (-0.012, 0.012) for y in (-0.006, 0.007) for z in (-0.02, 0.04))
    meshed = re.sub('file=".*?"', f'vertex="{corners}"', task_class(STAMP).mjcf)
    boxed = meshed.replace('type="mesh" mesh="stamp"', 'type="box" size=".012 .0065 .03" pos="0 .0005 .01"')
    sensors = ["wrist_rgb", "external_rgb", "tactile_depth"]
    mesh, box = (make_env(type("T", (task_class(STAMP),), {"mjcf": mjcf}), sensors=sensors) for mjcf in (meshed, boxed))
    seen, wanted = mesh.reset(seed=0)[0], box.reset(seed=0)[0]
    assert mujoco.mjtGeom.mjGEOM_MESH in mesh.rig.world.model.geom_type and wanted["tactile_depth"].max() > 5e-4
    np.testing.assert_allclose(seen["tactile_depth"], wanted["tactile_depth"], atol=2e-4)
    for name in sensors[:2]:
        assert (np.abs(seen[name].astype(int) - wanted[name]).max(axis=2) > 3).mean() < 0.004


def test_the_conformity_checks_name_a_tasks_faults(tmp_path):
    source = (EXAMPLES / "own_task.py").read_text().replace("Path(__file__)", f"Path({str(EXAMPLES / 'x')!r})")
    faults = {"self.pad = rng.": "self.pad = np.random.", "150, 3,": "150, 4,", '"not_stamped"': '""', "9.0)": "3.0)"}
    for right, wrong in faults.items():
        source = source.replace(right, wrong)
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(AssertionError) as failure:
        testing.assert_task_conforms("mine:Stamp")
    for cause in (
        "state, of shape (3,)",
        "a global generator",
        "no `shortfall`",
        "the expert succeeds: it scores 0.00",
    ):
        assert cause in str(failure.value)


@pytest.mark.parametrize(
    ("load", "text", "message"),
    [
        (load_suite, "extends: scooping\nepisdoes: 5", "Unknown key 'episdoes'. Did you mean 'episodes'"),
        (load_suite, "extends: scooping\nepisodes: many", "episodes: Input should be a valid integer.*not 'many'"),
        (load_suite, "extends: scooping\nepisodes: yes", "episodes is no switch"),
        (load_suite, "extends: scoping", "extends: 'scoping'. Did you mean 'scooping'"),
        (load_suite, "title: a\ntasks: [vasewipe]", "tasks.0: Unknown task 'vasewipe'. Did you mean 'VaseWipe'"),
        (load_suite, "title: a\nmethods: {mues: b}", "methods: 'mues'. Did you mean 'muse'"),
        (load_suite, "title: a\npolicies: {muse: 'a:b'}", "two methods are called 'muse'"),
        (
            load_suite,
            "title: a\nlearners: {b: {sorce: 'c:d'}}",
            "learners.b: Unknown key 'sorce'. Did you mean 'source'",
        ),
        (load_suite, "title: a\nlearners: {b: {source: 'c:d', stages: [adopt]}}", "stages.0: .*Did you mean 'adapt'"),
        (load_suite, "title: a\ntitle: b", "'title' comes a second time on line 2"),
        (load_suite, "title: " + "[" * 5000, "nested over 32 deep"),
        (load_suite, "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)), "200000"),
        (load_suite, "&a [*a]", "200000 values"),
        (load_suite, "", "top level: Input should be a valid dictionary"),
        (load_profile, "extends: cpu\nnetwork: {tokenizer: {patches: 8}}", "network.tokenizer: .*mean 'patch'"),
        (load_profile, "extends: cpu\nepisodes: {pretrain: {}}", "episodes.pretrain: .*Did you mean 'pretraining'"),
        (load_profile, "extends: cpu\nvisuotactile: {latent: {mlp_ration: 2}}", "visuotactile: .*mean 'mlp_ratio'"),
        (load_profile, "extends: cpu\nscooping: {network: {widht: 2}}", "scooping: network .*mean 'width'"),
    ],
    ids=lambda value: str(value)[-20:] if isinstance(value, str) else "",
)
def test_a_mistake_in_yaml_names_the_file_the_key_and_the_nearest_valid_one(load, text, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(wrenchbench.InputError, match=f"mine.yaml.*{message}"):
        load("mine.yaml")
