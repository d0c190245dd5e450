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
from wrenchbench.envs.sim.rendering.raycast import Shapes
from wrenchbench.envs.sim.stepping import ARM_JOINTS, LEFT_SLIDE, RIGHT_SLIDE, TCP_SITE

# The tool pointing down, with the fingers closing along the base's y axis and the camera on the side of the base.
DOWN = np.array([[0.0, -1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, -1.0]])
UPRIGHT = np.eye(3)
UP = np.array([0.0, 0.0, 1.0])
PAD_INDENTATION = 0.001  # m, about what the default grip force gives
DROPPED_DISTANCE = 0.04  # m from the TCP

# The robot's entries of `qpos` and `qvel`.
ARM = slice(0, ARM_JOINTS)
FINGERS = slice(LEFT_SLIDE, RIGHT_SLIDE + 1)

_EXTENTS_OF_SIZE = {  # for each primitive, the matrix that takes its size to the half sides of its box
    mujoco.mjtGeom.mjGEOM_SPHERE.value: np.array([[1, 0, 0], [1, 0, 0], [1, 0, 0]]),
    mujoco.mjtGeom.mjGEOM_CAPSULE.value: np.array([[1, 0, 0], [1, 0, 0], [1, 1, 0]]),
    mujoco.mjtGeom.mjGEOM_CYLINDER.value: np.array([[1, 0, 0], [1, 0, 0], [0, 1, 0]]),
    mujoco.mjtGeom.mjGEOM_ELLIPSOID.value: np.eye(3),
    mujoco.mjtGeom.mjGEOM_BOX.value: np.eye(3),
}


def yawed(angle: float) -> np.ndarray:
    """Returns the (3, 3) rotation about the z axis by an angle in rad."""
    return rotation_matrix(np.array([0.0, 0.0, angle]))


def pitched(angle: float) -> np.ndarray:
    """Returns the (3, 3) rotation about the y axis by an angle in rad."""
    return rotation_matrix(np.array([0.0, angle, 0.0]))


class View(NamedTuple):
    """A camera that is no part of the model."""

    pose: np.ndarray  # (4, 4) in the base frame, with OpenCV's axes
    fovy: float  # degrees

    def moved(self, rng: np.random.Generator, distance: float) -> "View":
        """Returns the view moved `distance` metres in a random direction, aimed near the same point of the table."""
        to_table = -self.pose[2, 3] / self.pose[2, 2]  # along the optical axis
        return View(self.pose @ nearby(rng, distance, to_table), self.fovy)


class Attachment(NamedTuple):
    """A whole model, with its own defaults and the contents of its files. Its names become `model/name`."""

    xml: str
    files: tuple[tuple[str, bytes], ...]


def scene_of(mjcf: Any) -> str | Attachment:
    """Returns a task's `mjcf` in a form that can be hashed."""
    return mjcf if isinstance(mjcf, str) else Attachment(mjcf.to_xml_string(), tuple(mjcf.get_assets().items()))


