import os
import sys
from pathlib import Path

import gymnasium
import pytest

from wrenchbench.benchmarks.cli import main
from wrenchbench.benchmarks.profiles.schema import Profile, load_profile, load_recipes, load_touch_recipes
from wrenchbench.envs.registry import task_class
from wrenchbench.policies.muse.study import Study
from wrenchbench.policies.vt_muse.study import TouchStudy

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["WRENCHBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    """Works in an empty folder, and afterwards forgets the modules that were imported from it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python misses an edit within the same second
    yield
    for name, module in list(sys.modules.items()):
        places = [vars(module).get("__file__"), *getattr(vars(module).get("__path__"), "_path", ())]
        if any(str(place).startswith(str(tmp_path)) for place in places):
            del sys.modules[name]


def make(task, **options):
    return gymnasium.make(f"wrenchbench/{task}-v0", **options)


def presses(task):
    """Whether the expert works against something. The others only carry, or slip what they hold in untouched."""
    return "blind" in task_class(task).scripts and task not in ("LiftBottle", "InsertHDMI", "InsertTube")


def command(*arguments):
    """The command line's exit code."""
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def tiny_profile(**network):
    values = load_profile("cpu").model_dump()
    values["episodes"] = {"pretraining": {"WhiteboardWipe": 3}, "finetuning": {"VaseWipe": 3}}
    head = {"width": 16, "depth": 1, "pieces": 2}
    values["network"] |= {"width": 16, "patch_width": 8, "summary_width": 16, "unet_channels": (8, 8)}
    values["network"] |= {"action_head": head, "wrench_head": head, "video_head": head, **network}
    for stage in ("pretraining", "finetuning"):
        values[stage] |= {"steps": 6, "batch": 16, "warmup": 2}
    touch = values["visuotactile"]
    touch |= {"groups": {"toy": {"InsertHDMI": 3, "PullKey": 2}}, "labelled": 2}
    for training in touch["training"].values():
        training |= {"steps": 3, "batch": 8, "warmup": 1}
    values["scooping"]["scoops"] |= {"demonstrations": 1, "image_size": 32, "views": 2}
    values["scooping"]["training"] |= {"steps": 3, "batch": 8, "warmup": 1}
    return Profile(**values)


@pytest.fixture
def brief_films(monkeypatch):
    monkeypatch.setattr("wrenchbench.benchmarks.reporting.video.STEPS_PER_PICTURE", 100)


@pytest.fixture
def toy_size(monkeypatch, brief_films):
    monkeypatch.setattr(
        "wrenchbench.policies.deployment.runtime.LARGEST", 0
    )  # tracing would take longer than these runs
    profiles = {"wrench": tiny_profile(), "tactile": tiny_profile().with_touch()}
    monkeypatch.setattr("wrenchbench.benchmarks.methods.load_profile", lambda name, modality: profiles[modality])


@pytest.fixture(scope="session")
def touch_study(tmp_path_factory):
    """The visuotactile models after a few steps of training; their checkpoints are in `cache / "out"`."""
    study = TouchStudy(tiny_profile().visuotactile, load_touch_recipes(), tmp_path_factory.mktemp("touch"))
    study.build(["vt_muse", "act_pretrained"], ["InsertHDMI"], study.cache / "out", workers=1)
    return study


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A whole study at toy size, already trained; its checkpoints are in `cache / "out"`."""
    study = Study(tiny_profile(), load_recipes(), tmp_path_factory.mktemp("study"))
    study.build(["pretrain_only", "muse", "diffusion_policy"], study.cache / "out", workers=1)
    return study
