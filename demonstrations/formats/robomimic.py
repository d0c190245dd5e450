"""robomimic's HDF5 file."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.spatial.transform import Rotation

from wrenchbench.controllers import command as cmd
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.formats.recording import poses_of
from wrenchbench.envs.sensors import SENSORS

GYM = 2  # its number for this type of env
NEEDS, HOLDS = ("proprio",), (*SENSORS, "command", "reward", "slipping")
LOSES = "time stamps"


def write(episodes: Iterable[Episode], setup: dict[str, Any], out: Path) -> None:
    """`actions` are those of `control="delta"`, since robomimic wants [-1, 1]. `commands` has the 23 values."""
    total = 0
    for index, episode in enumerate(episodes):
        with h5py.File(out, "a") as file:  # anew each time, or HDF5 would keep every demo's index in memory
            _write_demo(file.create_group(f"data/demo_{index}"), episode)
        total += episode.steps
    options = setup["env"] | {"control": "delta"}
    arguments = {"env_name": setup["task"] or "", "type": GYM, "env_type": GYM, "env_kwargs": options}
    with h5py.File(out, "a") as file:
        file["data"].attrs.update(total=total, env_args=json.dumps(arguments))


def _write_demo(demo: h5py.Group, episode: Episode) -> None:
    steps, streams = episode.steps, episode.streams
    demo.attrs.update(num_samples=steps, seed=episode.seed, instruction=episode.instruction)
    demo["actions"], demo["commands"] = deltas(episode), streams["command"]
    demo["rewards"], demo["slipping"] = streams.get("reward", np.zeros(steps)), streams["slipping"]
    demo["dones"], demo["states"] = (np.arange(steps) == steps - 1).astype(int), np.zeros((steps, 0))
    for name, values in episode.observations().items():
        images = {"chunks": (1, *values.shape[1:]), "compression": "lzf"} if values.dtype == np.uint8 else {}
        demo.create_dataset(f"obs/{name}", data=values[:-1], **images)
        demo.create_dataset(f"next_obs/{name}", data=values[1:], **images)


def deltas(episode: Episode) -> np.ndarray:
    """The moves of the reference, which starts at the hand. One that is beyond a step's reach is clipped."""
    rows = np.vstack((episode.streams["proprio"][0, : cmd.WIDTH + 1], episode.streams["command"][:, : cmd.WIDTH + 1]))
    axes = poses_of(rows)[:, :3, :3]
    turns = Rotation.from_matrix(axes[1:] @ axes[:-1].swapaxes(1, 2)).as_rotvec()
    shifts = np.diff(rows, axis=0)
    return (np.column_stack((shifts[:, :3], turns, shifts[:, cmd.WIDTH])) / cmd.MOVE_SCALE).clip(-1, 1).astype("f4")
