"""How fast the envs step on one core, beside bare `mj_step` on the very same motion."""

import ctypes
import statistics
import time
from dataclasses import dataclass
from typing import Any

import gymnasium
import mujoco
import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.controllers.compiled import compiled
from wrenchbench.envs.registry import env_id, make_expert
from wrenchbench.envs.sim import native

WRENCHES = ("wrist_wrench", "finger_wrench")
TASKS = ("WhiteboardWipe", "VaseWipe", "PegInsert", "PegInsertDiverse")


@dataclass(frozen=True)
class Speed:
    """Rates are simulated seconds for each CPU second."""

    task: str
    wrenches: float
    with_camera: float
    bare: float
    reset_ms: float


@dataclass(frozen=True)
class _Episode:
    seed: int
    actions: list[np.ndarray]
    inputs: np.ndarray  # ctrl and qfrc_applied at every physics step
    end: np.ndarray  # qpos


def measure(task: str, episodes: int = 10, repeats: int = 5) -> Speed:
    """Replays the expert's actions through `gymnasium.make`. The three timings alternate, and each is a median."""
    plain = gymnasium.make(env_id(task), sensors=WRENCHES, control="target")
    seeing = gymnasium.make(env_id(task), sensors=(*WRENCHES, "wrist_rgb"), control="target", camera_hz=ACTION_HZ)
    recorded = [_record(plain, seed) for seed in range(episodes)]
    simulated = sum(len(episode.actions) for episode in recorded) / ACTION_HZ
    rounds = [
        np.sum([(_time_env(plain, e), _time_env(seeing, e), _time_bare(plain, e), _time_reset(plain, e)) for e in recorded], axis=0)
        for _ in range(repeats + 1)
    ]
    wrenches, with_camera, bare, resets = (statistics.median(column) for column in np.transpose(rounds[1:]))
    return Speed(task, simulated / wrenches, simulated / with_camera, simulated / bare, 1e3 * resets / episodes)


def _record(env: Any, seed: int) -> _Episode:
    observation, info = env.reset(seed=seed)
    rig, expert = env.unwrapped.rig, make_expert(env)
    expert.reset(info["instruction"], seed)
    model, data = rig.world.model, rig.world.data
    actions, inputs, over = [], [], False

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
    def noting_step(_model: int, _data: int) -> None:
        inputs.append(np.append(data.ctrl, data.qfrc_applied))
        mujoco.mj_step(model, data)

    rig.mj_step = ctypes.cast(noting_step, ctypes.c_void_p).value
    while not over:
        actions.append(expert.act(observation))
        observation, _, terminated, truncated, _ = env.step(actions[-1])
        over = terminated or truncated
    rig.mj_step = native.MJ_STEP
    return _Episode(seed, actions, np.array(inputs), data.qpos.copy())


def _time_env(env: gymnasium.Env, episode: _Episode) -> float:
    env.reset(seed=episode.seed)
    start = time.process_time()
    for action in episode.actions:
        env.step(action)
    return time.process_time() - start


def _time_reset(env: gymnasium.Env, episode: _Episode) -> float:
    start = time.process_time()
    env.reset(seed=episode.seed)
    return time.process_time() - start


def _time_bare(env: Any, episode: _Episode) -> float:
    env.reset(seed=episode.seed)
    model, data = env.unwrapped.rig.world.model, env.unwrapped.rig.world.data
    start = time.process_time()
    _bare_steps(native.MJ_STEP, model._address, data._address, data.ctrl, data.qfrc_applied, episode.inputs)
    elapsed = time.process_time() - start
    if not np.array_equal(data.qpos, episode.end):
        raise RuntimeError("bare mj_step did not repeat the env's motion, so the two cannot be compared")
    return elapsed


@compiled
def _bare_steps(mj_step: Any, model: int, data: int, ctrl: np.ndarray, applied: np.ndarray, inputs: np.ndarray) -> None:
    for row in inputs:
        for i in range(len(ctrl)):
            ctrl[i] = row[i]
        for i in range(len(applied)):
            applied[i] = row[len(ctrl) + i]
        native.call(mj_step, model, data)
