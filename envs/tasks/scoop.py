"""Scoop pasta from one bowl, and carry it to another."""

from typing import ClassVar

import numpy as np

from wrenchbench.controllers.poses import looking_at
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import View, World, yawed
from wrenchbench.envs.tasks import scoop_path
from wrenchbench.envs.tasks.scoop_scripts import BlindScooper, ScoopExpert

RADIUS = 0.0065  # of a piece: a pearl of about 1.5 g
PIECES = (24, 30)
TYPICAL_SCOOP = 12  # the expert's median
FULL_CREDIT, HALF_CREDIT, SPILLS_ALLOWED = 0.8, 0.5, 1
HANDLE_WIDTH = 0.016
ROLLING_RESISTANCE = 2e-6  # N·m·s
BOWL_REACH = 0.075  # from either bowl's axis to the outside of its rim
# The space that the spoon's head holds, in its own frame.
LADLE_MIDDLE, LADLE_HALF = np.array([-0.025, 0.0, 0.012]), np.array([0.028, 0.022, 0.016])
# A ball costs under half of a capsule. Its contacts are soft at first, as cooked pasta is, and then hard.
PIECE = f"""<body name="pasta"><joint type="free" damping="{ROLLING_RESISTANCE}"/>
  <geom size="{RADIUS}" mass=".0015" contype="4" conaffinity="4" priority="2" friction=".45" solref=".01 1"
        solimp=".6 .998 .003" rgba=".95 .8 .4 1"/></body>"""


class Scoop(Task):
    """The pasta lies in one layer, so the spoon must get under it on the floor, and trap it against the wall."""

    instruction = "scoop the pasta into the other bowl"
    max_steps = 200
    state_size = 9
    starts_holding = True
    scripts: ClassVar = {"expert": ScoopExpert, "blind": BlindScooper}
    view = View(looking_at((0.63, -0.25, 0.25), (0.5, 0.02, 0.045)), 40.0)

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.source = rng.uniform((0.475, -0.025, 0.01), (0.525, 0.025, 0.035))
        self.target = scoop_path.TARGET
        self.yaw = rng.uniform(-np.pi, np.pi)
        self.start = (0.47, 0.0, 0.1) + rng.uniform(-0.015, 0.015, 3)  # of the spoon's lip
        self.pieces = self.source + _layer(rng, int(rng.integers(PIECES[0], PIECES[1] + 1)))
        self.delivered = 0
        # Pieces that lie apart are solved apart.
        self.mjcf = f"""
          <option jacobian="sparse" tolerance="1e-4"><flag island="enable"/></option>
          <include file="objects/spoon.xml"/><include file="objects/pasta_bowls.xml"/>
          <worldbody><replicate count="{len(self.pieces)}" sep="_">{PIECE}</replicate></worldbody>"""

    def lay_out(self, world: World) -> np.ndarray:
        """Places everything but the hand, and returns the spoon's pose."""
        model = world.model
        world.place("source", self.source, yawed(self.yaw))
        world.place("target", self.target)
        spoon = scoop_path.spoon_pose(self.start, scoop_path.ENTRY_PITCH)
        world.place("spoon", spoon[:3, 3], spoon[:3, :3])
        world.qpos[-7 * len(self.pieces) :].reshape(-1, 7)[:, :3] = self.pieces
        self.spoon, self.head = model.body("spoon").id, model.body("spoon_head").id
        return spoon

    def arrange(self, world: World) -> None:
        hand = self.lay_out(world) @ scoop_path.SPOON_FROM_TCP
        world.place_hand(hand[:3, 3], hand[:3, :3], HANDLE_WIDTH)

    def judge(self, world: World) -> Verdict:
        pieces, lip = world.body_position[-len(self.pieces) :], world.body_position[self.head]
        carried = self._carried(world)
        in_source, in_target = (_above(pieces, bowl) & ~carried for bowl in (self.source, self.target))
        self.delivered = int((in_target & (pieces[:, 2] < self.target[2] + scoop_path.RIM_HEIGHT)).sum())
        spilled = int((~(in_source | in_target | carried) & (pieces[:, 2] < 2 * RADIUS)).sum())
        share = self.delivered / TYPICAL_SCOOP
        held = self.hold(share >= FULL_CREDIT and spilled <= SPILLS_ALLOWED)
        score = 1.0 if held == 1.0 else 0.5 if share >= HALF_CREDIT else 0.0

        # The reward follows the scoopful that is furthest on its way, and the lip to the far side of the floor.
        leading = np.sort(np.linalg.norm(pieces - self.target, axis=1))[:TYPICAL_SCOOP].mean()
        load = min((carried.sum() + in_target.sum()) / TYPICAL_SCOOP, 1.0)
        reach = np.linalg.norm(lip - self.source - (scoop_path.FLOOR_RADIUS, 0.0, 0.0)) * (load < HALF_CREDIT)
        reward = self.progress(0.2 * (load + held) - 2 * leading - reach)
        if world.has_dropped(self.spoon):
            return Verdict(score, reward, "", "spoon_not_held")
        return Verdict(score, reward, "", "spilled" if spilled > SPILLS_ALLOWED else "too_little")

    def state(self, world: World) -> np.ndarray:
        lip = world.body_position[self.head]
        counts = np.array((len(self.pieces), self._carried(world).sum(), self.delivered)) / TYPICAL_SCOOP
        return np.concatenate((self.source - lip, self.target - lip, counts))

    def _carried(self, world: World) -> np.ndarray:
        offsets = world.body_position[-len(self.pieces) :] - world.body_position[self.head]
        return (np.abs(offsets @ world.body_rotation[self.head].reshape(3, 3) - LADLE_MIDDLE) < LADLE_HALF).all(axis=1)


def _above(pieces: np.ndarray, bowl: np.ndarray) -> np.ndarray:
    return (np.hypot(*(pieces - bowl)[:, :2].T) < BOWL_REACH) & (pieces[:, 2] > bowl[2] + RADIUS / 2)


def _layer(rng: np.random.Generator, count: int) -> np.ndarray:
    """Places at rest on the floor: a close packing about a random middle, with a ragged edge."""
    row, column = np.mgrid[-6:7, -6:7].reshape(2, -1)
    grid = (2 * RADIUS + 0.0005) * np.column_stack((column + row % 2 / 2, row * np.sqrt(3) / 2))
    grid += rng.uniform(-RADIUS, RADIUS, 2)
    outside = np.hypot(*grid.T) > scoop_path.FLOOR_RADIUS - RADIUS
    order = np.hypot(*(grid - rng.uniform(-0.006, 0.006, 2)).T) + rng.uniform(0.0, 0.01, len(grid)) + outside
    return np.column_stack((grid[np.argsort(order)[:count]], np.full(count, RADIUS))) @ yawed(rng.uniform(0, np.pi))
