"""The sense that MuSe gains: each finger's wrench, or its tactile depth map in the wrench's place."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from wrenchbench.envs.sensors import SAMPLES

LEVER = 0.05  # m, to weigh torques against forces
GEL_COMPLIANCE = 6e-5  # m/N, on a flat object


@dataclass(frozen=True)
class Wrenches:
    """In a step, each finger has `samples` readings of `channels` values."""

    sensor = "finger_wrench"
    predictor = "predict_wrench"  # a policy's method

    @property
    def shape(self) -> tuple[int, int]:
        """(samples, channels)."""
        return SAMPLES, 6

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return {}

    @property
    def to_newtons(self) -> list[float]:
        """What each channel is worth."""
        return [1.0] * 3 + [1 / LEVER] * 3

    def readings(self, observed: np.ndarray) -> np.ndarray:
        """The sensor's observations -> (..., 2, samples, channels)."""
        return observed

    def rows(self, observed: np.ndarray) -> np.ndarray:
        """The sensor's observations -> (..., samples, 2 × channels)."""
        readings = self.readings(observed)
        return np.concatenate((readings[..., 0, :, :], readings[..., 1, :, :]), axis=-1)

    def net(self, fingers: np.ndarray) -> np.ndarray:
        """What is left of (2, ..., channels) without the squeeze."""
        return fingers.sum(axis=0)

    def distance(self, miss: np.ndarray) -> np.ndarray:
        return np.linalg.norm(miss, axis=-1)


@dataclass(frozen=True)
class Depths(Wrenches):
    tactile_shape: tuple[int, int]
    sensor = "tactile_depth"
    predictor = "predict_depth"

    @property
    def shape(self) -> tuple[int, int]:
        return 1, math.prod(self.tactile_shape)

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return {"tactile_shape": self.tactile_shape}

    @property
    def to_newtons(self) -> list[float]:
        return [1 / (GEL_COMPLIANCE * math.sqrt(self.shape[1]))] * self.shape[1]

    def readings(self, observed: np.ndarray) -> np.ndarray:
        return observed.reshape(*observed.shape[:-2], *self.shape)

    def net(self, fingers: np.ndarray) -> np.ndarray:
        left, right = fingers.reshape(*fingers.shape[:-1], *self.tactile_shape)
        return (left - right[..., ::-1]).reshape(fingers.shape[1:])

    def distance(self, miss: np.ndarray) -> np.ndarray:
        """The root mean square, in micrometres."""
        return 1e6 * np.sqrt(np.square(miss).mean(axis=-1))


Modality = Wrenches  # or its subclass
WRENCHES = Wrenches()
