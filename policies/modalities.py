"""The sense that MuSe gains: each finger's wrench, or in its place a tactile depth map or the arm's deflection."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.deflection import Deflection
from wrenchbench.controllers.frames import rotation_from_6d, rotation_vector
from wrenchbench.demonstrations.episode import Episode
from wrenchbench.envs.sensors import SAMPLES

LEVER = 0.05  # m, to weigh torques against forces
GEL_COMPLIANCE = 6e-5  # m/N, on a flat object

# Takes each observation of an episode with the target action that led to it, which is None at first, and gives a row.
Follower = Callable[[Mapping[str, np.ndarray], np.ndarray | None], np.ndarray]


class Modality(ABC):
    """A sense of the fingers, which a network reads and predicts.

    Attributes:
        sensor: The name of the observation.
        predictor: The name of the method by which a policy predicts it.
        shape: Each finger's samples in a step, and their channels.
        to_newtons: What one unit of each channel is worth, in newtons.
        env_kwargs: The options that make an env give the observation in this shape.
    """

    sensor: str
    predictor: str
    shape: tuple[int, int]
    to_newtons: list[float]
    env_kwargs: dict[str, Any]

    @abstractmethod
    def readings(self, observed: np.ndarray) -> np.ndarray:
        """Arranges the sensor's observations as (..., 2, samples, channels)."""

    @abstractmethod
    def net(self, fingers: np.ndarray) -> np.ndarray:
        """Returns what is left of (2, ..., channels) without the squeeze."""

    @abstractmethod
    def distance(self, miss: np.ndarray) -> np.ndarray:
        """Returns the size of each error in (..., channels)."""

    def rows(self, observed: np.ndarray) -> np.ndarray:
        """Arranges the sensor's observations as (..., samples, 2 × channels)."""
        readings = self.readings(observed)
        return np.concatenate((readings[..., 0, :, :], readings[..., 1, :, :]), axis=-1)

    @property
    def streams(self) -> tuple[str, ...]:
        """Those of an episode that `recorded` reads."""
        return (self.sensor,)

    def recorded(self, episode: Episode) -> np.ndarray:
        """Returns the `rows` of each of a stored episode's observations."""
        return self.rows(episode.at(self.sensor, np.s_[:], self.env_kwargs.get("tactile_shape")))

    def follower(self) -> Follower:
        """Returns what gives the same rows during one episode, step by step."""
        return self._follow

    def _follow(self, observation: Mapping[str, np.ndarray], command: np.ndarray | None) -> np.ndarray:
        return self.rows(observation[self.sensor])


class Wrenches(Modality):
    """Each finger's force and torque, in N and N·m."""

    sensor = "finger_wrench"
    predictor = "predict_wrench"

    def __init__(self) -> None:
        self.shape = (SAMPLES, 6)
        self.to_newtons = [1.0, 1.0, 1.0, 1 / LEVER, 1 / LEVER, 1 / LEVER]
        self.env_kwargs = {}

    def readings(self, observed: np.ndarray) -> np.ndarray:
        """Returns the observations, which have that shape already."""
        return observed

    def net(self, fingers: np.ndarray) -> np.ndarray:
        """Adds the two fingers' wrenches."""
        return fingers.sum(axis=0)

    def distance(self, miss: np.ndarray) -> np.ndarray:
        """Returns the L2 norm over all six channels."""
        return np.linalg.norm(miss, axis=-1)


class Depths(Modality):
    """Each finger's tactile depth map in metres, with a channel for each pixel."""

    sensor = "tactile_depth"
    predictor = "predict_depth"

    def __init__(self, tactile_shape: tuple[int, int]) -> None:
        pixels = math.prod(tactile_shape)
        self.shape = (1, pixels)
        self.to_newtons = [1 / (GEL_COMPLIANCE * math.sqrt(pixels))] * pixels
        self.env_kwargs = {"tactile_shape": tactile_shape}

    def readings(self, observed: np.ndarray) -> np.ndarray:
        """Flattens each map into one sample."""
        return observed.reshape(*observed.shape[:-2], *self.shape)

    def net(self, fingers: np.ndarray) -> np.ndarray:
        """Takes the mirrored right map from the left one."""
        left, right = fingers.reshape(*fingers.shape[:-1], *self.env_kwargs["tactile_shape"])
        return (left - right[..., ::-1]).reshape(fingers.shape[1:])

    def distance(self, miss: np.ndarray) -> np.ndarray:
        """Returns the root mean square over the pixels, in micrometres."""
        return 1e6 * np.sqrt(np.square(miss).mean(axis=-1))


class Deflections(Wrenches):
    """What a policy without force sensors can know of force, from its own commands and the poses that followed.

    In one finger's place is the wrench that the admittance must have felt. In the other's is the lead of the commanded
    pose over the measured one, as the wrench of a spring of the usual stiffness. Both are in tool axes, once a step.
    """

    sensor = "proprio"

    def __init__(self) -> None:
        super().__init__()
        self.shape = (1, 6)

    @property
    def streams(self) -> tuple[str, ...]:
        """The poses and the commands."""
        return ("proprio", "command")

    def recorded(self, episode: Episode) -> np.ndarray:
        """Follows a stored episode."""
        follow = self.follower()
        steps = zip(episode.streams["proprio"], (None, *episode.streams["command"]), strict=True)
        return np.array([follow({"proprio": proprio}, command) for proprio, command in steps])

    def follower(self) -> Follower:
        """Returns a follower with an estimate of its own."""
        return _DeflectionFollower()


class _DeflectionFollower:
    _deflection: Deflection

    def __call__(self, observation: Mapping[str, np.ndarray], command: np.ndarray | None) -> np.ndarray:
        proprio = observation["proprio"].astype(float)
        if command is None:
            self._deflection = Deflection(proprio)
            return np.zeros((1, 12))
        command = command.astype(float)
        to_tool = rotation_from_6d(proprio[cmd.ROTATION : cmd.WIDTH]).T
        shift = to_tool @ (command[: cmd.ROTATION] - proprio[: cmd.ROTATION])
        turn = rotation_vector(to_tool @ rotation_from_6d(command[cmd.ROTATION : cmd.WIDTH]))
        implied = self._deflection.wrench(command, proprio)
        return np.concatenate((implied, cmd.DEFAULT_STIFFNESS * shift, cmd.DEFAULT_ROTATIONAL_STIFFNESS * turn))[None]


WRENCHES = Wrenches()
DEFLECTIONS = Deflections()
