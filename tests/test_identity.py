"""What counts as the same work: values, files, code, and what a user's code reads."""

import os
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import EXAMPLES, command, tiny_profile
from safetensors.numpy import save_file

import wrenchbench
from wrenchbench.benchmarks.profiles.schema import load_touch_recipes
from wrenchbench.common import identity as identities
from wrenchbench.common.code_files import reachable_code
from wrenchbench.common.identity import Survey, code_identity, contents, identity
from wrenchbench.common.inputs import Inputs, watching
from wrenchbench.common.user_code import begin_run, imported, locate_module
from wrenchbench.demonstrations.collect import collect
from wrenchbench.demonstrations.formats.convert import export_dataset, import_dataset
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.sim.task_identity import task_definition
from wrenchbench.policies.vt_muse import study as vt_muse_study

pytestmark = pytest.mark.usefixtures("users_folder")


def test_an_identity_is_the_same_in_every_process():
    value = "({'a', 'b', 'c'}, torch.arange(4.0), np.eye(2), tiny_profile(), wrenchbench.SensorModel())"
    program = f"from test_identity import *; print(identity({value}), code_identity('wrenchbench.envs.sim.make'))"
    other = subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parent, text=True)
    assert other.split() == [identity(eval(value)), code_identity("wrenchbench.envs.sim.make")]


def test_unlike_values_have_unlike_identities():
    long = np.zeros(5000)
    changed = long.copy()
    changed[2500] = 1e-9
    values = [0, 0.0, False, "0", b"0", None, (), [], {}, set(), [[1], 2], [1, [2]], {"a": 1}, {"a": 2}, long, changed]
    values += [long.reshape(50, 100), long.astype(np.int64), torch.zeros(3), torch.zeros(3, dtype=torch.bfloat16)]
    values += [np.random.default_rng(0), np.random.default_rng(1), torch.nn.Linear(2, 2), torch.nn.Linear(2, 2)]
    assert len({identity(value) for value in values}) == len(values)


def test_a_survey_follows_cycles_and_names_what_it_cannot_see():
    cycle = [threading.Lock(), Path("weights.onnx")]
    cycle.append(cycle)
    survey = Survey()
    survey.digest([cycle, re.compile("a"), np.tanh])
    assert not survey.opaque and "weights.onnx" in survey.texts
    survey.digest(step for step in range(3))
    assert survey.opaque == {"generator"}


def test_contents_go_by_bytes_and_names_and_not_by_dates():
    Path("folder").mkdir()
    Path("folder/a").write_text("1")
    first, status = contents("folder"), Path("folder/a").stat()
    Path("folder/a").write_text("2")
    os.utime("folder/a", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert contents("folder") != first
    Path("folder/a").write_text("1")
    assert contents("folder") == first
    Path("folder/a").rename("folder/b")
    assert contents("folder") != first


@pytest.mark.parametrize(
    ("changed", "counts"),
    [("nets/__init__.py", True), ("nets/deep/late.py", True), ("nets/sizes.py", True), ("plot.py", False)],
)
def test_a_users_code_counts_with_all_that_it_can_import(changed, counts):
    Path("nets/deep").mkdir(parents=True)
    Path("mine.py").write_text("def fit():\n    from nets.deep import late\n")
    Path("nets/deep/late.py").write_text("from ..sizes import WIDTH\n")
    for name in ("nets/__init__.py", "nets/sizes.py", "plot.py"):
        Path(name).touch()
    before = code_identity(locate_module("mine.py:fit"))
    Path(changed).write_text("WIDTH = 2\n")
    assert (code_identity("mine") != before) == counts


def test_an_environment_variable_counts_if_the_code_names_it(monkeypatch):
    Path("mine.py").write_text("import os\ndef fit(): return os.environ.get('MY_RATE')\n")
    before = code_identity(locate_module("mine.py:fit"))
    monkeypatch.setenv("ANOTHER_RATE", "1")
    assert code_identity("mine") == before
    monkeypatch.setenv("MY_RATE", "1")
    assert code_identity("mine") != before


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [("FITTED_FRAMES = 500", "FITTED_FRAMES = 400", True), ("\nFITTED_FRAMES", "\n# A comment\nFITTED_FRAMES", False)],
)
def test_weights_are_named_by_the_code_that_prepares_them(old, new, counts, monkeypatch):
    def weights():
        study = vt_muse_study.TouchStudy(tiny_profile().visuotactile, load_touch_recipes(), Path("cache"))
        return study._plan(study.recipes["act_vision"].stages(study.profile, "PullKey")).weights

    before, source = weights(), Path(vt_muse_study.__file__).read_text()
    assert old in source
    Path("edited.py").write_text(source.replace(old, new))
    monkeypatch.setattr(vt_muse_study, "__file__", str(Path("edited.py").resolve()))
    assert (weights() != before) == counts


