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
        self.reading, self.modality = reading, modality
        self.env_kwargs = {"sensors": (modality.sensor,), **modality.env_kwargs}

    def reset(self, instruction: str, seed: int) -> None:
        pass

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        return np.zeros(7)

    def predict_wrench(self) -> np.ndarray:
        return np.broadcast_to(self.reading[:, None], prediction_shape(self.modality))

    predict_depth = predict_wrench

    def without_wrenches(self) -> "Constant | None":
        return copy.copy(self)


class Last(Constant):
    """Predicts that the mean of the last step's samples will go on."""

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        self.reading = self.modality.readings(observation[self.modality.sensor]).mean(axis=1)
        return super().act(observation)

    def without_wrenches(self) -> None:
        return None


def predictor(name: str, finetuning_tasks: Sequence[str], modality: Modality = WRENCHES) -> Constant:
    """`zero`, `last`, or `mean`, which is that of training episodes of the tasks whose force is not withheld."""
    zero = (Last if name == "last" else Constant)(np.zeros((2, modality.shape[1])), modality)
    if name != "mean":
        return zero
    shown = [
        expert_episodes(task, "train", range(MEAN_EPISODES), zero.env_kwargs, modality) for task in finetuning_tasks
    ]
    return Constant(np.concatenate([one.felt for some in shown for one in some], axis=1).mean(axis=1), modality)
