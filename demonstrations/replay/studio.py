"""Where a scripted stand-in for a person scoops: no robot, a fixed camera, and a ChArUco board."""

from pathlib import Path
from typing import NamedTuple

import imageio.v3 as iio
import mujoco
import numpy as np
from scipy.ndimage import gaussian_filter1d

from wrenchbench.common.files import atomic_path
from wrenchbench.common.settings import write_yaml
from wrenchbench.controllers.command import ACTION_HZ, SAMPLE_HZ
from wrenchbench.controllers.poses import looking_at, pose
from wrenchbench.demonstrations.replay.calibration import Board, Calibration, Sighting
from wrenchbench.demonstrations.replay.track import Track
from wrenchbench.demonstrations.transforms import Lens
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.sim.rendering.camera import Cameras, focal_length
from wrenchbench.envs.sim.rendering.shading import halve
from wrenchbench.envs.sim.rig import PHYSICS_HZ, draw_episode
from wrenchbench.envs.sim.world import DOWN, View, World
from wrenchbench.envs.tasks import scoop_path
from wrenchbench.envs.tasks.scoop import Scoop

FPS = 30
CAMERA = View(pose=looking_at((0.78, -0.3, 0.42), (0.56, 0.03, 0.03)), fovy=40.0)
IMAGE_HEIGHT = 720  # pixels
IMAGE_WIDTH = 1280
BOARD = Board(columns=7, rows=5, square=0.03, marker=0.022)
BASE_FROM_BOARD = pose((0.76, 0.13, 0.001), DOWN)
SQUARE_TEXELS = 120
MARGIN_TEXELS = 40
PRESS = (0.0022, 0.0032)  # m by which the hand aims into the bowl, which takes 3 to 5 N of the spoon's give or its own
PACE = (0.92, 1.08)  # the range of a scoop's speed, relative to the planned one
WANDER = 0.004  # m by which the hand strays from the planned path
WANDER_IN_BOWL = 0.0003  # m
WANDER_SECONDS = 0.3  # over which it strays
WANDER_HEIGHT = 0.05  # m above the bowl, from which it strays fully

_COLUMNS = SQUARE_TEXELS * BOARD.columns + 2 * MARGIN_TEXELS
_ROWS = SQUARE_TEXELS * BOARD.rows + 2 * MARGIN_TEXELS
_TEXEL = BOARD.square / SQUARE_TEXELS
PROPS = f"""
  <asset>
    <texture name="board" type="2d" builtin="flat" width="{_COLUMNS}" height="{_ROWS}"/>
    <material name="board" texture="board"/>
  </asset>
  <worldbody>
    <body name="board" mocap="true">
      <geom class="look" type="box" size="{_COLUMNS * _TEXEL / 2} {_ROWS * _TEXEL / 2} .0005" pos="0 0 -.0005"
            material="board"/>
    </body>
  </worldbody>"""
GRIP = 'body2="spoon" relpose="0 0 0 1 0 0 0" solref=".006 1" solimp=".999 .999 .001"'
FIRM_HAND = f"""
  <worldbody><body name="wrist" mocap="true"><site group="3"/></body></worldbody>
  <equality><weld body1="wrist" {GRIP}/></equality>"""
# With a rigid spoon, the fingers give as much as the plastic spoon does.
GIVE = 'type="slide" stiffness="1500" damping="8" armature=".02"'
SOFT_HAND = f"""
  <worldbody>
    <body name="wrist" mocap="true">
      <site group="3"/>
      <body name="fingers" gravcomp="1">
        <inertial pos="0 0 0" mass=".01" diaginertia="1e-5 1e-5 1e-5"/>
        <joint axis="1 0 0" {GIVE}/><joint axis="0 1 0" {GIVE}/><joint axis="0 0 1" {GIVE}/>
      </body>
    </body>
  </worldbody>
  <equality><weld body1="fingers" {GRIP}/></equality>"""


class Performance(NamedTuple):
    """Holds the truth about one scoop. A demonstration keeps only what a `Tracker` makes of `track`."""

    track: Track  # the spoon's handle in the camera's frame
    forces: np.ndarray  # (frames, 3): what the hand felt, in N and in base axes
    score: float


