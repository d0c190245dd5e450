"""The identity of a task: what its episodes depend on, and what its demonstrations do."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from wrenchbench.assets import ASSETS
from wrenchbench.common.code_files import is_users
from wrenchbench.common.identity import Survey, code_identity, contents, identity
from wrenchbench.common.inputs import LISTING, named_files
from wrenchbench.common.user_code import is_reference, locate_module, reading, without_exit
from wrenchbench.envs.registry import make_expert, task_class
from wrenchbench.envs.rollout import POLICY_ERRORS
from wrenchbench.envs.sim.make import make_env
from wrenchbench.envs.sim.world import scene_of

SAMPLED_EPISODES = 20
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
    """Returns the identity of a user's task without its scripts: its classes, what they use, and its scenes' files.

    It stands for the version that a task of ours has, and is the same on any machine.
    """
    found = task_class(task)
    survey = _PortableSurvey()
    with reading(locate_module(task)) as inputs, without_exit(task):
        scenes = _sampled_scenes(found)
    files = {survey.digest(match[0]) for scene in scenes for match in _FILE_ATTRIBUTE.finditer(scene)}
    read = {contents(path) for path in inputs.files if not path.endswith((".py", LISTING))}
    return identity(survey.digest([_members(kind) for kind in found.__mro__ if is_users(kind.__module__)]), files, read)


def demonstrations_identity(task: str, *modules: str) -> str:
    """Returns the identity of a task with its scripts and the simulator, and of the `modules` that record them."""
    simulator = ("wrenchbench.envs.sim.make", *modules)
    if not is_reference(task):
        return identity(task, code_identity(task_class(task).__module__, *simulator))
    return identity(
        task_class(task).__qualname__, task_definition(task), code_identity(locate_module(task), *simulator)
    )


@lru_cache(8)
def _sampled_scenes(task: Any) -> set[str]:
    """Starts some episodes, so that the task and its expert read their files. PyMJCF names those by their hashes."""
    env = make_env(task, sensors=["proprio", "state"], control="target")
    expert = make_expert(env) if "expert" in task.scripts else None
    scenes = set()
    for seed in range(SAMPLED_EPISODES):
        observation, info = env.reset(seed=seed)
        scene = scene_of(env.rig.task.mjcf)  # type: ignore[attr-defined]
        scenes.add(scene if isinstance(scene, str) else scene.xml)
        if expert:
            with suppress(*POLICY_ERRORS):  # which are reported where the expert is used
                expert.reset(info["instruction"], seed)
                expert.act(observation)
        env.step(env.rig.command)
    return scenes


def _members(kind: type) -> dict[str, Any]:
    own = {name: member for name, member in vars(kind).items() if name == "__init__" or not name.startswith("__")}
    return {name: member for name, member in own.items() if name not in ("scripts", "_abc_impl")}
