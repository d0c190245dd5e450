"""The faults of a 6D pose tracker."""

from dataclasses import replace

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from wrenchbench.common.settings import Settings
from wrenchbench.demonstrations.replay.track import Track


class Tracker(Settings):
    """Models the errors of a 6D pose tracker. Noise is new in each frame, and drift wanders.

    Both are standard deviations on each axis, in metres for the position and in radians for the angle.
    """

    noise: NonNegativeFloat = 0.001
    angle_noise: NonNegativeFloat = 0.009
    drift: NonNegativeFloat = 0.0005
    angle_drift: NonNegativeFloat = 0.004
    drift_seconds: PositiveFloat = 3.0
    dropout_chance: float = Field(default=0.01, ge=0, le=1)  # that a frame starts one
    longest_dropout: PositiveInt = 4  # frames

    def scaled(self, factor: float) -> "Tracker":
        """Returns a tracker whose noise and drift are `factor` times as large. Its dropouts are the same."""
        sizes = ("noise", "angle_noise", "drift", "angle_drift")
        return self.model_copy(update={name: factor * getattr(self, name) for name in sizes})

    def observe(self, track: Track, rng: np.random.Generator) -> Track:
        """Returns a true track as the tracker reports it. The first and the last frame never drop out."""
        count = len(track.times)
        correlation = np.exp(-np.diff(track.times).mean() / self.drift_seconds)
        noise, kicks = rng.normal(size=(2, count, 6))
        kicks[1:] *= np.sqrt(1 - correlation**2)
        errors = noise * np.repeat((self.noise, self.angle_noise), 3)
        errors += lfilter([1.0], [1.0, -correlation], kicks, axis=0) * np.repeat((self.drift, self.angle_drift), 3)
        poses = track.poses.copy()
        poses[:, :3, 3] += errors[:, :3]
        poses[:, :3, :3] = Rotation.from_rotvec(errors[:, 3:]).as_matrix() @ poses[:, :3, :3]
        seen = np.ones(count, bool)
        for start in np.flatnonzero(rng.random(count) < self.dropout_chance):
            seen[start : start + rng.integers(1, self.longest_dropout + 1)] = False
        seen[[0, -1]] = True
        return replace(track, frames=track.frames[seen], times=track.times[seen], poses=poses[seen])
