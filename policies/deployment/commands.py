"""From predicted chunks to the rig's commands."""

import math
from collections import deque
from typing import Any

import numpy as np

from wrenchbench.common.errors import InputError
from wrenchbench.common.jit import jit
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import norm, put_vec, unit
from wrenchbench.controllers.gripper import OPEN_WIDTH
from wrenchbench.envs.actions import TARGET_HIGH, TARGET_LOW
from wrenchbench.envs.sensors import STEPS_PER_FRAME, sensor_space
from wrenchbench.policies.config import HORIZON, Deployment
from wrenchbench.policies.deployment import motion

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


@jit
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


def check_observation(observation: dict[str, np.ndarray], env_kwargs: dict[str, Any]) -> None:
    for name in env_kwargs["sensors"]:
        wanted = sensor_space(name, env_kwargs["image_size"], env_kwargs.get("tactile_shape", ()), 0).shape
        if name not in observation or observation[name].shape != wanted:
            cause = f"has {name} of shape {observation[name].shape}" if name in observation else f"lacks {name}"
            raise InputError(f"The observation {cause}. This checkpoint needs an env made with {env_kwargs}.")


def remember(history: deque, value: Any) -> None:
    """The first value fills the whole history, as in training."""
    history.extend([value] * (1 if history else history.maxlen or 1))
