"""Stereo pairs and novel views as folders of numbered images."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import imageio.v3 as iio
import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.common.files import numbered
from wrenchbench.common.images import IMAGES, read_image
from wrenchbench.common.progress import progress_bar
from wrenchbench.common.settings import read_yaml
from wrenchbench.demonstrations.store import Store
from wrenchbench.demonstrations.views.novel import ViewSettings, cropped, outline, synthesise, with_views
from wrenchbench.demonstrations.views.stereo import StereoCalibration

BLACK = 8  # a pixel whose channels are all darker is empty, where it lies at the border


def write_frames(frames: Iterable[np.ndarray], folder: Path, numbers: Iterable[int] | None = None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames) if numbers is None else zip(numbers, frames, strict=True):
        iio.imwrite(folder / f"{number:06d}.png", frame, compress_level=1)


def render_views(left: Path, right: Path, calibration_file: Path, out: Path, settings: ViewSettings, seed: int) -> int:
    """From two images, or two folders of them, writes `out/<view>/<frame>.png`. Returns the count of frames."""
    calibration = read_yaml(StereoCalibration, calibration_file)
    lefts, rights = (numbered(side, IMAGES) if side.is_dir() else {0: side} for side in (left, right))
    if lonely := lefts.keys() ^ rights.keys():
        raise InputError(f"Frame {min(lonely)} is in only one of {left} and {right}.")
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty. Choose another folder.")

    def pairs() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        files = [file for number in lefts for file in (lefts[number], rights[number])]
        images = _alike(progress_bar(files, "rendering", leave=False, unit="image", delay=2.0))
        for number, pair in zip(lefts, zip(images, images, strict=True), strict=True):
            for file, image, lens in zip((lefts, rights), pair, (calibration.left, calibration.right), strict=True):
                if problem := lens.problem_with(image):
                    raise InputError(f"{file[number]} {problem}.")
            yield pair

    for index, view in enumerate(synthesise(pairs(), calibration, settings, np.random.default_rng(seed))):
        write_frames(view.frames, out / str(index), lefts)
    return len(lefts)


def add_views(store: Store, folder: Path) -> dict[int, int]:
    """Takes `folder/<episode>/<view>/<frame>.png` as those episodes' novel views. Returns how many each now has."""
    store.setup()
    folders = {seed: numbered(path, ("",)) for seed, path in numbered(folder, ("",)).items()}
    if unknown := folders.keys() - set(store.seeds()):
        raise InputError(
            f"{folder} has views of episode {min(unknown)}, which is not among the successes of {store.folder}."
        )
    for seed, views in progress_bar(folders.items(), "adding views", leave=False, unit="episode"):
        episode = store.read(seed)
        if "external_rgb" not in episode.streams:
            raise InputError(f"Episode {seed} of {store.folder} has no external_rgb to give other views of.")
        count, size = episode.streams["external_rgb"].shape[:2]
        videos = []
        for view in views.values():
            if len(files := numbered(view, IMAGES)) != count:
                raise InputError(f"{view} has {len(files)} frames, and episode {seed} has {count}.")
            videos.append(_without_borders(list(_alike(files.values())), size, view))
        store.write(with_views(episode, videos))
    return {seed: len(views) for seed, views in folders.items()}


def _without_borders(frames: Sequence[np.ndarray], size: int, folder: Path) -> np.ndarray:
    inside = np.logical_and.reduce([outline(frame.max(axis=2) >= BLACK) for frame in frames])
    return cropped(frames, inside, size, str(folder))[0]


def _alike(files: Iterable[Path]) -> Iterator[np.ndarray]:
    shape = None
    for file in files:
        image = read_image(file)
        if image.shape != (shape := shape or image.shape):
            raise InputError(f"{file} is {image.shape[1]}×{image.shape[0]}, and the first image {shape[1]}×{shape[0]}.")
        yield image
