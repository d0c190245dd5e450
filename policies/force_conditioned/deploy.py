"""A predicted pose and wrench as the admittance controller's setpoint."""

from collections import deque

import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.envs.actions import TARGET_HIGH, TARGET_LOW
from wrenchbench.policies.config import HORIZON, Deployment
from wrenchbench.policies.deployment.chunked import ChunkedPolicy, Observation, remember
from wrenchbench.policies.deployment.commands import to_commands
from wrenchbench.policies.deployment.runtime import Runner
from wrenchbench.policies.force_conditioned.config import MOVE_SIZE, OBSERVED_STEPS, POSE_SIZE
from wrenchbench.policies.force_conditioned.network import Conditioned


def state_of(proprio: np.ndarray, wrist_wrench: np.ndarray | None) -> np.ndarray:
    """A step's pose and mean wrench, or those of many steps."""
    felt = [] if wrist_wrench is None else [wrist_wrench.mean(axis=-2)]
    return np.concatenate((proprio[..., :POSE_SIZE], *felt), axis=-1, dtype=np.float32)


class ConditionedPolicy(ChunkedPolicy):
    """Decides from the last two steps' frames, poses and wrenches, and keeps the hand closed."""

    def __init__(self, network: Conditioned, settings: Deployment) -> None:
        self._predict = Runner(network, "forward", steps=settings.denoising_steps)
        super().__init__(network, settings, network.config.env_kwargs(), [self._predict])

    def begin(self, instruction: str) -> None:
        self._images: deque[np.ndarray] = deque(maxlen=OBSERVED_STEPS)
        self._states: deque[np.ndarray] = deque(maxlen=OBSERVED_STEPS)

    def observe(self, observation: Observation) -> None:
        config = self.network.config
        wrench = observation["wrist_wrench"] if config.force else None
        remember(self._images, observation[config.camera].copy())
        remember(self._states, state_of(observation["proprio"], wrench))

    def decide(self, observation: Observation) -> list[np.ndarray]:
        config = self.network.config
        proprio = observation["proprio"].astype(float)
        noise = self.settings.temperature * self.rng.standard_normal((HORIZON, config.action_size), np.float32)
        (chunks,) = self._predict(np.array(self._images)[None], np.array(self._states)[None], noise[None])
        moves, wrenches = np.split(chunks[0], [MOVE_SIZE], axis=1)
        closed = np.pad(moves, ((0, 0), (0, 1)))  # with a width of zero
        last = self.commands[-1] if self.commands else proprio
        commands = to_commands(closed, None, proprio, last, self.settings)
        if config.force:
            for command, wrench in zip(commands, wrenches, strict=False):
                command[cmd.WRENCH :] += wrench
                command[:] = command.clip(TARGET_LOW, TARGET_HIGH)
        return commands
