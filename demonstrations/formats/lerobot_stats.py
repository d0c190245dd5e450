"""The statistics that LeRobot keeps of each feature, for an episode and for a whole dataset."""

from typing import NamedTuple

import numpy as np

QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}


class Stats(NamedTuple):
    steps: int
    values: dict[str, np.ndarray]

    @staticmethod
    def of(feature: np.ndarray, image: bool) -> "Stats":
        """An image's are those of each colour, from 0 to 1, over a sample of the pixels."""
        rows = (
            feature[::4, ::4, ::4].reshape(-1, 3, 1, 1) / 255
            if image
            else feature.reshape(len(feature), -1).astype(float)
        )
        quantiles = dict(zip(QUANTILES, np.quantile(rows, [*QUANTILES.values()], 0), strict=True))
        return Stats(len(feature), {kind: getattr(rows, kind)(0) for kind in ("min", "max", "mean", "std")} | quantiles)

    def joined(self, other: "Stats") -> "Stats":
        """Quantiles are the episodes' own, averaged."""
        both, steps = (
            {kind: np.array((self.values[kind], other.values[kind])) for kind in self.values},
            (self.steps, other.steps),
        )
        values = {kind: np.average(pair, 0, steps) for kind, pair in both.items()}
        values["std"] = np.sqrt(np.average(both["std"] ** 2 + (both["mean"] - values["mean"]) ** 2, 0, steps))
        return Stats(sum(steps), values | {"min": both["min"].min(0), "max": both["max"].max(0)})

    def listed(self) -> dict[str, list]:
        return {kind: value.tolist() for kind, value in self.values.items()} | {"count": [self.steps]}
