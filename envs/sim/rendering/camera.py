"""Cameras that need no OpenGL."""

import math

import mujoco
import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.controllers.frames import rotation_from_6d
from wrenchbench.controllers.poses import pose
from wrenchbench.envs.sim.rendering import raycast, shading
from wrenchbench.envs.sim.world import View, World

PORTRAIT_SHAPE = (360, 480)
SHADOW_MAP_SIZE = 768
SHADOW_FOVY = 36.0
FLIP = np.array([1.0, -1.0, -1.0])  # between the axes of a camera in MuJoCo and in OpenCV


class Cameras:
    """Draws a world through an MJCF camera or a `View`. Make a new one after changing the model's colours."""

    def __init__(self, world: World) -> None:
        model = world.model
        self._world = world
        material = model.geom_matid
        rgba = np.where(material[:, None] >= 0, model.mat_rgba[material], model.geom_rgba)
        self._geoms = np.flatnonzero((model.geom_group < 3) & (rgba[:, 3] > 0))
        if not np.isin(model.geom_type[self._geoms], raycast.DRAWABLE).all():
            raise InputError(
                "Cameras draw no height field or SDF. Put it in group 3, and give it a mesh for its looks."
            )
        self._shapes, halves = world.shapes, world.shapes[1]

        texture = np.where(material >= 0, model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB], -1)
        size = np.column_stack((model.tex_width[texture], model.tex_height[texture]))
        density = size * model.mat_texrepeat[material] / (2 * halves[:, :2])
        textures = np.column_stack((np.where(texture >= 0, model.tex_adr[texture], -1), size, density))
        self._surfaces = (-model.light_dir[0], rgba.astype(float), textures, world.texels)

    def depth(self, camera: str | View, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's depth along the optical axis, and its geom or -1."""
        return raycast.cast(self._geoms, self._shapes, *self._lens(camera, height), height, width)

    def snapshot(self, camera: str | View, height: int, width: int) -> np.ndarray:
        """What a policy sees: one ray a pixel, and no shadows."""
        depth, seen = self.depth(camera, height, width)
        sunlit = np.ones((height, width), np.float32)
        return shading.shade(depth, seen, sunlit, self._shapes, *self._lens(camera, height), *self._surfaces)

    def portrait(self, camera: str | View) -> np.ndarray:
        """What a person sees: four rays a pixel, and shadows from a depth image taken at the light."""
        model = self._world.model
        height, width = (2 * side for side in PORTRAIT_SHAPE)
        lens = self._lens(camera, height)
        depth, seen = self.depth(camera, height, width)
        # The first column of this rotation points at the light, and a camera wants that as its last.
        axes = np.roll(rotation_from_6d(np.append(-model.light_dir[0], (1.0, 0.0, 0.0))), -1, axis=1).flatten()
        light = (model.light_pos[0], axes, focal_length(SHADOW_FOVY, SHADOW_MAP_SIZE))
        light_depth, _ = raycast.cast(self._geoms, self._shapes, *light, SHADOW_MAP_SIZE, SHADOW_MAP_SIZE)
        sunlit = shading.sunlit_share(depth, *lens, light_depth, *light)
        return shading.halve(shading.shade(depth, seen, sunlit, self._shapes, *lens, *self._surfaces))

    def view(self, camera: str) -> View:
        """Where an MJCF camera is now."""
        index = self._world.model.camera(camera).id
        position, axes, _ = self._lens(camera, 1)
        return View(pose(position, axes.reshape(3, 3) * FLIP), self._world.model.cam_fovy[index])

    def _lens(self, camera: str | View, height: int) -> tuple[np.ndarray, np.ndarray, float]:
        if isinstance(camera, View):
            return camera.pose[:3, 3].copy(), (camera.pose[:3, :3] * FLIP).ravel(), focal_length(camera.fovy, height)
        model, data = self._world.model, self._world.data
        index = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_CAMERA, camera)
        return data.cam_xpos[index], data.cam_xmat[index], focal_length(model.cam_fovy[index], height)


def focal_length(fovy_degrees: float, height: int) -> float:
    """In pixels."""
    return height / 2 / math.tan(math.radians(fovy_degrees) / 2)
