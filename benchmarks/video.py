"""Films one episode, with the forces that were measured and predicted in it."""

from dataclasses import dataclass

import imageio.v3 as iio
import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.demonstrations.store import Episode
from wrenchbench.envs.rollout import PolicySource, Record, prepare, run_episode
from wrenchbench.envs.sensors import CAMERAS, SAMPLES, WRIST
from wrenchbench.envs.sim.camera import PORTRAIT_SHAPE

STEPS_PER_PICTURE = 2
INSET = 96  # pixels of the wrist camera, in the corner


@dataclass(frozen=True)
class Film:
    record: Record
    instruction: str
    mp4: bytes
    measured: np.ndarray  # (steps, 3): the net force in tool axes
    predicted: np.ndarray | None


def film(source: PolicySource, task: str, split: str, seed: int, tactile: bool = False) -> Film:
    env, policy = prepare(source, task, split)
    rig = env.get_wrapper_attr("rig")
    pictures, measured, predicted = [], list[np.ndarray](), []

    def shoot() -> None:
        picture = rig.render()
        picture[:INSET, -INSET:] = rig.frame("wrist", INSET)
        if tactile:
            picture = np.hstack(
                (picture, np.vstack(rig.touch("tactile_rgb", len(picture) // 2, len(picture) * 2 // 3)))
            )
        pictures.append(picture)

    def watch(_observation: dict[str, np.ndarray]) -> None:
        if len(measured) % STEPS_PER_PICTURE == 0:
            shoot()
        measured.append(rig.samples[:, WRIST : WRIST + 3].mean(axis=0))
        wrenches = policy.predict_wrench() if hasattr(policy, "predict_wrench") else None
        if wrenches is not None:
            predicted.append(wrenches[:, :SAMPLES, :3].sum(axis=0).mean(axis=0))

    with env:
        record = run_episode(env, policy, seed, watch)
        shoot()
    mp4 = _mp4(pictures, ACTION_HZ / STEPS_PER_PICTURE)
    return Film(record, rig.instruction, mp4, np.reshape(measured, (-1, 3)), np.array(predicted) if predicted else None)


def film_of(episode: Episode, record: Record) -> Film:
    """From the frames that a policy saw in a stored episode."""
    camera = next(name for name in CAMERAS if name in episode.streams)
    frames, times = episode.streams[camera], episode.times
    shown = (np.searchsorted(times[camera], times["proprio"][::STEPS_PER_PICTURE], "right") - 1).clip(0)
    zoom = max(PORTRAIT_SHAPE[0] // frames.shape[1], 1)
    mp4 = _mp4(list(frames[shown].repeat(zoom, axis=1).repeat(zoom, axis=2)), ACTION_HZ / STEPS_PER_PICTURE)
    return Film(record, episode.instruction, mp4, episode.streams["wrist_wrench"][1:, :, :3].mean(axis=1), None)


def _mp4(pictures: list[np.ndarray], fps: float) -> bytes:
    options = ["-crf", "28", "-preset", "veryfast", "-threads", "1"]
    return iio.imwrite(
        "<bytes>",
        pictures,
        extension=".mp4",
        plugin="FFMPEG",
        fps=fps,
        quality=None,
        macro_block_size=8,
        output_params=options,
    )
