"""Films one episode, with the forces that were measured and predicted in it."""

import itertools
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import imageio_ffmpeg
import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.envs.rig import PORTRAIT_SHAPE
from wrenchbench.envs.rollout import PolicySource, Record, prepare, run_episode
from wrenchbench.envs.sensors import CAMERAS, SAMPLES, WRIST

STEPS_PER_PICTURE = 2
INSET = 96  # pixels of the wrist camera, in the corner
HEIGHT = PORTRAIT_SHAPE[0]
GEL_SHAPE = (HEIGHT // 2, HEIGHT * 2 // 3)
ENCODERS = {
    ".mp4": "-c:v libx264 -pix_fmt yuv420p -crf 28 -preset veryfast -threads 1 -f mp4",
    ".gif": "-vf split[a][b];[a]palettegen=128[p];[b][p]paletteuse=dither=none -f gif",
}


@dataclass(frozen=True)
class Film:
    """One episode, as pictures or as a video, with its forces.

    Attributes:
        record: How it ended.
        instruction: What the policy was told.
        pictures: An RGB picture of every `STEPS_PER_PICTURE`th step, until the film is encoded.
        measured: The net force in tool axes, (steps, 3) in newtons.
        predicted: The policy's prediction of that force, if it makes one.
        mp4: The video, once the film is encoded.
    """

    record: Record
    instruction: str
    pictures: list[np.ndarray]
    measured: np.ndarray
    predicted: np.ndarray | None
    mp4: bytes = b""

    def encoded(self, scratch: Path) -> "Film":
        """Returns a copy with a video in place of the pictures. The video passes through a file under `scratch`."""
        with TemporaryDirectory(suffix=".part", prefix=".film", dir=scratch) as folder:
            write_video(self.pictures, Path(folder, "film"), ".mp4")
            return replace(self, pictures=[], mp4=Path(folder, "film").read_bytes())


def film(source: PolicySource, task: str, split: str, seed: int, tactile: bool = False) -> Film:
    """Runs one episode and films it, with the fingers' images beside the scene if `tactile` is set."""
    env, policy = prepare(source, task, split)
    rig = env.get_wrapper_attr("rig")
    pictures: list[np.ndarray] = []
    measured: list[np.ndarray] = []
    predicted: list[np.ndarray] = []

    def shoot() -> None:
        picture = rig.render()
        picture[:INSET, -INSET:] = rig.frame("wrist", INSET)
        if tactile:
            gels = np.vstack(rig.touch("tactile_rgb", *GEL_SHAPE))
            picture = np.hstack((picture, gels))
        pictures.append(picture)

    def watch(_observation: dict[str, np.ndarray]) -> None:
        if len(measured) % STEPS_PER_PICTURE == 0:
            shoot()
        measured.append(rig.samples[:, WRIST : WRIST + 3].mean(axis=0))
        # Few policies predict, and one that does so wrongly is reported with the force errors.
        with suppress(Exception):
            predicted.append(policy.predict_wrench()[:, :SAMPLES, :3].sum(axis=0).mean(axis=0))

    with env:
        record = run_episode(env, policy, seed, watch)
        shoot()
    whole = np.shape(predicted) == (len(measured), 3)
    return Film(
        record=record,
        instruction=rig.instruction,
        pictures=pictures,
        measured=np.reshape(measured, (-1, 3)),
        predicted=np.array(predicted) if whole else None,
    )


def film_of(episode: Episode, record: Record) -> Film:
    """Makes a film from the frames of a stored episode. What the episode has not recorded is left out."""
    steps = np.s_[::STEPS_PER_PICTURE]
    panels = [episode.at(name, steps, (HEIGHT, HEIGHT)) for name in CAMERAS if name in episode.streams]
    if "tactile_rgb" in episode.streams:
        panels.append(episode.at("tactile_rgb", steps, GEL_SHAPE).reshape(-1, HEIGHT, GEL_SHAPE[1], 3))
    blank = np.full((episode.steps // STEPS_PER_PICTURE + 1, HEIGHT, 8, 3), 255, np.uint8)
    forces = episode.streams.get("wrist_wrench", np.empty((0, SAMPLES, 6)))[1:, :, :3].mean(axis=1)
    pictures = list(np.concatenate(panels or [blank], axis=2))
    return Film(record, episode.instruction, pictures, measured=forces, predicted=None)


def write_video(pictures: Iterable[np.ndarray], path: Path, suffix: str) -> None:
    """Pipes RGB pictures to ffmpeg, which writes them to `path` in the format that `suffix` names.

    imageio's own writer would not notice that ffmpeg had failed, as on a full disk.
    """
    frames = iter(pictures)
    first = next(frames)
    height, width, _ = first.shape
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {ACTION_HZ / STEPS_PER_PICTURE} -i -"
    command = [imageio_ffmpeg.get_ffmpeg_exe(), *f"-y -v error {source} {ENCODERS[suffix]}".split(), f"file:{path}"]
    encoder: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    with suppress(BrokenPipeError):
        for picture in itertools.chain([first], frames):
            encoder.stdin.write(picture.tobytes())
    _, errors = encoder.communicate()
    if problem := errors.decode(errors="replace"):
        raise OSError(f"Cannot write a video to {path.parent}: {problem.splitlines()[0]}")
