"""The scraping tasks: the chatter against known answers, what else the glue changes, and each way to fail."""

import numpy as np
import pytest
from support import make
from support.episodes import repeat_until_over
from support.sticky_scrape import StickyScrape

from wrenchbench.benchmarks.certification.twins import compare_twins
from wrenchbench.controllers.command import ACTION_HZ, SAMPLE_HZ
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.rollout import run_episode
from wrenchbench.envs.sensors import SAMPLES
from wrenchbench.envs.sim.make import make_env
from wrenchbench.envs.tasks.hidden_force import scrape, scrape_scripts

NEVER = 2.0  # a threshold that no cue reaches
each_task = pytest.mark.parametrize("task", ["CrustScrape", "CurvedCrustScrape"])


def with_spots(task, *stations, friction=None):
    """The task with spots at these stations, each of five passes. With a friction, the varnish is even."""

    class Placed(task_class(task)):
        def hide(self, rng):
            super().hide(rng)
            self.lay_glue(list(stations), toughness=[5.0] * len(stations))
            if friction:
                self.friction = [friction] * len(self.friction)
                self.stiffness = [self.job.spring] * len(self.stiffness)

    return Placed


def play(task, script, seeds=(0,), **options):
    env = make_env(task, split="validation", control="target", sensors=["proprio"], **options)
    policy = script.for_env(env)
    return [run_episode(env, policy, seed) for seed in seeds]


def expert(task, **options):
    return task_class(task).scripts["expert"](**options)


def blind(**settings):
    usual = {"first": 0.0, "second": 0.0, "length": 0.02, "passes": 20.0, "speed": 0.006, "press": 9.0}
    return scrape_scripts.BlindScraper(usual | settings)


def one_pass(task, station, speed, physics_hz=480):
    """Crosses the lane's middle once. Returns the forces in the lane's axes, at 120 Hz, over the middle 12 mm."""
    options = {"control": "target", "sensors": ["wrist_wrench"], "noise": False, "physics_hz": physics_hz}
    env = make_env(with_spots(task, station, friction=0.25), **options)
    observation, info = env.reset(seed=0)
    script = expert(task, settings={"threshold": NEVER, "speed": speed}).for_env(env)
    script.reset(info["instruction"])
    forces = []
    stations = []
    while env.rig.task.station < 0.01:
        before = env.rig.task.station
        observation, *_ = env.step(script.act(observation))
        stations.extend(np.linspace(before, env.rig.task.station, SAMPLES, endpoint=False))
        forces.extend(observation["wrist_wrench"][:, :3] @ env.rig.world.tcp_rotation.T @ script.axes)
    return np.array(forces)[np.abs(stations) < 0.006]


def chatter(forces):
    """The frequency in Hz and the root mean square in N of the force along the lane, without its trend."""
    times = np.arange(len(forces))
    along = forces[:, 0] - np.polyval(np.polyfit(times, forces[:, 0], 1), times)
    return np.abs(np.fft.rfft(along, SAMPLE_HZ)).argmax(), along.std()


@each_task
@pytest.mark.parametrize("frequency", [30, 45])
def test_the_blade_chatters_once_for_each_grain_at_either_physics_rate(task, frequency):
    speed = frequency * task_class(task).job.pitch / ACTION_HZ
    found, size = chatter(one_pass(task, 0.0, speed))
    finer_found, finer_size = chatter(one_pass(task, 0.0, speed, physics_hz=960))
    assert found == pytest.approx(frequency, rel=0.12)
    assert finer_found == pytest.approx(frequency, rel=0.12)
    assert size > 0.5
    assert finer_size == pytest.approx(size, rel=0.25)


@each_task
def test_bare_varnish_is_smooth_and_drags_about_as_much_as_glue(task):
    speed = expert(task).settings["speed"]
    bare = one_pass(task, 0.06, speed)
    glued = one_pass(task, 0.0, speed)
    bare_drag, glued_drag = (-forces[:, 0].mean() / forces[:, 2].mean() for forces in (bare, glued))
    assert chatter(bare)[1] < 0.05
    assert bare_drag == pytest.approx(0.25, abs=0.04)
    assert glued_drag == pytest.approx(bare_drag, abs=0.05)


