"""Scores each stage of robot replay against what the simulator knows."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wrenchbench.benchmarks.scoring.rows import ReplayRecord, ViewRecord
from wrenchbench.common.parallel import Workers, parallel_map
from wrenchbench.common.progress import progress_bar
from wrenchbench.controllers.frames import rotation_from_6d
from wrenchbench.demonstrations.replay import studio
from wrenchbench.demonstrations.replay.replay import Replay, env_options, replay
from wrenchbench.demonstrations.replay.scoops import Scoops, tracked
from wrenchbench.demonstrations.replay.track import Track, arm_path
from wrenchbench.demonstrations.views.cameras import StereoRecorder
from wrenchbench.demonstrations.views.novel import rescaled, synthesise
from wrenchbench.envs.sensors import ANGLE, SAMPLES, WRIST
from wrenchbench.envs.sim.make import make_env
from wrenchbench.envs.sim.world import View
from wrenchbench.envs.tasks.scoop_path import SPOON_FROM_TCP

TRACKER_SCALES = (1.0, 0.0, 2.0, 4.0)  # of the profile's errors
TRUE_CONTACT_FORCE = 1.0  # N of the simulator's true force
VIEW_STRIDE = 20  # steps between the frames whose novel views are scored


class Forces(NamedTuple):
    """The forces of one replay, at 20 Hz in tool axes, in N and N·m.

    Attributes:
        recovered: The wrench from the joint torques, (steps, 6).
        true: The simulator's wrench, (steps, 6).
        demonstrated: The force that the stand-in's hand felt at the same moments, (steps, 3).
    """

    recovered: np.ndarray
    true: np.ndarray
    demonstrated: np.ndarray


class Pictures(NamedTuple):
    """One moment: the camera's frame, and the novel and the true view from each viewpoint."""

    real: np.ndarray
    novel: list[np.ndarray]
    true: list[np.ndarray]


class Scored(NamedTuple):
    """The scores of the stages of robot replay, with examples to draw.

    Attributes:
        replays: A record for each demonstration under each tracker.
        views: A record for each novel viewpoint.
        forces: The forces of the first demonstration, with the profile's tracker.
        pictures: One moment of it, if the profile has novel views.
    """

    replays: list[ReplayRecord]
    views: list[ViewRecord]
    forces: Forces
    pictures: Pictures | None


def score_replays(settings: Scoops, split: str, seeds: Sequence[int], workers: Workers) -> Scored:
    """Replays held-out demonstrations under each of `TRACKER_SCALES`, and scores the forces and the novel views.

    The estimator is the env's, fitted to free motion at a bare table. The camera's pose is found from the board.
    """
    base_from_camera = studio.BASE_FROM_BOARD @ np.linalg.inv(studio.BOARD.locate(*studio.photograph()))
    jobs = [partial(_score, settings, base_from_camera, split, seed) for seed in seeds]
    parts = list(progress_bar(parallel_map(jobs, workers), "replaying", len(jobs), leave=False, unit="demonstration"))
    replays = [record for part in parts for record in part.replays]
    views = [record for part in parts for record in part.views]
    return parts[0]._replace(replays=replays, views=views)


def _measure_forces(
    env: Any, path: Track, performance: studio.Performance, seed: int, press: float
) -> tuple[Replay, Forces, list]:
    """Replays a path, and returns its forces and the rig's state at every `VIEW_STRIDE`th step."""
    samples: list[np.ndarray] = []
    states = []

    def watch() -> None:
        if len(samples) % VIEW_STRIDE == 0:
            states.append(env.rig.get_state())
        samples.append(env.rig.true_samples[:, WRIST:ANGLE].copy())

    done = replay(env, path, seed, watch, press)
    # Each recovered sample is held against the truth at its own time stamp, which allows for the sensors' delay.
    late = np.arange(len(samples) * SAMPLES) - env.rig.delay
    true = np.concatenate(samples)[late.clip(0)].reshape(-1, SAMPLES, 6).mean(axis=1)
    streams = done.episode.streams
    track = performance.track
    felt = np.column_stack([np.interp(done.track_times, track.times, axis) for axis in performance.forces.T])
    in_tool_axes = [
        force @ rotation_from_6d(pose[3:9]) for force, pose in zip(felt, streams["proprio"].astype(float), strict=True)
    ]
    return done, Forces(streams["wrist_wrench"].mean(axis=1), true, np.array(in_tool_axes)), states