def perform(task_name: str, split: str, seed: int) -> Performance:
    """Simulates one scoop by hand, in the scene that a scooping task has for this split and seed."""
    task, world, rng = _set_up(task_class(task_name), split, seed)
    model = world.model
    data = world.data
    ticks = PHYSICS_HZ // SAMPLE_HZ
    path = task.stroke(rng.uniform(*PACE) * ACTION_HZ / SAMPLE_HZ)
    wander = gaussian_filter1d(rng.normal(size=path.lip.shape), WANDER_SECONDS * SAMPLE_HZ, axis=0)
    above_bowl = path.lip[:, 2] - task.source[2] - scoop_path.RIM_HEIGHT / 2
    height = np.minimum(above_bowl, np.arange(len(wander)) / 1e3)  # so that the hand also starts steady
    wander *= np.interp(height, (0.0, WANDER_HEIGHT), (WANDER_IN_BOWL, WANDER))[:, None] / wander.std()
    lips = path.lip + rng.uniform(*PRESS) * path.inward + wander - wander[0]
    weight = model.body_subtreemass[task.spoon] * model.opt.gravity
    poses = []
    forces = []
    score = 0.0
    for sample, (lip, pitch) in enumerate(zip(lips, path.pitch, strict=True)):
        hand = scoop_path.spoon_pose(lip, pitch)
        world.place("wrist", hand[:3, 3], hand[:3, :3])
        mujoco.mj_step(model, data, ticks)
        mujoco.mj_rnePostConstraint(model, data)
        forces.append(world.loads[task.head, 3:] + weight)
        poses.append(pose(world.body_position[task.spoon], world.body_rotation[task.spoon].reshape(3, 3)))
        if sample % (SAMPLE_HZ // ACTION_HZ) == 0 and score < 1:
            score = task.judge(world).score
    frames = np.arange(len(poses) * FPS // SAMPLE_HZ)
    stride = SAMPLE_HZ // FPS
    seen = np.linalg.inv(CAMERA.pose) @ np.array(poses)[frames * stride]
    felt = gaussian_filter1d(np.array(forces), stride / 2, axis=0)[frames * stride]
    track = Track(name=f"demonstration {seed}", frames=frames, times=frames / FPS, poses=seen)
    return Performance(track=track, forces=felt, score=score)


def photograph(view: View = CAMERA) -> tuple[np.ndarray, Lens]:
    """Returns a picture of the scene with its board, (720, 1280, 3), and the lens that it was taken with."""
    _, world, _ = _set_up(Scoop, "train", 0)
    image = halve(Cameras(world).snapshot(view, 2 * IMAGE_HEIGHT, 2 * IMAGE_WIDTH))
    return image, Lens.centred(focal_length(view.fovy, IMAGE_HEIGHT), IMAGE_HEIGHT, IMAGE_WIDTH)


def write_calibration(folder: Path) -> Path:
    """Writes `calibration.yaml` and `board.png` into a folder, and returns the path of the first.

    The camera's pose is not in it: that is to be found from the picture of the board.
    """
    image, lens = photograph()
    with atomic_path(folder / "board.png") as scratch:
        iio.imwrite(scratch, image, extension=".png")
    calibration = Calibration(
        fps=FPS,
        sighting=Sighting(image="board.png", camera=lens, board=BOARD),
        base_from_board=BASE_FROM_BOARD.tolist(),
        tool_from_tcp=scoop_path.SPOON_FROM_TCP.tolist(),
    )
    write_yaml(calibration, folder / "calibration.yaml")
    return folder / "calibration.yaml"


def _set_up(kind: type[Scoop], split: str, seed: int) -> tuple[Scoop, World, np.random.Generator]:
    task, rng = draw_episode(kind, split, seed)
    hand = SOFT_HAND if kind.rigid_spoon else FIRM_HAND
    world = World(hand + PROPS + task.mjcf, PHYSICS_HZ, robot=False)
    spoon = task.lay_out(world)
    world.place("wrist", spoon[:3, 3], spoon[:3, :3])
    # A texture's rows run up its geom's y axis, and it is seen from its z axis.
    middle = BASE_FROM_BOARD @ (BOARD.columns * BOARD.square / 2, BOARD.rows * BOARD.square / 2, 0.0, 1.0)
    world.place("board", middle[:3], BASE_FROM_BOARD[:3, :3] * (1, -1, -1))
    printed = BOARD.pattern().generateImage((_COLUMNS, _ROWS), marginSize=MARGIN_TEXELS)
    world.texture("board")[:] = printed[::-1, :, None]
    mujoco.mj_forward(world.model, world.data)
    return task, world, rng
