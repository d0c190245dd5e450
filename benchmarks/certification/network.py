"""The one small network that the certificate trains. It maps the last half second of signals to a few numbers."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wrenchbench.benchmarks.certification.signals import LEAST_UNITS, PRESENT

WINDOW = 10  # steps
STEP_WIDTH = 32  # of each step's embedding
WIDTH = 128
BATCH = 128
LEARNING_RATE = 3e-3
WARMUP = 100  # updates
WEIGHT_DECAY = 0.1
SPREAD_QUANTILE = 0.7  # of a signal's distances from its median, which is its unit
LEAST_DEVIATION = 2e-3  # of a present value in SI units, below which it is not magnified further
LEAST_VARIANCE = 1e-2  # of a direction among the standardised present values, likewise
LEAST_LABEL_UNIT = 2e-4  # in SI units, so that an output which only follows the encoders' noise counts for little
CONSTANT = 1e-7  # the deviation below which a value is taken never to vary
LINEAR_ERROR = 0.2  # in the labels' units, above which the robust loss is linear


class Lesson(NamedTuple):
    """One episode as a network is taught it.

    Attributes:
        rows: (steps, columns), from `Signals`.
        labels: (steps, outputs).
        weights: (steps, outputs), which are 0 for the labels that are to be left out.
    """

    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Scaling:
    """Turns rows into a network's inputs.

    A signal of the history is scaled by its usual size, and compressed, so that rare spikes drown nothing. The present
    values are also whitened, which magnifies small differences such as that between the hand's place and a hole's.
    """

    columns: np.ndarray
    median: np.ndarray
    spread: np.ndarray
    present_mean: np.ndarray
    present_map: np.ndarray

    @staticmethod
    def of(rows: np.ndarray, columns: np.ndarray) -> "Scaling":
        """Fits the scaling to these rows, of whose history only `columns` are to be read."""
        median = np.median(rows[:, columns], axis=0)
        spread = np.quantile(np.abs(rows[:, columns] - median), SPREAD_QUANTILE, axis=0)
        present = rows[:, PRESENT:].astype(float)
        deviation = present.std(axis=0)
        # A value that never varies in training says nothing, whatever it is later.
        standardise = np.diag((deviation > CONSTANT) / deviation.clip(LEAST_DEVIATION))
        variances, directions = np.linalg.eigh(np.cov(present @ standardise, rowvar=False))
        whiten = standardise @ directions / np.sqrt(variances.clip(0) + LEAST_VARIANCE)
        return Scaling(
            columns=columns,
            median=median,
            spread=spread.clip(LEAST_UNITS[columns]),
            present_mean=present.mean(axis=0),
            present_map=np.hstack((standardise, whiten)),
        )

    def history(self, rows: np.ndarray) -> np.ndarray:
        """Returns the signals that are read over the whole window, for one row or many."""
        return np.arcsinh((rows[..., self.columns] - self.median) / self.spread).astype(np.float32)

    def present(self, rows: np.ndarray) -> np.ndarray:
        """Returns those that are read only for the latest step."""
        return ((rows[..., PRESENT:] - self.present_mean) @ self.present_map).astype(np.float32)


@dataclass(frozen=True)
class Network:
    """A trained network, as plain arrays. Its first layer embeds each step, and the rest read the whole window."""

    scaling: Scaling
    layers: list[tuple[np.ndarray, np.ndarray]]  # each one's weights and biases
    label_centre: np.ndarray
    label_unit: np.ndarray


class Reader:
    """Runs a network through one episode."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._window: deque[np.ndarray] = deque(maxlen=WINDOW)

    def __call__(self, row: np.ndarray) -> np.ndarray:
        """Takes the next step's row, and returns the network's outputs in the labels' own units."""
        network = self._network
        (weights, biases), *hidden, last = network.layers
        embedded = np.maximum(weights @ network.scaling.history(row) + biases, 0)
        self._window.extend([embedded] * (1 if self._window else WINDOW))
        values = np.concatenate((network.scaling.present(row), *self._window))
        for weights, biases in hidden:
            values = np.maximum(weights @ values + biases, 0)
        weights, biases = last
        return (weights @ values + biases) * network.label_unit + network.label_centre


def train(lessons: Sequence[Lesson], columns: np.ndarray, updates: int, robust: bool, seed: int) -> Network:
    """Trains a network on one thread.

    Args:
        lessons: The episodes to learn from.
        columns: Those of a row whose history the network reads. It always reads the present values.
        updates: How many batches it learns from.
        robust: Whether it learns the labels' median, as imitation should, in place of their mean.
        seed: For the first weights and the batches.

    Returns:
        The network.
    """
    import torch
    from torch import nn

    from wrenchbench.policies.threads import torch_threads

    rows, labels, weights = map(np.concatenate, zip(*lessons, strict=True))
    scaling = Scaling.of(rows, columns)
    centre = labels.mean(axis=0)
    unit = np.abs(labels - centre).mean(axis=0).clip(LEAST_LABEL_UNIT)
    taught = weights.any(axis=1)
    history = torch.from_numpy(scaling.history(rows))
    present = torch.from_numpy(scaling.present(rows)[taught])
    windows = torch.from_numpy(_windows([len(lesson.rows) for lesson in lessons])[taught])
    targets = torch.from_numpy(((labels - centre) / unit)[taught]).float()
    shares = torch.from_numpy(weights[taught]).float()

    with torch_threads(1), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        embed = nn.Linear(len(columns), STEP_WIDTH)
        first = nn.Linear(present.shape[1] + WINDOW * STEP_WIDTH, WIDTH)
        second = nn.Linear(WIDTH, WIDTH)
        last = nn.Linear(WIDTH, labels.shape[1])
        layers = [embed, first, second, last]
        optimiser = torch.optim.AdamW(nn.ModuleList(layers).parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        for update in range(updates):
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min((update + 1) / WARMUP, 1 - update / updates)
            batch = torch.randint(len(windows), (BATCH,))
            steps = history.index_select(0, windows[batch].flatten())
            inputs = torch.cat((present[batch], embed(steps).relu().view(BATCH, -1)), dim=1)
            outputs = last(second(first(inputs).relu()).relu())
            if robust:
                errors = nn.functional.smooth_l1_loss(outputs, targets[batch], reduction="none", beta=LINEAR_ERROR)
            else:
                errors = (outputs - targets[batch]) ** 2
            optimiser.zero_grad()
            (shares[batch] * errors).mean().backward()
            optimiser.step()
    arrays = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in layers]
    return Network(scaling, arrays, centre, unit)


def _windows(lengths: Sequence[int]) -> np.ndarray:
    """Returns each step's window as indices among all the episodes' rows. An episode's first row fills its past."""
    starts = np.repeat(np.cumsum(lengths) - lengths, lengths)[:, None]
    return np.maximum(np.arange(sum(lengths))[:, None] + np.arange(1 - WINDOW, 1), starts)
