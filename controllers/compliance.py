"""Adaptive compliance (Hou et al., ACP): a predicted wrench sets the stiffness and the virtual target.

ACP moves the reference to x - F / k. That pulls with the same force as leaving the reference alone and expecting the
wrench F, which is the form used here because it stays exact while k changes.
"""

from dataclasses import dataclass

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers.frames import norm


@dataclass(frozen=True)
class AdaptiveCompliance:
    """Along the predicted force, stiffness falls from its fixed value at `low_force` to `soft` at `high_force`."""

    soft: float = 200.0  # N/m
    low_force: float = 2.0  # N
    high_force: float = 8.0  # N
    window: int = 5  # steps of the moving average
    gain: float = 1.0  # on the predicted wrench, which falls short in scenes whose force was never taught

    def __post_init__(self) -> None:
        if not (self.soft >= 0 and 0 <= self.low_force < self.high_force and min(self.window, self.gain) > 0):
            raise ValueError(f"compliance needs soft >= 0, 0 <= low_force < high_force and window, gain > 0: {self}")

    def plan(self, wrenches: np.ndarray, stiff: float) -> tuple[np.ndarray, np.ndarray]:
        """Net wrenches (steps, samples, 6) -> each step's expected wrench (steps, 6) and stiffness along its force."""
        return _plan(wrenches, self.window, self.gain, (self.low_force, self.high_force), (stiff, self.soft))


@jit
def _plan(
    wrenches: np.ndarray, window: int, gain: float, forces: tuple, stiffnesses: tuple
) -> tuple[np.ndarray, np.ndarray]:
    profile, soft = gain * wrench_profile(wrenches, window), np.empty(len(wrenches))
    for step, wrench in enumerate(profile):
        force = norm(wrench)
        share = min(max((force - forces[0]) / (forces[1] - forces[0]), 0.0), 1.0)
        soft[step] = stiffnesses[0] + share * (stiffnesses[1] - stiffnesses[0])
        if force < forces[0]:
            wrench[:] = 0.0
    return profile, soft


@jit
def wrench_profile(wrenches: np.ndarray, window: int) -> np.ndarray:
    """The sample of greatest force in each step, under a centred moving average that repeats the ends."""
    steps = len(wrenches)
    peaks = [samples[np.argmax(np.array([norm(sample) for sample in samples]))] for samples in wrenches]
    profile = np.zeros((steps, 6))
    for step in range(steps):
        for offset in range(window):
            profile[step] += peaks[min(max(step + offset - window // 2, 0), steps - 1)] / window
    return profile
