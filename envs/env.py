"""The one Gymnasium env, over any rig."""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

import gymnasium
import numpy as np

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.controllers import command as cmd
from wrenchbench.envs import actions
from wrenchbench.envs.rig import Rig, Verdict
from wrenchbench.envs.sensors import (
    CAMERAS,
    DECLARED,
    DEFAULT_SENSORS,
    MAX_TACTILE_SHAPE,
    SENSORS,
    TACTILE_SHAPE,
    Sizes,
    sensor_space,
)

Observation = dict[str, np.ndarray]
CAMERA_RATES = (1, 2, 4, 5, 10, 20)
MAX_IMAGE_SIZE = 2048
FIXED_SETTINGS = [cmd.GRIP_FORCE, cmd.SOFT, cmd.STIFF, cmd.ROTATIONAL]  # of a command, in delta control
SETUP_ATTRIBUTE = "wrenchbench_setup"  # of an env's action space


class Setup(TypedDict):
    """The settings that a model which was trained in an env needs again in order to be scored.

    The env's action space carries it, since learners save that space with the model. It holds nothing of the test:
    no task, split, noise, physics rate, step limit or moved camera.
    """

    shapes: dict[str, tuple[int, ...]]  # of each sensor's observation
    options: dict[str, Any]  # those that no space shows, where they differ from the defaults


