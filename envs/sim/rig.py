"""The simulated rig."""

import copy
import zlib
from functools import lru_cache
from typing import Any, TypeVar

import mujoco
import numpy as np

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.jit import JIT_DISABLED
from wrenchbench.controllers import admittance, estimator, gripper
from wrenchbench.controllers.command import ACTION_HZ, SAMPLE_HZ, target_action
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sensors import CHANNELS, NOISELESS, PROPRIO_SIZE, SAMPLES, SensorModel
from wrenchbench.envs.sim import native, stepping
from wrenchbench.envs.sim.rendering.camera import Cameras
from wrenchbench.envs.sim.rendering.tactile import Gels
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import ARM, View, World, scene_of

T = TypeVar("T", bound=Task)
SPLITS = ("train", "validation", "test")
PHYSICS_HZ = 480
SETTLING_STEPS = 4
SETTLING_STIFFNESS = 1e4  # N/m
SETTLING_ROTATIONAL_STIFFNESS = 50.0  # N·m/rad
CACHED_SCENES = 16
MAX_CAMERA_MOVE = 0.2  # m
NO_PARAMETERS = np.empty((0, 0))
NO_NOISE = np.zeros((SAMPLES + 1, CHANNELS))
HIDDEN_STREAM = 1  # the spawn keys of the generators of an episode's hidden state, and of its twin's
TWIN_STREAM = 2
NOISE_STEPS = 32  # whose noise is drawn at once
STOP_CAUSES = {stepping.STOPPED: "force_limit", stepping.COLLIDED: "arm_collision", stepping.DIVERGED: "diverged"}
_EPISODE_FIELDS = (
    "task",
    "command",
    "proprio",
    "samples",
    "peak_force",
    "external",
    "_steps",
    "_rng",
    "_noise",
    "_controller",
    "_sensing",
    "_start_rotation",
)


def draw_episode(task: type[T], split: str, seed: int, twin: bool = False) -> tuple[T, np.random.Generator]:
    """Returns the episode of a task, a split and a seed, or its twin, and the generator that drew all that is seen."""
    entropy = (zlib.crc32(task.__name__.encode()), SPLITS.index(split), seed)
    rng = np.random.default_rng(entropy)
    episode = task(rng, held_out=split != "train")
    if task.has_hidden_state():
        stream = np.random.SeedSequence(entropy, spawn_key=(TWIN_STREAM if twin else HIDDEN_STREAM,))
        episode.hide(np.random.default_rng(stream))
    return episode, rng


