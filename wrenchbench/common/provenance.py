"""The versions that a dataset, a checkpoint or a result was made with, and where unfinished work is kept."""

import os
from functools import cache
from importlib import metadata
from pathlib import Path

import platformdirs

VERSION = "0.1.0"


def versions() -> dict[str, str]:
    """The versions of wrenchbench and of MuJoCo."""
    return {"wrenchbench": VERSION, "mujoco": _installed("mujoco")}


def default_cache() -> Path:
    """The folder that `WRENCHBENCH_CACHE` names, or else ours among the user's caches."""
    return Path(os.environ.get("WRENCHBENCH_CACHE") or platformdirs.user_cache_path("wrenchbench"))


_installed = cache(metadata.version)
