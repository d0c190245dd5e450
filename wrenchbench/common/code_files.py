"""Whose code a file is, and which files a module can import. Nothing here runs the code that it looks at."""

import ast
import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

OUR_PACKAGE = "wrenchbench"


@dataclass
class Code:
    """Some modules, with all that they import.

    Attributes:
        files: The source of each of our modules and of the user's, by the module's name.
        our_libraries: The installed packages that our modules import.
        users_libraries: Those that the user's modules import.
    """

    files: dict[str, Path] = field(default_factory=dict)
    our_libraries: set[str] = field(default_factory=set)
    users_libraries: set[str] = field(default_factory=set)


def is_ours(module: str | None) -> bool:
    """Whether the module of this name is a part of wrenchbench."""
    return _top(module or "") == OUR_PACKAGE


def is_installed(path: str) -> bool:
    """Whether an absolute path lies in Python's own library or among its installed packages."""
    return path.startswith(_installation())


def is_users(module: str | None) -> bool:
    """Whether the loaded module of this name is neither ours, nor Python's, nor an installed package's."""
    if module == "__main__":
        return True
    file = module_file(module or "")
    return file is not None and not is_ours(module) and not is_installed(file)


def module_file(module: str) -> str | None:
    """The file that a loaded module came from, if it has one."""
    file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    return file if isinstance(file, str) and os.path.isabs(file) else None  # noqa: PTH117


def reachable_code(modules: Iterable[str]) -> Code:
    """Follows every `import` statement from these modules on, those inside functions too.

    It stops at installed packages, unless one of `modules` belongs to them.
    """
    waiting = list(modules)
    followed = {OUR_PACKAGE, *map(_top, waiting)}
    code = Code()
    seen = set()
    while waiting:
        module = waiting.pop()
        if module in seen:
            continue
        seen.add(module)
        if "." in module:
            waiting.append(module.rpartition(".")[0])
        file = _source_file(module)
        if file is None:
            continue
        code.files[module] = file
        package = module if file.stem == "__init__" else module.rpartition(".")[0]
        for name in _imports(file.read_bytes(), package) if file.suffix == ".py" else ():
            if _top(name) in followed or not _is_library(_top(name)):
                waiting.append(name)
            elif _top(name) not in sys.stdlib_module_names:
                (code.our_libraries if is_ours(module) else code.users_libraries).add(_top(name))
    return code


def strings_in(file: Path) -> set[str]:
    """The string literals of a source file."""
    nodes = ast.walk(_parsed(file.read_bytes())) if file.suffix == ".py" else ()
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def _top(module: str) -> str:
    return module.partition(".")[0]


@cache
def _installation() -> tuple[str, ...]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    return tuple(f"{folder}{os.sep}" for folder in {*folders, *map(os.path.realpath, folders)})


def _places(top: str) -> tuple[str | None, list[str]]:
    """The file of a top-level module, and the folders of its submodules."""
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:  # a script that is running, or a module that was made by hand
        return module_file(top), []
    if spec is None:
        return None, []
    return spec.origin if spec.has_location else None, list(spec.submodule_search_locations or ())


def _is_library(top: str) -> bool:
    file, folders = _places(top)
    return all(is_installed(place) for place in ([file] if file else folders))


def _source_file(module: str) -> Path | None:
    """None for a name that is no module, as in `from module import name`, and for a package without a file."""
    if loaded := module_file(module):
        return Path(loaded) if Path(loaded).is_file() else None
    top, *rest = module.split(".")
    file, folders = _places(top)
    if not rest:
        return Path(file) if file else None
    places = [Path(folder, *rest) for folder in folders]
    candidates = [option for place in places for option in (place / "__init__.py", place.with_suffix(".py"))]
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _parsed(source: bytes) -> ast.Module:
    """A file that does not parse cannot run, and so imports nothing."""
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


@lru_cache(1024)
def _imports(source: bytes, package: str) -> tuple[str, ...]:
    names = []
    for statement in _statements(_parsed(source)):
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            parents = package.split(".")[: package.count(".") + 2 - statement.level] if statement.level else []
            origin = ".".join(filter(None, (*parents, statement.module)))
            names += [f"{origin}.{alias.name}" for alias in statement.names if origin]
    return tuple(names)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """All that can run, at any depth."""
    only_for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for part in ("orelse",) if only_for_types else ("body", "orelse", "handlers", "finalbody", "cases"):
        for statement in getattr(node, part, ()):
            yield statement
            yield from _statements(statement)
