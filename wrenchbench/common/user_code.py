"""Users' own code, named as `module:name` or `file.py:name`."""

import importlib
import operator
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from wrenchbench.common.code_files import is_users, module_file
from wrenchbench.common.errors import InputError
from wrenchbench.common.inputs import Inputs, note, watching

_REFERENCE = re.compile(r"(?P<place>.+\.py|[\w.]+):(?P<name>[^\W\d][\w.]*)")
_READ_BY_MODULE: dict[str, Inputs] = {}  # Python runs a module only once, and it may keep what it reads later on
_run = ""


def is_reference(text: object) -> bool:
    """Whether this has the form `module:name` or `file.py:name`."""
    return isinstance(text, str) and bool(_REFERENCE.fullmatch(text))


def module_and_name(reference: str) -> tuple[str, str]:
    """The name under which a reference's module is imported, and the name inside it."""
    place, _, name = reference.rpartition(":")
    return Path(place).stem if place.endswith(".py") else place, name


def locate_module(reference: str) -> str:
    """Makes a reference's module importable, without running it, and returns its name.

    A module may lie in the working folder. A file's own folder joins the import path, as when Python runs it.
    """
    file = _file_of(reference)
    if file and not file.is_file():
        raise InputError(f"Cannot import {reference}: there is no file {file}.")
    if (folder := str(file.parent if file else Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    return module_and_name(reference)[0]


def imported(reference: str) -> Any:
    """What a reference names.

    Raises:
        InputError: If it cannot be imported, for whatever reason.
    """
    module_name = locate_module(reference)
    file = _file_of(reference)
    try:
        module = _imported_module(module_name)
        if file and Path(module.__file__ or "").resolve() != file:
            raise ImportError(f"another module called {module_name} is in use; rename the file")
        return operator.attrgetter(module_and_name(reference)[1])(module)
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot import {reference}: {type(error).__name__}: {error}") from error


def begin_run() -> None:
    """Marks the start of new work, for which a user's modules are loaded anew if a file of theirs has changed.

    A notebook, or a worker that has served an earlier run, would otherwise do new work with old code.
    """
    join_run(secrets.token_hex(8))


def current_run() -> str:
    """What a worker passes to `join_run`."""
    return _run


def join_run(run: str) -> None:
    """Has this process begin the run that another has begun, unless it has done so already."""
    global _run
    if run == _run:
        return
    _run = run
    stale = [name for name, inputs in _READ_BY_MODULE.items() if not inputs.hold(vouched=True)]
    files = {path for name in stale for path in _READ_BY_MODULE.pop(name).files}
    for name in [name for name in list(sys.modules) if module_file(name) in files and is_users(name)]:
        if name != "__main__":
            del sys.modules[name]
            package, _, member = name.rpartition(".")
            getattr(sys.modules.get(package), "__dict__", {}).pop(member, None)
    if stale:
        importlib.invalidate_caches()


@contextmanager
def reading(module: str) -> Iterator[Inputs]:
    """Wraps code of a user's module that sets it up, and yields all that such code has read since its import."""
    inputs = _READ_BY_MODULE.setdefault(module, Inputs())
    with watching(inputs):
        yield inputs
    note(inputs)


@contextmanager
def without_exit(what: str) -> Iterator[None]:
    """Wraps a user's code, whose `sys.exit()` would end the run as if it had finished."""
    try:
        yield
    except SystemExit as error:
        raise InputError(f"{what} called sys.exit({'' if error.code is None else repr(error.code)}).") from error


def _file_of(reference: str) -> Path | None:
    place = reference.rpartition(":")[0]
    return Path(place).expanduser().resolve() if place.endswith(".py") else None


def _imported_module(name: str) -> ModuleType:
    if name not in sys.modules:
        _READ_BY_MODULE.pop(name, None)
    with reading(name):
        return importlib.import_module(name)
