"""A dataset is extended only with episodes of its own kind."""

import os
from pathlib import Path

import pytest
import torch
from support import EXAMPLES, command

import wrenchbench
from wrenchbench.common.user_code import begin_run
from wrenchbench.demonstrations.collect import collect
from wrenchbench.demonstrations.formats.convert import export_dataset, import_dataset
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.sim.task_identity import task_definition

pytestmark = pytest.mark.usefixtures("users_folder")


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
    assert task_definition(own_task("c", "EXPERT_FORCE = 9.0", "EXPERT_FORCE = 8.0")) == first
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
        collected(3, "EXPERT_FORCE = 9.0", "EXPERT_FORCE = 8.0")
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
