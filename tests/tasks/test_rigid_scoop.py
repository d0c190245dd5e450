"""The RigidScoop task: that no camera shows its floor, and that the floor is what position control fails on."""

import numpy as np
import pytest
from support import make

import wrenchbench
from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.envs.sim.rendering.camera import HIDDEN_GROUP, Cameras
from wrenchbench.envs.sim.rig import draw_episode
from wrenchbench.envs.tasks import rigid_scoop_path
from wrenchbench.envs.tasks.rigid_scoop import RigidScoop
from wrenchbench.envs.tasks.rigid_scoop_scripts import BlindSoupScooper

CLEARANCE = 0.0035  # m from the wall, which allows for the error in the bowl's place


class Told(BlindSoupScooper):
    """A rigid script that is told the floor's height, and passes 0.5 mm plus `error` above it."""

    def __init__(self, error):
        super().__init__({"depth": -CLEARANCE})
        self.error = error

    def begin(self):
        self.settings["floor"] = self._simulation.task.floor + 0.0005 + self.error - CLEARANCE
        super().begin()


def pictures(rig, size, without=()):
    """Both cameras' frames, with the geoms `without` left out."""
    groups = rig.world.model.geom_group
    before = groups.copy()
    groups[list(without)] = HIDDEN_GROUP
    cameras = Cameras(rig.world)
    groups[:] = before
    return np.array([cameras.snapshot(view, size, size) for view in (rig.external, "wrist")])


def test_twins_differ_in_the_floors_height_and_in_nothing_else():
    floors = []
    for seed in range(50):
        task, _ = draw_episode(RigidScoop, "validation", seed)
        twin, _ = draw_episode(RigidScoop, "validation", seed, twin=True)
        rise = (0.0, 0.0, twin.floor - task.floor)
        np.testing.assert_allclose(twin.pieces, task.pieces + rise)
        np.testing.assert_allclose(twin.source, task.source + rise)
        assert np.array_equal(twin.bowl, task.bowl)
        assert np.array_equal(twin.start, task.start)
        assert twin.floor != task.floor
        floors.append(task.floor)
    assert np.ptp(floors) > 0.9 * rigid_scoop_path.HIGHEST_FLOOR


@pytest.mark.parametrize("moved_camera", [0.0, 0.1])
def test_twins_look_alike_and_it_is_the_soup_that_makes_them(moved_camera):
    rig = make("RigidScoop", moved_camera=moved_camera).unwrapped.rig

    def seen(seed, twin):
        rig.reset(seed, twin)
        drained = pictures(rig, 96, without=[rig.world.model.geom("soup").id])
        return pictures(rig, 256), rig.task.sight(rig.world), drained

    for seed in range(4):
        frames, sight, drained = seen(seed, twin=False)
        twins_frames, twins_sight, twins_drained = seen(seed, twin=True)
        assert np.array_equal(frames, twins_frames)
        np.testing.assert_allclose(sight, twins_sight, atol=1e-6)
        assert not np.array_equal(drained, twins_drained)


def test_no_pasta_shows_until_the_spoon_has_slid_along_the_highest_floor(monkeypatch):
    hide = RigidScoop.hide

    class Highest:
        def uniform(self, low, high):
            return high

    monkeypatch.setattr(RigidScoop, "hide", lambda task, rng: hide(task, Highest()))
    env = make("RigidScoop", sensors=["proprio"], control="target")
    rig = env.unwrapped.rig
    for _ in play_expert(env, 0):
        pasta = range(rig.world.model.ngeom - len(rig.task.pieces), rig.world.model.ngeom)
        if not np.array_equal(pictures(rig, 96), pictures(rig, 96, without=pasta)):
            break
    lip = rig.world.body_position[rig.task.head] - rig.task.source
    assert -0.03 < lip[0] < 0.08  # It reaches the floor at -0.055.
    assert abs(lip[1]) < 0.01


def test_the_expert_finds_the_floor_by_feel():
    env = make("RigidScoop", sensors=["proprio"], control="target")
    expert = wrenchbench.make_expert(env)

    def error(seed):
        observation, _ = env.reset(seed=seed)
        expert.reset("", seed)
        while expert.step < 45 and not env.unwrapped.over:
            observation, *_ = env.step(expert.act(observation))
        return abs(expert.floor - env.unwrapped.rig.task.floor)

    assert max(error(seed) for seed in range(6)) < 0.002
    expert.force = lambda: np.zeros(3)
    assert error(0) > 0.01


def test_a_rigid_script_scoops_only_if_it_knows_the_floor():
    def run(error):
        return wrenchbench.evaluate(Told(error), "RigidScoop", 6, split="validation")

    assert run(0.0).score > 0.8
    assert {record.failure for record in run(-0.004).records} == {"force_limit"}
    assert run(0.008).score < 0.2


def test_the_steel_spoon_has_the_plastic_ones_shape_and_none_of_its_joints():
    heads = {}
    for task in ("Scoop", "RigidScoop"):
        env = make(task)
        env.reset(seed=0)
        model = env.unwrapped.rig.world.model
        head = model.body("spoon_head")
        heads[task] = (head.jntnum[0], model.geom_size[model.geom_bodyid == head.id])
    assert (heads["Scoop"][0], heads["RigidScoop"][0]) == (3, 0)
    assert np.array_equal(heads["Scoop"][1], heads["RigidScoop"][1])
