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

import wrenchbench
from wrenchbench.common import identity as identities
from wrenchbench.common.code_files import reachable_code
from wrenchbench.common.identity import Survey, code_identity, contents, identity
from wrenchbench.common.inputs import Inputs, watching
from wrenchbench.common.user_code import begin_run, imported, locate_module
from wrenchbench.policies.studies.catalogue import load_studies
from wrenchbench.policies.vt_muse import study as vt_muse_study

pytestmark = pytest.mark.usefixtures("users_folder")


def varied_values():
    return {"a", "b", "c"}, torch.arange(4.0), np.eye(2), load_studies()["transfer"].sizes, wrenchbench.SensorModel()


def test_an_identity_is_the_same_in_every_process():
    program = (
        "from test_identity import *; print(identity(varied_values()), code_identity('wrenchbench.envs.sim.make'))"
    )
    other = subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parent, text=True)
    assert other.split() == [identity(varied_values()), code_identity("wrenchbench.envs.sim.make")]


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
        return load_studies()["visuotactile"].runs("act_vision", "PullKey")[-1].weights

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