def _score(settings: Scoops, base_from_camera: np.ndarray, split: str, seed: int) -> Scored:
    performance = studio.perform(settings.task, split, seed)
    records: list[ReplayRecord] = []
    options: dict[str, Any] = env_options(settings.press) | {"sensors": ("proprio", "wrist_wrench")}
    with closing(make_env(settings.task, split, **options)) as env:
        for scale in TRACKER_SCALES:
            track = tracked(performance, settings.tracker.scaled(scale), seed)
            path = arm_path(track, base_from_camera, SPOON_FROM_TCP)
            done, forces, states = _measure_forces(env, path, performance, seed, settings.press)
            if not records:
                shown = forces
                views, pictures = _score_views(env.rig, states, settings, seed) if settings.views else ([], None)
            recovered, true, demonstrated = forces
            touching = np.linalg.norm(true[:, :3], axis=1) > TRUE_CONTACT_FORCE
            pressed = np.linalg.norm(demonstrated, axis=1) > TRUE_CONTACT_FORCE
            error = recovered - true
            record = ReplayRecord(
                seed=seed,
                tracker_scale=scale,
                score=done.episode.score,
                failure=done.episode.failure,
                tracking_error=_rms(track.poses[:, :3, 3] - performance.track.poses[track.frames, :3, 3]),
                true_force=_rms(true[touching, :3]),
                contact_error=_rms(error[touching, :3]),
                free_error=_rms(error[~touching, :3]),
                torque_error=_rms(error[:, 3:]),
                demonstration_error=_rms((recovered[:, :3] - demonstrated)[pressed]),
            )
            records.append(record)
    return Scored(records, views, shown, pictures)


def _score_views(rig: Any, states: Sequence[Any], settings: Scoops, seed: int) -> tuple[list[ViewRecord], Pictures]:
    size = settings.image_size
    stereo = StereoRecorder(rig, settings.image_size)
    for state in states:
        rig.set_state(state)
        stereo.shoot()
    views = synthesise(stereo.pairs, stereo.calibration(), settings.view_settings(), np.random.default_rng(seed))
    moments = []
    for index, state in enumerate(states):
        rig.set_state(state)
        lenses = [View(rig.external.pose @ view.left_from_view, rig.external.fovy) for view in views]
        true = [
            rescaled(rig.cameras.snapshot(lens, size, size)[view.crop], size)
            for lens, view in zip(lenses, views, strict=True)
        ]
        moments.append(Pictures(rig.frame("external", size), [view.frames[index] for view in views], true))
    real = np.array([moment.real for moment in moments])
    novel = np.array([moment.novel for moment in moments])
    true_views = np.array([moment.true for moment in moments])
    records = [
        ViewRecord(
            seed=seed,
            distance=float(np.linalg.norm(view.left_from_view[:3, 3])),
            kept=float(np.zeros((size, size))[view.crop].size / size**2),
            psnr=_psnr(novel[:, index], true_views[:, index]),
            unmoved_psnr=_psnr(real, true_views[:, index]),
        )
        for index, view in enumerate(views)
    ]
    return records, moments[len(moments) // 2]


def _rms(vectors: np.ndarray) -> float | None:
    return float(np.sqrt((vectors**2).sum(axis=1).mean())) if len(vectors) else None


def _psnr(images: np.ndarray, truth: np.ndarray) -> float:
    return float(10 * np.log10(255**2 / max(((images.astype(float) - truth) ** 2).mean(), 1e-3)))