def test_a_tasks_demonstrations_depend_on_the_controller_and_not_on_other_tasks():
    files = reachable_code(["wrenchbench.envs.tasks.wipe", "wrenchbench.envs.sim.make"]).files
    assert "wrenchbench.controllers.admittance" in files and "wrenchbench.envs.tasks.key" not in files
    assert identities.NUMERICAL_LIBRARIES & reachable_code(["wrenchbench.envs.sim.make"]).our_libraries >= {"mujoco"}


@pytest.mark.parametrize(
    ("change", "holds"),
    [
        (lambda: None, True),
        (lambda: Path("log.txt").write_text("more"), True),
        (lambda: Path("unread.txt").write_text("new"), True),
        (lambda: Path("data/a.txt").write_text("2"), False),
        (lambda: Path("data/b.txt").touch(), False),
        (lambda: Path("optional.json").touch(), False),
    ],
)
def test_inputs_are_what_was_read_listed_or_missed_but_not_written(change, holds):
    Path("data").mkdir()
    Path("data/a.txt").write_text("1")
    Path("log.txt").write_text("old")
    with watching(Inputs(log=Path("inputs").resolve())):
        for file in Path("data").iterdir():
            Path("log.txt").write_text(Path("log.txt").read_text() + file.read_text())
        with pytest.raises(FileNotFoundError):
            Path("optional.json").read_text()
    change()
    assert Inputs.from_log(Path("inputs")).hold() == holds


def test_what_reaches_beyond_files_is_unknown():
    with socket.create_server(("127.0.0.1", 0)) as server, watching(Inputs()) as inputs:
        socket.create_connection(server.getsockname()).close()
    assert inputs.unknown == "connects to a server" and not inputs.hold() and inputs.hold(vouched=True)
    with watching(Inputs()) as inputs:
        subprocess.run([sys.executable, "-S", "-c", ""], check=True)
    assert inputs.unknown == "starts another program"


def test_a_new_run_loads_changed_code_anew():
    Path("mine.py").write_text("from helper import SIZE\n")
    Path("helper.py").write_text("SIZE = 1\n")
    assert imported("mine:SIZE") == 1
    Path("helper.py").write_text("SIZE = 20\n")
    assert imported("mine:SIZE") == 1
    begin_run()
    assert imported("mine:SIZE") == 20


def own_task(folder, old="", new=""):
    Path(folder).mkdir(exist_ok=True)
    source = (EXAMPLES / "own_task.py").read_text()
    assert old in source
    Path(folder, f"{folder}_task.py").write_text(source.replace(old, new))
    if not Path(folder, "stamp.obj").exists():
        Path(folder, "stamp.obj").write_bytes((EXAMPLES / "stamp.obj").read_bytes())
    begin_run()
    return f"{folder}/{folder}_task.py:Stamp"


def test_a_users_task_is_defined_by_its_code_and_meshes_and_not_by_its_place_or_expert():
    first = task_definition(own_task("a"))
    assert task_definition(own_task("b")) == first
    assert task_definition(own_task("c", "9.0)", "8.0)")) == first
    assert task_definition(own_task("e", "        self.pad = ", "        # A comment\n        self.pad = ")) == first
    assert task_definition(own_task("d", '"not_stamped"', '"blank"')) != first
    with Path("b/stamp.obj").open("a") as mesh:
        mesh.write("v 0 0 0.05\n")
    assert task_definition(own_task("b")) != first


def test_a_dataset_goes_on_after_a_harmless_edit_and_not_after_one_that_changes_it():
    def collected(count, *edit):
        return collect(own_task("a", *edit), count, Path("data"), 1, sensors=["proprio"])

    written = collected(1).path(0).stat().st_mtime_ns
    assert len(collected(2, "import numpy", "# A comment\nimport numpy").seeds()) == 2
    with pytest.raises(wrenchbench.InputError, match="episode 0 comes out otherwise"):
        collected(3, "9.0)", "8.0)")
    assert len(Store("data/Stamp").seeds()) == 2 and Store("data/Stamp").path(0).stat().st_mtime_ns == written


@pytest.mark.parametrize("workers", [1, 2])
def test_a_dataset_does_not_go_on_after_a_file_that_its_task_reads_has_changed(workers, monkeypatch):
    monkeypatch.setattr("wrenchbench.demonstrations.collect.BATCH", 1)
    own_task("a")
    Path("a/moved.py").write_text(
        "import functools, numpy as np, a_task\n"
        "offset = functools.cache(lambda: np.loadtxt('offset' + '.csv'))\n"
        "class Moved(a_task.Stamp):\n"
        "    def arrange(self, world):\n"
        "        self.pad = self.pad + offset()\n"
        "        super().arrange(world)\n"
    )
    Path("offset.csv").write_text("0.001")
    collect("a/moved.py:Moved", 2, Path("data"), workers, sensors=["proprio"])
    Path("offset.csv").write_text("0.002")
    with pytest.raises(wrenchbench.InputError, match="episode 0 comes out otherwise"):
        collect("a/moved.py:Moved", 4, Path("data"), workers, sensors=["proprio"])


