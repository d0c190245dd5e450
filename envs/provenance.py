"""The versions that a dataset, a checkpoint or a result was made with, and where unfinished work is kept."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache
from importlib import metadata, resources
from pathlib import Path

import platformdirs

VERSION = "0.1.0"


def versions() -> dict[str, str]:
    return {"wrenchbench": VERSION, "mujoco": _installed("mujoco")}


def default_cache() -> Path:
    return Path(os.environ.get("WRENCHBENCH_CACHE") or platformdirs.user_cache_path("wrenchbench"))


@cache
def code_digest(*packages: str) -> str:
    """Of the code, scenes and settings in these of our packages. A checkout changes without a new version."""
    folders = [Path(str(resources.files(f"wrenchbench.{package}"))) for package in packages]
    return files_digest(
        file for folder in folders for kind in ("py", "xml", "yaml") for file in folder.rglob(f"*.{kind}")
    )


def files_digest(files: Iterable[Path]) -> str:
    """The SHA-256 of their contents, one after another in the order of their paths."""
    total = hashlib.sha256()
    for file in sorted(files):
        total.update(file.read_bytes())
    return total.hexdigest()


_installed = cache(metadata.version)
