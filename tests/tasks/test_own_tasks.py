"""A user's own task."""

import re

import imageio.v3 as iio
import mujoco
import numpy as np
import pytest
from support import STAMP, command
from support.examples import edited, edited_stamp

from wrenchbench import testing
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.sim.make import make_env

pytestmark = pytest.mark.usefixtures("users_folder")


def test_a_users_task_is_collected_evaluated_and_filmed_on_workers(tmp_path, capsys):
    options = ["--episodes", 26, "--out", "data", "--workers", 2, "--image-size", 16]
    assert command("collect", "--tasks", STAMP, *options) == 0
    assert len(Store("data/Stamp").seeds()) == 26
    assert command("evaluate", "--policy", "expert", "--tasks", STAMP, "--episodes", 11, "--workers", 2) == 0
    (row,) = Results.load("runs/expert/results.json").rows
    assert (row.score, row.env_id, row.privileged) == (1, "wrenchbench/own_task.Stamp-v0", True)
    assert command("view", "data/Stamp/000000.h5", "--out", "stored.gif") == 0
    frames, height, width = iio.imread("stored.gif").shape[:3]
    assert frames == Store("data/Stamp").read(0).steps // 2 + 1
    assert (height, width) == (360, 360 + 480)


def test_cameras_and_gels_see_a_mesh_as_they_do_the_same_box():
    corners = " ".join(f"{x} {y} {z}" for x in (-0.012, 0.012) for y in (-0.006, 0.007) for z in (-0.02, 0.04))
    meshed, files = re.subn('file=".*?"', f'vertex="{corners}"', task_class(STAMP).mjcf)
    assert files == 1
    boxed = edited(meshed, {'type="mesh" mesh="stamp"': 'type="box" size=".012 .0065 .03" pos="0 .0005 .01"'})
    cameras = ["wrist_rgb", "external_rgb"]

    def env_with(scene):
        class Variant(task_class(STAMP)):
            mjcf = scene

        return make_env(Variant, sensors=[*cameras, "tactile_depth"])

    mesh_env = env_with(meshed)
    seen, _ = mesh_env.reset(seed=0)
    wanted, _ = env_with(boxed).reset(seed=0)
    assert mujoco.mjtGeom.mjGEOM_MESH in mesh_env.rig.world.model.geom_type
    assert wanted["tactile_depth"].max() > 5e-4
    np.testing.assert_allclose(seen["tactile_depth"], wanted["tactile_depth"], atol=2e-4)
    for camera in cameras:
        pixel_errors = np.abs(seen[camera].astype(int) - wanted[camera]).max(axis=2)
        assert (pixel_errors > 3).mean() < 0.004


def test_the_conformity_checks_name_a_tasks_faults(tmp_path):
    faults = {
        "self.pad = rng.": "self.pad = np.random.",
        "state_size = 3": "state_size = 4",
        '"not_stamped"': '""',
        "EXPERT_FORCE = 9.0": "EXPERT_FORCE = 3.0",
    }
    (tmp_path / "mine.py").write_text(edited_stamp(faults))
    with pytest.raises(AssertionError) as failure:
        testing.assert_task_conforms("mine:Stamp")
    for cause in (
        "state, of shape (3,)",
        "a global generator",
        "no `shortfall`",
        "the expert succeeds: it scores 0.00",
    ):
        assert cause in str(failure.value)
