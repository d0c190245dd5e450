"""The frozen encoder and the per-task policies, run in the loop."""

from collections import deque

import numpy as np
import torch

from wrenchbench.common.errors import check_choice
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies.config import Deployment
from wrenchbench.policies.deployment.chunked import ChunkedPolicy, Observation, check_observation, remember
from wrenchbench.policies.deployment.commands import to_commands
from wrenchbench.policies.deployment.runtime import Runner
from wrenchbench.policies.model import Model
from wrenchbench.policies.vt_muse.encoder import Encoder
from wrenchbench.policies.vt_muse.network import Act
from wrenchbench.policies.vt_muse.trajectories import side_by_side


class Memory:
    """VT-MUSE's encoder for one task. Reset it with the env, and call it with every observation.

    Attributes:
        network: The `Encoder`, for use on batches.
        env_kwargs: The options of the env that it needs.
    """

    def __init__(self, network: Encoder, task: str) -> None:
        """`task` chooses the task token, and must be one that the encoder was trained on."""
        check_choice("task for this encoder:", task, network.config.tasks)
        self.network = network
        self.env_kwargs = network.config.senses.env_kwargs()
        self._task = np.array([network.config.tasks.index(task)])
        self._tokenize = Runner(network, "tokens")
        self._encode = Runner(network, "features")
        self.reset()

    def reset(self) -> None:
        """Starts an episode, with an empty window."""
        self._step = 0
        self._tokenize.refresh()
        self._encode.refresh()
        self._tokens: deque[list[np.ndarray]] = deque(maxlen=self.network.config.window)

    def __call__(self, observation: Observation) -> np.ndarray:
        """The features, (tail, width). They change at every fourth step, with the camera's frame."""
        if self._step == 0:
            check_observation(observation, self.env_kwargs)
        if self._step % STEPS_PER_FRAME == 0:
            remember(self._tokens, self._tokenize(*_images(observation, self.network)))
            vision, touch = np.stack(self._tokens, axis=2)
            (features,) = self._encode(vision, touch, self._task)
            self._features = features[0]
        self._step += 1
        return self._features.copy()

    @torch.inference_mode()
    def reconstruction(self) -> tuple[np.ndarray, np.ndarray] | None:
        """What the encoder makes of the present, or None if it has no decoders.

        Returns:
            The last frame, which it has not seen, and both gels' change of depth since the frame before, side by side
            and in metres.
        """
        if not self.network.latent:
            return None
        image, flow = self.network.latent.reconstruct(torch.tensor(self._features[-1:], device=self.network.device))
        return image[0].cpu().numpy(), flow[0].cpu().numpy()


class ActPolicy(ChunkedPolicy):
    """Decides from the present frame, pose and tactile images.

    Attributes:
        memory: The encoder whose features it also reads, if there is one.
    """

    def __init__(self, network: Act, settings: Deployment, memory: Memory | None) -> None:
        self.memory = memory
        self._features: np.ndarray | None = None
        self._predict = Runner(network, "forward")
        senses = network.config.senses.env_kwargs(touch=bool(network.touch or memory))
        super().__init__(network, settings, senses, [self._predict])

    def begin(self, instruction: str) -> None:
        if self.memory:
            self.memory.reset()

    def observe(self, observation: Observation) -> None:
        if self.memory:
            self._features = self.memory(observation)[None]

    def decide(self, observation: Observation) -> list[np.ndarray]:
        proprio = observation["proprio"].astype(float)
        image, touch = _images(observation, self.network)
        (actions,) = self._predict(proprio[None].astype(np.float32), image, touch, self._features)
        return to_commands(actions[0], None, proprio, proprio, self.settings, commanded=True)


def _images(observation: Observation, network: Model) -> tuple[np.ndarray, np.ndarray | None]:
    touch = side_by_side(observation["tactile_rgb"], 0)[None] if "tactile_rgb" in observation else None
    return observation[network.config.senses.camera][None], touch