@each_task
def test_the_expert_succeeds_at_twice_the_physics_rate(task):
    assert np.mean([record.score for record in play(task, expert(task), range(10), physics_hz=960)]) >= 0.9


@each_task
def test_the_expert_recovers_from_its_disturbances(task):
    assert np.mean([record.score for record in play(task, expert(task, disturbed=True), range(10))]) >= 0.85


@each_task
def test_a_cue_that_is_refreshed_only_every_200_ms_is_enough(task):
    class Late(type(expert(task))):
        def begin(self):
            super().begin()
            self.cues = []
            self.held = np.zeros(1)

        def feel(self, wrenches):
            self.cues.append(super().feel(wrenches))
            if len(self.cues) % 4 == 0:
                self.held = np.mean(self.cues[-4:], axis=0)
            return self.held

    script = Late(settings={"threshold": 0.35, "swing": 0.007, "lag": 4.0})
    assert np.mean([record.score for record in play(task, script, range(10))]) >= 0.85


@each_task
@pytest.mark.parametrize("press", [5.0, 13.0])
def test_the_press_may_be_four_newtons_out(task, press, monkeypatch):
    monkeypatch.setattr(scrape_scripts, "PRESS", press)
    assert all(record.score for record in play(task, expert(task), range(3)))


@each_task
def test_a_right_guess_succeeds_and_a_wrong_one_scuffs(task):
    [right] = play(with_spots(task, 0.0), blind())
    [wrong] = play(with_spots(task, 0.055), blind())
    [half] = play(with_spots(task, 0.0, 0.055), blind())
    assert (right.score, right.failure) == (1.0, "")
    assert (wrong.score, wrong.failure) == (0.0, "scuffed")
    assert (half.score, half.failure) == (0.0, "glue_left")


@each_task
@pytest.mark.parametrize("press", [8.0, 12.0])
def test_scrubbing_the_whole_lane_scuffs_it_before_the_glue_is_off(task, press):
    script = blind(length=1.6 * task_class(task).job.half_length, speed=0.009, press=press)
    assert {record.failure for record in play(task, script, range(2))} == {"scuffed"}


@pytest.mark.parametrize("press", [5.0, 15.0])
def test_a_pass_counts_once_however_hard_it_presses(press, monkeypatch):
    monkeypatch.setattr(scrape_scripts, "PRESS", press)
    env = make_env(with_spots("CrustScrape", 0.0), control="target", sensors=["proprio"])
    env.rig.max_steps = 45
    record = run_episode(env, expert("CrustScrape", settings={"threshold": NEVER}).for_env(env), seed=0)
    assert record.failure == "glue_left"
    assert env.rig.task.worn == pytest.approx([1 / 5])


def test_pressing_too_hard_gouges_the_wood(monkeypatch):
    monkeypatch.setattr(scrape_scripts, "PRESS", scrape.GOUGING_FORCE + 3.0)
    [record] = play("CrustScrape", expert("CrustScrape", settings={"speed": 0.0}))
    assert (record.score, record.failure) == (0.0, "gouged")


def test_letting_go_drops_the_scraper():
    env = make("CrustScrape", sensors=["proprio"])
    env.reset(seed=0)
    assert repeat_until_over(env, [0, 0, 0.2, 0, 0, 0, 1]).outcome == (0.0, "dropped")


@each_task
def test_twins_look_alike(task):
    likeness = compare_twins(task, seeds=[0])
    assert likeness.distinct == 1
    assert likeness.frames > 20
    assert likeness.giveaway == ""


def test_the_sticky_control_has_no_chatter_and_its_expert_feels_the_drag():
    assert all(record.score for record in play(StickyScrape, StickyScrape.scripts["expert"](), range(2)))
    assert not any(record.score for record in play(StickyScrape, expert("CrustScrape"), range(2)))
