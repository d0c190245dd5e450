"""Intervals and paired tests for scores of 0, 0.5 and 1."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

Z_95 = 1.959963984540054


def interval(scores: Sequence[float]) -> tuple[float, float]:
    """Wilson's 95% interval of the mean. Half credit only lowers the variance, so there it errs on the wide side."""
    n, mean = len(scores), sum(scores) / len(scores)
    centre, spread = mean + Z_95**2 / (2 * n), Z_95 * math.sqrt(mean * (1 - mean) / n + Z_95**2 / (4 * n**2))
    low, high = ((centre + side * spread) / (1 + Z_95**2 / n) for side in (-1, 1))
    return min(max(low, 0.0), mean), max(min(high, 1.0), mean)


def chance_of_fall(differences: ArrayLike) -> float:
    """The exact chance of a sum this low or lower, if each paired difference were as likely to have the other sign."""
    halves = np.rint(2 * np.asarray(differences)).astype(int)
    chances = np.ones(1)  # of each sum of the sizes of the positive differences
    for size in np.abs(halves[halves != 0]):
        chances = np.convolve(chances, [0.5, *[0.0] * (size - 1), 0.5])
    return float(chances[: halves[halves > 0].sum() + 1].sum())
