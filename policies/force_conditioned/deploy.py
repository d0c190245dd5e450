"""A predicted pose and wrench as the admittance controller's setpoint."""

from collections import deque

import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.envs.actions import TARGET_HIGH, TARGET_LOW
from wrenchbench.policies.config import HORIZON, Deployment
from wrenchbench.policies.deployment.commands import check_observation, remember, to_commands
from wrenchbench.policies.deployment.runtime import Runner
from wrenchbench.policies.force_conditioned.config import MOVE_SIZE, OBSERVED_STEPS, POSE_SIZE
from wrenchbench.policies.force_conditioned.network import Conditioned


def state_of(proprio: np.ndarray, wrist_wrench: np.ndarray | None) -> np.ndarray:
    """A step's pose and mean wrench, or those of many steps."""
    felt = [] if wrist_wrench is None else [wrist_wrench.mean(axis=-2)]
    return np.concatenate((proprio[..., :POSE_SIZE], *felt), axis=-1, dtype=np.float32)


class ConditionedPolicy:
    def __init__(self, network: Conditioned, settings: Deployment) -> None:
        self.network, self.settings = network, settings
        self.env_kwargs = network.config.env_kwargs() | settings.env_kwargs()
        self._predict = Runner(network, "forward", steps=settings.denoising_steps)
        self.reset("")

    def reset(self, instruction: str, seed: int = 0) -> None:
        self._predict.refresh()
        self._rng, self._step = np.random.default_rng(seed), 0
        self._history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=OBSERVED_STEPS)
        self._commands: list[np.ndarray] = []

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        if self._step == 0:
            check_observation(observation, self.env_kwargs)
        wrench = observation["wrist_wrench"] if self.network.config.force else None
        remember(
            self._history, (observation[self.network.config.camera].copy(), state_of(observation["proprio"], wrench))
        )
        place = self._step % self.settings.executed_steps
        if place == 0:
            self._decide(observation["proprio"].astype(float))
        self._step += 1
        return self._commands[place].copy()

    def _decide(self, proprio: np.ndarray) -> None:
        network, settings = self.network, self.settings
        noise = settings.temperature * self._rng.standard_normal((HORIZON, network.config.action_size), np.float32)
        inputs = (*map(np.array, zip(*self._history, strict=True)), noise)
        chunk = self._predict(*(values[None] for values in inputs))[0][0]
        closed = np.pad(chunk[:, :MOVE_SIZE], ((0, 0), (0, 1)))
        self._commands = to_commands(closed, None, proprio, (self._commands or [proprio])[-1], settings)
        if network.config.force:
            for command, wrench in zip(self._commands, chunk[:, MOVE_SIZE:], strict=False):
                command[cmd.WRENCH :] += wrench
                command[:] = command.clip(TARGET_LOW, TARGET_HIGH)
