"""The Scoop task: what its score asks for, and what it takes to get it."""

import numpy as np
import pytest
from support import make

import wrenchbench
from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.envs.tasks import scoop, scoop_path
from wrenchbench.envs.tasks.scoop_scripts import Scooper


class Hovering(Scooper):
    """The expert's stroke, kept `lift` above the floor and `short` of the far wall."""

    def __init__(self, lift=0.0, short=0.0):
        super().__init__()
        self.offset = np.array([-short, 0.0, lift])

    def begin(self):
        self.path = scoop_path.plan(self.task.start, self.task.source)
        far = np.clip((self.path.lip[:, :1] - self.task.source[0]) / 0.03, 0, 1)
        self.path.lip[:] += self.offset * np.hstack((far, far, np.arange(len(far))[:, None].clip(0, 10) / 10))

    def plan(self):
        return self.follow(0.0 if self.offset.any() else 0.006)

    def kick_size(self):
        return np.zeros(6)


def test_riding_along_the_floor_and_the_wall_matters():
    def score(**offsets):
        return wrenchbench.evaluate(Hovering(**offsets), "Scoop", 4, split="validation").score

    assert score() >= 0.85 and score(lift=0.01) <= 0.25 and score(short=0.015) <= 0.5


def test_the_typical_scoop_is_the_experts_and_the_scene_varies():
    env, delivered, scenes = make("Scoop", sensors=["proprio"]), [], []
    for seed in range(9):
        list(play_expert(env, seed))
        task = env.unwrapped.rig.task
        delivered.append(task.delivered)
        scenes.append((*task.source, len(task.pieces)))
    assert abs(np.median(delivered) - scoop.TYPICAL_SCOOP) <= 1
    assert (np.ptp(scenes, axis=0) > (0.025, 0.025, 0.012, 3)).all() and np.min(scenes, axis=0)[3] >= 24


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
    rig.max_steps, pieces = 15, rig.world.qpos[-7 * len(rig.task.pieces) :].reshape(-1, 7)[:, :3]
    pieces[:delivered] += rig.task.target - rig.task.source
    pieces[delivered : delivered + spilled] += (0.0, -0.2, -rig.task.source[2])
    while not any((step := env.step(np.zeros(7)))[2:4]):
        pass
    assert (step[4]["score"], step[4]["failure"]) == (score, cause)


def test_pieces_in_a_spoon_that_rests_in_the_target_are_not_delivered():
    env = make("Scoop", sensors=["proprio"])
    list(play_expert(env, 0, 100))
    rig = env.unwrapped.rig
    rig.task.target = rig.world.body_position[rig.task.head] - (0.02, 0.0, 0.008)
    assert rig.task.judge(rig.world).score == 0 and rig.task.state(rig.world)[7] > 0.8


def test_no_piece_passes_through_the_spoon():
    env = make("Scoop", sensors=["proprio"], stiffness=1e5, rotational_stiffness=500)
    list(play_expert(env, 0, 100))
    rig = env.unwrapped.rig
    carried = np.flatnonzero(rig.task._carried(rig.world))
    bodies = carried - len(rig.task.pieces)
    lowest = bodies[np.argmin(rig.world.body_position[bodies, 2])]
    for force in np.geomspace(0.05, 10.0, 30):  # up to 700 times its weight
        rig.world.data.xfrc_applied[lowest, 2] = -force
        env.step(np.zeros(7))
    assert len(carried) >= 8 and rig.task._carried(rig.world)[lowest]


def test_a_moved_camera_changes_the_picture_and_nothing_else():
    envs = [make("Scoop", sensors=["external_rgb", "wrist_wrench", "state"], moved_camera=move) for move in (0, 0.04)]
    places = []
    for seed in range(3):
        still, moved = (next(play_expert(env, seed))[1] for env in envs)
        assert all(np.array_equal(still[name], moved[name]) for name in ("wrist_wrench", "state"))
        assert np.abs(still["external_rgb"].astype(int) - moved["external_rgb"]).mean() > 3
        places.append(envs[1].unwrapped.rig.external.pose[:3, 3] - scoop.Scoop.view.pose[:3, 3])
    np.testing.assert_allclose(np.linalg.norm(places, axis=1), 0.04)
    assert np.ptp(places, axis=0).max() > 0.01
