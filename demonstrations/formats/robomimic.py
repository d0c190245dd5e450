"""robomimic's HDF5 file."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import turn_between
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.envs.sensors import SENSORS

GYM_ENV_TYPE = 2  # its number for this type of env
NEEDS = ("proprio",)
HOLDS = (*SENSORS, "command", "reward", "slipping")
LOSES = "time stamps"
MAX_ACTION = 1.001  # a delta action beyond this is clipped by more than rounding
NO_ROLLOUTS = "robomimic cannot run a Gymnasium env. Set experiment.rollout.enabled to false in its config."


def write(episodes: Iterable[Episode], setup: dict[str, Any], out: Path) -> set[str]:
    """Writes an HDF5 file. Its `actions` are those of `control="delta"`, since robomimic wants [-1, 1].

    Args:
        episodes: With the streams of `HOLDS`.
        setup: The dataset's, which names the env.
        out: The new file.

    Returns:
        What its user must know.
    """
    total = 0
    clipped_steps = 0
    for index, episode in enumerate(episodes):
        moves = _moves(episode)
        with h5py.File(out, "a") as file:  # anew each time, or HDF5 would keep every demo's index in memory
            _write_demo(file.create_group(f"data/demo_{index}"), episode, moves.clip(-1, 1))
        total += episode.steps
        clipped_steps += int((np.abs(moves) > MAX_ACTION).any(axis=1).sum())
    options = setup["env"] | {"control": "delta"}
    arguments = {"env_name": setup["task"] or "", "type": GYM_ENV_TYPE, "env_type": GYM_ENV_TYPE, "env_kwargs": options}
    with h5py.File(out, "a") as file:
        file["data"].attrs.update(total=total, env_args=json.dumps(arguments))
    notes = {NO_ROLLOUTS}
    if clipped_steps:
        notes.add(
            f"In {clipped_steps} of {total} steps the command outruns a delta action, and the next actions catch up."
        )
    return notes


def _write_demo(demo: h5py.Group, episode: Episode, moves: np.ndarray) -> None:
    steps = episode.steps
    streams = episode.streams
    demo.attrs.update(num_samples=steps, seed=episode.seed, instruction=episode.instruction)
    demo["actions"] = moves
    demo["commands"] = streams["command"]
    demo["rewards"] = streams.get("reward", np.zeros(steps))
    demo["slipping"] = streams["slipping"]
    demo["dones"] = (np.arange(steps) == steps - 1).astype(int)
    demo["states"] = np.zeros((steps, 0))
    for name, values in episode.observations().items():
        images = {"chunks": (1, *values.shape[1:]), "compression": "lzf"} if values.dtype == np.uint8 else {}
        demo.create_dataset(f"obs/{name}", data=values[:-1], **images)
        demo.create_dataset(f"next_obs/{name}", data=values[1:], **images)


def _moves(episode: Episode) -> np.ndarray:
    """Returns the actions of `control="delta"` that follow an episode's commands, (steps, 7), not yet clipped.

    Each starts from where the earlier ones have left the reference, so what one cannot reach is made up by the next.
    """
    proprio = episode.streams["proprio"].astype(float)
    commands = episode.streams["command"].astype(float)
    reference = cmd.target_action(proprio[0, :3], proprio[0, cmd.ROTATION : cmd.WIDTH], proprio[0, cmd.WIDTH])
    moves = np.empty((episode.steps, len(cmd.MOVE_SCALE)), np.float32)
    for step, command in enumerate(commands):
        shift = command - reference
        turn = turn_between(cmd.rotation_of(reference), cmd.rotation_of(command))
        moves[step] = np.array([*shift[:3], *turn, shift[cmd.WIDTH]]) / cmd.MOVE_SCALE
        reference = cmd.moved(reference, moves[step].clip(-1, 1) * cmd.MOVE_SCALE, proprio[step])
    return moves
