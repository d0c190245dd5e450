"""Each task that is named for a skill cannot be won without it."""

from types import SimpleNamespace

import numpy as np
import pytest
from support import make
from support.episodes import expert_steps

import wrenchbench
from wrenchbench.benchmarks.checks.conformity import play_expert
from wrenchbench.envs.sim.world import DOWN, yawed
from wrenchbench.envs.tasks import throw
from wrenchbench.policies.studies.catalogue import load_profile


def start(task, seed=0):
    """Returns a noiseless env in target control with no step limit to speak of, and its episode."""
    env = make(task, sensors=["proprio", "wrist_wrench"], control="target", noise=False)
    env.reset(seed=seed)
    env.unwrapped.rig.max_steps = 10_000
    return env, env.unwrapped.rig.task


def hold(env, steps, position, rotation=DOWN, width=0.0, **options):
    """Repeats an action until it has been held for `steps` or the episode ends, and returns the last info."""
    for _ in range(steps):
        _, _, terminated, _, info = env.step(wrenchbench.target_action(position, rotation, width, **options))
        if terminated:
            break
    return info


def press(env, scene, force, steps=80, twist=0.0):
    """Pushes down the bore's axis, and returns the last info.

    Without a twist, it first lines up above the bore, and the force ramps up. With one, it has all the force at once.
    """
    above = scene.mouth + (0, 0, scene.collar + scene.length + 0.002)
    if not twist:
        hold(env, 40, above, scene.heading @ DOWN, stiffness=3000)
    forces = np.full(40, force) if twist else np.linspace(1, force, 40)
    for push in forces:
        info = hold(
            env,
            steps // len(forces),
            above,
            yawed(-twist) @ scene.heading @ DOWN,
            stiffness=3000,
            soft_stiffness=0,
            rotational_stiffness=0.5 if twist else 10,
            wrench=(0, 0, -push, 0, 0, 0),
        )
        if info["score"] or info["failure"]:
            break
    return info


def test_the_paper_profile_has_all_of_table_5():
    episodes = load_profile("paper").episodes
    table = {
        task: count for task, count in episodes["pretraining"].items() if task not in ("PepperOnPlate", "GrapesInPot")
    }
    assert (len(table), sum(table.values())) == (21, 1271)
    assert (len(episodes["finetuning"]), sum(episodes["finetuning"].values())) == (5, 434)
    tasks = [task for counts in episodes.values() for task in counts]
    assert len({make(task).reset(seed=0)[1]["instruction"] for task in tasks}) == 28
    for role, counts in load_profile("cpu").episodes.items():
        assert counts.keys() == episodes[role].keys()
        assert all(counts[task] >= episodes[role][task] for task in counts)


@pytest.mark.parametrize(
    ("task", "too_little", "enough"), [("EthernetInsert", 3, 7), ("ConnectorInsert", 7, 11), ("SkewerZucchini", 7, 13)]
)
def test_a_latch_or_a_skin_gives_way_only_to_enough_force(task, too_little, enough):
    env, scene = start(task)
    assert press(env, scene, force=too_little)["score"] == 0
    env, scene = start(task)
    assert press(env, scene, force=enough, steps=160)["score"] == 1


def test_the_force_falls_once_the_skin_is_pierced():
    env, _ = start("SkewerZucchini")
    forces = [-step.observation["wrist_wrench"][:, 2].mean() for step in expert_steps(env, seed=0)]
    assert max(forces) > 8
    assert 2 < forces[-1] < 5


@pytest.mark.parametrize(("force", "twist", "score"), [(10, 0.0, 0), (10, -1.3, 0), (2.5, 1.3, 0), (10, 1.3, 1)])
def test_the_lightbulb_needs_a_push_and_a_clockwise_twist(force, twist, score):
    env, scene = start("LightbulbInsert")
    info = press(env, scene, force)
    if twist:
        info = press(env, scene, force, steps=160, twist=twist)
    assert info["score"] == score
    if force < 3:
        assert scene.twist(env.unwrapped.rig.world) < 0.6  # the pins are still in their slots


def test_a_lightbulb_turned_half_round_in_the_air_is_not_locked():
    env, scene = start("LightbulbInsert")
    above = scene.mouth + (0, 0, scene.collar + scene.length + 0.002)
    for twist in (1.0, 2.0, 3.1):
        hold(env, 30, above, yawed(-twist) @ scene.heading @ DOWN, stiffness=3000)
    assert press(env, scene, force=10, steps=160, twist=3.1)["score"] == 0
    assert scene.tip(env.unwrapped.rig.world)[2] < scene.mouth[2] + 0.002 - scene.depth


def test_the_zucchini_may_be_pierced_anywhere_along_its_middle():
    env, scene = start("SkewerZucchini")
    aside = SimpleNamespace(**vars(scene), collar=scene.collar, length=scene.length)
    aside.mouth = scene.mouth + 0.04 * scene.heading[:, 1]
    assert press(env, aside, force=13, steps=160)["score"] == 1


@pytest.mark.parametrize("height", [0.1, 0.3, throw.THROW_HEIGHT])
def test_a_cube_dropped_at_the_line_misses_and_one_carried_over_it_is_a_foul(height):
    env, scene = start("ThrowInBin")
    at_the_line = scene.bin + (-throw.LINE - 0.001, 0, height)
    hold(env, 60, at_the_line, stiffness=3000)
    info = hold(env, 60, at_the_line, width=0.075, stiffness=3000)
    assert (info["score"], info["failure"]) == (0, "")
    env, scene = start("ThrowInBin")
    assert hold(env, 60, scene.bin + (0, 0, height), stiffness=3000)["failure"] == "over_the_line"


@pytest.mark.parametrize("task", ["OpenDrawer", "OpenCupboard"])
def test_the_handle_is_where_the_scripts_take_it_to_be(task):
    env, _ = start(task)
    rig = env.unwrapped.rig
    for _ in play_expert(env, 0):
        point, _ = rig.task.handle(rig.task.opened(rig.world))
        np.testing.assert_allclose(point, rig.world.geom_position[rig.task.handle_geom], atol=5e-4)


@pytest.mark.parametrize(("task", "turn", "score"), [("PushT", 0.1, 1), ("PushT", 0.4, 0), ("PushDisc", 0.4, 1)])
def test_only_the_t_must_match_its_outlines_heading(task, turn, score):
    env, scene = start(task)
    env.unwrapped.rig.world.place("thing", scene.target, yawed(scene.target_heading + turn))
    assert hold(env, 10, scene.hand_start)["score"] == score
