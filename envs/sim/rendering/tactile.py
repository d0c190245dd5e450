"""The optical tactile sensors in both fingers. They read MuJoCo's contacts, and change nothing in the physics."""

import mujoco
import numpy as np

from wrenchbench.controllers.gripper import SIDES
from wrenchbench.envs.sim.rendering import gel
from wrenchbench.envs.sim.world import World


class Gels:
    """Reads the two fingers' gels in a world. In every result, the left one comes first."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._pads = (world.model.geom("left_pad").id, world.model.geom("right_pad").id)

    def depth(self, rows: int, columns: int) -> np.ndarray:
        """Returns the indentation in metres, (2, rows, columns)."""
        return gel.depths(self._world.data.contact.geom, self._pads, self._world.shapes, rows, columns)

    def markers(self) -> np.ndarray:
        """Returns each marker's place in metres, down and across from the image's centre, (2, 7, 9, 2)."""
        model = self._world.model
        data = self._world.data
        shapes = self._world.shapes
        pairs = data.contact.geom
        points = data.contact.pos
        frames = data.contact.frame
        loads = np.empty((data.ncon, 6))
        for index, load in enumerate(loads):
            mujoco.mj_contactForce(model, data, index, load)
        patch = np.empty((gel.CELLS * gel.MARKER_ROWS, gel.CELLS * gel.MARKER_COLUMNS))
        places = []
        for pad, side in zip(self._pads, SIDES, strict=True):
            gel.indent(pairs, pad, side, shapes, patch)
            traction = gel.traction(pad, side, shapes, pairs, points, frames, loads)
            places.append(gel.marker_places(np.sign(patch), traction))
        return np.array(places)

    def images(self, rows: int, columns: int) -> np.ndarray:
        """Returns what the cameras behind the gels see, (2, rows, columns, 3) `uint8`."""
        return pictures(self.depth(rows, columns), self.markers())


def untouched_images(rows: int, columns: int) -> np.ndarray:
    """Returns what both sensors show while nothing touches them, (2, rows, columns, 3)."""
    return pictures(np.zeros((2, rows, columns), np.float32), resting_markers())


def resting_markers() -> np.ndarray:
    """Returns the markers' places while nothing touches the gels, (2, 7, 9, 2)."""
    nothing = np.zeros((gel.CELLS * gel.MARKER_ROWS, gel.CELLS * gel.MARKER_COLUMNS))
    places = gel.marker_places(nothing, (0.0, 0.0, 0.0))
    return np.array([places, places])


def pictures(depths: np.ndarray, markers: np.ndarray) -> np.ndarray:
    """Draws both gels from their indentation, (2, rows, columns), and their markers' places, (2, 7, 9, 2)."""
    images = np.empty((*depths.shape, 3), np.uint8)
    for finger in range(2):
        gel.light(depths[finger], images[finger])
        gel.draw_markers(markers[finger], images[finger])
    return images
