"""Cameras that need no OpenGL."""

import math

import mujoco
import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.controllers.frames import rotation_from_6d
from wrenchbench.controllers.poses import pose
from wrenchbench.envs.rig import PORTRAIT_SHAPE
from wrenchbench.envs.sim.rendering import raycast, shading
from wrenchbench.envs.sim.rendering.raycast import Pinhole
from wrenchbench.envs.sim.world import View, World

SHADOW_MAP_SIZE = 768
SHADOW_FOVY = 36.0  # degrees
COVER_GROUP = 2  # geoms that a cutaway leaves out
HIDDEN_GROUP = 3  # geoms of this group and above are not drawn, but a cutaway has those of this one
FLIP = np.array([1.0, -1.0, -1.0])  # between the axes of a camera in MuJoCo and in OpenCV


class Cameras:
    """Draws a world through an MJCF camera or a `View`. Make a new one after changing the model's colours.

    A `cutaway` is for people, and never for a policy. It takes the covers off a task's hidden state.
    """

    def __init__(self, world: World, cutaway: bool = False) -> None:
        model = world.model
        self._world = world
        material = model.geom_matid
        rgba = np.where(material[:, None] >= 0, model.mat_rgba[material], model.geom_rgba)
        drawn = (model.geom_group < COVER_GROUP) | (model.geom_group == (HIDDEN_GROUP if cutaway else COVER_GROUP))
        self._geoms = np.flatnonzero(drawn & (rgba[:, 3] > 0))
        if not np.isin(model.geom_type[self._geoms], raycast.DRAWABLE).all():
            raise InputError(
                "Cameras draw no height field or SDF. Put it in group 3, and give it a mesh for its looks."
            )
        self._shapes = world.shapes

        texture = np.where(material >= 0, model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB], -1)
        size = np.column_stack((model.tex_width[texture], model.tex_height[texture]))
        density = size * model.mat_texrepeat[material] / (2 * world.shapes.half_extents[:, :2])
        address = np.where(texture >= 0, model.tex_adr[texture], -1)
        self._surfaces = shading.Surfaces(
            sun=-model.light_dir[0],
            colours=rgba.astype(float),
            textures=np.column_stack((address, size, density)),
            texels=world.texels,
        )

    def depth(self, camera: str | View, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns each pixel's depth along the optical axis in metres, or `raycast.MISS`, and its geom or -1."""
        return raycast.cast(self._geoms, self._shapes, self._pinhole(camera, height), height, width)

    def snapshot(self, camera: str | View, height: int, width: int) -> np.ndarray:
        """Draws what a policy sees, (height, width, 3), with one ray a pixel and no shadows."""
        pinhole = self._pinhole(camera, height)
        return shading.draw_without_shadows(self._geoms, self._shapes, pinhole, self._surfaces, height, width)

    def portrait(self, camera: str | View) -> np.ndarray:
        """Draws what a person sees, with four rays a pixel, and shadows from a depth image taken at the light."""
        model = self._world.model
        height, width = (2 * side for side in PORTRAIT_SHAPE)
        pinhole = self._pinhole(camera, height)
        depth, seen = raycast.cast(self._geoms, self._shapes, pinhole, height, width)
        # The first column of this rotation points at the light, and a camera wants that as its last.
        towards_light = rotation_from_6d(np.append(-model.light_dir[0], (1.0, 0.0, 0.0)))
        light = Pinhole(
            position=model.light_pos[0],
            rotation=np.roll(towards_light, -1, axis=1).flatten(),
            focal=focal_length(SHADOW_FOVY, SHADOW_MAP_SIZE),
        )
        light_depth, _ = raycast.cast(self._geoms, self._shapes, light, SHADOW_MAP_SIZE, SHADOW_MAP_SIZE)
        sunlit = shading.sunlit_share(depth, pinhole, light_depth, light)
        return shading.halve(shading.shade(depth, seen, sunlit, self._shapes, pinhole, self._surfaces))

    def view(self, camera: str) -> View:
        """Returns where an MJCF camera is now."""
        index = self._world.model.camera(camera).id
        pinhole = self._pinhole(camera, height=1)
        return View(pose(pinhole.position, pinhole.rotation.reshape(3, 3) * FLIP), self._world.model.cam_fovy[index])

    def _pinhole(self, camera: str | View, height: int) -> Pinhole:
        if isinstance(camera, View):
            rotation = camera.pose[:3, :3] * FLIP
            return Pinhole(camera.pose[:3, 3].copy(), rotation.ravel(), focal_length(camera.fovy, height))
        model = self._world.model
        data = self._world.data
        index = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_CAMERA, camera)
        return Pinhole(data.cam_xpos[index], data.cam_xmat[index], focal_length(model.cam_fovy[index], height))


def focal_length(fovy_degrees: float, height: int) -> float:
    """Returns the focal length, in pixels, of an image `height` pixels high with this vertical field of view."""
    return height / 2 / math.tan(math.radians(fovy_degrees) / 2)
