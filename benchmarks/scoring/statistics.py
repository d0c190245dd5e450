"""Intervals and paired tests for scores from 0 to 1, and intervals for errors."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

Z_95 = 1.959963984540054
ROUNDING = 1e-6  # scores that differ by less are the same, as on two processors
RESOLUTION = 1024
RESAMPLES = 2000
MOST_ADDITIONS = 10**9


def interval(scores: Sequence[float]) -> tuple[float, float]:
    """Returns Wilson's 95% interval of the mean.

    Partial credit only lowers the variance, so there it errs on the wide side.
    """
    n = len(scores)
    mean = sum(scores) / len(scores)
    centre = mean + Z_95**2 / (2 * n)
    spread = Z_95 * math.sqrt(mean * (1 - mean) / n + Z_95**2 / (4 * n**2))
    low = (centre - spread) / (1 + Z_95**2 / n)
    high = (centre + spread) / (1 + Z_95**2 / n)
    return min(max(low, 0.0), mean), max(min(high, 1.0), mean)


def paired_difference(tasks: Sequence[np.ndarray]) -> tuple[float, tuple[float, float]]:
    """Returns the mean over tasks of their episodes' differences in score, and its 95% interval.

    As Agresti and Min do for paired proportions, the interval counts two more episodes, shared evenly among the four
    ways in which two methods can succeed or fail. Without them, methods that always agree would get no width at all.
    """
    extra = 2 / len(tasks)
    centre = 0.0
    variance = 0.0
    for gaps in tasks:
        count = len(gaps) + extra
        mean = gaps.sum() / count
        centre += mean / len(tasks)
        variance += ((gaps @ gaps + extra / 2) / count - mean**2) / count / len(tasks) ** 2
    mean = float(np.mean([gaps.mean() for gaps in tasks]))
    spread = Z_95 * math.sqrt(variance)
    low = max(min(centre - spread, mean), -1.0)
    high = min(max(centre + spread, mean), 1.0)
    return mean, (low, high)


def share_of_the_way(tasks: Sequence[np.ndarray]) -> tuple[float, tuple[float, float]] | None:
    """Returns how far a method's mean score lies from a floor's towards a ceiling's, with a 95% bootstrap interval.

    Args:
        tasks: For each task, the scores of the method, the floor and the ceiling on the same episodes, (3, episodes).

    Returns:
        The share and its interval, or None unless the ceiling is ahead of the floor by a paired 95% interval.
    """
    _, (least_gap, _) = paired_difference([ceiling - floor for _, floor, ceiling in tasks])
    if least_gap <= 0:
        return None
    rng = np.random.default_rng(0)
    resampled = np.zeros((RESAMPLES, 3))
    for scores in tasks:
        outcomes, counts = np.unique(scores.T, axis=0, return_counts=True)
        resampled += rng.multinomial(counts.sum(), counts / counts.sum(), RESAMPLES) @ outcomes / counts.sum()
    method, floor, ceiling = resampled.T
    low, high = np.quantile((method - floor) / np.maximum(ceiling - floor, ROUNDING), (0.025, 0.975))
    method, floor, ceiling = np.mean([scores.mean(axis=1) for scores in tasks], axis=0)
    return float((method - floor) / (ceiling - floor)), (float(low), float(high))


def mean_interval(tasks: Sequence[Sequence[float]]) -> tuple[float, float] | None:
    """Returns Student's 95% interval of the mean over tasks of their means, with Welch's degrees of freedom.

    A task with one value adds no variance. If all have one, there is no interval.
    """
    several = [values for values in tasks if len(values) > 1]
    if not several:
        return None
    mean = float(np.mean([np.mean(values) for values in tasks]))
    variances = np.array([np.var(values, ddof=1) / len(values) for values in several]) + 1e-30
    freedom = variances.sum() ** 2 / (variances**2 / [len(values) - 1 for values in several]).sum()
    spread = float(special.stdtrit(freedom, 0.975) * math.sqrt(variances.sum()) / len(tasks))
    return mean - spread, mean + spread


def chance_of_fall(differences: ArrayLike) -> float:
    """Returns the chance of a sum this low or lower, if each paired difference were as likely to have the other sign.

    It is exact for sizes that are rounded to a 1024th of the largest. Where thousands of them differ, it comes from the
    normal distribution.
    """
    values = np.asarray(differences, float)
    values = values[np.abs(values) > ROUNDING]
    if not len(values):
        return 1.0
    steps = np.rint(values / np.abs(values).max() * RESOLUTION).astype(int)
    steps //= np.gcd.reduce(steps)
    sizes = np.abs(steps)
    if len(sizes) * sizes.sum() > MOST_ADDITIONS:
        return float(special.ndtr(values.sum() / np.linalg.norm(values)))
    chances = np.zeros(steps[steps > 0].sum() + 1)  # of each sum of the positive sizes, up to the one that was found
    chances[0] = 1.0
    for size in sizes[sizes > 0]:
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return float(chances.sum())
