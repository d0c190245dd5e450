"""MuSe and Diffusion Policy, run in the loop."""

from collections import deque
from typing import Any

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies import motion
from wrenchbench.policies.config import FRAMES, HORIZON, Deployment
from wrenchbench.policies.deployment.chunked import ChunkedPolicy, Observation, remember
from wrenchbench.policies.deployment.commands import to_commands
from wrenchbench.policies.deployment.runtime import Runner
from wrenchbench.policies.muse.base import Network
from wrenchbench.policies.muse.encoders import embed_text


class MusePolicy(ChunkedPolicy):
    """Keeps histories of poses, frames and the added sense, and decides on a fresh frame.

    Attributes:
        modality: The added sense: the fingers' wrenches, or their depth maps.
        maskable: Whether the network was trained with the history of that sense masked at times.
    """

    def __init__(self, network: Network, settings: Deployment, maskable: bool = True) -> None:
        """Raises an `InputError` if the settings mask a history that the network cannot do without."""
        if settings.history_weight < 1 and not maskable:
            raise InputError("This model was never trained without its force history, so history_weight must be 1.")
        config = network.config
        self.modality = config.modality
        self.maskable = maskable
        self._tokenize = Runner(network.tokenizer, "forward", traceable=not config.tokenizer.vae)
        self._predict = Runner(
            network, "predict", history_weight=settings.history_weight, steps=settings.denoising_steps
        )
        sensors = ("proprio", "wrist_rgb", self.modality.sensor) if config.force else ("proprio", "wrist_rgb")
        senses: dict[str, Any] = {"sensors": tuple(dict.fromkeys(sensors)), "image_size": config.tokenizer.image_size}
        senses |= self.modality.env_kwargs
        # Every decision gets a fresh frame, and past ones as far apart as they were in training.
        self._steps_per_frame = min(settings.executed_steps, STEPS_PER_FRAME)
        self._frame_stride = STEPS_PER_FRAME // self._steps_per_frame
        if self._frame_stride > 1:
            senses["camera_hz"] = ACTION_HZ // self._steps_per_frame
        super().__init__(network, settings, senses, [self._tokenize, self._predict])

    def begin(self, instruction: str) -> None:
        self._text = embed_text(instruction, self.network.config)
        self._poses: deque[np.ndarray] = deque(maxlen=HORIZON + 1)
        self._wrenches: deque[np.ndarray] = deque(maxlen=HORIZON)
        self._frames: deque[np.ndarray] = deque(maxlen=(FRAMES - 1) * self._frame_stride + 1)
        self._follow = self.modality.follower()
        self._predicted: np.ndarray | None = None

    def observe(self, observation: Observation) -> None:
        remember(self._poses, observation["proprio"].astype(float))
        if self.network.config.force:
            last = self.commands[(self.step - 1) % self.settings.executed_steps] if self.commands else None
            remember(self._wrenches, self._follow(observation, last))
        if self.step % self._steps_per_frame == 0:
            (latents,) = self._tokenize(observation["wrist_rgb"][None])
            remember(self._frames, latents[0])

    def decide(self, observation: Observation) -> list[np.ndarray]:
        config = self.network.config
        poses = np.array(self._poses)
        present = poses[-1]
        past = motion.encode(poses[-2::-1].copy(), present)
        felt = np.array(self._wrenches) if config.force else np.zeros(0)
        frames = np.array(self._frames)[:: self._frame_stride]
        # In the order of a `Context`'s fields.
        inputs = [value[None].astype(np.float32) for value in (frames, present, past, self._text, felt)]
        shown = np.array([[True], [self._text.any()], [config.force]])
        actions, *wrenches = self._predict(*self.network.noises(self.rng, self.settings), *inputs, *shown)
        self._predicted = wrenches[0][0] if wrenches else None
        last = self.commands[-1] if self.commands else present
        expected = self._predicted if config.has_finger_wrenches else None
        return to_commands(actions[0], expected, present, last, self.settings, config.commanded)

    def predict_wrench(self) -> np.ndarray | None:
        """Both fingers' wrenches from the last action on, or None if the network predicts none.

        Returns:
            (2, 96, 6) at 120 Hz, in N and N·m and in tool axes. Past the chunk's end, its last step is held.
        """
        return self._prediction() if self.network.config.has_finger_wrenches else None

    def predict_depth(self) -> np.ndarray | None:
        """Both fingers' depth maps from the last action on, (2, 16, rows × columns) in metres, or None."""
        return self._prediction() if self.network.config.tactile_shape else None

    def without_wrenches(self) -> "MusePolicy | None":
        """The same policy with its force history masked, unless it was never trained for that."""
        if not self.maskable:
            return None
        return MusePolicy(self.network, self.settings.model_copy(update={"history_weight": 0.0}))

    def _prediction(self) -> np.ndarray | None:
        if self._predicted is None:
            return None
        executed = (self.step - 1) % self.settings.executed_steps
        steps = (np.arange(HORIZON) + executed).clip(0, HORIZON - 1)
        return self._predicted[steps].reshape(-1, 2, self.modality.shape[1]).swapaxes(0, 1)
