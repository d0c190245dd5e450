"""One episode's streams, as recorded or imported."""

from dataclasses import dataclass

import numpy as np

from wrenchbench.common.images import crop_and_resize
from wrenchbench.envs.sensors import CAMERAS, SENSORS, TACTILE

FRAME_STRIDES = (1, 4, 2, 5, 10, 20)  # the default camera rate's is early, for episodes too short to tell


@dataclass(frozen=True)
class Episode:
    """One episode's streams, with how it ended.

    Attributes:
        seed: The episode's seed, or its number in an imported dataset.
        instruction: Its goal in words.
        score: Its final score, from 0 to 1.
        failure: The cause of its failure, or "" for none.
        streams: An array for each sensor, and for `action`, `command` and the like. A sensor's stream starts at the
            reset, so it has one row more than `action`. A camera's has a row for each capture only.
        times: For each stream, the seconds since the reset of each row, or of each 120 Hz sample.
    """

    seed: int
    instruction: str
    score: float
    failure: str
    streams: dict[str, np.ndarray]
    times: dict[str, np.ndarray]

    @property
    def steps(self) -> int:
        """The number of actions that were taken."""
        return len(self.streams["proprio"]) - 1

    def stride(self, name: str) -> int:
        """Returns the number of steps from one row of a stream to the next, which is 1 for all but a camera."""
        if name not in CAMERAS:
            return 1
        return next(stride for stride in FRAME_STRIDES if self.steps // stride + 1 == len(self.streams[name]))

    def at(self, name: str, steps: np.ndarray | slice, shape: tuple[int, ...] | None = None) -> np.ndarray:
        """Returns a sensor as it was observed at some steps.

        Args:
            name: The sensor.
            steps: The steps, of which 0 is the reset.
            shape: The rows and columns to crop and resize images to. They are left as they are by default.

        Returns:
            An array with one observation for each step.
        """
        values = self.streams[name][np.arange(self.steps + 1)[steps] // self.stride(name)]
        if shape is None:
            return values
        return _resized(values, shape, row_axis=1 if name in CAMERAS else 2)

    def observations(self) -> dict[str, np.ndarray]:
        """Returns every sensor at every step, with the two fingers' tactile RGB images under keys of their own."""
        found = {name: self.at(name, np.s_[:]) for name in SENSORS if name in self.streams}
        for name in TACTILE:
            if name in found and found[name].dtype == np.uint8:
                found[f"left_{name}"], found[f"right_{name}"] = found.pop(name).swapaxes(0, 1)
        return found


def _resized(images: np.ndarray, shape: tuple[int, ...], row_axis: int) -> np.ndarray:
    """Crops and resizes a batch of images, whose rows and columns are the axis `row_axis` and the next."""
    if images.shape[row_axis : row_axis + 2] == tuple(shape):
        return images
    each = [crop_and_resize(image, shape[0], shape[1]) for image in images.reshape(-1, *images.shape[row_axis:])]
    return np.reshape(each, (*images.shape[:row_axis], *shape, *images.shape[row_axis + 2 :]))
