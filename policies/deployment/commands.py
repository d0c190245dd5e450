"""From predicted chunks to the rig's commands."""

import math

import numpy as np

from wrenchbench.common.jit import jit
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import norm, put_vec, unit
from wrenchbench.controllers.gripper import OPEN_WIDTH
from wrenchbench.envs.actions import TARGET_HIGH, TARGET_LOW
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.policies import motion
from wrenchbench.policies.config import HORIZON, Deployment

ACTION_WIDTH = 6  # the place of the width in an action
# Predicted widths, and the commands for them. An achieved width only touches the object, so the fingers close further
# to squeeze it. A nearly open hand opens fully, or small errors would ratchet it shut.
PREDICTED_WIDTHS = (0.015, 0.052, OPEN_WIDTH - 0.012)
COMMANDED_WIDTHS = (0.0, 0.037, OPEN_WIDTH)
# A squeeze takes some steps to undo before the fingers move. So a hand at rest that is to open between these steps
# ends it at once.
RELEASE_FROM = 4
RELEASE_TO = 8
RELEASE_MARGIN = 0.006  # m by which it is to open
STILL_SPEED = 0.001  # m in a step across the tool, up to which it is not sliding
SLIDING_SPEED = 0.002  # and from which it is


def to_commands(
    actions: np.ndarray,
    wrenches: np.ndarray | None,
    proprio: np.ndarray,
    last: np.ndarray,
    settings: Deployment,
    commanded: bool = False,
) -> list[np.ndarray]:
    """The commands that execute the first steps of a chunk.

    Args:
        actions: (HORIZON, ACTION_SIZE), relative to `proprio`, as `motion.encode` makes them.
        wrenches: Both fingers' predicted wrenches, (HORIZON, SAMPLES, 12), or None.
        proprio: The present observation of that name.
        last: The last command, or `proprio` at the start.
        settings: The stiffnesses, and how many steps to execute.
        commanded: Whether the actions are targets as they stand, and not poses to be achieved.

    Returns:
        An action for `control="target"` for each executed step.
    """
    if wrenches is not None and settings.compliance:
        expected, soft = settings.compliance.plan(wrenches[..., :6] + wrenches[..., 6:], settings.stiffness)
    else:
        expected = np.zeros((HORIZON, 6))
        soft = np.full(HORIZON, settings.stiffness)
    commands = _commands(
        actions,
        expected,
        soft,
        proprio[: cmd.WIDTH + 1].astype(float),
        last[: cmd.WIDTH].astype(float),
        settings.stiffness,
        settings.rotational_stiffness,
        settings.carry,
        settings.carry_limit,
        commanded,
        settings.executed_steps,
    )
    return list(commands)


@jit
def _commands(
    actions: np.ndarray,
    expected: np.ndarray,
    soft: np.ndarray,
    proprio: np.ndarray,
    last: np.ndarray,
    stiffness: float,
    rotational_stiffness: float,
    carry: float,
    carry_limit: float,
    commanded: bool,
    steps: int,
) -> np.ndarray:
    path = motion.displacements(actions)
    sideways = math.hypot(path[STEPS_PER_FRAME - 1, 0], path[STEPS_PER_FRAME - 1, 1]) / STEPS_PER_FRAME
    sliding = np.interp(sideways, (STILL_SPEED, SLIDING_SPEED), (0.0, 1.0))
    carried = sliding * carry * (last - proprio[: cmd.WIDTH])
    carried[: cmd.ROTATION] *= carry_limit / max(stiffness * norm(carried), carry_limit)
    anchor = proprio[: cmd.WIDTH] + carried

    coming_width = actions[RELEASE_FROM:RELEASE_TO, ACTION_WIDTH].mean()
    releasing = coming_width > proprio[cmd.WIDTH] + RELEASE_MARGIN and sideways < SLIDING_SPEED
    least_width = coming_width if releasing else 0.0

    commands = np.empty((steps, len(TARGET_LOW)))
    for step, command in enumerate(commands):
        # The way to the first commanded target is mostly the spring's stretch, and not a move.
        end = max(step, 1) if commanded else step
        move = path[end] - path[end - 1] if end > 0 else path[end].copy()
        width = actions[step, ACTION_WIDTH]
        squeezed = max(np.interp(width, PREDICTED_WIDTHS, COMMANDED_WIDTHS), least_width)
        command[: cmd.WIDTH] = motion.displaced(anchor, path[step])
        command[cmd.WIDTH] = width if commanded else squeezed
        command[cmd.GRIP_FORCE] = cmd.DEFAULT_GRIP_FORCE
        command[cmd.SOFT] = soft[step]
        command[cmd.STIFF] = stiffness
        command[cmd.ROTATIONAL] = rotational_stiffness
        put_vec(command, cmd.SOFT_DIRECTION, unit(expected[step]) if norm(expected[step]) else (0.0, 0.0, 1.0))
        command[cmd.WRENCH :] = expected[step] + cmd.drag(move)
    return np.minimum(np.maximum(commands, TARGET_LOW), TARGET_HIGH).astype(np.float32)
