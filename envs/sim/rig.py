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
from wrenchbench.envs.sensors import CHANNELS, NOISELESS, SAMPLES, SensorModel, read_proprio
from wrenchbench.envs.sim import native, stepping
from wrenchbench.envs.sim.rendering.camera import Cameras
from wrenchbench.envs.sim.rendering.tactile import Gels
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import View, World, scene_of

T = TypeVar("T", bound=Task)
SPLITS = ("train", "validation", "test")
PHYSICS_HZ = 480
SETTLING_STEPS = 4
CACHED_SCENES = 16
MAX_CAMERA_MOVE = 0.2  # m
NO_PARAMETERS, NO_NOISE = np.empty((0, 0)), np.zeros((SAMPLES + 1, CHANNELS))
NOISE_STEPS = 32  # whose noise is drawn at once
STOP_CAUSES = {stepping.STOPPED: "force_limit", stepping.COLLIDED: "arm_collision", stepping.DIVERGED: "diverged"}
_EPISODE_FIELDS = (
    *("task", "command", "proprio", "samples", "peak_force", "external", "_steps"),
    *("_rng", "_noise", "_controller", "_sensors", "_start_rotation"),
)


def draw_episode(task: type[T], split: str, seed: int) -> tuple[T, np.random.Generator]:
    """The episode, and the generator that drew it."""
    rng = np.random.default_rng((zlib.crc32(task.__name__.encode()), SPLITS.index(split), seed))
    return task(rng, held_out=split != "train"), rng