class World:
    """The rig with a task's scene added, compiled and ready to simulate.

    The world frame is the arm's base frame, with z up, and all units are SI. The arrays are live views of MuJoCo's, so
    copy what must outlast a step. Index them by id, as in `world.body_position[world.model.body("peg").id]`.

    Args:
        scene: MJCF sections, which may include any file under assets/, or a whole model to attach.
        physics_hz: The rate of the physics.
        robot: Whether to keep the arm. Without it, the scene's first site stands for the TCP.

    Attributes:
        model: The `mujoco.MjModel`. Episodes with the same scene share it.
        data: The `mujoco.MjData`.
        qpos: (nq,), the joints' positions. The arm's six angles come first, and then the two fingers' slides.
        qvel: (nv,), the joints' velocities, in the same order.
        loads: (bodies, 6), the contact and applied loads on each body, without its weight or inertia. A row is
            `Mx My Mz Fx Fy Fz` in base axes, with the moment first, so `loads[body, 5]` is the upward force. The
            moment is about the centre of mass of the body's kinematic tree. This is MuJoCo's `cfrc_ext`.
        body_position: (bodies, 3), each body's origin in the base frame.
        body_rotation: (bodies, 9), each body's rotation row by row. Reshaped to (3, 3), its columns are the body's
            axes in the base frame, so entry 8 is 1 for an upright body.
        geom_position: (geoms, 3), each geom's origin in the base frame.
        geom_rotation: (geoms, 9), each geom's rotation row by row.
        tcp_position: (3,), the tool centre point (TCP), which lies between the pads, in the base frame.
        tcp_rotation: (3, 3), whose columns are the tool's axes in the base frame. Tool z points along the fingers,
            and x towards the left finger.
        readings: (nsensordata,), the values of the model's MJCF sensors end to end, each in its own units and frame.
            A sensor's values start at `model.sensor(name).adr[0]`.
        texels: The `uint8` data of all the textures end to end. `texture` gives one of them as an image.
        shapes: The geoms as the cameras and the gels cast rays at them.

    Raises:
        InputError: If MuJoCo cannot build the scene.
    """

    def __init__(self, scene: str | Attachment, physics_hz: int, robot: bool = True) -> None:
        try:
            self.model = _compiled(scene, robot)
        except ValueError as error:
            raise InputError(f"MuJoCo cannot build the task's scene: {' '.join(str(error).split())}") from error
        self.model.opt.timestep = 1 / physics_hz
        self.data = mujoco.MjData(self.model)
        self._unchanged: dict[str, np.ndarray] = {}  # the model's arrays that `change` has written to, as compiled
        self.texture("wood")[:] = _wood()
        # Live views, looked up once because the binding makes a new array at every access.
        self.qpos = self.data.qpos
        self.qvel = self.data.qvel
        self.loads = self.data.cfrc_ext
        self.body_position = self.data.xpos
        self.body_rotation = self.data.xmat
        self.geom_position = self.data.geom_xpos
        self.geom_rotation = self.data.geom_xmat
        self.texels = self.model.tex_data
        self.readings = self.data.sensordata
        self.tcp_position = self.data.site_xpos[TCP_SITE]
        self.tcp_rotation = self.data.site_xmat[TCP_SITE].reshape(3, 3)
        self._half_extents = _half_extents(self.model)
        self._extents_of_sizes = np.array(
            [_EXTENTS_OF_SIZE.get(kind, np.zeros((3, 3))) for kind in self.model.geom_type]
        )
        self.shapes = Shapes(
            kinds=self.model.geom_type,
            half_extents=self._half_extents.copy(),
            positions=self.geom_position,
            rotations=self.geom_rotation,
            mj_ray_mesh=MJ_RAY_MESH,
            model=self.model._address,
            data=self.data._address,
        )

    @property
    def gripper_width(self) -> float:
        """The distance between the pads, in metres."""
        return self.qpos[FINGERS].sum()

    def texture(self, name: str) -> np.ndarray:
        """Gives a texture to read or to paint on.

        Args:
            name: The texture's name in the MJCF.

        Returns:
            A writable (height, width, 3) `uint8` view. Rows run along a geom's y axis and columns along its x axis.
        """
        texture = self.model.texture(name)
        start = texture.adr[0]
        height = texture.height[0]
        width = texture.width[0]
        return self.model.tex_data[start : start + height * width * 3].reshape(height, width, 3)

    def colour(self, material: str, rgb: ArrayLike) -> None:
        """Sets a material's colour.

        Args:
            material: The material's name in the MJCF.
            rgb: Three values from 0 to 1.
        """
        self.model.material(material).rgba[:3] = rgb

    def change(self, field: str, index: Any, value: ArrayLike) -> None:
        """Changes the model for the rest of this episode. A snapshot keeps the change, and a reset undoes it.

        MuJoCo derives some constants when it compiles, and those stay as they are. So a geom that collides must not
        grow. Change colours in `Task.paint`, since the cameras read them once in an episode.

        Args:
            field: The name of one of the model's arrays, such as "geom_friction".
            index: The entries to set, as numpy takes them, such as `(geom_id, 0)`.
            value: Their new value.

        Raises:
            InputError: If the model has no such array.
        """
        array = getattr(self.model, field, None)
        if not isinstance(array, np.ndarray):
            raise InputError(f"A MuJoCo model has no array {field!r}.")
        if field not in self._unchanged:
            self._unchanged[field] = array.copy()
        array[index] = value
        if field == "geom_size":
            self._resize_shapes()

    def changes(self) -> dict[str, np.ndarray]:
        """Returns a copy of each array of the model that `change` has written to, by name."""
        return {field: getattr(self.model, field).copy() for field in self._unchanged}

    def restore(self, changes: dict[str, np.ndarray]) -> None:
        """Undoes every change, and then makes those that `changes` has returned, here or in a world like this."""
        for field, unchanged in self._unchanged.items():
            getattr(self.model, field)[:] = unchanged
        if "geom_size" in self._unchanged:
            self._resize_shapes()
        for field, changed in changes.items():
            self.change(field, slice(None), changed)

    def has_dropped(self, body: int) -> bool:
        """Tells whether a tool has left the hand.

        Args:
            body: The id of a body whose origin is where it is held.

        Returns:
            Whether that origin is more than 4 cm from the TCP.
        """
        return math.dist(self.body_position[body].tolist(), self.tcp_position.tolist()) > DROPPED_DISTANCE

    def place(self, name: str, position: ArrayLike, rotation: np.ndarray = UPRIGHT) -> None:
        """Sets the start pose of a free body or of a mocap fixture.

        Args:
            name: The body's name in the MJCF.
            position: (3,), of its origin in the base frame, in metres.
            rotation: (3, 3), whose columns are its axes in the base frame.
        """
        body = self.model.body(name)
        quaternion = np.empty(4)
        mujoco.mju_mat2Quat(quaternion, rotation.ravel())
        mocap = body.mocapid[0]
        if mocap >= 0:
            self.data.mocap_pos[mocap] = position
            self.data.mocap_quat[mocap] = quaternion
        else:
            start = self.model.jnt_qposadr[body.jntadr[0]]
            self.qpos[start : start + 7] = np.concatenate((position, quaternion))

    def place_hand(self, position: np.ndarray, rotation: np.ndarray, holding: float | None = None) -> None:
        """Sets the start pose of the TCP, and the fingers' width.

        Args:
            position: (3,), in the base frame, in metres.
            rotation: (3, 3), whose columns are the tool's axes in the base frame. `DOWN` points the fingers down.
            holding: The width in metres of what the fingers are closed on, or None to leave them open.

        Raises:
            ValueError: If the pose is out of the arm's reach.
        """
        self.qpos[ARM] = inverse_kinematics(position, rotation)
        self.qpos[FINGERS] = OPEN_WIDTH / 2 if holding is None else holding / 2 - PAD_INDENTATION

    def _resize_shapes(self) -> None:
        """Has the cameras follow the primitives' sizes. Until a size changes, the shapes stay as they were compiled."""
        growth = self.model.geom_size - self._unchanged["geom_size"]
        self.shapes.half_extents[:] = self._half_extents + np.einsum("gij,gj->gi", self._extents_of_sizes, growth)


