"""Replays a path on the arm under strict position control, and records the wrench that its joint torques give.

That needs a tool that gives. A rigid one turns the tracker's errors into forces that stop the arm, and its track holds
no trace of how hard it was pressed. So it is replayed with a *press*: the arm yields, and aims beyond the track.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import rotation_from_6d
from wrenchbench.controllers.poses import pose
from wrenchbench.controllers.position_control import strict_actions
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.recorder import Recorder
from wrenchbench.demonstrations.replay.track import Track

OPTIONS: dict[str, Any] = {
    "sensors": ("proprio", "wrist_wrench", "joint_state", "external_rgb"),
    "control": "target",
    "camera_hz": cmd.ACTION_HZ,
    "wrench_source": "joint_torque",
    "yielding": False,
}
# The wrench from the joint torques lags too much for an arm that yields to it in stiff contact.
PRESSING_OPTIONS: dict[str, Any] = OPTIONS | {"wrench_source": "sensor", "yielding": True}
PRESSING_STIFFNESS = 1000.0  # N/m
MAX_PRESS = 8.0  # N; the spring's stretch then stays under `MAX_MISS`
LEAST_APPROACH_STEPS = 4
MAX_MISS = 0.01  # m
APPROACH_SPEEDS = (0.08, 0.5)  # m/s and rad/s


class Replay(NamedTuple):
    """Holds a replayed episode, and how its steps line up with the track."""

    episode: Episode
    track_times: np.ndarray  # for each observation, the moment of the track that the arm was at


def env_options(press: float) -> dict[str, Any]:
    """Returns the options of the env for a replay with this press, in newtons."""
    return PRESSING_OPTIONS if press else OPTIONS


def replay(env: Any, path: Track, seed: int, watch: Callable[[], None] | None = None, press: float = 0.0) -> Replay:
    """Takes the arm straight to a path's start, and then along it.

    Args:
        env: An env that was made with `env_options(press)`.
        path: The TCP's pose in the base frame at each step, as `arm_path` gives it.
        seed: The seed of the scene, and the episode's number.
        watch: A function to call at each observation.
        press: The force along the tool's axis with which to press on a surface that the path rides on, in newtons. With
            0, the arm is under strict position control.

    Returns:
        The episode. The way to the start is marked as `slipping`, so that no policy learns it.
    """
    recorder = Recorder(env)
    rig = env.unwrapped.rig
    recorder.reset(seed=seed)
    start = pose(rig.proprio[: cmd.ROTATION], rotation_from_6d(rig.proprio[cmd.ROTATION : cmd.WIDTH]))
    if press:
        path = replace(path, poses=path.poses @ pose((0.0, 0.0, press / PRESSING_STIFFNESS), np.eye(3)))
    approach = _approach(start, path)
    actions = strict_actions(np.concatenate((approach, path.poses)), rig.command[cmd.WIDTH])
    if press:
        actions[:, [cmd.SOFT, cmd.STIFF]] = PRESSING_STIFFNESS
    rig.max_steps = len(actions)
    watch = watch or (lambda: None)
    watch()
    for step, action in enumerate(actions):
        _, _, terminated, _, _ = recorder.step(action)
        recorder.note(slipping=step < len(approach))
        watch()
        if terminated:
            break
    episode = recorder.episode(seed)
    misses = episode.streams["proprio"][1:, : cmd.ROTATION] - actions[: episode.steps, : cmd.ROTATION]
    if not terminated and np.linalg.norm(misses, axis=1).max() > MAX_MISS:  # as at a joint's limit
        episode = replace(episode, score=0.0, failure="left_the_track")
    track_times = np.append(np.full(len(approach), path.times[0]), path.times)
    return Replay(episode, track_times[: episode.steps + 1])


def _approach(start: np.ndarray, path: Track) -> np.ndarray:
    """Returns poses from `start` up to, and without, the path's first. They speed up and slow down smoothly."""
    line = replace(path, frames=path.frames[[0, 0]], times=np.arange(2.0), poses=np.stack((start, path.poses[0])))
    steps = max(math.ceil((line.moves() / APPROACH_SPEEDS).max() * cmd.ACTION_HZ), LEAST_APPROACH_STEPS)
    progress = (1 - np.cos(np.pi * np.arange(steps) / steps)) / 2
    return line.at(progress).poses
