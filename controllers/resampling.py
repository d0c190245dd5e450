"""From a device's own clock to the 120 Hz samples."""

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers.command import SAMPLE_HZ


@jit
def interval_means(times: np.ndarray, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The mean between each two `edges` of the straight lines through (n, channels). Beyond its ends, those hold."""
    knots = np.sort(np.concatenate((times, edges)))
    places, means = np.searchsorted(knots, edges), np.empty((len(edges) - 1, values.shape[1]))
    for channel in range(values.shape[1]):
        line = np.interp(knots, times, values[:, channel].copy())
        areas = (line[1:] + line[:-1]) / 2 * np.diff(knots)
        for index in range(len(means)):
            means[index, channel] = areas[places[index] : places[index + 1]].sum() / (edges[index + 1] - edges[index])
    return means


def joint_samples(log: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From rows of a time, angles, speeds and torques: the means over each 1/120 s, (samples, 3, 6), and their ends."""
    times = log[:, 0].copy()
    edges = times[0] + np.arange(int((times[-1] - times[0]) * SAMPLE_HZ + 1e-6) + 1) / SAMPLE_HZ
    return interval_means(times, log[:, 1:].copy(), edges).reshape(-1, 3, 6), edges[1:]
