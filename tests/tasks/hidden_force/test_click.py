"""The click tasks: the ring's physics, what it must not show in, and each way to fail."""

import math
from typing import NamedTuple

import numpy as np
import pytest
from support import make
from support.episodes import repeat_until_over

import wrenchbench
from wrenchbench.controllers import command as cmd
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.rollout import run_episode
from wrenchbench.envs.sensors import STEPS_PER_FRAME
from wrenchbench.envs.sim.world import yawed
from wrenchbench.envs.tasks.hidden_force import click, click_scene
from wrenchbench.envs.tasks.script import HOLDING_SQUEEZE

pytestmark = pytest.mark.parametrize("task", ["ClickSeat", "ClickBattery"])

STILL = np.zeros(7)
OPEN = np.array([0, 0, 0, 0, 0, 0, 1.0])
RING_SAMPLES = 18


class Push(NamedTuple):
    """The signals of a steady push along the guide."""

    forces: np.ndarray  # along the guide, at 120 Hz
    travels: np.ndarray  # of the measured pose along the guide, at 20 Hz
    widths: np.ndarray
    latched: np.ndarray


def start(task, seed=0, **options):
    env = make(task, sensors=["proprio", "wrist_wrench"], noise=False, **options).unwrapped
    env.reset(seed=seed)
    return env, env.rig.task


def forwards(episode, share=1.0):
    """The delta action that moves along the guide at a share of the expert's speed."""
    advance = episode.scripts["expert"].defaults["advance"]
    return np.append(share * advance * episode.axis, np.zeros(4)) / cmd.MOVE_SCALE


def push_to(env, depth, action=None):
    episode = env.rig.task
    rows = []
    while episode.deepest < depth:
        observation, *_ = env.step(forwards(episode) if action is None else action)
        forces = observation["wrist_wrench"][:, :3] @ env.rig.world.tcp_rotation.T @ episode.axis
        proprio = env.rig.proprio
        rows.append((forces, proprio[:3] @ episode.axis, proprio[cmd.WIDTH], episode.truth(env.rig.world)[0]))
    forces, *others = map(np.array, zip(*rows, strict=True))
    return Push(forces.ravel(), *others)


def past_the_click(episode):
    return episode.seat + 0.7 * episode.mechanism.overtravel


@pytest.fixture
def no_ribs(monkeypatch):
    monkeypatch.setattr(click, "RIB_GAPS", (2.0, 2.0))


@pytest.mark.parametrize("physics_hz", [480, 960])
def test_the_click_is_the_free_ring_of_the_bolt(task, physics_hz, no_ribs):
    env, episode = start(task, physics_hz=physics_hz)
    mechanism = episode.mechanism
    forces = push_to(env, past_the_click(episode)).forces[60:]
    weight = 9.81 * (mechanism.mass + mechanism.bolt_mass + click_scene.GRIP_MASS) * -episode.axis[2]
    ring = forces - (weight - mechanism.friction)
    onset = np.argmax(np.abs(ring) > 0.3)
    assert onset > 10
    assert np.abs(ring[: onset - 1]).max() < 0.05  # nothing warns of the seat

    # A damped sine obeys x[n] = 2 r cos(w) x[n-1] - r² x[n-2].
    ring = ring[onset + 2 : onset + RING_SAMPLES]
    (first, second), *_ = np.linalg.lstsq(np.column_stack((ring[1:-1], ring[:-2])), ring[2:], rcond=None)
    decay = math.sqrt(-second)
    angle = math.acos(first / (2 * decay))
    # The integrator lowers the frequency, by 12% for the plug at 480 Hz.
    assert angle * cmd.SAMPLE_HZ / (2 * math.pi) == pytest.approx(mechanism.ring_hz, rel=0.15)
    assert -math.log(decay) / angle == pytest.approx(click_scene.BOLT_DAMPING_RATIO, rel=0.3)

    released = mechanism.bolt_stiffness * mechanism.bolt_throw * math.cos(click_scene.BOLT_SLANT)
    sampled = released * np.sinc(mechanism.ring_hz / cmd.SAMPLE_HZ)  # a sample is a mean over 1/120 s
    envelope = decay ** np.arange(2, RING_SAMPLES)
    amplitude = math.sqrt(2 * np.mean((ring / envelope) ** 2))
    assert amplitude == pytest.approx(sampled, rel=0.25)


