"""Gripper control: a width servo that squeezes with no more than the commanded force."""

from wrenchbench.common.jit import jit

OPEN_WIDTH = 0.075  # m
SIDES = (1.0, -1.0)  # where each finger lies along the tool's x axis
WIDTH_GAIN = 3000.0  # N on each finger for a metre of width
SQUEEZE = 0.012  # m; a width command this far inside an object holds it with the default force and some to spare


@jit
def finger_force(target_width: float, width: float, grip_force: float) -> float:
    """Returns the drive force of each finger, in newtons. A positive one opens."""
    return min(max(WIDTH_GAIN * (target_width - width), -grip_force), grip_force)
