"""Each task has its own version."""

from pathlib import Path

import gymnasium
import pytest

import wrenchbench
from wrenchbench.envs.registry import TASKS


def write_task(version):
    Path("versioned_task.py").write_text(
        f"from wrenchbench.envs.sim.bare import Bare\n\nclass Still(Bare):\n    version = {version!r}\n"
    )
    return "versioned_task:Still"


def test_a_new_version_changes_one_id_and_refuses_that_tasks_old_checkpoints(monkeypatch):
    monkeypatch.setitem(TASKS, "InsertHole", TASKS["InsertHole"]._replace(version=1))
    assert wrenchbench.env_id("InsertHole") == "wrenchbench/InsertHole-v1"
    assert wrenchbench.env_id("InsertHDMI") == "wrenchbench/InsertHDMI-v0"
    with pytest.raises(wrenchbench.InputError, match=r"trained on wrenchbench/InsertHole-v0.*InsertHole-v1"):
        wrenchbench.load_policy("act_vision", "InsertHole")
    wrenchbench.load_policy("act_vision", "InsertHDMI")


def test_a_users_task_may_declare_its_version(users_folder):
    name = wrenchbench.env_id(write_task(3))
    assert name == "wrenchbench/versioned_task.Still-v3"
    assert gymnasium.make(name).spec.version == 3


@pytest.mark.parametrize("version", [-1, "1.2", True])
def test_a_version_is_a_whole_number(users_folder, version):
    with pytest.raises(wrenchbench.InputError, match=r"Still\.version is"):
        wrenchbench.env_id(write_task(version))