def test_the_click_moves_the_hand_far_less_than_the_ribs_do(task, monkeypatch):
    def travels(clicks):
        env, episode = start(task)
        depth = past_the_click(episode)
        if not clicks:
            seat = episode.start + (episode.seat + 0.02) * episode.axis
            env.rig.world.place("seat", seat, yawed(episode.yaw) @ episode.tilt)
        return push_to(env, depth).travels

    def greatest_difference(first, second):
        steps = min(len(first), len(second))
        return np.abs(first[:steps] - second[:steps]).max()

    with_click = travels(clicks=True)
    by_click = greatest_difference(with_click, travels(clicks=False))
    monkeypatch.setattr(click, "RIB_GAPS", (2.0, 2.0))
    by_ribs = greatest_difference(with_click, travels(clicks=True))
    assert 0 < by_click < 1e-4
    assert by_ribs > 3 * by_click


def test_a_twisting_hand_cannot_bring_the_click_into_the_fingers_width(task):
    env, episode = start(task)
    env.rig.command[cmd.GRIP_FORCE] = HOLDING_SQUEEZE + 0.5
    twisting = forwards(episode)
    twisting[5] = 0.04
    push = push_to(env, past_the_click(episode), twisting)
    assert not episode.committed
    assert np.abs(np.diff(push.widths))[push.latched[1:] > 0].max() < 1e-6


@pytest.mark.parametrize(("share", "outcome"), [(-0.4, (0.0, "not_latched")), (0.1, (1.0, "")), (0.7, (1.0, ""))])
def test_letting_go_succeeds_only_past_the_seat(task, share, outcome):
    env, episode = start(task)
    push_to(env, episode.seat + share * episode.mechanism.overtravel)
    ending = repeat_until_over(env, OPEN)
    assert ending.terminated
    assert ending.outcome == outcome


def test_pushing_on_crushes_with_no_rise_in_force(task, no_ribs):
    env, episode = start(task)
    push = push_to(env, episode.seat + episode.mechanism.overtravel - 0.002)
    ending = repeat_until_over(env, forwards(episode))
    assert ending.outcome == (0.0, "crushed")
    last_force = np.linalg.norm(ending.observation["wrist_wrench"][:, :3].mean(axis=0))
    assert last_force == pytest.approx(-push.forces[30:60].mean(), abs=0.3)


def test_a_seated_part_must_be_let_go_of(task):
    env, episode = start(task)
    push_to(env, episode.seat + 0.002)
    assert repeat_until_over(env, STILL).outcome == (0.0, "not_let_go")


def test_loosening_the_grip_is_final(task):
    env, episode = start(task)
    push_to(env, episode.seat - 0.003)
    env.rig.command[cmd.GRIP_FORCE] = HOLDING_SQUEEZE - 2
    env.step(STILL)
    env.rig.command[cmd.GRIP_FORCE] = cmd.DEFAULT_GRIP_FORCE
    ending = repeat_until_over(env, forwards(episode, 0.7))
    assert episode.truth(env.rig.world) == 1
    assert ending.outcome == (0.0, "not_latched")


@pytest.mark.parametrize(("past_seat", "outcome"), [(-0.003, (0.0, "not_latched")), (0.0, (1.0, ""))])
def test_pulling_back_is_final_before_the_latch_can_be_felt(task, past_seat, outcome, no_ribs):
    env, episode = start(task)
    push_to(env, episode.seat - 0.004)
    push_to(env, episode.seat + past_seat, forwards(episode, 0.2))
    pulls = []
    while not episode.committed:
        observation, *_ = env.step(forwards(episode, -0.5))
        pulls.append(np.linalg.norm(observation["wrist_wrench"][:, :3].mean(axis=0)))
    assert pulls[-1] < episode.mechanism.friction + 0.6  # which allows for the plug's weight
    assert repeat_until_over(env, STILL).outcome == outcome


def test_the_expert_succeeds_at_twice_the_physics_rate(task):
    env = make(task, sensors=["proprio"], split="validation", physics_hz=960)
    expert = wrenchbench.make_expert(env)
    assert np.mean([run_episode(env, expert, seed).score for seed in range(10)]) >= 0.9


def test_a_cue_that_comes_only_with_each_camera_frame_is_soon_enough(task):
    class Late(task_class(task).scripts["expert"]):
        def feel(self, wrenches):
            cue = super().feel(wrenches)
            return cue if (self.step + 1) % STEPS_PER_FRAME == 0 else self.cue

    assert wrenchbench.evaluate(Late(), task, 15, split="validation").score >= 0.9
