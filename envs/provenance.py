"""The versions that a dataset, a checkpoint or a result was made with."""

from importlib import metadata


def versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in ("wrenchbench", "mujoco")}
