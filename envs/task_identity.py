"""The identity of a task: what its episodes depend on, and what its demonstrations do."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.assets import ASSETS
from wrenchbench.envs.code_files import is_users
from wrenchbench.envs.identity import Survey, code_identity, contents, identity
from wrenchbench.envs.imports import is_reference, locate_module
from wrenchbench.envs.inputs import Inputs, named_files, watching
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.sim.world import scene_of

SAMPLED_SCENES = 20  # for the files that scenes name, beside those that the code does
_FILE_ATTRIBUTE = re.compile(r"""\bfile\w*\s*=\s*(["'])(.*?)\1""")


class _PortableSurvey(Survey):
    """Takes a file for what it holds and not for where it lies, so that a copy of a task is the same task."""

    def text(self, text: str) -> str:
        if Path(text[:1000]).is_absolute():
            return " ".join(map(contents, named_files(text, ASSETS)))
        return _FILE_ATTRIBUTE.sub(lambda found: self._file(ASSETS / found[2]), text)

    def _file(self, path: Path) -> str:
        included = path.suffix == ".xml" and path.is_file()
        return identity(self.text(path.read_text("utf-8"))) if included else contents(path)


def task_definition(task: str) -> str:
    """The identity of a user's task without its scripts: its classes, what they use, and the files of its scenes.

    It stands for the version that a task of ours has, and is the same on any machine.
    """
    found = task_class(task)
    survey = _PortableSurvey()
    with watching(Inputs()) as inputs:
        scenes = [scene_of(found(np.random.default_rng(seed), True).mjcf) for seed in range(SAMPLED_SCENES)]
    files = {survey.digest(match[0]) for scene in scenes for match in _FILE_ATTRIBUTE.finditer(_xml(scene))}
    read = {state for path, state in inputs.files.items() if not path.endswith(".py")}
    return identity(survey.digest([_members(kind) for kind in found.__mro__ if is_users(kind.__module__)]), files, read)


def demonstrations_identity(task: str, *modules: str) -> str:
    """The identity of a task with its scripts and the simulator, and of the `modules` that record them."""
    simulator = ("wrenchbench.envs.sim.make", *modules)
    if not is_reference(task):
        return identity(task, code_identity(task_class(task).__module__, *simulator))
    module = locate_module(task)
    with watching(Inputs()) as inputs:
        task_class(task)
    inputs.add_named((), [module])
    data = {state for path, state in inputs.files.items() if not path.endswith(".py")}
    return identity(task_class(task).__qualname__, task_definition(task), data, code_identity(module, *simulator))


def _members(kind: type) -> dict[str, Any]:
    own = {name: member for name, member in vars(kind).items() if name == "__init__" or not name.startswith("__")}
    return {name: member for name, member in own.items() if name not in ("scripts", "_abc_impl")}


def _xml(scene: Any) -> str:
    """A PyMJCF model names each of its files by a hash of it."""
    return scene if isinstance(scene, str) else scene.xml
