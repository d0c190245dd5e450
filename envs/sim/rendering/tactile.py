"""The optical tactile sensors in both fingers. They read MuJoCo's contacts, and change nothing in the physics."""

import mujoco
import numpy as np

from wrenchbench.controllers.gripper import SIDES
from wrenchbench.envs.sim.rendering import gel
from wrenchbench.envs.sim.world import World


class Gels:
    def __init__(self, world: World) -> None:
        self._world = world
        self._pads = (world.model.geom("left_pad").id, world.model.geom("right_pad").id)

    def depth(self, rows: int, columns: int) -> np.ndarray:
        """The indentation in metres, (2, rows, columns)."""
        return gel.depths(self._world.data.contact.geom, self._pads, self._world.shapes, rows, columns)

    def markers(self) -> np.ndarray:
        """Each marker's place in metres, down and across from the image's centre: (2, 7, 9, 2)."""
        model, data, shapes = self._world.model, self._world.data, self._world.shapes
        contacts = (data.contact.geom, data.contact.pos, data.contact.frame)
        loads = np.empty((data.ncon, 6))
        for index, load in enumerate(loads):
            mujoco.mj_contactForce(model, data, index, load)
        patch, places = np.empty((gel.CELLS * gel.MARKER_ROWS, gel.CELLS * gel.MARKER_COLUMNS)), []
        for pad, side in zip(self._pads, SIDES, strict=True):
            gel.indent(contacts[0], pad, side, shapes, patch)
            places.append(gel.marker_places(np.sign(patch), gel.traction(pad, side, shapes, *contacts, loads)))
        return np.array(places)

    def images(self, rows: int, columns: int) -> np.ndarray:
        """(2, rows, columns, 3)."""
        return pictures(self.depth(rows, columns), self.markers())


def untouched_images(rows: int, columns: int) -> np.ndarray:
    """What both sensors show while nothing touches them."""
    return pictures(np.zeros((2, rows, columns), np.float32), resting_markers())


def resting_markers() -> np.ndarray:
    nothing = np.zeros((gel.CELLS * gel.MARKER_ROWS, gel.CELLS * gel.MARKER_COLUMNS))
    return np.array([gel.marker_places(nothing, (0.0,) * 3)] * 2)


def pictures(depths: np.ndarray, markers: np.ndarray) -> np.ndarray:
    images = np.empty((*depths.shape, 3), np.uint8)
    for finger in range(2):
        gel.light(depths[finger], images[finger])
        gel.draw_markers(markers[finger], images[finger])
    return images
