"""Videos from viewpoints near a fixed stereo pair."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from pydantic import Field

from wrenchbench.common.errors import InputError
from wrenchbench.common.jit import jit
from wrenchbench.common.settings import Settings
from wrenchbench.controllers.poses import nearby
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.demonstrations.views.splats import Splats, render
from wrenchbench.demonstrations.views.stereo import Stereo, StereoCalibration

Crop = tuple[slice, slice]
COVERED = 0.15  # of a pixel; less is a hole
MIN_CROP = 0.1  # of the view's area
SPLATS_PER_PIXEL = 1.5  # along a side; more detail than this is not matched


class ViewSettings(Settings):
    """Sets how many novel views are rendered, from how far away, and at what size."""

    count: int = Field(default=8, ge=1, le=1000)
    distance: float = Field(default=0.05, ge=0, le=1)  # m; the most that a viewpoint is from the left camera
    size: int = Field(default=96, ge=8, le=2048)  # pixels along a side
    # A view has the field of this share of the left image's height. What lies around it fills a moved view's borders.
    field: float = Field(default=1.0, gt=0, le=1)


class NovelView(NamedTuple):
    """Holds the video from one viewpoint."""

    frames: np.ndarray  # (n, size, size, 3)
    crop: Crop  # the rows and columns of its full image that `frames` were scaled from
    left_from_view: np.ndarray  # the viewpoint's pose


def synthesise(
    pairs: Iterable[tuple[np.ndarray, np.ndarray]],
    calibration: StereoCalibration,
    settings: ViewSettings,
    rng: np.random.Generator,
) -> list[NovelView]:
    """Renders a stereo video from random viewpoints near the left camera.

    Each view keeps its viewpoint and its crop for the whole video, so that only the scene moves in it.

    Args:
        pairs: The left and right RGB images of each frame, each (height, width, 3). There must be at least one.
        calibration: The stereo pair's calibration.
        settings: The number, distance and size of the views.
        rng: The generator that draws the viewpoints.

    Returns:
        `settings.count` views.

    Raises:
        InputError: If the first pair cannot be matched, or a view is mostly empty.
    """
    size = settings.size
    stereo = None
    for left, right in pairs:
        if stereo is None:
            zoom = size / (settings.field * min(left.shape[:2]))
            stereo = Stereo(calibration, left.shape[:2], min(SPLATS_PER_PIXEL * zoom, 1.0))
            stereo.check(left, right)
            matrix = np.diag((zoom, zoom, 1.0)) @ calibration.left.matrix
            matrix[:2, 2] = (size - 1) / 2
            points, _ = stereo.points(left, right)
            focus = float(np.median(points[:, 2]))
            poses = [nearby(rng, settings.distance * rng.random() ** (1 / 3), focus) for _ in range(settings.count)]
            videos: list[list[np.ndarray]] = [[] for _ in poses]
            seen = np.ones((settings.count, size, size), bool)
        points, colours = stereo.points(left, right)
        splats = Splats.of_pixels(points, colours, stereo.focal)
        for video, always_seen, viewpoint in zip(videos, seen, poses, strict=True):
            image, covered = render(splats, np.linalg.inv(viewpoint), matrix, size, size)
            holes = (covered <= COVERED).astype(np.uint8)
            video.append(cv2.inpaint(image, holes, inpaintRadius=1, flags=cv2.INPAINT_NS))
            always_seen &= outline(covered > COVERED)
    name = f"A view from up to {settings.distance:g} m away"
    views = []
    for video, always_seen, viewpoint in zip(videos, seen, poses, strict=True):
        frames, crop = cropped(video, always_seen, size, name)
        views.append(NovelView(frames=frames, crop=crop, left_from_view=viewpoint))
    return views


def cropped(frames: Sequence[np.ndarray], inside: np.ndarray, size: int, name: str) -> tuple[np.ndarray, Crop]:
    """Crops every frame to the largest rectangle within the mask `inside`, and scales it to `size` pixels a side.

    Returns:
        The frames, (n, size, size, 3), and the rows and columns that they were scaled from.

    Raises:
        InputError: If the rectangle is too small. The message calls the frames `name`.
    """
    top, bottom, left, right = largest_rectangle(inside)
    if (bottom - top) * (right - left) < MIN_CROP * inside.size:
        raise InputError(f"{name} is mostly empty: no rectangle without holes covers {MIN_CROP:.0%} of it.")
    crop = (slice(top, bottom), slice(left, right))
    return np.array([rescaled(frame[crop], size) for frame in frames]), crop


def with_views(episode: Episode, videos: Sequence[np.ndarray]) -> Episode:
    """Returns the episode with a stream `novel_rgb`, (frames, views, rows, columns, 3).

    Its labels are in the base frame, so they hold for every view.
    """
    streams = episode.streams | {"novel_rgb": np.stack(videos, axis=1)}
    return replace(episode, streams=streams, times=episode.times | {"novel_rgb": episode.times["external_rgb"]})


def rescaled(image: np.ndarray, size: int) -> np.ndarray:
    """Scales an image to `size` pixels a side."""
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA if len(image) > size else cv2.INTER_LINEAR)


def outline(solid: np.ndarray) -> np.ndarray:
    """Returns a mask's convex hull. Gaps within it are cracks behind edges; beyond it, no camera saw anything."""
    hull = np.zeros(solid.shape, np.uint8)
    if solid.any():
        edges, _ = cv2.findContours(solid.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(edges)), (1,))
    return hull > 0


@jit
def largest_rectangle(free: np.ndarray) -> tuple[int, int, int, int]:
    """Returns the top, bottom, left and right of a mask's largest rectangle that is True throughout.

    The bottom and the right are exclusive, as a slice's ends are.
    """
    # How far up each column is free from this row. The last is always 0, and closes every open rectangle.
    heights = np.zeros(free.shape[1] + 1, np.int64)
    best = (0, 0, 0, 0)
    area = 0
    for row in range(len(free)):
        heights[:-1] = np.where(free[row], heights[:-1] + 1, 0)
        # The column at which each open rectangle starts, and its height. The heights rise along the lists.
        open_starts = [0]
        open_heights = [0]
        for column, height in enumerate(heights):
            start = column
            while open_heights[-1] > height:
                start = open_starts.pop()
                closed_height = open_heights.pop()
                if closed_height * (column - start) > area:
                    best = (row + 1 - closed_height, row + 1, start, column)
                    area = closed_height * (column - start)
            open_starts.append(start)
            open_heights.append(height)
    return best
