"""From predicted chunks to the rig's commands."""

import math
from collections import deque
from typing import Any

import numpy as np

from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.compiled import compiled
from wrenchbench.controllers.frames import norm, put_vec, unit
from wrenchbench.envs.actions import TARGET_HIGH, TARGET_LOW
from wrenchbench.envs.errors import InputError
from wrenchbench.envs.sensors import STEPS_PER_FRAME, sensor_space
from wrenchbench.envs.sim.world import OPEN_WIDTH
from wrenchbench.policies import motion
from wrenchbench.policies.config import FRAMES, HORIZON, Deployment
from wrenchbench.policies.encoders import embed_text
from wrenchbench.policies.network import Network
from wrenchbench.policies.runtime import Runner

# Predicted widths, and the commands for them. An achieved width only touches the object, so the fingers close further
# to squeeze it. A nearly open hand opens fully, or small errors would ratchet it shut.
PREDICTED_WIDTHS, COMMANDED_WIDTHS = (0.015, 0.052, OPEN_WIDTH - 0.012), (0.0, 0.037, OPEN_WIDTH)
# A squeeze takes some steps to undo before the fingers move. So a hand at rest that is to open in these steps
# ends it at once.
RELEASE_STEPS, RELEASE_MARGIN = (4, 8), 0.006
SLIDING_SPEEDS = (0.001, 0.002)  # m in a step across the tool, from not sliding to sliding


def to_commands(
    actions: np.ndarray,
    wrenches: np.ndarray | None,
    proprio: np.ndarray,
    last: np.ndarray,
    settings: Deployment,
    commanded: bool = False,
) -> list[np.ndarray]:
    """The commands that execute a chunk.

    Args:
        actions: (HORIZON, ACTION_SIZE), relative to `proprio`.
        wrenches: (HORIZON, SAMPLES, 12), or None.
        last: The last command, or `proprio` at the start.
        commanded: Whether the actions are targets as they stand, and not poses to be achieved.
    """
    expected, soft = np.zeros((HORIZON, 6)), np.full(HORIZON, settings.stiffness)
    if wrenches is not None and settings.compliance:
        expected, soft = settings.compliance.plan(wrenches[..., :6] + wrenches[..., 6:], settings.stiffness)
    fixed = (settings.stiffness, settings.rotational_stiffness, settings.carry, settings.carry_limit)
    poses = proprio[: cmd.WIDTH + 1].astype(float), last[: cmd.WIDTH].astype(float)
    return list(_commands(actions, expected, soft, *poses, fixed, commanded, settings.executed_steps))


@compiled
def _commands(
    actions: np.ndarray,
    expected: np.ndarray,
    soft: np.ndarray,
    proprio: np.ndarray,
    last: np.ndarray,
    fixed: tuple[float, float, float, float],
    commanded: bool,
    steps: int,
) -> np.ndarray:
    (stiffness, rotational_stiffness, carry, carry_limit), path = fixed, motion.displacements(actions)
    sideways = math.hypot(path[STEPS_PER_FRAME - 1, 0], path[STEPS_PER_FRAME - 1, 1]) / STEPS_PER_FRAME
    carried = np.interp(sideways, SLIDING_SPEEDS, (0.0, 1.0)) * carry * (last - proprio[: cmd.WIDTH])
    carried[: cmd.ROTATION] *= carry_limit / max(stiffness * norm(carried), carry_limit)
    anchor, coming_width = proprio[: cmd.WIDTH] + carried, actions[RELEASE_STEPS[0] : RELEASE_STEPS[1], 6].mean()
    releasing = coming_width > proprio[cmd.WIDTH] + RELEASE_MARGIN and sideways < SLIDING_SPEEDS[1]
    commands = np.empty((steps, len(TARGET_LOW)))
    for step, command in enumerate(commands):
        # The way to the first commanded target is mostly the spring's stretch, and not a move.
        end = max(step, int(commanded))
        move, force = path[end] - path[end - 1] * (end > 0), norm(expected[step])
        width = max(np.interp(actions[step, 6], PREDICTED_WIDTHS, COMMANDED_WIDTHS), coming_width * releasing)
        command[: cmd.WIDTH] = motion.displaced(anchor, path[step])
        command[cmd.WIDTH], command[cmd.GRIP_FORCE] = actions[step, 6] if commanded else width, cmd.DEFAULT_GRIP_FORCE
        command[cmd.SOFT], command[cmd.STIFF], command[cmd.ROTATIONAL] = soft[step], stiffness, rotational_stiffness
        put_vec(command, cmd.SOFT_DIRECTION, unit(expected[step]) if force else (0.0, 0.0, 1.0))
        command[cmd.WRENCH :] = expected[step] + cmd.drag(move)
    return np.minimum(np.maximum(commands, TARGET_LOW), TARGET_HIGH).astype(np.float32)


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


def check_observation(observation: dict[str, np.ndarray], env_kwargs: dict[str, Any]) -> None:
    for name in env_kwargs["sensors"]:
        wanted = sensor_space(name, env_kwargs["image_size"], env_kwargs.get("tactile_shape", ()), 0).shape
        if name not in observation or observation[name].shape != wanted:
            cause = f"has {name} of shape {observation[name].shape}" if name in observation else f"lacks {name}"
            raise InputError(f"The observation {cause}. This checkpoint needs an env made with {env_kwargs}.")


def remember(history: deque, value: Any) -> None:
    """The first value fills the whole history, as in training."""
    history.extend([value] * (1 if history else history.maxlen or 1))