class SimRig:
    """Runs one task in MuJoCo. An episode depends only on the task, the split and the seed."""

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
        self.moved_camera, self.yielding, self.estimator = moved_camera, bool(yielding), wrench_estimator
        native.keep_log_off_disk()
        native.stop_profiler()
        self.task_class, self.split, self.physics_hz = task, split, int(physics_hz)
        self.max_steps = task.max_steps if max_steps is None else max_steps
        self.state_size = task.state_size
        self.sensor_model = noise if isinstance(noise, SensorModel) else SensorModel() if noise else NOISELESS
        self.delay = self.sensor_model.delay
        self.mj_step = native.MJ_STEP
        self.true_samples = np.zeros((SAMPLES, CHANNELS))
        self._noise_table = self.sensor_model.table()
        self._compile = lru_cache(CACHED_SCENES)(World)

    def reset(self, seed: int) -> None:
        self.task, self._rng = draw_episode(self.task_class, self.split, seed)
        world = self._load_scene()
        mujoco.mj_resetData(world.model, world.data)
        self.task.arrange(world)
        world.data.ctrl[:6] = world.qpos[:6]
        mujoco.mj_forward(world.model, world.data)

        # Settle with the arm held still, then give the controller its usual stiffness.
        width = world.qpos[6:8].sum() - gripper.SQUEEZE * self.task.starts_holding
        pose = (world.tcp_position, world.tcp_rotation, max(width, 0.0))
        self._controller = admittance.state_at_rest(world.qpos[:6])
        self.command = target_action(*pose, stiffness=1e4, rotational_stiffness=50.0)
        self.proprio, self._start_rotation = np.empty(16), world.tcp_rotation.flatten()
        self._clear_sensors(NO_PARAMETERS)
        for _ in range(SETTLING_STEPS):
            self._advance(self.command, NO_NOISE)
        self.command = target_action(*pose)

        self.external = self.task.view or self.cameras.view("external")
        if self.moved_camera:  # by a generator of its own, so that the episode is otherwise the same
            self.external = self.external.moved(self._rng.spawn(1)[0], self.moved_camera)
        self.peak_force, self._steps = 0.0, 0
        self._start_rotation = world.tcp_rotation.flatten()
        self._clear_sensors(self.estimator.parameters if self.estimator else NO_PARAMETERS)
        self._noise: list[np.ndarray] = []
        self.samples, normal = np.empty((SAMPLES, CHANNELS), np.float32), self._next_noise()
        for index, true in enumerate(self.true_samples):
            stepping.sense(index, true, self._sensors, normal, self.samples[index])
        read_proprio(
            world.tcp_position, self._start_rotation, world.qpos[6:8].sum(), self._start_rotation, self.proprio
        )

    def step(self, command: np.ndarray) -> Verdict:
        status, peak, samples = self._advance(command, self._next_noise())
        self._steps += 1
        if peak > self.peak_force:
            self.peak_force = peak
        if status != stepping.DIVERGED:  # otherwise the last good observation stands
            self.samples = samples
        if status != stepping.RUNNING:
            return Verdict(reward=-1.0, failure=STOP_CAUSES[status])
        return self.task.judge(self.world)

    @property
    def time(self) -> float:
        return self._steps / ACTION_HZ

    def drive(self, joints: np.ndarray, speeds: np.ndarray, width: float, grip_force: float, true: np.ndarray) -> bool:
        """One physics step for a controller that runs elsewhere, as `stepping.tick_once`."""
        model, data, _, arrays = self._physics
        return stepping.tick_once(self.mj_step, model, data, arrays, joints, speeds, width, grip_force, true)

    def abort(self, cause: str) -> None:
        """Nothing moves between steps."""

    def age(self, sensor: str) -> float:
        return 0.0

    def close(self) -> None:
        pass

    def frame(self, camera: str, size: int) -> np.ndarray:
        return self.cameras.snapshot(self.external if camera == "external" else camera, size, size)

    def touch(self, sensor: str, rows: int, columns: int) -> np.ndarray:
        return (self.gels.depth if sensor == "tactile_depth" else self.gels.images)(rows, columns)

    def render(self) -> np.ndarray:
        return self.cameras.portrait(self.external)

    def privileged_state(self) -> np.ndarray:
        return np.nan_to_num(self.task.state(self.world))

    def get_state(self) -> dict[str, Any]:
        episode = copy.deepcopy({name: getattr(self, name) for name in _EPISODE_FIELDS})
        return {"setup": self._setup(), "episode": episode, "data": copy.copy(self.world.data)}

    def set_state(self, state: dict[str, Any]) -> None:
        if state["setup"] != self._setup():
            raise InputError(f"This state is of {state['setup']}, and this env runs {self._setup()}.")
        vars(self).update(copy.deepcopy(state["episode"]))
        world = self._load_scene()
        mujoco.mj_copyData(world.data, world.model, state["data"])

    def __reduce__(self) -> tuple:
        # A plain copy would keep the addresses of this rig's MuJoCo data, and step that.
        physics = (self.task_class, self.split, self.sensor_model, self.physics_hz)
        arguments = (*physics, self.moved_camera, self.yielding, self.estimator, self.max_steps)
        return SimRig, arguments, self.get_state() if hasattr(self, "task") else None

    __setstate__ = set_state

    def _setup(self) -> str:
        return f"{self.task_class.__name__} at {self.physics_hz} Hz with a delay of {self.delay}"

    def _load_scene(self) -> World:
        self.world = world = self._compile(scene_of(self.task.mjcf), self.physics_hz)
        self.instruction = self.task.instruction
        self.task.paint(world)
        self.cameras, self.gels = Cameras(world), Gels(world)
        data = world.data
        gains = world.model.actuator_gainprm[:, 0].copy()
        arrays = (
            *(data.qpos, data.qvel, data.ctrl, data.qfrc_applied, data.qfrc_bias, gains, data.cfrc_ext),
            *(
                data.subtree_com[stepping.ARM_ROOT],
                world.tcp_position,
                world.tcp_rotation.reshape(9),
                data.warning.number,
            ),
        )
        self._physics = (world.model._address, data._address, self.physics_hz // SAMPLE_HZ, arrays)
        world.model.opt.timestep = 1 / self.physics_hz
        return world

    def _advance(self, command: np.ndarray, normal: np.ndarray) -> tuple[int, float, np.ndarray]:
        """The status, the peak force and the measured samples."""
        previous, self.command, samples = self.command, command, np.empty((SAMPLES, CHANNELS), np.float32)
        status, peak = stepping.advance(
            self.mj_step,
            self._physics,
            self._sensors,
            self._controller,
            previous,
            command,
            self.yielding,
            normal,
            self.true_samples,
            samples,
            self._start_rotation,
            self.proprio,
        )
        return status, peak, samples

    def _next_noise(self) -> np.ndarray:
        if not self._noise:
            self._noise = list(self._rng.standard_normal((NOISE_STEPS, *NO_NOISE.shape))[::-1])
        return self._noise.pop()

    def _clear_sensors(self, parameters: np.ndarray) -> None:
        queue, recovery = np.tile(self.true_samples[-1], (self.delay + SAMPLES, 1)), np.zeros((estimator.STATE_ROWS, 6))
        self._sensors = (queue, np.zeros(CHANNELS), self._noise_table, parameters, recovery)
