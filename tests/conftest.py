import os
import sys

import pytest
from support import TESTS, tiny_profile

from wrenchbench.benchmarks.profiles.schema import load_recipes, load_touch_recipes
from wrenchbench.policies.muse.study import Study
from wrenchbench.policies.vt_muse.study import TouchStudy


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    os.environ["WRENCHBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    # A process that a test starts may import that test's module.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, (os.environ.get("PYTHONPATH"), str(TESTS))))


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
