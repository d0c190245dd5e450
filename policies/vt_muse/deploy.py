"""The frozen encoder and the per-task policies, run in the loop."""

from collections import deque

import numpy as np
import torch
from torch import Tensor

from wrenchbench.envs.errors import check_choice
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.deploy import check_observation, remember, to_commands
from wrenchbench.policies.model import Model
from wrenchbench.policies.threads import torch_threads
from wrenchbench.policies.vt_muse.encoder import Encoder
from wrenchbench.policies.vt_muse.network import Act
from wrenchbench.policies.vt_muse.trajectories import side_by_side


class Memory:
    """The encoder for one task. Reset it with the env, and call it with every observation."""

    def __init__(self, network: Encoder, task: str) -> None:
        check_choice("task for this encoder:", task, network.config.tasks)
        self.network, self.env_kwargs = network, network.config.senses.env_kwargs()
        self._task = torch.tensor([network.config.tasks.index(task)], device=network.device)
        self.reset()

    def reset(self) -> None:
        self._step = 0
        self._tokens: deque[Tensor] = deque(maxlen=self.network.config.window)

    def __call__(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        """The features, (tail, width). They change at every fourth step, with the camera's frame."""
        network = self.network
        if self._step == 0:
            check_observation(observation, self.env_kwargs)
        if self._step % STEPS_PER_FRAME == 0:
            with torch_threads(1), torch.inference_mode():
                image, touch = _images(observation, network)
                remember(self._tokens, torch.stack((network.vision(image), network.touch(touch))))
                visual, tactile = torch.stack(list(self._tokens), dim=2)
                self._features = network.features(visual, tactile, self._task)[0]
        self._step += 1
        return self._features.cpu().numpy().copy()

    @torch.inference_mode()
    def reconstruction(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The last frame, which it has not seen, and the change of depth since the frame before, side by side."""
        if not self.network.latent:
            return None
        image, flow = self.network.latent.reconstruct(self._features[-1:])
        return image[0].cpu().numpy(), flow[0].cpu().numpy()


class ActPolicy:
    """Decides again every few steps, on a fresh frame."""

    def __init__(self, network: Act, settings: Deployment, memory: Memory | None) -> None:
        self.network, self.settings, self.memory = network, settings, memory
        self.env_kwargs = network.config.senses.env_kwargs(bool(network.touch or memory)) | {"control": "target"}
        self.reset("")

    def reset(self, instruction: str, seed: int = 0) -> None:
        self._step = 0
        if self.memory:
            self.memory.reset()

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        if self._step == 0:
            check_observation(observation, self.env_kwargs)
        features = self.memory(observation) if self.memory else None
        place = self._step % self.settings.executed_steps
        if place == 0:
            proprio = observation["proprio"].astype(float)
            with torch_threads(1), torch.inference_mode():
                pose, memory = (_batch(value, self.network) for value in (proprio.astype(np.float32), features))
                actions = self.network(pose, *_images(observation, self.network), memory)[0].cpu().numpy()
            self._commands = to_commands(actions, None, proprio, proprio, self.settings, commanded=True)
        self._step += 1
        return self._commands[place].copy()


def _images(observation: dict[str, np.ndarray], network: Model) -> tuple[Tensor | None, Tensor | None]:
    touch = side_by_side(observation["tactile_rgb"], 0) if "tactile_rgb" in observation else None
    return _batch(observation[network.config.senses.camera], network), _batch(touch, network)


def _batch(value: np.ndarray | None, network: Model) -> Tensor | None:
    return None if value is None else torch.from_numpy(np.array(value[None])).to(network.device)
