"""The versions that a dataset, a checkpoint or a result was made with."""

from importlib import metadata

VERSION = "0.1.0"


def versions() -> dict[str, str]:
    return {"wrenchbench": VERSION, "mujoco": metadata.version("mujoco")}
