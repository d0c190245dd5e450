"""Shows one episode: live in MuJoCo's viewer, or as a video beside its forces."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from wrenchbench.benchmarks.reporting import charts
from wrenchbench.benchmarks.reporting.video import ENCODERS, STEPS_PER_PICTURE, Film, film, film_of, write_video
from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.files import superseding
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.store import Store
from wrenchbench.envs import registry
from wrenchbench.envs.rollout import PolicySource, Record, prepare, run_episode

CURSOR = (204, 34, 34)
DEFAULT_VIDEO = Path("runs/view.mp4")


class Playback:
    """Repeats a stored episode's actions."""

    def __init__(self, actions: np.ndarray, env_kwargs: dict[str, Any]) -> None:
        self.actions = actions
        self.env_kwargs = env_kwargs

    def reset(self, instruction: str, seed: int) -> None:
        """Goes back to the first action."""
        self._step = -1

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        """Returns the next action, and the last one again once they have run out."""
        self._step += 1
        return self.actions[min(self._step, len(self.actions) - 1)]


def has_viewer() -> bool:
    """Tells whether MuJoCo's viewer can open a window. On macOS, it needs its own launcher, `mjpython`."""
    if sys.platform == "darwin":
        return "MJPYTHON_BIN" in os.environ
    return sys.platform == "win32" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def view_policy(source: PolicySource, task: str, split: str, seed: int, out: Path | None) -> Record:
    """Shows a policy's episode in the viewer, or writes a video if `out` is given or there is no display."""
    if out is None and has_viewer():
        return _play(source, task, split, seed)
    return _write(lambda: film(source, task, split, seed, tactile=True), out or DEFAULT_VIDEO)


def view_episode(path: Path, out: Path | None) -> Record:
    """Shows a stored episode in the viewer, or writes a video if `out` is given or there is no display.

    A video shows what was stored. The viewer needs the simulation, and so runs the stored actions again.
    """
    if not path.stem.isdecimal():
        raise InputError(f"{path} is not an episode of a dataset, such as 000000.h5.")
    folder = path.resolve().parent
    failed = folder.name == "failed"
    store = Store(folder.parent if failed else folder)
    setup = store.setup()
    episode = store.read(int(path.stem), succeeded=not failed)
    task = next((task for task in registry.tasks() if registry.env_id(task) == setup["task"]), None)
    if task and out is None and has_viewer():
        return _play(Playback(episode.streams["action"], setup["env"]), task, setup["split"], episode.seed)
    return _write(lambda: film_of(episode, _record(episode)), out or DEFAULT_VIDEO)


def _record(episode: Episode) -> Record:
    forces = episode.streams.get("wrist_wrench", np.zeros(6))[..., :3]
    return Record(
        seed=episode.seed,
        score=episode.score,
        failure=episode.failure,
        peak_force=float(np.linalg.norm(forces, axis=-1).max()),
        steps=episode.steps,
    )


def _write(shoot: Callable[[], Film], out: Path) -> Record:
    check_choice("kind of video", out.suffix.lower(), ENCODERS)
    shot = shoot()
    with superseding(out.parent) as scratch:
        write_video(_beside_forces(shot), scratch / out.name, out.suffix.lower())
    print(f"Wrote {out}")
    return shot.record


def _beside_forces(shot: Film) -> Iterator[np.ndarray]:
    if not len(shot.measured):
        yield from shot.pictures
        return
    chart = charts.force_picture(shot, len(shot.pictures[0]))
    start, end = charts.TIME_AXIS
    height, width, _ = chart.shape
    for index, picture in enumerate(shot.pictures):
        share = min(index * STEPS_PER_PICTURE / len(shot.measured), 1.0)
        marked = chart.copy()
        marked[height * 15 // 100 : height * 85 // 100, round(width * (start + share * (end - start)))] = CURSOR
        yield np.hstack((picture, marked))


def _play(source: PolicySource, task: str, split: str, seed: int) -> Record:
    """Plays the episode in real time, over and over, until the window is closed."""
    import mujoco.viewer

    env, policy = prepare(source, task, split)
    record = run_episode(env, policy, seed)
    rig = env.get_wrapper_attr("rig")
    model = rig.world.model  # the same seed gives the same model
    shown = mujoco.MjData(model)
    with env, mujoco.viewer.launch_passive(model, shown, show_left_ui=False, show_right_ui=False) as window:
        window.cam.lookat = rig.world.tcp_position
        window.cam.distance = 0.9
        window.cam.azimuth = 140.0
        window.cam.elevation = -25.0
        due = time.monotonic()

        def show(_observation: dict[str, np.ndarray]) -> None:
            nonlocal due
            if window.is_running():
                with window.lock():
                    mujoco.mj_copyData(shown, model, rig.world.data)
                for texture in range(model.ntex):
                    window.update_texture(texture)
                window.sync()
                due = max(due + 1 / ACTION_HZ, time.monotonic())
                time.sleep(max(due - time.monotonic(), 0.0))

        while window.is_running() and run_episode(env, policy, seed, show).steps:
            pass
    return record
