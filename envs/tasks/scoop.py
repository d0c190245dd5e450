"""Scoop pasta from one bowl, and carry it to another."""

from typing import ClassVar

import numpy as np

from wrenchbench.controllers.poses import looking_at
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import View, World, yawed
from wrenchbench.envs.tasks import scoop_path
from wrenchbench.envs.tasks.scoop_scripts import BlindScooper, ScoopExpert

PIECE_RADIUS = 0.0065  # m; a piece is a pearl of about 1.5 g
PIECE_GAP = 0.0005  # m, between neighbours at the start
FEWEST_PIECES = 24
MOST_PIECES = 30
ROLLING_RESISTANCE = 2e-6  # N·m·s
FREE_JOINT_SIZE = 7  # in `qpos`: a position and a quaternion

FULL_CREDIT = 0.8  # of a typical scoop
HALF_CREDIT = 0.5
SPILLS_ALLOWED = 1  # pieces

HANDLE_WIDTH = 0.016  # m
BOWL_RADIUS = 0.075  # m, from either bowl's axis to the outside of its rim
# The spoon's head holds the pieces in this box, which is in its own frame.
LADLE_MIDDLE = np.array([-0.025, 0.0, 0.012])
LADLE_HALF_SIZE = np.array([0.028, 0.022, 0.016])

# A ball costs under half of a capsule. Its contacts are soft at first, as cooked pasta is, and then hard.
PIECE = f"""<body name="pasta"><joint type="free" damping="{ROLLING_RESISTANCE}"/>
  <geom size="{PIECE_RADIUS}" mass=".0015" contype="4" conaffinity="4" priority="2" friction=".45" solref=".01 1"
        solimp=".6 .998 .003" rgba=".95 .8 .4 1"/></body>"""


