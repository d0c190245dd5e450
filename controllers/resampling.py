"""From a device's own clock to the 120 Hz samples."""

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers.command import SAMPLE_HZ


@jit
def interval_means(times: np.ndarray, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Averages a signal over intervals of time.

    Args:
        times: (n,), rising, in seconds.
        values: (n, channels). Straight lines join them, and the first and the last hold beyond the ends.
        edges: (intervals + 1,), rising, in seconds.

    Returns:
        (intervals, channels), the mean between each two edges.
    """
    knots = np.sort(np.concatenate((times, edges)))
    places = np.searchsorted(knots, edges)
    means = np.empty((len(edges) - 1, values.shape[1]))
    for channel in range(values.shape[1]):
        line = np.interp(knots, times, values[:, channel].copy())
        areas = (line[1:] + line[:-1]) / 2 * np.diff(knots)
        for index in range(len(means)):
            means[index, channel] = areas[places[index] : places[index + 1]].sum() / (edges[index + 1] - edges[index])
    return means


def joint_samples(log: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Resamples a log of the joints to 120 Hz.

    Args:
        log: (n, 19), whose rows are a time in seconds, and six angles, speeds and torques.

    Returns:
        The means over each 1/120 s, (samples, 3, 6), and the times at which those end.
    """
    times = log[:, 0].copy()
    edges = times[0] + np.arange(int((times[-1] - times[0]) * SAMPLE_HZ + 1e-6) + 1) / SAMPLE_HZ
    return interval_means(times, log[:, 1:].copy(), edges).reshape(-1, 3, 6), edges[1:]
