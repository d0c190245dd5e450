"""Stable-Baselines3's models as policies. Nothing here imports it."""

from typing import Any

import numpy as np

from wrenchbench.envs.actions import ENTRIES
from wrenchbench.envs.errors import InputError, check_choice
from wrenchbench.envs.sensors import CAMERAS, SENSORS, SHAPES, TACTILE

FIXED_OPTIONS = ("stiffness", "rotational_stiffness", "grip_force", "camera_hz", "wrench_source")


def is_model(source: object) -> bool:
    return all(hasattr(source, name) for name in ("predict", "policy", "get_vec_normalize_env"))


class Agent:
    """A model's mean action, on observations that are stacked and normalised as they were in training.

    The sensors, their sizes, the control mode and the depth of a `VecFrameStack` follow from the model's spaces. The
    env's other options and a `VecNormalize` come from the env that the model holds. A loaded model has none, so give
    them here if they were not the defaults.
    """

    def __init__(self, model: Any, normalizer: Any = None, **env_kwargs: Any) -> None:
        if not hasattr(model.observation_space, "spaces"):
            raise InputError("This model does not observe a dict of sensors. Train it with 'MultiInputPolicy'.")
        self.network, self.normalizer = model.policy, normalizer or model.get_vec_normalize_env()
        if self.normalizer is None and getattr(model, "_last_original_obs", None) is not None:
            raise InputError(
                "This model was trained under a VecNormalize. Pass Agent(model, normalizer), with that one."
            )
        shapes = {name: space.shape for name, space in model.observation_space.spaces.items()}
        for name in shapes:
            check_choice("sensor", name, SENSORS)
        self.depth = _stack_depth(shapes)
        control = next(name for name, entries in ENTRIES.items() if (len(entries),) == model.action_space.shape)
        self.env_kwargs: dict[str, Any] = {"sensors": tuple(shapes), "control": control}
        for name, shape in shapes.items():
            if name in CAMERAS:
                self.env_kwargs["image_size"] = shape[1]
            elif name in TACTILE:
                self.env_kwargs["tactile_shape"] = (shape[1], shape[2] // (self.depth if len(shape) == 3 else 1))
        spec = model.get_env() and model.get_env().get_attr("spec", 0)[0]
        self.env_kwargs |= {name: spec.kwargs[name] for name in FIXED_OPTIONS if spec and name in spec.kwargs}
        self.env_kwargs |= env_kwargs

    def reset(self, instruction: str, seed: int = 0) -> None:
        self._history: list[dict[str, np.ndarray]] = []

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        newest = {name: observation[name] for name in self.network.observation_space}
        before_stacking = self.normalizer and all(
            space.shape == newest[name].shape for name, space in self.normalizer.observation_space.items()
        )
        if before_stacking:
            newest = self.normalizer.normalize_obs(newest)
        blank = {name: np.zeros_like(value) for name, value in newest.items()}
        self._history = [*(self._history or [blank] * self.depth)[1:], newest]
        seen = {name: np.concatenate([step[name] for step in self._history], axis=-1) for name in newest}
        if self.normalizer and not before_stacking:
            seen = self.normalizer.normalize_obs(seen)
        return self.network.predict(seen, deterministic=True)[0]


def _stack_depth(shapes: dict[str, tuple[int, ...]]) -> int:
    """Steps are stacked along a sensor's last axis, which comes first in a model's camera images."""
    for name, shape in shapes.items():
        if name in SHAPES:
            return shape[-1] // SHAPES[name][-1]
        if name in CAMERAS or name == "tactile_rgb":
            return (min(shape) if name in CAMERAS else shape[-1]) // 3
    return 1
