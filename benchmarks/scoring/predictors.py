"""The force predictors that learn nothing, as baselines."""

import copy
from collections.abc import Sequence

import numpy as np

from wrenchbench.benchmarks.scoring.force_prediction import expert_episodes, prediction_shape
from wrenchbench.policies.modalities import WRENCHES, Modality

PREDICTORS = ("zero", "mean", "last")
MEAN_EPISODES = 10  # of each task


class Constant:
    """Predicts one reading for each finger, (2, channels), whatever happens."""

    def __init__(self, reading: np.ndarray, modality: Modality) -> None:
        self.reading = reading
        self.modality = modality
        self.env_kwargs = {"sensors": (modality.sensor,), **modality.env_kwargs}

    def reset(self, instruction: str, seed: int) -> None:
        """Does nothing, since no episode leaves anything behind."""
        pass

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        """Returns an action that holds still."""
        return np.zeros(7)

    def predict_wrench(self) -> np.ndarray:
        """Returns the reading for every sample of the horizon, (2, samples, channels)."""
        return np.broadcast_to(self.reading[:, None], prediction_shape(self.modality))

    predict_depth = predict_wrench

    def without_wrenches(self) -> "Constant | None":
        """Returns this predictor with its force history masked, which makes no difference to it."""
        return copy.copy(self)


class Last(Constant):
    """Predicts that the mean of the last step's samples will go on."""

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        """Notes the present reading, and holds still."""
        self.reading = self.modality.readings(observation[self.modality.sensor]).mean(axis=1)
        return super().act(observation)

    def without_wrenches(self) -> None:
        """Returns None, since this predictor cannot do without the force history."""


def predictor(name: str, finetuning_tasks: Sequence[str], modality: Modality = WRENCHES) -> Constant:
    """Builds `zero`, `last` or `mean`.

    The mean is that of training episodes of the tasks whose force is not withheld.
    """
    zeros = np.zeros((2, modality.shape[1]))
    if name == "last":
        return Last(zeros, modality)
    zero = Constant(zeros, modality)
    if name != "mean":
        return zero
    felt = [
        demonstration.felt
        for task in finetuning_tasks
        for demonstration in expert_episodes(task, "train", range(MEAN_EPISODES), zero.env_kwargs, modality)
    ]
    return Constant(np.concatenate(felt, axis=1).mean(axis=1), modality)
