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
from wrenchbench.envs.sim.rendering.camera import Cameras, focal_length
from wrenchbench.envs.sim.rendering.shading import halve
from wrenchbench.envs.sim.rig import PHYSICS_HZ, draw_episode
from wrenchbench.envs.sim.world import DOWN, View, World
from wrenchbench.envs.tasks import scoop_path
from wrenchbench.envs.tasks.scoop import Scoop

FPS = 30
CAMERA, IMAGE_SHAPE = View(looking_at((0.78, -0.3, 0.42), (0.56, 0.03, 0.03)), 40.0), (720, 1280)
BOARD = Board(columns=7, rows=5, square=0.03, marker=0.022)
BASE_FROM_BOARD = pose((0.76, 0.13, 0.001), DOWN)
SQUARE_TEXELS, MARGIN_TEXELS = 120, 40
PRESS = (0.0022, 0.0032)  # m by which the hand bends the spoon against the bowl, which takes 3 to 5 N
PACE = (0.92, 1.08)
WANDER, WANDER_IN_BOWL = 0.004, 0.0003  # m

_COLUMNS, _ROWS = (SQUARE_TEXELS * squares + 2 * MARGIN_TEXELS for squares in (BOARD.columns, BOARD.rows))
_TEXEL = BOARD.square / SQUARE_TEXELS
PROPS = f"""
  <asset>
    <texture name="board" type="2d" builtin="flat" width="{_COLUMNS}" height="{_ROWS}"/>
    <material name="board" texture="board"/>
  </asset>
  <worldbody>
    <body name="wrist" mocap="true"><site group="3"/></body>
    <body name="board" mocap="true">
      <geom class="look" type="box" size="{_COLUMNS * _TEXEL / 2} {_ROWS * _TEXEL / 2} .0005" pos="0 0 -.0005"
            material="board"/>
    </body>
  </worldbody>
  <equality>
    <weld body1="wrist" body2="spoon" relpose="0 0 0 1 0 0 0" solref=".006 1" solimp=".999 .999 .001"/>
  </equality>"""


class Performance(NamedTuple):
    """The truth. A demonstration keeps only what a `Tracker` makes of `track`."""

    track: Track  # the spoon's handle in the camera's frame
    forces: np.ndarray  # (frames, 3): what the hand felt, in base axes
    score: float


def perform(split: str, seed: int) -> Performance:
    """One scoop, in the scene that `Scoop` has for this split and seed."""
    task, world, rng = _set_up(split, seed)
    model, data, ticks = world.model, world.data, PHYSICS_HZ // SAMPLE_HZ
    path = scoop_path.plan(task.start, task.source, rng.uniform(*PACE) * ACTION_HZ / SAMPLE_HZ)
    wander = gaussian_filter1d(rng.normal(size=path.lip.shape), 0.3 * SAMPLE_HZ, axis=0)
    height = np.minimum(path.lip[:, 2] - task.source[2] - scoop_path.RIM_HEIGHT / 2, np.arange(len(wander)) / 1e3)
    wander *= np.interp(height, (0.0, 0.05), (WANDER_IN_BOWL, WANDER))[:, None] / wander.std()
    lips = path.lip + rng.uniform(*PRESS) * path.inward + wander - wander[0]
    weight = model.body_subtreemass[task.spoon] * model.opt.gravity
    poses, forces, score = [], [], 0.0
    for sample, (lip, pitch) in enumerate(zip(lips, path.pitch, strict=True)):
        hand = scoop_path.spoon_pose(lip, pitch)
        world.place("wrist", hand[:3, 3], hand[:3, :3])
        mujoco.mj_step(model, data, ticks)
        mujoco.mj_rnePostConstraint(model, data)
        forces.append(world.loads[task.head, 3:] + weight)
        poses.append(pose(world.body_position[task.spoon], world.body_rotation[task.spoon].reshape(3, 3)))
        if sample % (SAMPLE_HZ // ACTION_HZ) == 0 and score < 1:
            score = task.judge(world).score
    frames, stride = np.arange(len(poses) * FPS // SAMPLE_HZ), SAMPLE_HZ // FPS
    seen = np.linalg.inv(CAMERA.pose) @ np.array(poses)[frames * stride]
    felt = gaussian_filter1d(np.array(forces), stride / 2, axis=0)[frames * stride]
    return Performance(Track(f"demonstration {seed}", frames, frames / FPS, seen), felt, score)


def photograph(view: View = CAMERA) -> tuple[np.ndarray, Lens]:
    _, world, _ = _set_up("train", 0)
    image = halve(Cameras(world).snapshot(view, *(2 * side for side in IMAGE_SHAPE)))
    return image, Lens.centred(focal_length(view.fovy, IMAGE_SHAPE[0]), *IMAGE_SHAPE)


def write_calibration(folder: Path) -> Path:
    """The camera's pose is not in it: that is to be found from the picture of the board."""
    image, lens = photograph()
    with atomic_path(folder / "board.png") as scratch:
        iio.imwrite(scratch, image, extension=".png")
    frames = {"base_from_board": BASE_FROM_BOARD.tolist(), "tool_from_tcp": scoop_path.SPOON_FROM_TCP.tolist()}
    calibration = Calibration(fps=FPS, sighting=Sighting(image="board.png", camera=lens, board=BOARD), **frames)
    write_yaml(calibration, folder / "calibration.yaml")
    return folder / "calibration.yaml"


def _set_up(split: str, seed: int) -> tuple[Scoop, World, np.random.Generator]:
    task, rng = draw_episode(Scoop, split, seed)
    world = World(PROPS + task.mjcf, PHYSICS_HZ, robot=False)
    spoon = task.lay_out(world)
    world.place("wrist", spoon[:3, 3], spoon[:3, :3])
    # A texture's rows run up its geom's y axis, and it is seen from its z axis.
    middle = BASE_FROM_BOARD @ (BOARD.columns * BOARD.square / 2, BOARD.rows * BOARD.square / 2, 0.0, 1.0)
    world.place("board", middle[:3], BASE_FROM_BOARD[:3, :3] * (1, -1, -1))
    printed = BOARD.pattern().generateImage((_COLUMNS, _ROWS), marginSize=MARGIN_TEXELS)
    world.texture("board")[:] = printed[::-1, :, None]
    mujoco.mj_forward(world.model, world.data)
    return task, world, rng