class Scoop(Task):
    """The pasta lies in one layer, so the spoon must get under it on the floor, and trap it against the wall.

    Attributes:
        objects: The files of the spoon and the two bowls, under assets/objects/. It is set on the class.
        rigid_spoon: Whether that spoon has no give. It is set on the class.
        typical_scoop: The median number of pieces that the expert delivers. It is set on the class.
        source: The middle of the full bowl's floor, (3,).
        target: The middle of the empty bowl's floor, (3,).
        start: Where the spoon's lip starts, (3,).
        pieces: Where the pieces start, (n, 3). They are the scene's last bodies.
        delivered: How many pieces were in the target after the last step.
    """

    instruction = "scoop the pasta into the other bowl"
    max_steps = 200
    state_size = 9
    starts_holding = True
    scripts: ClassVar = {"expert": ScoopExpert, "blind": BlindScooper}
    view = View(pose=looking_at((0.63, -0.25, 0.25), (0.5, 0.02, 0.045)), fovy=40.0)
    objects: ClassVar = ("spoon.xml", "pasta_bowl.xml", "empty_bowl.xml")
    rigid_spoon: ClassVar = False
    typical_scoop: ClassVar = 12

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.source = rng.uniform(low=(0.475, -0.025, 0.01), high=(0.525, 0.025, 0.035))
        self.target = scoop_path.TARGET
        self.yaw = rng.uniform(-np.pi, np.pi)
        self.start = (0.47, 0.0, 0.1) + rng.uniform(-0.015, 0.015, size=3)
        count = int(rng.integers(FEWEST_PIECES, MOST_PIECES + 1))
        self.pieces = self.source + _layer(rng, count)
        self.delivered = 0
        includes = "".join(f'<include file="objects/{name}"/>' for name in self.objects)
        # With islands, pieces that lie apart are solved apart.
        self.mjcf = f"""
          <option jacobian="sparse" tolerance="1e-4"><flag island="enable"/></option>
          {includes}
          <worldbody><replicate count="{count}" sep="_">{PIECE}</replicate></worldbody>"""

    def stroke(self, pace: float = 1.0) -> scoop_path.Stroke:
        """Returns the path of a scoop that rides on the true bowl, with a row for every `pace` steps."""
        return scoop_path.plan(self.start, self.source, pace)

    def lay_out(self, world: World) -> np.ndarray:
        """Places everything but the hand, and returns the spoon's pose, (4, 4)."""
        world.place("source", self.source, yawed(self.yaw))
        world.place("target", self.target)
        spoon = scoop_path.spoon_pose(self.start, scoop_path.ENTRY_PITCH)
        world.place("spoon", spoon[:3, 3], spoon[:3, :3])
        piece_joints = world.qpos[-FREE_JOINT_SIZE * len(self.pieces) :].reshape(-1, FREE_JOINT_SIZE)
        piece_joints[:, :3] = self.pieces
        self.spoon = world.model.body("spoon").id
        self.head = world.model.body("spoon_head").id  # Its origin is the lip.
        return spoon

    def arrange(self, world: World) -> None:
        """Lays the scene out, and closes the hand on the spoon."""
        hand = self.lay_out(world) @ scoop_path.SPOON_FROM_TCP
        world.place_hand(hand[:3, 3], hand[:3, :3], holding=HANDLE_WIDTH)

    def judge(self, world: World) -> Verdict:
        """Counts the pieces in the target and on the table."""
        pieces = world.body_position[-len(self.pieces) :]
        heights = pieces[:, 2]
        carried = self._carried(world)
        over_source = _above(pieces, self.source) & ~carried
        over_target = _above(pieces, self.target) & ~carried
        astray = ~(over_source | over_target | carried)
        self.delivered = int((over_target & (heights < self.target[2] + scoop_path.RIM_HEIGHT)).sum())
        spilled = int((astray & (heights < 2 * PIECE_RADIUS)).sum())

        share = self.delivered / self.typical_scoop
        held = self.hold(share >= FULL_CREDIT and spilled <= SPILLS_ALLOWED)
        if held == 1.0:
            score = 1.0
        elif share >= HALF_CREDIT:
            score = 0.5
        else:
            score = 0.0

        if world.has_dropped(self.spoon):
            shortfall = "spoon_not_held"
        elif spilled > SPILLS_ALLOWED:
            shortfall = "spilled"
        else:
            shortfall = "too_little"

        # The reward follows the scoopful that is furthest on its way. Until the spoon has a load, it also follows the
        # lip to the far side of the floor.
        distance = np.sort(np.linalg.norm(pieces - self.target, axis=1))[: self.typical_scoop].mean()
        load = min((carried.sum() + over_target.sum()) / self.typical_scoop, 1.0)
        reach = 0.0
        if load < HALF_CREDIT:
            lip = world.body_position[self.head]
            reach = float(np.linalg.norm(lip - self.source - (scoop_path.FLOOR_RADIUS, 0.0, 0.0)))
        reward = self.progress(0.2 * (load + held) - 2 * distance - reach)
        return Verdict(score=score, reward=reward, shortfall=shortfall)

    def state(self, world: World) -> np.ndarray:
        """Returns both bowls from the lip, and the pieces in all, in the spoon and delivered, in typical scoops."""
        lip = world.body_position[self.head]
        counts = np.array((len(self.pieces), self._carried(world).sum(), self.delivered)) / self.typical_scoop
        return np.concatenate((self.source - lip, self.target - lip, counts))

    def _carried(self, world: World) -> np.ndarray:
        """Returns whether each piece is in the spoon, (n,)."""
        offsets = world.body_position[-len(self.pieces) :] - world.body_position[self.head]
        in_head_frame = offsets @ world.body_rotation[self.head].reshape(3, 3)
        return (np.abs(in_head_frame - LADLE_MIDDLE) < LADLE_HALF_SIZE).all(axis=1)


def _above(pieces: np.ndarray, bowl: np.ndarray) -> np.ndarray:
    """Returns whether each piece is in a bowl or over it, (n,)."""
    offsets = pieces - bowl
    within_rim = np.hypot(offsets[:, 0], offsets[:, 1]) < BOWL_RADIUS
    return within_rim & (pieces[:, 2] > bowl[2] + PIECE_RADIUS / 2)


def _layer(rng: np.random.Generator, count: int) -> np.ndarray:
    """Draws places at rest on a bowl's floor, (count, 3): a close packing about a random middle, with a ragged edge."""
    row, column = np.mgrid[-6:7, -6:7].reshape(2, -1)
    hexagonal = np.column_stack((column + (row % 2) / 2, row * np.sqrt(3) / 2))
    sites = (2 * PIECE_RADIUS + PIECE_GAP) * hexagonal
    sites += rng.uniform(-PIECE_RADIUS, PIECE_RADIUS, size=2)

    # The sites that are nearest to the middle are filled, give or take 1 cm. Those off the floor come last.
    from_middle = sites - rng.uniform(-0.006, 0.006, size=2)
    rank = np.hypot(from_middle[:, 0], from_middle[:, 1]) + rng.uniform(0.0, 0.01, size=len(sites))
    off_floor = np.hypot(sites[:, 0], sites[:, 1]) > scoop_path.FLOOR_RADIUS - PIECE_RADIUS
    rank[off_floor] += 1.0
    filled = sites[np.argsort(rank)[:count]]
    return np.column_stack((filled, np.full(count, PIECE_RADIUS))) @ yawed(rng.uniform(0, np.pi))
