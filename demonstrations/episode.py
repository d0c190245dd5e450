"""One episode's streams, as recorded or imported."""

from dataclasses import dataclass

import numpy as np

from wrenchbench.common.images import crop_and_resize
from wrenchbench.envs.sensors import CAMERAS, SENSORS

FRAME_STRIDES = (1, 4, 2, 5, 10, 20)  # the default camera rate's is early, for episodes too short to tell


@dataclass(frozen=True)
class Episode:
    """Observation streams start at the reset, so they have one row more than `action`."""

    seed: int
    instruction: str
    score: float
    failure: str
    streams: dict[str, np.ndarray]
    times: dict[str, np.ndarray]  # seconds since the reset, for each row or each 120 Hz sample

    @property
    def steps(self) -> int:
        return len(self.streams["proprio"]) - 1

    def stride(self, name: str) -> int:
        """The steps from one row of a stream to the next: 1, but for a camera's."""
        if name not in CAMERAS:
            return 1
        return next(stride for stride in FRAME_STRIDES if self.steps // stride + 1 == len(self.streams[name]))

    def at(self, name: str, steps: np.ndarray | slice, shape: tuple[int, ...] | None = None) -> np.ndarray:
        """A sensor as it was observed at these steps. With a `shape`, images are cropped and resized to it."""
        values = self.streams[name][np.arange(self.steps + 1)[steps] // self.stride(name)]
        return values if shape is None else _fitted(values, shape, 1 if name in CAMERAS else 2)

    def observations(self) -> dict[str, np.ndarray]:
        """Every sensor at every step, with the tactile images of the two fingers apart."""
        found = {name: self.at(name, np.s_[:]) for name in SENSORS if name in self.streams}
        if "tactile_rgb" in found:
            found["left_tactile_rgb"], found["right_tactile_rgb"] = found.pop("tactile_rgb").swapaxes(0, 1)
        return found


def _fitted(images: np.ndarray, shape: tuple[int, ...], axis: int) -> np.ndarray:
    """`axis` is that of the rows."""
    if images.shape[axis : axis + 2] == tuple(shape):
        return images
    each = [crop_and_resize(image, shape[0], shape[1]) for image in images.reshape(-1, *images.shape[axis:])]
    return np.reshape(each, (*images.shape[:axis], *shape, *images.shape[axis + 2 :]))
