"""The frozen encoder and the per-task policies, run in the loop."""

from collections import deque

import numpy as np
import torch

from wrenchbench.common.errors import check_choice
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.deployment.commands import check_observation, remember, to_commands
from wrenchbench.policies.deployment.runtime import Runner
from wrenchbench.policies.model import Model
from wrenchbench.policies.vt_muse.encoder import Encoder
from wrenchbench.policies.vt_muse.network import Act
from wrenchbench.policies.vt_muse.trajectories import side_by_side


class Memory:
    """The encoder for one task. Reset it with the env, and call it with every observation."""

    def __init__(self, network: Encoder, task: str) -> None:
        check_choice("task for this encoder:", task, network.config.tasks)
        self.network, self.env_kwargs = network, network.config.senses.env_kwargs()
        self._task = np.array([network.config.tasks.index(task)])
        self._tokenize, self._encode = Runner(network, "tokens"), Runner(network, "features")
        self.reset()

    def reset(self) -> None:
        self._step = 0
        self._tokenize.refresh()
        self._encode.refresh()
        self._tokens: deque[list[np.ndarray]] = deque(maxlen=self.network.config.window)

    def __call__(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        """The features, (tail, width). They change at every fourth step, with the camera's frame."""
        if self._step == 0:
            check_observation(observation, self.env_kwargs)
        if self._step % STEPS_PER_FRAME == 0:
            remember(self._tokens, self._tokenize(*_images(observation, self.network)))
            self._features = self._encode(*np.stack(self._tokens, axis=2), self._task)[0][0]
        self._step += 1
        return self._features.copy()

    @torch.inference_mode()
    def reconstruction(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The last frame, which it has not seen, and the change of depth since the frame before, side by side."""
        if not self.network.latent:
            return None
        image, flow = self.network.latent.reconstruct(torch.tensor(self._features[-1:], device=self.network.device))
        return image[0].cpu().numpy(), flow[0].cpu().numpy()


class ActPolicy:
    """Decides again every few steps, on a fresh frame."""

    def __init__(self, network: Act, settings: Deployment, memory: Memory | None) -> None:
        self.network, self.settings, self.memory = network, settings, memory
        self.env_kwargs = network.config.senses.env_kwargs(bool(network.touch or memory)) | {"control": "target"}
        self.env_kwargs |= settings.env_kwargs()
        self._predict = Runner(network, "forward")
        self.reset("")

    def reset(self, instruction: str, seed: int = 0) -> None:
        self._step = 0
        self._predict.refresh()
        if self.memory:
            self.memory.reset()

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        if self._step == 0:
            check_observation(observation, self.env_kwargs)
        features = self.memory(observation) if self.memory else None
        place = self._step % self.settings.executed_steps
        if place == 0:
            proprio = observation["proprio"].astype(float)
            pose, memory = proprio[None].astype(np.float32), None if features is None else features[None]
            actions = self._predict(pose, *_images(observation, self.network), memory)[0][0]
            self._commands = to_commands(actions, None, proprio, proprio, self.settings, commanded=True)
        self._step += 1
        return self._commands[place].copy()


def _images(observation: dict[str, np.ndarray], network: Model) -> tuple[np.ndarray, np.ndarray | None]:
    touch = side_by_side(observation["tactile_rgb"], 0)[None] if "tactile_rgb" in observation else None
    return observation[network.config.senses.camera][None], touch
