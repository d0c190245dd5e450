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
        """Turns predicted wrenches into the compliance of each step.

        Args:
            wrenches: (steps, samples, 6), the predicted net wrenches in tool axes.
            stiff: The fixed stiffness, in N/m.

        Returns:
            Each step's expected wrench, (steps, 6), and its stiffness along that force in N/m, (steps,).
        """
        return _plan(wrenches, self.window, self.gain, self.low_force, self.high_force, stiff, self.soft)


@jit
def _plan(
    wrenches: np.ndarray, window: int, gain: float, low_force: float, high_force: float, stiff: float, soft: float
) -> tuple[np.ndarray, np.ndarray]:
    profile = gain * wrench_profile(wrenches, window)
    stiffnesses = np.empty(len(wrenches))
    for step, wrench in enumerate(profile):
        force = norm(wrench)
        share = min(max((force - low_force) / (high_force - low_force), 0.0), 1.0)
        stiffnesses[step] = stiff + share * (soft - stiff)
        if force < low_force:
            wrench[:] = 0.0
    return profile, stiffnesses


@jit
def wrench_profile(wrenches: np.ndarray, window: int) -> np.ndarray:
    """Returns each step's sample of greatest force, under a centred moving average that repeats the ends."""
    steps = len(wrenches)
    peaks = [samples[np.argmax(np.array([norm(sample) for sample in samples]))] for samples in wrenches]
    profile = np.zeros((steps, 6))
    for step in range(steps):
        for offset in range(window):
            profile[step] += peaks[min(max(step + offset - window // 2, 0), steps - 1)] / window
    return profile
