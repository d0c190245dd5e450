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
    """Writes each frame as `folder/<number>.png`. By default, the numbers count from 0."""
    folder.mkdir(parents=True, exist_ok=True)
    numbered_frames = enumerate(frames) if numbers is None else zip(numbers, frames, strict=True)
    for number, frame in numbered_frames:
        iio.imwrite(folder / f"{number:06d}.png", frame, compress_level=1)


def render_views(left: Path, right: Path, calibration_file: Path, out: Path, settings: ViewSettings, seed: int) -> int:
    """Renders novel views of a stereo pair's frames, as `out/<view>/<frame>.png`.

    Args:
        left: The left camera's image, or a folder of numbered ones.
        right: The right camera's image or images, with the same numbers.
        calibration_file: The YAML file of a `StereoCalibration`.
        out: An empty or new folder.
        settings: The number, distance and size of the views.
        seed: The seed that draws the viewpoints.

    Returns:
        The number of frames in each view.

    Raises:
        InputError: If the images do not pair up or do not fit the calibration, or `out` is not empty.
    """
    calibration = read_yaml(StereoCalibration, calibration_file)
    lefts = _image_files(left)
    rights = _image_files(right)
    if unpaired := lefts.keys() ^ rights.keys():
        raise InputError(f"Frame {min(unpaired)} is in only one of {left} and {right}.")
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty. Choose another folder.")

    def pairs() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        files = [file for number in lefts for file in (lefts[number], rights[number])]
        images = _images_of_one_size(progress_bar(files, "rendering", leave=False, unit="image", delay=2.0))
        for number in lefts:
            left_image = next(images)
            right_image = next(images)
            if problem := calibration.left.problem_with(left_image):
                raise InputError(f"{lefts[number]} {problem}.")
            if problem := calibration.right.problem_with(right_image):
                raise InputError(f"{rights[number]} {problem}.")
            yield left_image, right_image

    for index, view in enumerate(synthesise(pairs(), calibration, settings, np.random.default_rng(seed))):
        write_frames(view.frames, out / str(index), lefts)
    return len(lefts)


def add_views(store: Store, folder: Path) -> dict[int, int]:
    """Stores `folder/<episode>/<view>/<frame>.png` as those episodes' novel views.

    Returns:
        How many views each of those episodes now has, by its seed.

    Raises:
        InputError: If an episode is not among the successes, or a view has another number of frames than it.
    """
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
            videos.append(_without_borders(list(_images_of_one_size(files.values())), size, view))
        store.write(with_views(episode, videos))
    return {seed: len(views) for seed, views in folders.items()}


def _image_files(path: Path) -> dict[int, Path]:
    return numbered(path, IMAGES) if path.is_dir() else {0: path}


def _without_borders(frames: Sequence[np.ndarray], size: int, folder: Path) -> np.ndarray:
    inside = np.logical_and.reduce([outline(frame.max(axis=2) >= BLACK) for frame in frames])
    video, _ = cropped(frames, inside, size, str(folder))
    return video


def _images_of_one_size(files: Iterable[Path]) -> Iterator[np.ndarray]:
    shape = None
    for file in files:
        image = read_image(file)
        shape = shape or image.shape
        if image.shape != shape:
            raise InputError(f"{file} is {image.shape[1]}×{image.shape[0]}, and the first image {shape[1]}×{shape[0]}.")
        yield image
