"""Users' own code, named as `module:name` or `file.py:name`."""

import importlib
import operator
import re
import sys
from pathlib import Path
from typing import Any

from wrenchbench.envs.errors import InputError
from wrenchbench.envs.provenance import files_digest

_REFERENCE = re.compile(r"(?P<place>.+\.py|[\w.]+):(?P<name>[^\W\d][\w.]*)")


def is_reference(text: object) -> bool:
    return isinstance(text, str) and bool(_REFERENCE.fullmatch(text))


def module_and_name(reference: str) -> tuple[str, str]:
    place, _, name = reference.rpartition(":")
    return Path(place).stem if place.endswith(".py") else place, name


def imported(reference: str) -> Any:
    """A module may lie in the working folder. A file's own folder joins the import path, as when Python runs it."""
    place, (module_name, name) = reference.rpartition(":")[0], module_and_name(reference)
    file = Path(place).expanduser().resolve() if place.endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"Cannot import {reference}: there is no file {file}.")
    if (folder := str(file.parent if file else Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    try:
        module = importlib.import_module(module_name)
        if file and Path(module.__file__ or "").resolve() != file:
            raise ImportError(f"another module called {module_name} is in use; rename the file")
        return operator.attrgetter(name)(module)
    except Exception as error:
        raise InputError(f"Cannot import {reference}: {type(error).__name__}: {error}") from error


def source_digest(reference: str) -> str:
    """Of the Python files of its top package, or of those beside a lone module, which it may import."""
    imported(reference)
    top = sys.modules[module_and_name(reference)[0].partition(".")[0]]
    if hasattr(top, "__path__"):
        return files_digest(file for folder in top.__path__ for file in Path(folder).rglob("*.py"))
    return files_digest(Path(top.__file__ or "").parent.glob("*.py"))
