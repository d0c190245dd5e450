"""Checks that the cameras show nothing of a task's hidden state."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import mujoco
import numpy as np
from scipy import ndimage

from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.common.identity import identity
from wrenchbench.controllers import command as cmd
from wrenchbench.controllers.frames import rotation_from_6d
from wrenchbench.controllers.poses import pose
from wrenchbench.controllers.position_control import strict_actions
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.envs.sim.make import make_env
from wrenchbench.envs.sim.stepping import LEFT_FINGER, RIGHT_FINGER
from wrenchbench.envs.sim.world import ARM, World

CAMERAS = ("wrist", "external")
IMAGE_SIZES = (96, 256)
COLOUR_TOLERANCE = 6  # of 255 levels
STRAY_PIXELS = 2  # in a frame, which a line thinner than a pixel can cause
SIGHT_TOLERANCE = 5e-4
UNSEEN_SHIFT = 1e-4  # m, a tenth of the larger frames' pixel at the tool
UNSEEN_TURN = 1e-3  # of a hinge in rad, or of a quaternion's entry


class Likeness(NamedTuple):
    """How alike some pairs of twins have looked.

    Attributes:
        distinct: How many of the pairs differ in their hidden state.
        frames: How many pairs of frames were compared.
        giveaway: The first thing that told a pair apart, in words, or "" if nothing did.
    """

    distinct: int
    frames: int
    giveaway: str


def compare_twins(task: str, seeds: Sequence[int]) -> Likeness:
    """Moves the hand alike in each validation episode and in its twin, and compares them until either is settled.

    The motion is that of the expert in the first of the two, repeated under strict position control.
    """
    leader = make_env(task, split="validation", sensors=["proprio"], control="target")
    pair: list[Any] = [
        make_env(task, split="validation", sensors=["proprio"], control="target", yielding=False) for _ in range(2)
    ]
    first, second = pair
    distinct = 0
    frames = 0
    for seed in seeds:
        first.reset(seed=seed)
        second.reset(seed=seed, options={"twin": True})
        distinct += identity(vars(first.rig.task)) != identity(vars(second.rig.task))
        for step, action in enumerate(_expert_motion(leader, seed)):
            if any(env.over or env.rig.task.committed for env in pair):
                break
            if step % STEPS_PER_FRAME == 0:
                frames += len(CAMERAS) * len(IMAGE_SIZES)
                if giveaway := _giveaway(first.rig, second.rig):
                    return Likeness(distinct, frames, f"{giveaway} at step {step} of validation episode {seed}")
            for env in pair:
                env.step(action)
    return Likeness(distinct, frames, "")


def differing_pixels(first: np.ndarray, second: np.ndarray) -> int:
    """Counts the pixels of either image, (rows, columns, 3), whose colour a shift by one pixel cannot explain."""

    def unexplained(image: np.ndarray, other: np.ndarray) -> np.ndarray:
        least = ndimage.minimum_filter(other, (3, 3, 1)).astype(int)
        most = ndimage.maximum_filter(other, (3, 3, 1)).astype(int)
        return ((image < least - COLOUR_TOLERANCE) | (image > most + COLOUR_TOLERANCE)).any(axis=2)

    if np.array_equal(first, second):
        return 0
    return int((unexplained(first, second) | unexplained(second, first)).sum())


def _expert_motion(env: Any, seed: int) -> np.ndarray:
    """Returns the strict actions that repeat the poses which the expert reaches, with its fingers' commands."""
    start, _ = env.reset(seed=seed)
    steps = list(play_expert(env, seed))
    readings = np.array([start["proprio"], *(step.observation["proprio"] for step in steps)], float)
    poses = [pose(each[: cmd.ROTATION], rotation_from_6d(each[cmd.ROTATION : cmd.WIDTH])) for each in readings]
    actions = strict_actions(np.array(poses), width=0.0)
    fingers = [cmd.WIDTH, cmd.GRIP_FORCE]
    actions[:, fingers] = [step.action[fingers] for step in steps]
    return actions


def _giveaway(first: Any, second: Any) -> str:
    """Says what tells two rigs' scenes apart now, or returns ""."""
    if first.instruction != second.instruction:
        return "the instruction differs"
    if not np.allclose(first.task.sight(first.world), second.task.sight(second.world), rtol=0, atol=SIGHT_TOLERANCE):
        return "the task's `sight` differs"
    with _posed_as(first.world, first.world), _posed_as(second.world, first.world):
        for camera in CAMERAS:
            for size in IMAGE_SIZES:
                count = differing_pixels(first.frame(camera, size), second.frame(camera, size))
                if count > STRAY_PIXELS:
                    return f"{count} pixels of the {camera} camera differ at {size} px"
    return ""


@contextmanager
def _posed_as(world: World, other: World) -> Iterator[None]:
    """Shows the arm, with what it holds, where the other's is. Twins' arms differ a little, as they sag under loads.

    Whatever then differs by a small fraction of a pixel is made the same too, since it could still flip some pixels.
    """

    def update() -> None:
        mujoco.mj_kinematics(world.model, world.data)
        mujoco.mj_camlight(world.model, world.data)

    saved = world.qpos.copy()
    update()
    before = pose(world.tcp_position, world.tcp_rotation)
    held = {body: pose(world.body_position[body], world.body_rotation[body].reshape(3, 3)) for body in _held(world)}
    world.qpos[ARM] = other.qpos[ARM]
    update()
    carry = pose(world.tcp_position, world.tcp_rotation) @ np.linalg.inv(before)
    for body, place in held.items():
        carried = carry @ place
        start = world.model.jnt_qposadr[world.model.body_jntadr[body]]
        world.qpos[start : start + 3] = carried[:3, 3]
        mujoco.mju_mat2Quat(world.qpos[start + 3 : start + 7], carried[:3, :3].ravel())
    if world.model.nq == other.model.nq:
        is_length = np.zeros(world.model.nq, bool)
        for kind, count in ((mujoco.mjtJoint.mjJNT_FREE, 3), (mujoco.mjtJoint.mjJNT_SLIDE, 1)):
            is_length[world.model.jnt_qposadr[world.model.jnt_type == kind.value, None] + np.arange(count)] = True
        close = np.abs(world.qpos - other.qpos) < np.where(is_length, UNSEEN_SHIFT, UNSEEN_TURN)
        world.qpos[close] = other.qpos[close]
    update()
    try:
        yield
    finally:
        world.qpos[:] = saved
        update()


def _held(world: World) -> set[int]:
    """Returns the free bodies that both fingers touch."""
    model = world.model
    touching = model.geom_bodyid[world.data.contact.geom]
    left, right = (
        set(model.body_rootid[touching[(touching == finger).any(axis=1)]].ravel().tolist())
        for finger in (LEFT_FINGER, RIGHT_FINGER)
    )
    free = model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE.value]
    return left & right & set(free.tolist())