class SimRig:
    """The `Rig` that runs one task in MuJoCo. An episode depends only on the task, the split and the seed.

    Args:
        task: The task's class.
        split: "train", "validation" or "test".
        noise: Whether the 120 Hz streams have noise and drift, or a model of their imperfections.
        physics_hz: The rate of the physics and of the controller in Hz, a multiple of 120 from 360 up.
        moved_camera: How far each episode moves the external camera, in metres.
        yielding: Whether the controller gives way to the wrench that it feels.
        wrench_estimator: Takes the wrist sensor's place, if it is given.
        max_steps: The step limit, which is the task's by default.
        deadband: The force that the controller does not feel, in N. It is the task's by default.
        motor_encoders: Whether the joints are measured at the motors. It is the task's choice by default.

    Attributes:
        task: The present episode.
        world: Its scene.
        external: Where its external camera is.
        cameras: Draws the scene from any view.
        gels: Reads the tactile sensors.
        true_samples: (SAMPLES, CHANNELS), the last step's samples without noise or delay.

    Raises:
        InputError: If a value cannot be used, or numba's compiler is turned off.
    """

    task: Task
    world: World
    external: View

    def __init__(
        self,
        task: type[Task],
        split: str = "train",
        noise: bool | SensorModel = True,
        physics_hz: int = PHYSICS_HZ,
        moved_camera: float = 0.0,
        yielding: bool = True,
        wrench_estimator: estimator.Estimator | None = None,
        max_steps: int | None = None,
        deadband: float | None = None,
        motor_encoders: bool | None = None,
    ) -> None:
        if JIT_DISABLED:
            raise InputError("The simulator calls MuJoCo from compiled code. Unset NUMBA_DISABLE_JIT to run it.")
        check_choice("split", split, SPLITS)
        if physics_hz not in range(3 * SAMPLE_HZ, 100 * SAMPLE_HZ, SAMPLE_HZ):
            raise InputError(f"physics_hz is {physics_hz!r}; it must be a multiple of 120 from 360 to 11880.")
        if not isinstance(noise, bool | SensorModel):
            raise InputError(f"noise is {noise!r}. Valid choices: True, False, or a wrenchbench.SensorModel.")
        if not isinstance(moved_camera, int | float) or not 0 <= moved_camera <= MAX_CAMERA_MOVE:
            raise InputError(f"moved_camera is {moved_camera!r}; it must be from 0 to {MAX_CAMERA_MOVE} metres.")
        if not isinstance(motor_encoders, bool | None):
            raise InputError(f"motor_encoders is {motor_encoders!r}. Valid choices: True, False.")
        self.deadband = admittance.checked_deadband(task.deadband if deadband is None else deadband)
        self.motor_encoders = task.motor_encoders if motor_encoders is None else motor_encoders
        self.moved_camera = moved_camera
        self.yielding = bool(yielding)
        self.estimator = wrench_estimator
        native.keep_log_off_disk()
        native.stop_profiler()
        self.task_class = task
        self.split = split
        self.physics_hz = int(physics_hz)
        self.max_steps = task.max_steps if max_steps is None else max_steps
        self.state_size = task.state_size
        self.has_twins = task.has_hidden_state()
        if isinstance(noise, SensorModel):
            self.sensor_model = noise
        else:
            self.sensor_model = SensorModel() if noise else NOISELESS
        self.delay = self.sensor_model.delay
        self.mj_step = native.MJ_STEP
        self.true_samples = np.zeros((SAMPLES, CHANNELS))
        self._noise_table = self.sensor_model.table()
        self._compile = lru_cache(CACHED_SCENES)(World)

    def reset(self, seed: int, twin: bool = False) -> None:
        """Draws an episode or its twin, arranges its scene, lets that settle, and tares the sensors."""
        self.task, self._rng = draw_episode(self.task_class, self.split, seed, twin)
        world = self._load_scene(changes={})
        mujoco.mj_resetData(world.model, world.data)
        self.task.arrange(world)
        world.data.ctrl[ARM] = world.qpos[ARM]
        mujoco.mj_forward(world.model, world.data)

        # Settle with the arm held still, then give the controller its usual stiffness.
        squeeze = gripper.SQUEEZE if self.task.starts_holding else 0.0
        width = max(world.gripper_width - squeeze, 0.0)
        self._controller = admittance.state_at_rest(world.qpos[ARM])
        self.command = target_action(
            world.tcp_position,
            world.tcp_rotation,
            width,
            stiffness=SETTLING_STIFFNESS,
            rotational_stiffness=SETTLING_ROTATIONAL_STIFFNESS,
        )
        self.proprio = np.empty(PROPRIO_SIZE)
        self._start_rotation = world.tcp_rotation.flatten()
        self._clear_sensors(NO_PARAMETERS)
        for _ in range(SETTLING_STEPS):
            self._advance(self.command, NO_NOISE)
        position, rotation = self._encoded_pose()
        self.command = target_action(position, rotation, width)

        self.external = self.task.view or self.cameras.view("external")
        if self.moved_camera:  # by a generator of its own, so that the episode is otherwise the same
            self.external = self.external.moved(self._rng.spawn(1)[0], self.moved_camera)
        self.peak_force = 0.0
        self._steps = 0
        self._start_rotation = rotation.flatten()
        self._clear_sensors(self.estimator.parameters if self.estimator else NO_PARAMETERS)
        self._noise: list[np.ndarray] = []
        self.samples = np.empty((SAMPLES, CHANNELS), np.float32)
        normal = self._next_noise()
        for index, true in enumerate(self.true_samples):
            stepping.sense(index, true, self._sensing, normal, self.samples[index])
        stepping.read_encoders(
            self._physics, self._sensing, self._controller, normal, self._start_rotation, self.proprio
        )

    def step(self, command: np.ndarray) -> Verdict:
        """Runs the controllers on `command` for 50 ms, and has the task judge the result unless the arm has stopped."""
        status, peak, samples = self._advance(command, self._next_noise())
        self._steps += 1
        if peak > self.peak_force:
            self.peak_force = peak
        if status != stepping.DIVERGED:  # otherwise the last good observation stands
            self.samples = samples
        if status != stepping.RUNNING:
            return Verdict(reward=-1.0, failure=STOP_CAUSES[status])
        return self.task.binding_verdict(self.world, at_limit=self._steps >= self.max_steps)

    @property
    def time(self) -> float:
        """The simulated time since the reset, in seconds."""
        return self._steps / ACTION_HZ

    def drive(self, joints: np.ndarray, speeds: np.ndarray, width: float, grip_force: float, true: np.ndarray) -> bool:
        """Runs one physics step for a controller that runs elsewhere, as `stepping.tick_once` describes."""
        return stepping.tick_once(self.mj_step, self._physics, joints, speeds, width, grip_force, true)

    def abort(self, cause: str) -> None:
        """Does nothing, since nothing moves between steps."""

    def age(self, sensor: str) -> float:
        """Returns 0, since a simulated frame is drawn when it is asked for."""
        return 0.0

    def close(self) -> None:
        """Does nothing, since a simulation holds no device."""

    def frame(self, camera: str, rows: int, columns: int | None = None) -> np.ndarray:
        """Draws a camera's image, as `Rig.frame` describes."""
        return self.cameras.snapshot(self.external if camera == "external" else camera, rows, columns or rows)

    def touch(self, sensor: str, rows: int, columns: int) -> np.ndarray:
        """Reads both gels, as `Rig.touch` describes."""
        if sensor == "tactile_depth":
            return self.gels.depth(rows, columns)
        return self.gels.images(rows, columns)

    def render(self) -> np.ndarray:
        """Draws the external view, with shadows and anti-aliasing."""
        return self.cameras.portrait(self.external)

    def privileged_state(self) -> np.ndarray:
        """Returns the task's state, (state_size,), with every value made finite."""
        return np.nan_to_num(self.task.state(self.world))

    def get_state(self) -> dict[str, Any]:
        """Returns a snapshot from which `set_state` resumes exactly."""
        episode = copy.deepcopy({name: getattr(self, name) for name in _EPISODE_FIELDS})
        return {
            "setup": self._setup(),
            "episode": episode,
            "data": copy.copy(self.world.data),
            "changes": self.world.changes(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Resumes from a snapshot. It raises `InputError` if that is of another task, physics rate, delay or rig."""
        if state["setup"] != self._setup():
            raise InputError(f"This state is of {state['setup']}, and this env runs {self._setup()}.")
        vars(self).update(copy.deepcopy(state["episode"]))
        world = self._load_scene(state["changes"])
        mujoco.mj_copyData(world.data, world.model, state["data"])

    def __reduce__(self) -> tuple:
        # A plain copy would keep the addresses of this rig's MuJoCo data, and step that.
        arguments = (
            self.task_class,
            self.split,
            self.sensor_model,
            self.physics_hz,
            self.moved_camera,
            self.yielding,
            self.estimator,
            self.max_steps,
            self.deadband,
            self.motor_encoders,
        )
        state = self.get_state() if hasattr(self, "task") else None
        return SimRig, arguments, state

    __setstate__ = set_state

    def _setup(self) -> str:
        setup = f"{self.task_class.__name__} at {self.physics_hz} Hz with a delay of {self.delay}"
        return f"{setup} and motor encoders" if self.motor_encoders else setup

    def _encoded_pose(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the TCP's position and rotation as the encoders would give them without noise."""
        if not self.motor_encoders:
            return self.world.tcp_position, self.world.tcp_rotation
        position, columns = admittance.motor_pose(self._controller, np.zeros(6), 1 / self.physics_hz)
        return np.array(position), np.array(columns).T

    def _load_scene(self, changes: dict[str, np.ndarray]) -> World:
        world = self._compile(scene_of(self.task.mjcf), self.physics_hz)
        world.restore(changes)
        self.world = world
        self.instruction = self.task.instruction
        self.task.paint(world)
        self.cameras = Cameras(world)
        self.gels = Gels(world)
        data = world.data
        self._physics = stepping.Physics(
            model=world.model._address,
            data=data._address,
            ticks_per_sample=self.physics_hz // SAMPLE_HZ,
            qpos=data.qpos,
            qvel=data.qvel,
            ctrl=data.ctrl,
            applied=data.qfrc_applied,
            bias=data.qfrc_bias,
            servo_gains=world.model.actuator_gainprm[:, 0].copy(),
            loads=data.cfrc_ext,
            centre=data.subtree_com[stepping.ARM_ROOT],
            tcp_position=world.tcp_position,
            tcp_rotation=world.tcp_rotation.reshape(9),
            warnings=data.warning.number,
        )
        world.model.opt.timestep = 1 / self.physics_hz
        return world

    def _advance(self, command: np.ndarray, normal: np.ndarray) -> tuple[int, float, np.ndarray]:
        """Runs one step, and returns the status, the peak force and the measured samples."""
        previous = self.command
        self.command = command
        samples = np.empty((SAMPLES, CHANNELS), np.float32)
        status, peak = stepping.advance(
            self.mj_step,
            self._physics,
            self._sensing,
            self._controller,
            previous,
            command,
            self.yielding,
            self.deadband,
            normal,
            self.true_samples,
            samples,
            self._start_rotation,
            self.proprio,
        )
        return status, peak, samples

    def _next_noise(self) -> np.ndarray:
        if not self._noise:
            draws = self._rng.standard_normal((NOISE_STEPS, *NO_NOISE.shape))
            self._noise = list(draws[::-1])  # reversed, since they are taken from the end
        return self._noise.pop()

    def _clear_sensors(self, estimator_parameters: np.ndarray) -> None:
        self._sensing = stepping.Sensing(
            queue=np.tile(self.true_samples[-1], (self.delay + SAMPLES, 1)),
            drift=np.zeros(CHANNELS),
            noise_table=self._noise_table,
            estimator_parameters=estimator_parameters,
            estimator_state=np.zeros((estimator.STATE_ROWS, 6)),
            motor_encoders=self.motor_encoders,
        )
