import os
import sys

import pytest
from support import TESTS, tiny_profile_file, tiny_study

from wrenchbench.policies.studies.catalogue import load_profile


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
def toy_size(monkeypatch, brief_films, tmp_path_factory):
    monkeypatch.setattr(
        "wrenchbench.policies.deployment.runtime.LARGEST", 0
    )  # tracing would take longer than these runs
    profile = load_profile(tiny_profile_file(tmp_path_factory.mktemp("profile")))
    monkeypatch.setattr("wrenchbench.policies.studies.catalogue.load_profile", lambda name: profile)


@pytest.fixture(scope="session")
def touch_study(tmp_path_factory):
    """The visuotactile models after a few steps of training; their checkpoints are in `cache / "out"`."""
    study = tiny_study("visuotactile", tmp_path_factory.mktemp("touch"))
    study.build(["vt_muse", "act_pretrained"], study.cache / "out", workers=1, tasks=["InsertHDMI"])
    return study


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A whole study at toy size, already trained; its checkpoints are in `cache / "out"`."""
    study = tiny_study("transfer", tmp_path_factory.mktemp("study"))
    study.build(["pretrain_only", "muse", "diffusion_policy"], study.cache / "out", workers=1)
    return study
