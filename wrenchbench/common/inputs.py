"""What a user's code reads while it runs, which is the part of its identity that cannot be known beforehand.

Python reports every file that it opens. Compiled libraries open theirs unseen, so files of their kinds count too if the
code names them. Code that connects to a server or starts a program depends on what we cannot see at all.
"""

import json
import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from wrenchbench.assets import ASSETS
from wrenchbench.common.code_files import is_installed, is_ours, is_users, module_file, reachable_code, strings_in
from wrenchbench.common.errors import InputError
from wrenchbench.common.identity import ABSENT, VARIABLE_NAME, contents, identity
from wrenchbench.common.provenance import default_cache

MODEL_SUFFIXES = {".safetensors", ".onnx", ".pt", ".pth", ".ckpt", ".bin", ".keras", ".pb", ".tflite", ".gguf"}
DATA_SUFFIXES = {".h5", ".hdf5", ".parquet", ".engine", ".mjb", ".xml", ".obj", ".stl", ".png", ".jpg"}
LISTING = os.sep  # ends the name of a folder whose list of entries was read
LONGEST_NAME = 1000
_OUR_FOLDERS = ("assets", "benchmarks", "controllers", "demonstrations", "envs", "policies")
_IMPORT_MACHINERY = ("importlib", "_frozen_importlib", "zipimport", "pkgutil", "pkg_resources")
_NAME_ENDING = re.compile(r"(?:[-_/]?[\w-]*[{%*][^/]*|[-_][\w-]*|/[\w-]+|)(\.\w+)")
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND


@dataclass
class Inputs:
    """The files that some work has read.

    Attributes:
        read: The contents that each file had when it was first read, by its absolute path.
        written: The files that the work itself wrote, which are no inputs even if it read them.
        guessed: The files in `read` that its code only names, and that it may never have opened.
        unknown: What else the work depended on, if it reached beyond files. Such work is never used again.
        log: A file to which each addition is appended, so that it outlasts a kill and forked processes share it.
    """

    read: dict[str, str] = field(default_factory=dict)
    written: set[str] = field(default_factory=set)
    guessed: set[str] = field(default_factory=set)
    unknown: str = ""
    log: Path | None = None

    @staticmethod
    def from_log(log: Path) -> "Inputs":
        """All that has been appended to a log."""
        inputs = Inputs()
        for line in log.read_bytes().splitlines():
            try:
                inputs._add(*json.loads(line))
            except ValueError:
                inputs.unknown = "was cut off while it noted what it had read"
        inputs.log = log
        return inputs

    @property
    def files(self) -> dict[str, str]:
        """The contents of each input, by its path."""
        return {path: found for path, found in self.read.items() if path not in self.written}

    def hold(self, known: dict[str, str] | None = None, vouched: bool = False) -> bool:
        """Whether the work would find all its inputs as they were.

        Args:
            known: The present contents of files, which this adds to. It saves reading one twice.
            vouched: Whether the user has declared an identity for what is `unknown`.
        """
        known = {} if known is None else known
        for path, found in self.files.items():
            if path not in known:
                known[path] = _state(path)
            if known[path] != found:
                return False
        return vouched or not self.unknown

    def add_file(self, path: str | Path) -> None:
        """Takes a file as an input, with the contents that it has now."""
        name = os.path.abspath(path)  # noqa: PTH100  # a link may come to lead elsewhere
        if name not in self.read or name in self.guessed:
            self._add("read", name, _state(name))

    def add_named(self, texts: Iterable[str], modules: Iterable[str]) -> None:
        """Takes the weights and data that are named in `texts`, or in the user's code from these modules on.

        A relative name may start from the working folder, or from that of any of the code's files.
        """
        with _unwatched():
            sources = [file for name, file in reachable_code(modules).files.items() if not is_ours(name)]
            named = [
                (base, text) for file in sources for text in strings_in(file) for base in (Path.cwd(), file.parent)
            ]
        named += [(Path.cwd(), text) for text in texts]
        named += [(Path.cwd(), os.environ.get(text, "")) for _, text in named if VARIABLE_NAME.fullmatch(text)]
        files = {os.path.abspath(file) for base, text in set(named) for file in named_files(text, base)}  # noqa: PTH100
        for name in sorted(files - self.read.keys()):
            self._add("guessed", name, _state(name))

    def update(self, other: "Inputs") -> None:
        """Takes the inputs of other work too."""
        for path, found in other.read.items():
            kind = "guessed" if path in other.guessed else "read"
            if path not in self.read or (kind == "read" and path in self.guessed):
                self._add(kind, path, found)
        for path in other.written - self.written:
            self._add("written", path)
        if other.unknown:
            self._add("unknown", other.unknown)

    def join(self, other: "Inputs") -> None:
        """Takes the inputs of another part of the same result.

        Raises:
            InputError: If the two parts have read different versions of one file.
        """
        for path in (self.files.keys() & other.files.keys()) - self.guessed - other.guessed:
            versions = {self.read[path], other.read[path]}
            if len(versions) > 1 and ABSENT not in versions and path[-1] != LISTING:
                raise changed_during_run(path)
        self.update(other)

    def _add(self, kind: str, subject: str, found: str = "") -> None:
        if kind == "read":
            if subject in self.guessed:
                self.guessed.remove(subject)
                del self.read[subject]
            self.read.setdefault(subject, found)
        elif kind == "guessed":
            self.read.setdefault(subject, found)
            self.guessed.add(subject)
        elif kind == "written":
            self.written.add(subject)
        else:
            self.unknown = self.unknown or subject
        if self.log:
            with _unwatched(), self.log.open("a", encoding="utf-8") as log:
                log.write(json.dumps((kind, subject, found)) + "\n")


