"""How fast the envs step on one core, beside bare `mj_step` on the very same motion."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import gymnasium
import mujoco
import numpy as np

from wrenchbench.benchmarks.speed.bench import Bench, medians, seconds
from wrenchbench.common.jit import jit
from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.demonstrations.recorder import Recorder
from wrenchbench.envs.registry import env_id, make_expert, short_name, tasks
from wrenchbench.envs.rollout import run_episode
from wrenchbench.envs.sim import native

WRENCHES = ("wrist_wrench", "finger_wrench")


@dataclass(frozen=True)
class _Stretch:
    """Physics steps during which the task changes neither the model nor its fixtures."""

    changes: dict[str, np.ndarray]
    fixtures: np.ndarray  # each mocap body's position and quaternion
    inputs: np.ndarray  # ctrl, qfrc_applied and eq_active at every physics step


@dataclass(frozen=True)
class _Episode:
    seed: int
    actions: list[np.ndarray]
    stretches: list[_Stretch]
    end: np.ndarray  # qpos


def lines(bench: Bench) -> Iterator[str]:
    """Yields the peers' rates, and then each task's speed beside them and beside bare `mj_step`."""
    peers = bench.peers
    for name, value in peers.items():
        yield f"{name}: {value:.3g}"
    for task in bench.tasks or tasks():
        profiled, bare, plain, with_frames = rates(task, bench.seeds, [{"sensors": (*WRENCHES, "wrist_rgb")}])
        env = gymnasium.make(env_id(task))
        reset = np.median([seconds(partial(env.reset, seed=seed)) for seed in [*bench.seeds] * 3])
        line = f"{short_name(task)}: wrenches {plain:.0f}× real time, {plain / profiled:.1%} of bare mj_step, "
        line += f"{plain / bare:.1%} without its profiler; "
        line += f"with a frame every step {with_frames:.0f}×; reset {1e3 * reset:.1f} ms"
        if peers:
            line += f"; {plain / peers['robosuite_wipe']:.1f}× Wipe, {plain / peers['dm_control_brick']:.1f}× brick, "
            line += f"with frames {with_frames / peers['robosuite_lift_camera']:.0f}× Lift"
        yield line


def rates(task: str, seeds: Sequence[int], setups: Sequence[dict[str, Any]], rounds: int = 5) -> np.ndarray:
    """Returns simulated seconds for each CPU second.

    They are those of `mj_step` with its usual profiler and without, of the env with wrenches only, and of each of
    `setups`. The expert's actions are replayed through `gymnasium.make`.
    """
    make = partial(gymnasium.make, env_id(task), control="target", camera_hz=ACTION_HZ)
    envs = [make(**options) for options in ({"sensors": WRENCHES}, *setups)]
    recorded = [_record(envs[0], seed) for seed in seeds]
    timers = [partial(timer, envs[0]) for timer in (_time_profiled, _time_bare)]
    timers += [partial(_time_env, env) for env in envs]
    spent = np.sum([medians([partial(timer, episode) for timer in timers], rounds) for episode in recorded], axis=0)
    return sum(len(episode.actions) for episode in recorded) / ACTION_HZ / spent


def _record(env: Any, seed: int) -> _Episode:
    rig = env.unwrapped.rig
    recorder = Recorder(env)
    ticks = []

    def keep() -> None:
        data = rig.world.data
        inputs = np.concatenate((data.ctrl, data.qfrc_applied, data.eq_active))
        ticks.append(_Stretch(rig.world.changes(), np.hstack((data.mocap_pos, data.mocap_quat)), inputs))

    def scene(tick: _Stretch) -> list[bytes]:
        return [array.tobytes() for array in (tick.fixtures, *tick.changes.values())]

    with native.watching_ticks(rig, keep):
        record = run_episode(recorder, make_expert(env), seed)
    stretches = []
    for _, alike in itertools.groupby(ticks[-record.steps * rig.physics_hz // ACTION_HZ :], key=scene):
        run = list(alike)
        stretches.append(replace(run[0], inputs=np.array([tick.inputs for tick in run])))
    actions = list(recorder.episode(seed).streams["action"])
    return _Episode(seed, actions, stretches, end=rig.world.qpos.copy())


def _time_env(env: gymnasium.Env, episode: _Episode) -> float:
    env.reset(seed=episode.seed)
    start = time.process_time()
    for action in episode.actions:
        env.step(action)
    return time.process_time() - start


def _time_profiled(env: Any, episode: _Episode) -> float:
    mujoco.set_mjcb_time(None)
    elapsed = _time_bare(env, episode)
    native.stop_profiler()
    return elapsed


def _time_bare(env: Any, episode: _Episode) -> float:
    env.reset(seed=episode.seed)
    world = env.unwrapped.rig.world
    data = world.data
    arguments = (native.MJ_STEP, world.model._address, data._address, (data.ctrl, data.qfrc_applied, data.eq_active))
    elapsed = 0.0
    for stretch in episode.stretches:
        world.restore(stretch.changes)
        data.mocap_pos[:] = stretch.fixtures[:, :3]
        data.mocap_quat[:] = stretch.fixtures[:, 3:]
        start = time.process_time()
        _bare_steps(*arguments, stretch.inputs)
        elapsed += time.process_time() - start
    if not np.array_equal(data.qpos, episode.end):
        raise RuntimeError("bare mj_step did not repeat the env's motion, so the two cannot be compared")
    return elapsed


@jit
def _bare_steps(mj_step: Any, model: int, data: int, arrays: tuple, inputs: np.ndarray) -> None:
    ctrl, applied, active = arrays
    for row in inputs:
        for i in range(len(ctrl)):
            ctrl[i] = row[i]
        for i in range(len(applied)):
            applied[i] = row[len(ctrl) + i]
        for i in range(len(active)):
            active[i] = row[len(ctrl) + len(applied) + i]
        native.call(mj_step, model, data)