def test_a_task_that_exits_is_an_error(capsys):
    task = own_task("a", "        held = ", "        raise SystemExit\n        held = ")
    assert command("collect", "--tasks", task, "--workers", 1) == 2
    assert "called sys.exit()" in capsys.readouterr().err


def test_an_import_follows_a_source_that_has_grown_and_refuses_one_that_was_replaced():
    def imported_as(task, count):
        store = collect(task, count, Path("data"), 1, image_size=8)
        export_dataset("umi", store.folder, "new.zarr.zip")
        Path("new.zarr.zip").replace("source.zarr.zip")
        return import_dataset("umi", "source.zarr.zip", "imported")

    assert imported_as("InsertHDMI", 1).episodes == 1
    assert imported_as("InsertHDMI", 2).episodes == 2
    with pytest.raises(wrenchbench.InputError, match="episode 0 comes out otherwise"):
        imported_as("VaseWipe", 3)
    assert len(Store("imported").seeds()) == 2


def test_unpacked_data_follow_an_episode_that_changes_under_its_old_date():
    store = collect("InsertHDMI", 2, Path("data"), 1, sensors=["proprio"])
    first, second = (store.path(seed) for seed in store.seeds())
    before, status = wrenchbench.EpisodeDataset([(store.folder, 1)], ["proprio"])[0]["proprio"], first.stat()
    first.write_bytes(second.read_bytes())
    os.utime(first, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not torch.equal(wrenchbench.EpisodeDataset([(store.folder, 1)], ["proprio"])[0]["proprio"], before)


LEARNER = """
import importlib, json
from pathlib import Path
import numpy as np
from safetensors.numpy import load_file
from nets import fitting
START = "start"

class Fixed:
    env_kwargs = {"sensors": ["proprio"]}
    def __init__(self, action): self.action = action
    def reset(self, instruction, seed): pass
    def act(self, observation): return self.action

class Method:
    def pretrain(self, data, out):
        with open("trained.log", "a") as log:
            print(*(file.name for file in out.iterdir()), file=log)
        parts = [fitting.PART, json.loads(Path("settings.json").read_text())]
        parts.append(importlib.import_module("plug" + "in").PART)
        parts.append(load_file(f"{START}.safetensors")["part"][0])
        (out / "partial").touch()
        if Path("stop").exists():
            raise KeyboardInterrupt
        np.save(out / "action.npy", [0, 0, -1, *parts])
    def policy(self, folder): return Fixed(np.load(folder / "action.npy"))
"""


def test_a_learner_trains_again_when_anything_that_it_read_has_changed(brief_films):
    def learned():
        options = ["--profile", "tiny.yaml", "--workers", 1, "--timeout", 0, "--cache", "cache"]
        status = command("run", "--suite", "suite.yaml", *options)
        sys.modules.pop("plugin", None)  # as in a new process
        newest = max(Path("runs/suite/checkpoints/mine").glob("*/action.npy"), key=lambda file: file.stat().st_mtime_ns)
        return status, np.load(newest)[3:].tolist(), Path("trained.log").read_text().splitlines()

    Path("nets").mkdir()
    Path("method.py").write_text(LEARNER)
    Path("suite.yaml").write_text(
        "title: a\ntasks: [InsertHDMI]\nepisodes: 1\nlearners: {mine: {source: method.py:Method, stages: [pretrain]}}"
    )
    Path("tiny.yaml").write_text("extends: cpu\nepisodes: {pretraining: {InsertHDMI: 1}, finetuning: {InsertHDMI: 1}}")
    changes = [
        lambda part: Path("nets/fitting.py").write_text(f"PART = {part}"),
        lambda part: Path("settings.json").write_text(str(part)),
        lambda part: Path("plugin.py").write_text(f"PART = {part}"),
        lambda part: save_file({"part": np.array([float(part)])}, "start.safetensors"),
    ]
    for change in changes:
        change(0)
    assert learned() == learned() == (0, [0, 0, 0, 0], [""])
    for count, change in enumerate(changes, 1):
        change(0.5)
        assert learned() == (0, [0.5] * count + [0] * (4 - count), [""] * (count + 1))
    assert len(list(Path("runs/suite/checkpoints/mine").iterdir())) == 5

    Path("stop").touch()
    for part in (0.25, 0.75):  # an interrupted stage is taken up again, but not with other inputs
        changes[1](part)
        assert learned()[0] == 130
    Path("stop").unlink()
    assert learned() == (0, [0.5, 0.75, 0.5, 0.5], [""] * 7 + ["partial"])
