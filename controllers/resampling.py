"""From a device's own clock to the 120 Hz samples."""

import numpy as np

from wrenchbench.controllers.compiled import compiled


@compiled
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