class WrenchEnv(gymnasium.Env[Observation, np.ndarray]):
    """Checks actions, drives a rig at 20 Hz and gathers the observations that were asked for.

    Args:
        rig: The simulation or the hardware. Its `max_steps` is the step limit.
        sensors: The observation's keys, from `SENSORS`. docs/env.md gives each one's shape, units and frame.
        control: "delta" for 7 values in [-1, 1], or "target" for the 23 of `wrenchbench.target_action`.
        image_size: The side of the cameras' images, in pixels.
        camera_hz: The cameras' rate. An image is held between captures.
        tactile_shape: Each gel's rows and columns.
        stiffness: The fixed stiffness of delta control, in N/m.
        rotational_stiffness: The fixed rotational stiffness of delta control, in N·m/rad.
        grip_force: The fixed grip force of delta control, in N on each finger.
        render_mode: None or "rgb_array".

    Attributes:
        rig: The simulation or the hardware.
        sensors: The observation's keys, in the order given.
        steps_per_frame: How many steps a camera's frame is held for.
        over: Whether the env needs a reset before it can step.
        setup: The sensors' shapes and the options that a trained model depends on.

    Raises:
        InputError: If a value cannot be used.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": cmd.ACTION_HZ}  # noqa: RUF012

    def __init__(
        self,
        rig: Rig,
        sensors: Sequence[str] = DEFAULT_SENSORS,
        control: str = "delta",
        image_size: int = 96,
        camera_hz: int = 5,
        tactile_shape: Sequence[int] = TACTILE_SHAPE,
        stiffness: float = cmd.DEFAULT_STIFFNESS,
        rotational_stiffness: float = cmd.DEFAULT_ROTATIONAL_STIFFNESS,
        grip_force: float = cmd.DEFAULT_GRIP_FORCE,
        render_mode: str | None = None,
    ) -> None:
        self.sensors = (sensors,) if isinstance(sensors, str) else tuple(dict.fromkeys(sensors))
        for name in self.sensors or ("",):
            check_choice("sensor", name, SENSORS)
        check_choice("control", control, actions.ENTRIES)
        if render_mode is not None:
            check_choice("render_mode", render_mode, self.metadata["render_modes"])
        if camera_hz not in CAMERA_RATES:
            raise InputError(f"camera_hz is {camera_hz!r}. Valid choices: {', '.join(map(str, CAMERA_RATES))}.")
        if not isinstance(image_size, int | np.integer) or not 1 <= image_size <= MAX_IMAGE_SIZE:
            raise InputError(f"image_size is {image_size!r}; it must be a whole number from 1 to {MAX_IMAGE_SIZE}.")
        for name, index, value in (
            ("stiffness", cmd.STIFF, stiffness),
            ("rotational_stiffness", cmd.ROTATIONAL, rotational_stiffness),
            ("grip_force", cmd.GRIP_FORCE, grip_force),
        ):
            if not 0 < value <= actions.TARGET_HIGH[index]:
                raise InputError(f"{name} is {value}; it must be above 0 and at most {actions.TARGET_HIGH[index]:g}.")

        self.rig = rig
        self.control = control
        self.image_size = int(image_size)
        self.render_mode = render_mode
        self.tactile_shape = _checked_shape(tactile_shape)
        self._sizes = Sizes(
            image_shape=(self.image_size, self.image_size),
            tactile_shape=self.tactile_shape,
            state_size=rig.state_size,
        )
        self.steps_per_frame = int(cmd.ACTION_HZ // camera_hz)
        self.action_space = actions.action_space(control)
        spaces: Any = {
            name: sensor_space(name, image_size, self.tactile_shape, rig.state_size) for name in self.sensors
        }
        self.observation_space: Any = gymnasium.spaces.Dict(spaces)
        self._settings = (grip_force, stiffness, stiffness, rotational_stiffness)
        self._steps = 0
        self.over = True
        self._begun = False
        self._frames: Observation = {}
        options = changed_options(
            WrenchEnv,
            camera_hz=camera_hz,
            stiffness=stiffness,
            rotational_stiffness=rotational_stiffness,
            grip_force=grip_force,
        )
        self.setup = Setup(shapes={name: space.shape for name, space in spaces.items()}, options=options)
        setattr(self.action_space, SETUP_ATTRIBUTE, self.setup)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict]:
        """Starts an episode, at rest and with the sensors tared.

        Args:
            seed: Chooses the episode. Without one, it follows from the last seed that was given.
            options: With `{"twin": True}`, the episode is the seed's twin: only its hidden state is drawn anew.

        Returns:
            The first observation, a dict with a new array for each sensor, and the info. That holds `instruction`,
            `score`, `is_success`, `failure` and `peak_force` in N.

        Raises:
            InputError: If an option is unknown, or a twin is asked of a task that hides nothing.
        """
        twin = asks_for_twin(options, self.rig)
        super().reset(seed=seed)
        self.over = True  # until the rig is ready, so that a reset which was cut short cannot be stepped
        self.rig.reset(int(self.np_random.integers(2**63)) if seed is None else seed, twin)
        self.rig.command[FIXED_SETTINGS] = self._settings
        self._steps = 0
        self._begun = True
        observation = self._observe()
        self.over = False
        return observation, self._info(Verdict(), "")

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict]:
        """Runs the rig for 50 ms.

        Args:
            action: In delta control, (7,) in [-1, 1]: a translation of up to 1 cm and a rotation of up to 0.05 rad in
                base axes, and a change of width of up to 1 cm. In target control, (23,) as from `target_action`.

        Returns:
            The observation, the reward, whether a success or a failure has ended the episode, whether the step limit
            has, and the info. At the step limit, `info["failure"]` says what was still missing.

        Raises:
            InputError: If the action is malformed.
            gymnasium.error.ResetNeeded: If no episode is running.
        """
        if self.over:
            raise gymnasium.error.ResetNeeded("The episode is over or has not begun: call reset() first.")
        rig = self.rig
        try:
            command = actions.to_command(action, self.control, rig.command, rig.proprio)
        except InputError:
            rig.abort("bad_action")
            raise
        verdict = rig.step(command)
        self._steps += 1
        terminated = verdict.score == 1.0 or verdict.failure != ""
        truncated = not terminated and self._steps >= rig.max_steps
        self.over = terminated or truncated
        info = self._info(verdict, verdict.shortfall if truncated else verdict.failure)
        return self._observe(), verdict.reward, terminated, truncated, info

    def render(self) -> Any:
        """Draws the external view, with shadows and anti-aliasing.

        Returns:
            A (360, 480, 3) `uint8` RGB image.

        Raises:
            gymnasium.error.ResetNeeded: If there has been no reset.
        """
        if not self._begun:
            raise gymnasium.error.ResetNeeded("There is nothing to render yet: call reset() first.")
        return self.rig.render()

    def close(self) -> None:
        """Closes the rig, which on hardware releases its devices."""
        self.rig.close()

    def get_state(self) -> dict[str, Any]:
        """Takes a snapshot of the episode.

        Returns:
            A copy from which `set_state` continues exactly, noise and later resets included.

        Raises:
            InputError: If the rig is a real one.
        """
        own = copy.deepcopy((self._steps, self.over, self._frames, self.np_random))
        return {"rig": self.rig.get_state(), "env": own}

    def set_state(self, state: dict[str, Any]) -> None:
        """Continues from a snapshot.

        Args:
            state: What `get_state` returned, in this env or in one with other sensors or control settings.

        Raises:
            InputError: If the snapshot is of another task, physics rate, delay or encoders, or the rig is a real one.
        """
        self.rig.set_state(state["rig"])
        self._begun = True
        self._steps, self.over, self._frames, self.np_random = copy.deepcopy(state["env"])
        if self.control == "delta":
            self.rig.command[FIXED_SETTINGS] = self._settings
        for name in self.sensors:  # the snapshot may come from an env with other cameras
            if name in CAMERAS and np.shape(self._frames.get(name)) != self.observation_space[name].shape:
                self._frames[name] = DECLARED[name].read(self.rig, self._sizes)

    def _observe(self) -> Observation:
        observation = {}
        for name in self.sensors:
            read = DECLARED[name].read
            if name in CAMERAS:
                if self._steps % self.steps_per_frame == 0:
                    self._frames[name] = read(self.rig, self._sizes)
                observation[name] = self._frames[name].copy()
            else:
                observation[name] = read(self.rig, self._sizes)
        return observation

    def _info(self, verdict: Verdict, failure: str) -> dict[str, Any]:
        return {
            "instruction": self.rig.instruction,
            "score": verdict.score,
            "is_success": verdict.score == 1.0,
            "failure": failure,
            "peak_force": self.rig.peak_force,
        }


def check_reset_options(options: object, known: Sequence[str] = ()) -> None:
    """Refuses options of a reset that would have no effect.

    Args:
        options: What the caller passed.
        known: The keys that this kind of env understands.

    Raises:
        InputError: If `options` is neither None nor a dict of known keys.
    """
    if options is None:
        return
    if not isinstance(options, Mapping):
        raise InputError(f"The options of a reset must be a dict, and this {type(options).__name__} is not.")
    for name in options:
        if name not in known:
            takes = f"only {', '.join(known)}" if known else "none"
            raise InputError(f"Unknown reset option {name!r}. A reset takes {takes}; give options when making the env.")


def asks_for_twin(options: Any, rig: Rig, also_known: Sequence[str] = ()) -> bool:
    """Checks the options of a rig's reset as `check_reset_options` does, and returns their value of "twin"."""
    check_reset_options(options, known=["twin", *also_known])
    twin = (options or {}).get("twin", False)
    if not isinstance(twin, bool | np.bool_):
        raise InputError(f"The reset option twin is {twin!r}. Valid choices: True, False.")
    if twin and not rig.has_twins:
        raise InputError("Only a simulated task that draws a hidden state in `hide` has twins.")
    return bool(twin)


def changed_options(maker: Callable, **values: Any) -> dict[str, Any]:
    """Leaves out the options that are at their defaults.

    Args:
        maker: The function or class that takes the options.
        values: The values that it was given.

    Returns:
        Those that differ from the defaults in its signature.
    """
    parameters = inspect.signature(maker).parameters
    return {name: value for name, value in values.items() if value != parameters[name].default}


def option_names(maker: Callable) -> list[str]:
    """Returns the names of the options of a `make_env`, and then of those that it passes on to `WrenchEnv`."""
    own = [name for name in inspect.signature(maker).parameters if name != "options"]
    passed_on = [name for name in inspect.signature(WrenchEnv).parameters if name != "rig"]
    return own + passed_on


def _checked_shape(shape: Any) -> tuple[int, int]:
    match tuple(shape) if isinstance(shape, Sequence | np.ndarray) else shape:
        case (int() | np.integer() as rows, int() | np.integer() as columns):
            if 1 <= rows <= MAX_TACTILE_SHAPE[0] and 1 <= columns <= MAX_TACTILE_SHAPE[1]:
                return int(rows), int(columns)
    raise InputError(f"tactile_shape is {shape!r}; it must be (rows, columns), from (1, 1) to {MAX_TACTILE_SHAPE}.")
