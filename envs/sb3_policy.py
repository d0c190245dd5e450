"""Stable-Baselines3's models as policies. Nothing here imports it."""

import math
import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.envs import actions
from wrenchbench.envs.env import SETUP_ATTRIBUTE, Setup
from wrenchbench.envs.policy import TEST_OPTIONS
from wrenchbench.envs.sensors import CAMERAS, DECLARED, SENSORS, TACTILE

Shape = tuple[int, ...]


def is_model(source: object) -> bool:
    """Tells whether `source` looks like a model of Stable-Baselines3."""
    return all(hasattr(source, name) for name in ("predict", "policy", "get_vec_normalize_env"))


class Agent:
    """A policy that takes a model's mean action, on observations that are stacked and normalised as in training.

    The sensors, the control mode, the env's other options and the depth of a `VecFrameStack` follow from the model,
    also once it has been saved and loaded.

    Args:
        model: One of Stable-Baselines3's, with a `MultiInputPolicy`.
        normalizer: The `VecNormalize` that it was trained under, if the model no longer holds its env.
        frame_stack: The depth of its `VecFrameStack`, or 1 for none. Only a model with no record of its env needs it.
        env_kwargs: Options of the env, which take the place of the recorded ones.

    Attributes:
        env_kwargs: The options of the env in which to score the model. They leave out those that define the test.
        depth: How many steps the model sees at once.

    Raises:
        InputError: If the model's spaces are not an env's own, or how it was trained cannot be known.
    """

    def __init__(self, model: Any, normalizer: Any = None, frame_stack: int | None = None, **env_kwargs: Any) -> None:
        if not hasattr(model.observation_space, "spaces"):
            raise InputError("This model does not observe a dict of sensors. Train it with 'MultiInputPolicy'.")
        self.network = model.policy
        self.normalizer = normalizer or model.get_vec_normalize_env()
        if self.normalizer is None and getattr(model, "_last_original_obs", None) is not None:
            raise InputError(
                "This model was trained under a VecNormalize. Pass Agent(model, normalizer), with that one."
            )
        if frame_stack is not None and not (isinstance(frame_stack, int | np.integer) and frame_stack >= 1):
            raise InputError(f"frame_stack is {frame_stack!r}; it must be a whole number of at least 1.")
        stacked = {name: space.shape for name, space in model.observation_space.spaces.items()}
        for name in stacked:
            check_choice("sensor", name, SENSORS)
        self.env_kwargs: dict[str, Any] = {"sensors": tuple(stacked), "control": _control(model.action_space)}

        if setups := _setups(model):
            shapes = {name: setups[0]["shapes"].get(name, ()) for name in stacked}
        else:
            shapes = _unrecorded_shapes(stacked, frame_stack, env_kwargs)
            if not (env_kwargs or frame_stack):
                warnings.warn(
                    "This model has no record of the env that it was trained in, and is scored with the default "
                    "options. If it had others, pass Agent(model, normalizer, **options).",
                    stacklevel=2,
                )
        self.depth = frame_stack or max(math.prod(stacked[name]) // math.prod(shapes[name]) for name in stacked)
        self._axes = {name: _stack_axis(name, shapes[name], stacked[name], self.depth) for name in stacked}
        for name, shape in shapes.items():
            if name in CAMERAS:
                self.env_kwargs["image_size"] = shape[1]
            elif name in TACTILE:
                self.env_kwargs["tactile_shape"] = shape[1:3]
        self.env_kwargs |= _common_options(setups, given=env_kwargs)
        self.env_kwargs |= {name: value for name, value in env_kwargs.items() if name not in (*TEST_OPTIONS, "threads")}
        self._normalizes_first = self.normalizer is not None and all(
            math.prod(self.normalizer.observation_space[name].shape) == math.prod(shapes[name]) for name in shapes
        )

    def reset(self, instruction: str, seed: int = 0) -> None:
        """Empties the stack of observations. The model reads neither the instruction nor the seed."""
        self._history: list[dict[str, np.ndarray]] = []

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        """Returns the model's mean action, (7,) or (23,), for one step's observation as the env gave it."""
        newest = {name: observation[name] for name in self._axes}
        if self._normalizes_first:
            newest = self.normalizer.normalize_obs(newest)
        blank = {name: np.zeros_like(value) for name, value in newest.items()}
        earlier = self._history or [blank] * self.depth
        self._history = [*earlier[1:], newest]
        seen = {name: np.concatenate([step[name] for step in self._history], axis) for name, axis in self._axes.items()}
        if self.normalizer is not None and not self._normalizes_first:
            seen = self.normalizer.normalize_obs(seen)
        action, _ = self.network.predict(seen, deterministic=True)
        return action


def _control(space: Any) -> str:
    for control in actions.ENTRIES:
        if space == actions.action_space(control):
            return control
    raise InputError(
        "This model's actions are those of a wrapper, and not the env's own. "
        "Score a policy whose act(observation) converts them as the wrapper does."
    )


def _setups(model: Any) -> list[Setup]:
    """Returns the setups of the env that the model was built on, and of the envs that it holds now."""
    setups = [getattr(model.action_space, SETUP_ATTRIBUTE, None)]
    if (envs := model.get_env()) is not None:
        setups.append(getattr(envs.action_space, SETUP_ATTRIBUTE, None))
        with suppress(OSError, EOFError):  # the envs' processes may have been closed
            if envs.has_attr("setup"):
                setups += envs.get_attr("setup")
    return [setup for setup in setups if isinstance(setup, dict)]  # type: ignore[misc]


def _common_options(setups: list[Setup], given: dict[str, Any]) -> dict[str, Any]:
    common = {}
    for name in sorted({name for setup in setups for name in setup["options"]} - set(given)):
        values: list[Any] = [setup["options"].get(name) for setup in setups]
        first, *others = (getattr(value, "parameters", value) for value in values)  # an estimator is its parameters
        if not all(np.array_equal(first, other) for other in others):
            raise InputError(f"This model's envs differ in {name}. Choose one with Agent(model, {name}=...).")
        common[name] = values[0]
    return common


def _stack_axis(name: str, shape: Shape, stacked: Shape, depth: int) -> int:
    """Returns the axis along which `depth` observations make the model's input, whose channels may come first."""
    axes = (-1, 0) if shape else ()
    for axis in axes:
        sizes = list(shape)
        sizes[axis] *= depth
        if stacked == tuple(sizes) or (name in CAMERAS and stacked == (sizes[2], *sizes[:2])):
            return axis
    raise InputError(f"This model takes {name} of shape {stacked}, which is no VecFrameStack of {depth} times {shape}.")


def _unrecorded_shapes(stacked: dict[str, Shape], depth: int | None, options: dict[str, Any]) -> dict[str, Shape]:
    """Returns the sensors' own shapes, if steps were stacked along the last axis, as they are by default."""
    shapes = {
        name: (*shape[1:], shape[0]) if _channels_first(name, shape) else shape for name, shape in stacked.items()
    }
    last_sizes = {name: sensor.shape[-1] for name, sensor in DECLARED.items() if sensor.shape}
    if "tactile_shape" in options:
        last_sizes["tactile_depth"] = options["tactile_shape"][-1]
    depths = [shape[-1] // last_sizes[name] for name, shape in shapes.items() if name in last_sizes]
    if "state" in shapes:  # if that was stacked after all, the model refuses an observation of one step
        depths.append(1)
    if not (depth or depths):
        raise InputError("This model's frame stack cannot be told from its sensors. Pass frame_stack=, or 1 for none.")
    depth = depth or max(depths)
    return {name: (*shape[:-1], last_sizes.get(name, max(shape[-1] // depth, 1))) for name, shape in shapes.items()}


def _channels_first(name: str, shape: Shape) -> bool:
    """Tells whether a camera's channels come first. Images are square, so the odd side is the channels."""
    return name in CAMERAS and shape[0] != shape[1]
