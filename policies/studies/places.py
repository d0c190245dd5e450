"""How a YAML file names a task, a dataset or a user's code. A relative path starts from the file's own folder."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from wrenchbench.assets import shipped_checkpoints
from wrenchbench.common.user_code import is_reference
from wrenchbench.envs import registry


def _beside(name: str, info: ValidationInfo) -> str:
    folder = info.context.parent if isinstance(info.context, Path) else Path()
    return str(folder / Path(name).expanduser())


def _code(name: str, info: ValidationInfo) -> str:
    if not is_reference(name):
        raise ValueError(f"{name!r} is neither module:name nor file.py:name")
    return _beside(name, info) if ".py:" in name else name


def _task(name: str, info: ValidationInfo) -> str:
    name = _code(name, info) if is_reference(name) else name
    registry.env_id(name)
    return name


def _task_or_dataset(name: str, info: ValidationInfo) -> str:
    folder = _beside(name, info)
    return folder if not registry.is_task(name) and Path(folder).is_dir() else _task(name, info)


def _policy(name: str, info: ValidationInfo) -> str:
    if is_reference(name):
        return _code(name, info)
    return name if name in ("expert", *shipped_checkpoints()) else _beside(name, info)


Code = Annotated[str, AfterValidator(_code)]
TaskName = Annotated[str, AfterValidator(_task)]
TaskOrDataset = Annotated[str, AfterValidator(_task_or_dataset)]
PolicyName = Annotated[str, AfterValidator(_policy)]