def changed_during_run(path: str) -> InputError:
    """The error for a result that would mix two versions of a file."""
    return InputError(
        f"{path} changed during the run, whose result would mix two versions of it. "
        "Run it again, on a copy that nothing writes to."
    )


def named_files(text: str, base: Path) -> list[Path]:
    """The file of weights or data that `text` names, or the weights in the folder that it names and in its subfolders.

    A folder that holds `base` is too wide to mean any of its files. The end of a name, such as "_best.onnx", means all
    the weights of that kind in `base` and its subfolders.
    """
    if len(text) > LONGEST_NAME or "\n" in text:
        return []
    with _unwatched(), suppress(OSError, ValueError, RuntimeError):  # most texts are no paths
        if ending := _NAME_ENDING.fullmatch(text):
            suffix = ending[1]
            return sorted((*base.glob(f"*{suffix}"), *base.glob(f"*/*{suffix}"))) if suffix in MODEL_SUFFIXES else []
        path = base / Path(text).expanduser()
        if path.suffix.lower() in MODEL_SUFFIXES | DATA_SUFFIXES and not path.is_dir():
            return [path]
        if path.is_dir() and not base.resolve().is_relative_to(path.resolve()):
            return sorted(file for file in (*path.glob("*"), *path.glob("*/*")) if file.suffix in MODEL_SUFFIXES)
    return []


@dataclass(frozen=True, eq=False)
class _Watch:
    inputs: Inputs
    ignored: tuple[str, ...]
    thread: int | None  # the one that runs the user's code, if there is any


_WATCHES: list[_Watch] = []
_THREAD = threading.local()


@contextmanager
def watching(inputs: Inputs, users_code: bool = True, ignored: Iterable[Path] = ()) -> Iterator[Inputs]:
    """Adds to `inputs` what this process reads during the block.

    Args:
        inputs: Where to note it.
        users_code: Whether a user's code runs. Our own reports its files through `note`, and needs no watching.
        ignored: Folders whose contents are in the work's identity already.
    """
    ours = [Path(__file__).parent, *(ASSETS.parent / name for name in _OUR_FOLDERS)]
    folders = [default_cache(), *ours, *map(Path, ("/proc", "/sys", "/dev")), *ignored]
    names = {spelling(folder) + os.sep for folder in folders for spelling in (os.path.abspath, os.path.realpath)}
    watch = _Watch(inputs, tuple(names), threading.get_ident() if users_code else None)
    if users_code:
        _listen()
    _WATCHES.append(watch)
    try:
        yield inputs
    finally:
        _WATCHES.remove(watch)


