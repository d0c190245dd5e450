"""The Scoop task: what its score asks for, and what it takes to get it."""

import numpy as np
import pytest
from support import make
from support.episodes import repeat_until_over

import wrenchbench
from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.envs.tasks import scoop, scoop_path
from wrenchbench.envs.tasks.scoop_scripts import Scooper


class Hovering(Scooper):
    """Follows the expert's stroke, but keeps `lift` above the floor and `short` of the far wall."""

    def __init__(self, lift=0.0, short=0.0):
        super().__init__()
        self.lift = lift
        self.short = short

    def begin(self):
        self.path = scoop_path.plan(self.task.start, self.task.source)
        # The lift comes in over the first ten steps, and the shortening beyond the bowl's middle.
        lip = self.path.lip
        lip[:, 0] -= self.short * np.clip((lip[:, 0] - self.task.source[0]) / 0.03, 0, 1)
        lip[:, 2] += self.lift * (np.arange(len(lip)).clip(0, 10) / 10)

    def plan(self):
        return self.follow(depth=0.0 if self.lift or self.short else 0.006)

    def kick_size(self):
        return np.zeros(6)


def test_riding_along_the_floor_and_the_wall_matters():
    def score(**offsets):
        return wrenchbench.evaluate(Hovering(**offsets), "Scoop", 4, split="validation").score

    assert score() >= 0.85
    assert score(lift=0.01) <= 0.25
    assert score(short=0.015) <= 0.5


def test_the_typical_scoop_is_the_experts_and_the_scene_varies():
    env = make("Scoop", sensors=["proprio"])
    delivered = []
    sources = []
    counts = []
    for seed in range(9):
        list(play_expert(env, seed))
        task = env.unwrapped.rig.task
        delivered.append(task.delivered)
        sources.append(task.source)
        counts.append(len(task.pieces))
    assert abs(np.median(delivered) - scoop.Scoop.typical_scoop) <= 1
    assert (np.ptp(sources, axis=0) > (0.025, 0.025, 0.012)).all()
    assert np.ptp(counts) > 3
    assert min(counts) >= 24


@pytest.mark.parametrize(
    ("delivered", "spilled", "score", "cause"),
    [
        (10, 1, 1.0, ""),
        (10, 2, 0.5, "spilled"),
        (9, 0, 0.5, "too_little"),
        (6, 0, 0.5, "too_little"),
        (5, 0, 0, "too_little"),
    ],
)
def test_the_score_counts_pieces_in_the_target_and_on_the_table(delivered, spilled, score, cause):
    env = make("Scoop", sensors=["proprio"])
    env.reset(seed=0)
    rig = env.unwrapped.rig
    rig.max_steps = 15
    joints = rig.world.qpos[-scoop.FREE_JOINT_SIZE * len(rig.task.pieces) :]
    pieces = joints.reshape(-1, scoop.FREE_JOINT_SIZE)[:, :3]
    pieces[:delivered] += rig.task.target - rig.task.source
    pieces[delivered : delivered + spilled] += (0.0, -0.2, -rig.task.source[2])
    assert repeat_until_over(env, np.zeros(7)).outcome == (score, cause)


def test_pieces_in_a_spoon_that_rests_in_the_target_are_not_delivered():
    env = make("Scoop", sensors=["proprio"])
    list(play_expert(env, 0, 100))
    rig = env.unwrapped.rig
    rig.task.target = rig.world.body_position[rig.task.head] - (0.02, 0.0, 0.008)
    assert rig.task.judge(rig.world).score == 0
    *_, scoops_carried, _ = rig.task.state(rig.world)
    assert scoops_carried > 0.8


def test_no_piece_passes_through_the_spoon():
    env = make("Scoop", sensors=["proprio"], stiffness=1e5, rotational_stiffness=500)
    list(play_expert(env, 0, 100))
    rig = env.unwrapped.rig
    carried = np.flatnonzero(rig.task._carried(rig.world))
    bodies = carried - len(rig.task.pieces)  # The pieces are the last bodies, so these count from the end.
    lowest = bodies[np.argmin(rig.world.body_position[bodies, 2])]
    for force in np.geomspace(0.05, 10.0, 30):  # up to 700 times its weight
        rig.world.data.xfrc_applied[lowest, 2] = -force
        env.step(np.zeros(7))
    assert len(carried) >= 8
    assert rig.task._carried(rig.world)[lowest]


def test_a_moved_camera_changes_the_picture_and_nothing_else():
    sensors = ["external_rgb", "wrist_wrench", "state"]
    still_env = make("Scoop", sensors=sensors, moved_camera=0)
    moved_env = make("Scoop", sensors=sensors, moved_camera=0.04)
    places = []
    for seed in range(3):
        _, still, _, _ = next(play_expert(still_env, seed))
        _, moved, _, _ = next(play_expert(moved_env, seed))
        assert all(np.array_equal(still[name], moved[name]) for name in ("wrist_wrench", "state"))
        assert np.abs(still["external_rgb"].astype(int) - moved["external_rgb"]).mean() > 3
        places.append(moved_env.unwrapped.rig.external.pose[:3, 3] - scoop.Scoop.view.pose[:3, 3])
    np.testing.assert_allclose(np.linalg.norm(places, axis=1), 0.04)
    assert np.ptp(places, axis=0).max() > 0.01
