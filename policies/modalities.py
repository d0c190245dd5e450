"""The sense that MuSe gains: each finger's wrench, or its tactile depth map in the wrench's place."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from wrenchbench.envs.sensors import SAMPLES

LEVER = 0.05  # m, to weigh torques against forces
GEL_COMPLIANCE = 6e-5  # m/N, on a flat object


class Modality(ABC):
    sensor: str
    predictor: str  # the method of a policy that predicts it
    shape: tuple[int, int]  # each finger's samples in a step, and their channels
    to_newtons: list[float]  # what each channel is worth
    env_kwargs: dict[str, Any]

    @abstractmethod
    def readings(self, observed: np.ndarray) -> np.ndarray:
        """The sensor's observations -> (..., 2, samples, channels)."""

    @abstractmethod
    def net(self, fingers: np.ndarray) -> np.ndarray:
        """What is left of (2, ..., channels) without the squeeze."""

    @abstractmethod
    def distance(self, miss: np.ndarray) -> np.ndarray:
        """The size of errors (..., channels)."""

    def rows(self, observed: np.ndarray) -> np.ndarray:
        """The sensor's observations -> (..., samples, 2 × channels)."""
        readings = self.readings(observed)
        return np.concatenate((readings[..., 0, :, :], readings[..., 1, :, :]), axis=-1)


class Wrenches(Modality):
    sensor, predictor = "finger_wrench", "predict_wrench"

    def __init__(self) -> None:
        self.shape, self.to_newtons, self.env_kwargs = (SAMPLES, 6), [1.0] * 3 + [1 / LEVER] * 3, {}

    def readings(self, observed: np.ndarray) -> np.ndarray:
        return observed

    def net(self, fingers: np.ndarray) -> np.ndarray:
        return fingers.sum(axis=0)

    def distance(self, miss: np.ndarray) -> np.ndarray:
        return np.linalg.norm(miss, axis=-1)


class Depths(Modality):
    sensor, predictor = "tactile_depth", "predict_depth"

    def __init__(self, tactile_shape: tuple[int, int]) -> None:
        pixels = math.prod(tactile_shape)
        self.shape, self.to_newtons = (1, pixels), [1 / (GEL_COMPLIANCE * math.sqrt(pixels))] * pixels
        self.env_kwargs = {"tactile_shape": tactile_shape}

    def readings(self, observed: np.ndarray) -> np.ndarray:
        return observed.reshape(*observed.shape[:-2], *self.shape)

    def net(self, fingers: np.ndarray) -> np.ndarray:
        left, right = fingers.reshape(*fingers.shape[:-1], *self.env_kwargs["tactile_shape"])
        return (left - right[..., ::-1]).reshape(fingers.shape[1:])

    def distance(self, miss: np.ndarray) -> np.ndarray:
        """The root mean square, in micrometres."""
        return 1e6 * np.sqrt(np.square(miss).mean(axis=-1))


WRENCHES = Wrenches()