def note(found: Inputs | Path) -> None:
    """Tells whoever is watching of a file that is being read unseen, or of inputs that were read earlier."""
    for watch in _WATCHES:
        if isinstance(found, Path):
            watch.inputs.add_file(found)
        else:
            watch.inputs.update(found)


def _state(path: str) -> str:
    with _unwatched():
        try:
            return identity(sorted(os.listdir(path))) if path[-1] == LISTING else contents(path)  # noqa: PTH208
        except OSError:
            return ABSENT


@contextmanager
def _unwatched() -> Iterator[None]:
    before = getattr(_THREAD, "unwatched", False)
    _THREAD.unwatched = True
    try:
        yield
    finally:
        _THREAD.unwatched = before


@cache
def _listen() -> None:
    """Python cannot remove an audit hook, so there is one, which returns at once while nothing is watched."""

    def hook(event: str, arguments: tuple) -> None:
        if _WATCHES and event in _HANDLERS and not getattr(_THREAD, "unwatched", False):
            with _unwatched():
                for watch in _WATCHES:
                    if watch.thread is not None:
                        _HANDLERS[event](watch, *arguments)

    sys.addaudithook(hook)


def _watched_path(watch: _Watch, path: Any) -> str | None:
    if not isinstance(path, str | bytes | os.PathLike):
        return None  # a descriptor, whose file was opened before
    name = os.path.abspath(os.fsdecode(path))  # noqa: PTH100
    return None if is_installed(name + os.sep) or (name + os.sep).startswith(watch.ignored) else name


def _opened(watch: _Watch, path: Any, _mode: Any = None, flags: int = 0) -> None:
    name = _watched_path(watch, path)
    if name is None or name in sys.path or Path(name).is_dir() or _is_importing_a_library():
        return
    if flags & _WRITING:
        _replaced(watch, None, name)
    elif "__pycache__" in name:  # the bytecode stands for the source beside its folder
        source = Path(name).parents[1] / f"{Path(name).name.partition('.')[0]}.py"
        if name.endswith(".pyc"):
            watch.inputs.add_file(source)
    else:
        watch.inputs.add_file(name)


def _replaced(watch: _Watch, _source: Any, path: Any, *_: Any) -> None:
    name = _watched_path(watch, path)
    if name and "__pycache__" not in name and name not in watch.inputs.written:
        watch.inputs._add("written", name)


def _listed(watch: _Watch, path: Any) -> None:
    name = _watched_path(watch, "." if path is None else path)
    if name and name + LISTING not in watch.inputs.read and not next(_callers(), "").startswith(_IMPORT_MACHINERY):
        watch.inputs._add("read", name + LISTING, _state(name + LISTING))


def _connected(watch: _Watch, _socket: Any, address: Any) -> None:
    if isinstance(address, tuple) and threading.get_ident() == watch.thread and not watch.inputs.unknown:
        watch.inputs._add("unknown", "connects to a server")


def _started(watch: _Watch, *_: Any) -> None:
    """Libraries start programs to learn about the machine. Only those that the user's code starts count."""
    caller = next((name for name in _callers() if name.partition(".")[0] not in sys.stdlib_module_names), None)
    if is_users(caller) and module_file(caller or "") and not watch.inputs.unknown:
        watch.inputs._add("unknown", "starts another program")


def _is_importing_a_library() -> bool:
    """What a library reads as it loads is part of its installation, and a process that had loaded it would not."""
    frame: Any = sys._getframe()
    while (frame := frame.f_back) and not is_users(module := frame.f_globals.get("__name__")):
        if frame.f_code.co_name == "<module>" and module_file(module):
            return True
    return False


def _callers() -> Iterator[str]:
    """The modules on this thread's stack, from the one that caused the event outwards."""
    frame: Any = sys._getframe()
    while frame := frame.f_back:
        if (name := frame.f_globals.get("__name__", "")) != __name__:
            yield name


_HANDLERS: dict[str, Any] = {
    "open": _opened,
    "sqlite3.connect": _opened,
    "os.rename": _replaced,
    "os.listdir": _listed,
    "os.scandir": _listed,
    "socket.connect": _connected,
    "subprocess.Popen": _started,
    "os.system": _started,
}
