"""The one test of whether kept work is still good.

The identity of a piece of work is a hash of all that it depends on: values, the contents of files, and code. Whatever
is kept, resumed or extended is filed under its identity, and is used again only by work that has the same one. Names,
dates and samples of behaviour never stand in for it. `inputs.py` adds what a user's code turns out to read as it runs.
"""

import ast
import copyreg
import hashlib
import inspect
import io
import logging
import os
import re
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from wrenchbench.assets import ASSETS
from wrenchbench.common.code_files import is_ours, is_users, reachable_code, strings_in
from wrenchbench.common.progress import progress_bar

ABSENT = "absent"
REMEMBERED_BYTES = 2**24
# Of the libraries that we import, those whose versions can move a result.
NUMERICAL_LIBRARIES = {"cv2", "mujoco", "numba", "numpy", "onnxruntime", "scipy", "torch"}
VARIABLE_NAME = re.compile(r"[A-Z][A-Z0-9_]+")
_WITHOUT_CONTENT = (io.TextIOBase, logging.Logger, type(threading.Lock()), type(threading.RLock()))


def identity(*parts: Any) -> str:
    """A short name that changes with any of its parts, and is the same in every process."""
    return Survey().digest(parts)[:16]


def contents(path: str | Path) -> str:
    """The SHA-256 of a file, or a hash of the names and contents of all the files in a folder, or `ABSENT`."""
    path = Path(path)
    if path.is_dir():
        files = sorted(Path(place, name) for place, _, names in os.walk(path, followlinks=True) for name in names)
        progress = progress_bar(files, f"checking {path.name}", leave=False, unit="file", delay=2.0)
        return identity([(file.relative_to(path).as_posix(), contents(file)) for file in progress])
    if not path.is_file():
        return ABSENT
    status = path.stat()
    if status.st_size < REMEMBERED_BYTES:
        return _file_digest(path)
    return _large_file_digest(path.absolute(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def code_identity(*modules: str) -> str:
    """The identity of these modules, of all that they can import, and of the scenes in `assets/` if they use them.

    Our own code counts as it was when this process first looked, and without its comments and docstrings. A user's
    counts as it is now, with the installed packages that it imports and the environment variables that it names.
    """
    code = reachable_code(modules)
    ours = {name: _our_source(file) for name, file in sorted(code.files.items()) if is_ours(name)}
    theirs = {name: file for name, file in sorted(code.files.items()) if not is_ours(name)}
    named = {text for file in theirs.values() for text in strings_in(file) if VARIABLE_NAME.fullmatch(text)}
    return identity(
        ours,
        _our_scenes() if "wrenchbench.assets" in ours else None,
        [_release(name) for name in sorted(code.our_libraries & NUMERICAL_LIBRARIES)],
        {name: contents(file) for name, file in theirs.items()},
        [_release(name) for name in sorted(code.users_libraries)],
        {name: os.environ[name] for name in sorted(named) if name in os.environ},
    )


class Survey:
    """Hashes any value by what it holds, as far as `pickle` could see it.

    A user's functions and classes count with their source and with the globals that they use. Those of libraries count
    by name.

    Attributes:
        texts: Every string and path that it has met.
        opaque: The types of the objects that it could not see into. Their state is not in the hash.
    """

    def __init__(self, ignored: tuple[type, ...] = ()) -> None:
        """Instances of the `ignored` types count by their type alone."""
        self.texts: set[str] = set()
        self.opaque: set[str] = set()
        self._ignored = (*_WITHOUT_CONTENT, *ignored)
        self._digests: dict[int, tuple[Any, str]] = {}  # each keeps its value alive, so that no id comes twice

    def digest(self, value: Any) -> str:
        """The SHA-256 of a value."""
        if value is None or isinstance(value, bool | int | float | complex):
            return _hashed(repr(value).encode())
        if id(value) not in self._digests:
            self._digests[id(value)] = (value, "a cycle")
            kind = type(value).__qualname__
            try:
                found = _hashed(kind.encode(), self._content(value))
            except Exception:  # whatever its own `__reduce__` raises
                self.opaque.add(kind)
                found = _hashed(kind.encode())
            self._digests[id(value)] = (value, found)
        return self._digests[id(value)][1]

    def text(self, text: str) -> str:
        """What counts of a string or a path."""
        self.texts.add(text)
        return text

    def _content(self, value: Any) -> Any:
        """Bytes, or an array of them."""
        if isinstance(value, str | PurePath):
            return self.text(str(value)).encode(errors="surrogatepass")
        if isinstance(value, bytes | bytearray):
            return value
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return _hashed(repr((value.dtype, value.shape)).encode(), value.ravel().view(np.uint8)).encode()
        if isinstance(value, set | frozenset):
            return " ".join(sorted(map(self.digest, value))).encode()
        return " ".join(map(self.digest, self._parts(value))).encode()

    def _parts(self, value: Any) -> Any:
        """The values that make up this one."""
        torch = sys.modules.get("torch")
        if isinstance(value, self._ignored):
            return ()
        if type(value) in (list, tuple):
            return value
        if type(value) in (dict, MappingProxyType):
            return list(value.items())
        if torch and isinstance(value, torch.Tensor):
            flat = value.detach().cpu().contiguous().reshape(-1)
            return str(value.dtype), tuple(value.shape), flat.view(torch.uint8).numpy()
        if isinstance(value, ModuleType):
            return (value.__name__,)
        if isinstance(value, CodeType):
            return value.co_name, value.co_code, value.co_consts, value.co_names, value.co_exceptiontable
        if isinstance(value, FunctionType | type):
            definition = _definition(value) if is_users(value.__module__) else value.__module__
            return value.__qualname__, definition
        if isinstance(value, staticmethod | classmethod):
            return (value.__func__,)
        if isinstance(value, property):
            return value.fget, value.fset
        if inspect.isroutine(value) and hasattr(value, "__wrapped__"):  # as by functools.cache
            return (value.__wrapped__,)
        if hasattr(type(value), "model_fields"):  # pydantic also remembers which fields were given
            return type(value), dict(value)
        if torch and isinstance(value, torch.jit.ScriptModule):
            return [str(part.code) for part in value.modules() if hasattr(part, "code")], dict(value.state_dict())
        reducer = copyreg.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _definition(defined: FunctionType | type) -> Any:
    """What a user's function or class consists of."""
    if isinstance(defined, type):
        members = {name: member for name, member in vars(defined).items() if not _is_bookkeeping(name, member)}
        return defined.__bases__, members
    source: Any = defined.__code__
    with suppress(OSError, SyntaxError):  # the text is the same under every version of Python, where there is one
        source = _without_comments(inspect.getsource(defined.__code__))
    names = _names_in(defined.__code__)
    cells = [cell.cell_contents for cell in defined.__closure__ or ()]
    return source, defined.__defaults__, defined.__kwdefaults__, cells, _named(defined.__globals__, names, ())


def _without_comments(source: str) -> str:
    tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.unparse(tree)


def _is_bookkeeping(name: str, member: Any) -> bool:
    """Whether Python has put this into a class, and not its author."""
    is_special = name.startswith(("__", "_abc_")) and not inspect.isfunction(member)
    return is_special or inspect.ismemberdescriptor(member) or type(member).__name__ == "_tuplegetter"


def _names_in(code: CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names_in(constant)]
    return sorted({*code.co_names, *inner})


def _named(namespace: Mapping[str, Any], names: list[str], within: tuple[ModuleType, ...]) -> dict[str, Any]:
    """What these names mean in a module, and in the user's other modules that it has imported."""
    found = {name: namespace[name] for name in names if name in namespace and not name.startswith("__")}
    for name, value in found.items():
        if isinstance(value, ModuleType) and is_users(value.__name__) and value not in within:
            found[name] = _named(vars(value), names, (*within, value))
    return found


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(4096)
def _large_file_digest(path: Path, *_status: int) -> str:
    """A process reads such a file again only once it has been written to."""
    return _file_digest(path)


def _hashed(*pieces: Any) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


@cache
def _our_source(file: Path) -> str:
    return _hashed(repr(_instructions(compile(file.read_bytes(), file, "exec", optimize=2))).encode())


def _instructions(constant: Any) -> Any:
    """Compiled code without its line numbers."""
    if isinstance(constant, CodeType):
        inner = [_instructions(each) for each in constant.co_consts]
        return constant.co_code, constant.co_names, constant.co_varnames, constant.co_exceptiontable, inner
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


@cache
def _our_scenes() -> str:
    return identity([contents(file) for file in sorted(ASSETS.rglob("*.xml"))])


@cache
def _release(package: str) -> str:
    """What is installed under an import name. Its list of files tells apart two builds that have one version."""
    try:
        found = [metadata.distribution(package)]
    except metadata.PackageNotFoundError:
        found = [metadata.distribution(name) for name in sorted(set(_providers().get(package, ())))]
    listed = [line for each in found for line in (each.read_text("RECORD") or each.version).splitlines()]
    return _hashed(*(line.encode() for line in sorted(listed) if not re.search(r"^\.\.|\.pyc,|\.dist-info/", line)))


@lru_cache(1)
def _providers() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()
