"""The statistics that LeRobot keeps of each feature, for an episode and for a whole dataset. All are exact."""

from pathlib import Path

import numpy as np

QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
VALUES_AT_ONCE = 2**18  # or one column of the whole dataset, if that is more
LEVELS = 256

Stats = dict[str, list]


class NumberStats:
    """Keeps the statistics of each column of a feature. Quantiles need all the values, which wait in a file."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._lengths: list[int] = []

    def add(self, feature: np.ndarray) -> Stats:
        """Takes an episode's values, (steps, ...), and returns their own statistics."""
        columns = feature.reshape(len(feature), -1).T
        self._width = len(columns)
        self._dtype = columns.dtype
        self._lengths.append(len(feature))
        with self._scratch.open("ab") as file:
            file.write(columns.tobytes())
        return _listed(_of_columns(columns), len(feature))

    def pooled(self) -> Stats:
        """Returns the statistics of all the episodes together."""
        steps = sum(self._lengths)
        block = max(VALUES_AT_ONCE // steps, 1)
        parts = [
            _of_columns(self._columns(first, min(block, self._width - first))) for first in range(0, self._width, block)
        ]
        return _listed({kind: np.concatenate([part[kind] for part in parts]) for kind in parts[0]}, steps)

    def _columns(self, first: int, count: int) -> np.ndarray:
        """Reads some columns of all the episodes, (count, steps). The file holds each episode column by column."""
        columns = np.empty((count, sum(self._lengths)))
        step = 0
        with self._scratch.open("rb") as file:
            for length in self._lengths:
                file.seek((step * self._width + first * length) * self._dtype.itemsize)
                content = file.read(count * length * self._dtype.itemsize)
                columns[:, step : step + length] = np.frombuffer(content, self._dtype).reshape(count, length)
                step += length
        return columns


class ImageStats:
    """Keeps the statistics of each colour of a camera, from 0 to 1, over every pixel."""

    def __init__(self) -> None:
        self._counts = np.zeros((3, LEVELS), np.int64)
        self._steps = 0

    def add(self, images: np.ndarray) -> Stats:
        """Takes an episode's uint8 images, (steps, height, width, 3), and returns their own statistics."""
        counts = np.zeros_like(self._counts)
        for image in images:
            counts += [np.bincount(image[..., colour].ravel(), minlength=LEVELS) for colour in range(3)]
        self._counts += counts
        self._steps += len(images)
        return _listed(_of_counts(counts), len(images))

    def pooled(self) -> Stats:
        """Returns the statistics of all the episodes together."""
        return _listed(_of_counts(self._counts), self._steps)


def _of_columns(columns: np.ndarray) -> dict[str, np.ndarray]:
    columns = columns.astype(float, copy=False)
    quantiles = dict(zip(QUANTILES, np.quantile(columns, [*QUANTILES.values()], axis=1), strict=True))
    return {kind: getattr(columns, kind)(axis=1) for kind in ("min", "max", "mean", "std")} | quantiles


def _of_counts(counts: np.ndarray) -> dict[str, np.ndarray]:
    """Computes each statistic, (3, 1, 1), from how many pixels have each level, (3, 256)."""
    levels = np.arange(LEVELS) / (LEVELS - 1)
    pixels = counts[0].sum()
    mean = counts @ levels / pixels
    stats = {"mean": mean, "std": np.sqrt((counts * (levels - mean[:, None]) ** 2).sum(axis=1) / pixels)}
    for kind, share in {"min": 0.0, "max": 1.0, **QUANTILES}.items():
        rank = share * (pixels - 1)
        below = levels[(counts.cumsum(axis=1) > np.floor(rank)).argmax(axis=1)]
        above = levels[(counts.cumsum(axis=1) > np.ceil(rank)).argmax(axis=1)]
        stats[kind] = below + (rank % 1) * (above - below)
    return {kind: values.reshape(3, 1, 1) for kind, values in stats.items()}


def _listed(stats: dict[str, np.ndarray], steps: int) -> Stats:
    return {kind: values.tolist() for kind, values in stats.items()} | {"count": [steps]}
