"""MuSe and Diffusion Policy, run in the loop."""

from collections import deque

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies.config import FRAMES, HORIZON, Deployment
from wrenchbench.policies.deployment import motion
from wrenchbench.policies.deployment.commands import check_observation, remember, to_commands
from wrenchbench.policies.deployment.runtime import Runner
from wrenchbench.policies.muse.base import Network
from wrenchbench.policies.muse.encoders import embed_text


class ChunkPolicy:
    """Runs a network in the loop: it keeps the histories, and decides again every few steps, on a fresh frame."""

    def __init__(self, network: Network, settings: Deployment, maskable: bool = True) -> None:
        """`maskable` is whether the network was trained with its force history masked at times."""
        if settings.history_weight < 1 and not maskable:
            raise InputError("This model was never trained without its force history, so history_weight must be 1.")
        self.network, self.settings, self.maskable = network, settings, maskable
        self._tokenize = Runner(network.tokenizer, "forward", traceable=not network.config.tokenizer.vae)
        self._predict = Runner(
            network, "predict", history_weight=settings.history_weight, steps=settings.denoising_steps
        )
        self.modality = network.config.modality
        sensors = ("proprio", "wrist_rgb") + (self.modality.sensor,) * network.config.force
        self.env_kwargs = {"sensors": sensors, "control": "target", "image_size": network.config.tokenizer.image_size}
        self.env_kwargs |= self.modality.env_kwargs | settings.env_kwargs()
        self.reset("")

    def reset(self, instruction: str, seed: int = 0) -> None:
        self._tokenize.refresh()
        self._predict.refresh()
        self._text = embed_text(instruction, self.network.config)
        self._rng = np.random.default_rng(seed)
        self._step = 0
        self._poses: deque[np.ndarray] = deque(maxlen=HORIZON + 1)
        self._wrenches: deque[np.ndarray] = deque(maxlen=HORIZON)
        self._frames: deque[np.ndarray] = deque(maxlen=FRAMES)
        self._commands: list[np.ndarray] = []
        self._predicted: np.ndarray | None = None

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        if self._step == 0:
            check_observation(observation, self.env_kwargs)
        remember(self._poses, observation["proprio"].astype(float))
        if self.network.config.force:
            remember(self._wrenches, self.modality.rows(observation[self.modality.sensor]))
        if self._step % STEPS_PER_FRAME == 0:
            remember(self._frames, self._tokenize(observation["wrist_rgb"][None])[0][0])
            if self._step % self.settings.executed_steps == 0:
                self._decide()
        self._step += 1
        return self._commands[(self._step - 1) % self.settings.executed_steps].copy()

    def predict_wrench(self) -> np.ndarray | None:
        """Both fingers' wrenches from the last action on, (2, 96, 6). Past the chunk's end, its last step is held."""
        return None if self.network.config.tactile_shape else self._prediction()

    def predict_depth(self) -> np.ndarray | None:
        """Likewise both fingers' flattened depth maps, (2, 16, rows × columns)."""
        return self._prediction() if self.network.config.tactile_shape else None

    def _prediction(self) -> np.ndarray | None:
        if self._predicted is None:
            return None
        steps = (np.arange(HORIZON) + (self._step - 1) % self.settings.executed_steps).clip(0, HORIZON - 1)
        return self._predicted[steps].reshape(-1, 2, self.modality.shape[1]).swapaxes(0, 1)

    def without_wrenches(self) -> "ChunkPolicy | None":
        """The same policy with its force history masked, unless it was never trained for that."""
        if not self.maskable:
            return None
        return ChunkPolicy(self.network, self.settings.model_copy(update={"history_weight": 0.0}))

    def _decide(self) -> None:
        poses, force = np.array(self._poses), self.network.config.force
        inputs = (
            np.array(self._frames),
            poses[-1],
            motion.encode(poses[-2::-1].copy(), poses[-1]),
            self._text,
            np.array(self._wrenches) if force else np.zeros(0),
        )
        flags = np.array([[True], [self._text.any()], [force]])
        context = (*(value[None].astype(np.float32) for value in inputs), *flags)
        actions, *wrenches = self._predict(*self.network.noises(self._rng, self.settings), *context)
        self._predicted = wrenches[0][0] if wrenches else None
        last = self._commands[-1] if self._commands else poses[-1]
        expected = None if self.network.config.tactile_shape else self._predicted
        self._commands = to_commands(
            actions[0], expected, poses[-1], last, self.settings, self.network.config.commanded
        )
