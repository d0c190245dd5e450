"""Validated settings, and reading them from files with errors that name the file, the key and the nearest valid one."""

import re
import reprlib
from pathlib import Path
from typing import Any, TypeVar

import pydantic_core
import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from wrenchbench.common.errors import InputError, check_choice, nearest_hint
from wrenchbench.common.files import superseding
from wrenchbench.common.yaml_files import load_yaml

SHOWN_PROBLEMS = 5


class Settings(BaseModel):
    """Frozen settings that refuse unknown keys, values that are not finite, and YAML's `yes` for a number."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        for key, value in values.items() if isinstance(values, dict) else ():
            check_choice("key", key, cls.model_fields)
            if isinstance(value, bool) and not re.search("bool|Any", str(cls.model_fields[key].annotation)):
                raise ValueError(f"{key} is no switch, and cannot be {str(value).lower()}")
        return values


S = TypeVar("S", bound=BaseModel)


def validate(kind: type[S], values: Any, path: Path | str) -> S:
    """Checks values against a class of settings.

    Args:
        kind: The class.
        values: As they were read.
        path: The file that they came from, from whose folder relative paths start, or else words for where they did.

    Raises:
        InputError: If they are not valid.
    """
    try:
        return kind.model_validate(values, context=path)
    except ValidationError as error:
        problems = " ".join(map(_described, error.errors()[:SHOWN_PROBLEMS]))
        raise InputError(f"{path} is not valid. {problems}") from error


def read_yaml(kind: type[S], path: Path) -> S:
    """Reads and checks a YAML file."""
    return validate(kind, load_yaml(path), path)


def write_yaml(settings: BaseModel, path: Path) -> None:
    """Writes settings as `read_yaml` reads them. Another file that is there already is set aside."""
    values = settings.model_dump(mode="json", exclude_none=True)
    with superseding(path.parent) as scratch:
        text = yaml.safe_dump(values, sort_keys=False, default_flow_style=None)
        (scratch / path.name).write_text(text, encoding="utf-8")


def parse_versioned(kind: type[S], text: str | bytes, version: int, path: Path) -> S:
    """Reads JSON whose `format` must be `version`."""
    try:
        values = pydantic_core.from_json(text)
    except ValueError as error:
        raise InputError(f"{path} is damaged, or is not JSON: {error}.") from error
    found = values.get("format") if isinstance(values, dict) else None
    if found is None:
        raise InputError(f"{path} is damaged, or is not a file of wrenchbench's: it states no format.")
    if found != version:
        raise InputError(f"{path} has format {found}. This version of wrenchbench reads format {version}.")
    return validate(kind, values, path)


def _described(problem: Any) -> str:
    key = ".".join(str(part) for part in problem["loc"] if part != "[key]") or "top level"
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    hint = ""
    if problem["type"] not in ("value_error", "missing"):
        message += f", not {reprlib.repr(problem['input'])}"
    if problem["type"] == "literal_error":
        hint = nearest_hint(problem["input"], re.findall(r"'(.*?)'", problem["ctx"]["expected"]))
    return f"{key}: {message}.{hint}"