def _half_extents(model: mujoco.MjModel) -> np.ndarray:
    """Returns the half sides of a box about each geom's origin that holds the geom, (geoms, 3)."""
    is_plane = model.geom_type[:, None] == mujoco.mjtGeom.mjGEOM_PLANE.value
    box_centres = model.geom_aabb[:, :3]
    box_halves = model.geom_aabb[:, 3:]
    return np.where(is_plane, model.geom_size * (1, 1, 0), np.abs(box_centres) + box_halves)


def _compiled(scene: str | Attachment, robot: bool) -> mujoco.MjModel:
    sections = "" if isinstance(scene, Attachment) else scene
    spec = mujoco.MjSpec.from_string(f'<mujoco><include file="rig.xml"/>{sections}</mujoco>', _asset_files())
    if isinstance(scene, Attachment):
        child = mujoco.MjSpec.from_string(scene.xml, assets=dict(scene.files))
        spec.attach(child, prefix=f"{child.modelname}/", frame=spec.worldbody.add_frame())
    if not robot:
        spec.delete(spec.body("shoulder"))
    return spec.compile()


@cache
def _asset_files() -> dict[str, bytes]:
    return {path.relative_to(ASSETS).as_posix(): path.read_bytes() for path in ASSETS.rglob("*.xml")}


@cache
def _wood() -> np.ndarray:
    """Returns a texture of wood grain that tiles."""
    y, x = np.mgrid[:128, :128] * (2 * np.pi / 128)
    grain = np.sin(7 * x + 1.2 * np.sin(y) + 2 * np.sin(2 * x)) + 0.6 * np.sin(23 * x + 2.5 * np.sin(y + x))
    return ((1 + 0.035 * grain[..., None]) * (190, 158, 120)).astype(np.uint8)
