"""A compiled scene, as tasks and experts see it."""

import math
from functools import cache
from typing import Any, NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from wrenchbench.assets import ASSETS
from wrenchbench.common.errors import InputError
from wrenchbench.controllers.arm import inverse_kinematics
from wrenchbench.controllers.frames import rotation_matrix
from wrenchbench.controllers.gripper import OPEN_WIDTH
from wrenchbench.controllers.poses import nearby
from wrenchbench.envs.sim.native import MJ_RAY_MESH
from wrenchbench.envs.sim.stepping import TCP_SITE

# The tool pointing down, with the fingers closing along the base's y axis and the camera on the side of the base.
DOWN = np.array([[0.0, -1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, -1.0]])
UPRIGHT, UP = np.eye(3), np.array([0.0, 0.0, 1.0])
PAD_INDENTATION = 0.001  # about what the default grip force gives


def yawed(angle: float) -> np.ndarray:
    return rotation_matrix(np.array([0.0, 0.0, angle]))


def pitched(angle: float) -> np.ndarray:
    return rotation_matrix(np.array([0.0, angle, 0.0]))


class View(NamedTuple):
    """A camera that is no part of the model."""

    pose: np.ndarray  # (4, 4) in the base frame, with OpenCV's axes
    fovy: float  # degrees

    def moved(self, rng: np.random.Generator, distance: float) -> "View":
        """Moved in a random direction, and still aimed at about the same point of the table."""
        return View(self.pose @ nearby(rng, distance, -self.pose[2, 3] / self.pose[2, 2]), self.fovy)


class Attachment(NamedTuple):
    """A whole model, with its own defaults and the contents of its files. Its names become `model/name`."""

    xml: str
    files: tuple[tuple[str, bytes], ...]


def scene_of(mjcf: Any) -> str | Attachment:
    """A task's `mjcf` as something that can be hashed."""
    return mjcf if isinstance(mjcf, str) else Attachment(mjcf.to_xml_string(), tuple(mjcf.get_assets().items()))


class World:
    """The rig with a task's scene added. MJCF sections may include any file under assets/."""

    def __init__(self, scene: str | Attachment, physics_hz: int, robot: bool = True) -> None:
        """Without the robot, the scene's first site stands for the TCP."""
        try:
            self.model = _compiled(scene, robot)
        except ValueError as error:
            raise InputError(f"MuJoCo cannot build the task's scene: {' '.join(str(error).split())}") from error
        self.model.opt.timestep = 1 / physics_hz
        self.data = mujoco.MjData(self.model)
        self.texture("wood")[:] = _wood()
        # Live views, looked up once because the binding makes a new array at every access.
        self.qpos, self.qvel, self.loads = self.data.qpos, self.data.qvel, self.data.cfrc_ext
        self.body_position, self.body_rotation = self.data.xpos, self.data.xmat
        self.geom_position, self.geom_rotation = self.data.geom_xpos, self.data.geom_xmat
        self.texels, self.readings = self.model.tex_data, self.data.sensordata
        self.tcp_position = self.data.site_xpos[TCP_SITE]
        self.tcp_rotation = self.data.site_xmat[TCP_SITE].reshape(3, 3)
        planes = self.model.geom_type[:, None] == mujoco.mjtGeom.mjGEOM_PLANE.value
        boxes = self.model.geom_aabb
        halves = np.where(planes, self.model.geom_size * (1, 1, 0), np.abs(boxes[:, :3]) + boxes[:, 3:])
        meshes = (MJ_RAY_MESH, self.model._address, self.data._address)
        # The geoms as rays are cast at them: kinds, half extents, poses, and the addresses that a mesh needs.
        self.shapes = (self.model.geom_type, halves, self.geom_position, self.geom_rotation, meshes)

    def texture(self, name: str) -> np.ndarray:
        """A writable (height, width, 3) view. Rows run along a geom's y axis and columns along its x axis."""
        texture = self.model.texture(name)
        start, height, width = texture.adr[0], texture.height[0], texture.width[0]
        return self.model.tex_data[start : start + height * width * 3].reshape(height, width, 3)

    def colour(self, material: str, rgb: ArrayLike) -> None:
        self.model.material(material).rgba[:3] = rgb

    def has_dropped(self, body: int) -> bool:
        """Whether a tool, whose origin is where it is held, has left the hand."""
        return math.dist(self.body_position[body].tolist(), self.tcp_position.tolist()) > 0.04

    def place(self, name: str, position: ArrayLike, rotation: np.ndarray = UPRIGHT) -> None:
        """Sets the start pose of a free body or of a mocap fixture."""
        body = self.model.body(name)
        quaternion = np.empty(4)
        mujoco.mju_mat2Quat(quaternion, rotation.ravel())
        if (mocap := body.mocapid[0]) >= 0:
            self.data.mocap_pos[mocap], self.data.mocap_quat[mocap] = position, quaternion
        else:
            start = self.model.jnt_qposadr[body.jntadr[0]]
            self.qpos[start : start + 7] = np.concatenate((position, quaternion))

    def place_hand(self, position: np.ndarray, rotation: np.ndarray, holding: float | None = None) -> None:
        """Sets the start pose of the TCP. The fingers are open, or closed on something `holding` metres wide."""
        self.qpos[:6] = inverse_kinematics(position, rotation)
        self.qpos[6:8] = OPEN_WIDTH / 2 if holding is None else holding / 2 - PAD_INDENTATION


def _compiled(scene: str | Attachment, robot: bool) -> mujoco.MjModel:
    sections, files = ("", dict(scene.files)) if isinstance(scene, Attachment) else (scene, {})
    spec = mujoco.MjSpec.from_string(f'<mujoco><include file="rig.xml"/>{sections}</mujoco>', _asset_files())
    if isinstance(scene, Attachment):
        child = mujoco.MjSpec.from_string(scene.xml, assets=files)
        spec.attach(child, prefix=f"{child.modelname}/", frame=spec.worldbody.add_frame())
    if not robot:
        spec.delete(spec.body("shoulder"))
    return spec.compile()


@cache
def _asset_files() -> dict[str, bytes]:
    return {path.relative_to(ASSETS).as_posix(): path.read_bytes() for path in ASSETS.rglob("*.xml")}


@cache
def _wood() -> np.ndarray:
    """A grain that tiles."""
    y, x = np.mgrid[:128, :128] * (2 * np.pi / 128)
    grain = np.sin(7 * x + 1.2 * np.sin(y) + 2 * np.sin(2 * x)) + 0.6 * np.sin(23 * x + 2.5 * np.sin(y + x))
    return ((1 + 0.035 * grain[..., None]) * (190, 158, 120)).astype(np.uint8)
