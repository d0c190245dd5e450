"""Validated settings, and reading them from files with errors that name the file and the key."""

from pathlib import Path
from typing import Any, TypeVar

import pydantic_core
import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from wrenchbench.envs.errors import InputError
from wrenchbench.envs.files import replacing


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


S = TypeVar("S", bound=BaseModel)


def validate(kind: type[S], values: Any, path: Path | str) -> S:
    try:
        return kind.model_validate(values, context=path)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc'])) or 'top level'}: {problem['msg']}" for problem in error.errors()
        ]
        raise InputError(f"{path} is not valid. {'; '.join(problems[:5])}.") from error


def read_yaml(kind: type[S], path: Path) -> S:
    try:
        return validate(kind, yaml.safe_load(path.read_bytes()), path)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}") from error


def write_yaml(settings: BaseModel, path: Path) -> None:
    values = settings.model_dump(mode="json", exclude_none=True)
    with replacing(path) as scratch:
        scratch.write_text(yaml.safe_dump(values, sort_keys=False, default_flow_style=None), encoding="utf-8")


def parse_versioned(kind: type[S], text: str | bytes, version: int, path: Path) -> S:
    """Reads JSON whose `format` must be `version`."""
    try:
        values = pydantic_core.from_json(text)
    except ValueError as error:
        raise InputError(f"{path} is damaged, or is not JSON: {error}.") from error
    found = values.get("format") if isinstance(values, dict) else None
    if found != version:
        raise InputError(f"{path} has format {found}. This version of wrenchbench reads format {version}.")
    return validate(kind, values, path)
