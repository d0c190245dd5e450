"""Stable-Baselines3: a `VecEnv` on the native vector env, and features of wrench histories and touch."""

import math
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import Tensor, nn

from wrenchbench.common.errors import needing_extra
from wrenchbench.envs.env import check_reset_options
from wrenchbench.envs.registry import env_id
from wrenchbench.envs.sb3_policy import Agent
from wrenchbench.envs.sensors import CAMERAS, SAMPLES, SHAPES, TACTILE
from wrenchbench.envs.vector import stacked
from wrenchbench.policies.modalities import LEVER

with needing_extra("rl", "wrenchbench.sb3"):
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
    from stable_baselines3.common.vec_env import VecEnv

__all__ = ["Agent", "FeelExtractor", "WrenchVecEnv"]

FORCE_KNEE = 2.0  # N, where the scaling of a force turns from linear to logarithmic
DEPTH_UNIT = 0.001  # m, of a gel's indentation
FEATURE_MAPS = 16  # of each convolution
GRID = 4  # cells along a side of an image's last feature map


class WrenchVecEnv(VecEnv):
    """A `VecEnv` of one task, on the native vector env.

    A finished episode's info has `episode`, as from a `Monitor`, so that returns and success rates are logged.

    Args:
        task: One of `wrenchbench.tasks()`, or a user's `module:Class` or `file.py:Class`.
        n_envs: How many envs to run.
        options: Those of `gymnasium.make_vec`, such as `sensors` and `threads`.

    Attributes:
        vector: The native vector env.

    Raises:
        InputError: If the task or an option cannot be used.
    """

    def __init__(self, task: str, n_envs: int = 16, **options: Any) -> None:
        vector: Any = gymnasium.make_vec(env_id(task), n_envs, autoreset_mode="SameStep", **options)
        self.vector = vector
        super().__init__(n_envs, self.vector.single_observation_space, self.vector.single_action_space)

    def reset(self) -> Any:
        """Starts an episode in every env, and returns the observations with a first axis of `n_envs`."""
        options = self._options
        self._reset_options()
        for each in options:
            check_reset_options(each)
        outcomes = self.vector.reset_each(self._seeds, np.ones(self.num_envs, bool))
        self._reset_seeds()
        observations, _, _, _, infos = zip(*outcomes, strict=True)
        self.reset_infos = list(infos)
        return stacked(observations)

    def step_async(self, actions: np.ndarray) -> None:
        """Keeps the actions, (n_envs, 7) or (n_envs, 23), for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> Any:
        """Steps every env, and resets those whose episodes end.

        Returns:
            The observations, the rewards, the dones and a list of infos. Where an episode has ended, the observation
            is the next one's first, and the info holds `terminal_observation`.

        Raises:
            InputError: If any action is malformed. No env moves then.
        """
        observations, rewards, terminated, truncated, found = zip(*self.vector.step_each(self._actions), strict=True)
        dones = np.logical_or(terminated, truncated)
        infos = list(found)
        for index in np.flatnonzero(dones):
            info = infos[index]
            self.reset_infos[index] = info
            episode_return, length = self.vector.last_episodes[index]
            infos[index] = info.pop("final_info") | {
                "terminal_observation": info.pop("final_obs"),
                "TimeLimit.truncated": truncated[index],
                "episode": {"r": episode_return, "l": length},
            }
        return stacked(observations), np.array(rewards, np.float32), dones, infos

    def close(self) -> None:
        """Ends the vector env's threads."""
        self.vector.close()

    def get_images(self) -> Sequence[np.ndarray]:
        """Returns each env's external view, (360, 480, 3) `uint8`."""
        return self.vector.render()

    def get_attr(self, attr_name: str, indices: Any = None) -> list:
        """Returns an attribute of the envs at `indices`, or of all."""
        return [getattr(env, attr_name) for env in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Sets an attribute of the envs at `indices`, or of all."""
        for env in self._chosen(indices):
            setattr(env, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> list:
        """Calls a method of the envs at `indices`, or of all, and returns their results."""
        return [method(*arguments, **keywords) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """Returns False for each env, since the single envs have no wrappers."""
        return [False for _ in self._chosen(indices)]

    def _chosen(self, indices: Any) -> list:
        return [self.vector.envs[index] for index in self._get_indices(indices)]


class FeelExtractor(BaseFeaturesExtractor):
    """A features extractor that encodes wrench histories, touch and cameras, and passes the other sensors on.

    It scales wrenches, touch and images itself, so give a `VecNormalize` only the other keys. Under a `VecFrameStack`,
    a history is that many steps long.

    Args:
        observation_space: The env's, which Stable-Baselines3 passes in.
        width: How many features each wrench history, pair of gels and camera gives.
    """

    def __init__(self, observation_space: gymnasium.spaces.Dict, width: int = 32) -> None:
        shapes: dict[str, Any] = {name: space.shape for name, space in observation_space.items()}
        felt = [name for name in shapes if name.endswith("_wrench") or name in (*TACTILE, *CAMERAS)]
        features = sum(width if name in felt else math.prod(shapes[name]) for name in shapes)
        super().__init__(observation_space, features)
        self.encoders = nn.ModuleDict({name: nn.Flatten() for name in shapes})
        for name in felt:
            encoder = _History if name in SHAPES else _Image
            self.encoders[name] = encoder(name, shapes[name], width)

    def forward(self, observations: dict[str, Tensor]) -> Tensor:
        """Returns the features of a batch of observations, (batch, features_dim)."""
        return torch.cat([encode(observations[name]) for name, encode in self.encoders.items()], dim=1)


class _History(nn.Module):
    """Encodes each step's mean and trend.

    The fingers are read as their sum and their difference, or the squeeze would drown the rest.
    """

    filters: Tensor
    scale: Tensor

    def __init__(self, name: str, shape: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.fingers = name == "finger_wrench"
        ramp = torch.linspace(-1.0, 1.0, SAMPLES)
        mean = torch.ones(SAMPLES) / SAMPLES
        trend = ramp / ramp.square().sum()
        self.register_buffer("filters", torch.stack((mean, trend)))
        to_newtons = torch.tensor([1.0] * 3 + [1 / LEVER] * 3)
        stacked_steps = shape[-1] // 6
        self.register_buffer("scale", to_newtons.tile(stacked_steps) / FORCE_KNEE)
        self.mix = nn.Linear(2 * math.prod(shape) // SAMPLES, width)

    def forward(self, samples: Tensor) -> Tensor:
        if self.fingers:
            samples = torch.stack((samples[:, 0] + samples[:, 1], samples[:, 0] - samples[:, 1]), dim=1)
        return self.mix((self.filters @ samples * self.scale).asinh().flatten(1)).tanh()


class _Image(nn.Module):
    """A small convolutional network. Both gels go in as channels of one image."""

    def __init__(self, name: str, shape: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.name = name
        planes = self._planes(torch.zeros(1, *shape)).shape[1]
        self.net = nn.Sequential(
            nn.Conv2d(planes, FEATURE_MAPS, kernel_size=5, stride=4, padding=2),
            nn.ReLU(),
            nn.Conv2d(FEATURE_MAPS, FEATURE_MAPS, kernel_size=3, stride=2, padding=1),
            nn.ReLU(),
            nn.AdaptiveAvgPool2d(GRID),
            nn.Flatten(),
            nn.Linear(FEATURE_MAPS * GRID**2, width),
            nn.Tanh(),
        )

    def forward(self, images: Tensor) -> Tensor:
        return self.net(self._planes(images))

    def _planes(self, images: Tensor) -> Tensor:
        if self.name == "tactile_rgb":
            return images.movedim(4, 2).flatten(1, 2) / 127.5 - 1.0
        return images / DEPTH_UNIT if self.name == "tactile_depth" else images
