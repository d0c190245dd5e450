"""The one Gymnasium env, over any rig."""

import copy
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.envs import actions
from wrenchbench.envs.errors import InputError, check_choice
from wrenchbench.envs.rig import Rig, Verdict
from wrenchbench.envs.sensors import (
    CAMERAS,
    DEFAULT_SENSORS,
    MAX_TACTILE_SHAPE,
    SENSORS,
    STREAMS,
    TACTILE,
    TACTILE_SHAPE,
    read_stream,
    sensor_space,
)

Observation = dict[str, np.ndarray]
CAMERA_RATES = (1, 2, 4, 5, 10, 20)
MAX_IMAGE_SIZE = 2048
FIXED_SETTINGS = [cmd.GRIP_FORCE, cmd.SOFT, cmd.STIFF, cmd.ROTATIONAL]  # of a command, in delta control


class WrenchEnv(gymnasium.Env[Observation, np.ndarray]):
    """Checks actions, drives a rig at 20 Hz and gathers the observations that were asked for.

    Args:
        stiffness, rotational_stiffness, grip_force: The fixed settings of `control="delta"`.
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

        self.rig, self.control, self.image_size, self.render_mode = rig, control, int(image_size), render_mode
        self.tactile_shape = _checked_shape(tactile_shape)
        self.steps_per_frame = int(cmd.ACTION_HZ // camera_hz)
        self.action_space = actions.action_space(control)
        spaces: Any = {
            name: sensor_space(name, image_size, self.tactile_shape, rig.state_size) for name in self.sensors
        }
        self.observation_space: Any = gymnasium.spaces.Dict(spaces)
        self._settings = (grip_force, stiffness, stiffness, rotational_stiffness)
        self._steps = 0
        self._over, self._begun = True, False
        self._frames: Observation = {}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict]:
        super().reset(seed=seed)
        self.rig.reset(int(self.np_random.integers(2**63)) if seed is None else seed)
        self.rig.command[FIXED_SETTINGS] = self._settings
        self._steps, self._over, self._begun = 0, False, True
        return self._observe(), self._info(Verdict(), "")

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict]:
        if self._over:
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
        self._over = terminated or truncated
        info = self._info(verdict, verdict.shortfall if truncated else verdict.failure)
        return self._observe(), verdict.reward, terminated, truncated, info

    def render(self) -> Any:
        """The external view, with shadows and anti-aliasing."""
        if not self._begun:
            raise gymnasium.error.ResetNeeded("There is nothing to render yet: call reset() first.")
        return self.rig.render()

    def close(self) -> None:
        self.rig.close()

    def get_state(self) -> dict[str, Any]:
        """A snapshot from which `set_state` continues exactly, noise and later resets included."""
        own = copy.deepcopy((self._steps, self._over, self._frames, self.np_random))
        return {"rig": self.rig.get_state(), "env": own}

    def set_state(self, state: dict[str, Any]) -> None:
        self.rig.set_state(state["rig"])
        self._begun = True
        self._steps, self._over, self._frames, self.np_random = copy.deepcopy(state["env"])
        if self.control == "delta":
            self.rig.command[FIXED_SETTINGS] = self._settings
        for name in self.sensors:  # the snapshot may come from an env with other cameras
            if name in CAMERAS and len(self._frames.get(name, ())) != self.image_size:
                self._frames[name] = self.rig.frame(CAMERAS[name], self.image_size)

    def _observe(self) -> Observation:
        observation = {}
        for name in self.sensors:
            if name in STREAMS:
                observation[name] = read_stream(name, self.rig.samples)
            elif name == "proprio":
                observation[name] = self.rig.proprio.astype(np.float32)
            elif name in CAMERAS:
                if self._steps % self.steps_per_frame == 0:
                    self._frames[name] = self.rig.frame(CAMERAS[name], self.image_size)
                observation[name] = self._frames[name].copy()
            elif name in TACTILE:
                observation[name] = self.rig.touch(name, *self.tactile_shape)
            else:
                observation[name] = self.rig.privileged_state().astype(np.float32)
        return observation

    def _info(self, verdict: Verdict, failure: str) -> dict[str, Any]:
        return {
            "instruction": self.rig.instruction,
            "score": verdict.score,
            "is_success": verdict.score == 1.0,
            "failure": failure,
            "peak_force": self.rig.peak_force,
        }


def _checked_shape(shape: Any) -> tuple[int, int]:
    match tuple(shape) if isinstance(shape, Sequence | np.ndarray) else shape:
        case (int() | np.integer() as rows, int() | np.integer() as columns):
            if 1 <= rows <= MAX_TACTILE_SHAPE[0] and 1 <= columns <= MAX_TACTILE_SHAPE[1]:
                return int(rows), int(columns)
    raise InputError(f"tactile_shape is {shape!r}; it must be (rows, columns), from (1, 1) to {MAX_TACTILE_SHAPE}.")
