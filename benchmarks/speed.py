"""How fast the envs step on one core, beside bare `mj_step` on the very same motion."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from wrenchbench.controllers.command import ACTION_HZ
from wrenchbench.controllers.compiled import compiled
from wrenchbench.demonstrations.recorder import Recorder
from wrenchbench.envs.registry import env_id, make_expert
from wrenchbench.envs.rollout import run_episode
from wrenchbench.envs.sim import native

WRENCHES = ("wrist_wrench", "finger_wrench")
TASKS = ("WhiteboardWipe", "VaseWipe", "PegInsert", "PegInsertDiverse")


@dataclass(frozen=True)
class Speed:
    """Rates are simulated seconds for each CPU second."""

    task: str
    wrenches: float
    with_camera: float
    with_depth: float  # both 32×24 maps
    with_tactile_images: float  # both at 320×240
    bare: float
    reset_ms: float


@dataclass(frozen=True)
class _Episode:
    seed: int
    actions: list[np.ndarray]
    inputs: np.ndarray  # ctrl and qfrc_applied at every physics step
    end: np.ndarray  # qpos


def measure(task: str, episodes: int = 10, repeats: int = 5) -> Speed:
    """Replays the expert's actions through `gymnasium.make`. The timings alternate, and each is a median."""
    plain = gymnasium.make(env_id(task), sensors=WRENCHES, control="target")
    seeing = gymnasium.make(env_id(task), sensors=(*WRENCHES, "wrist_rgb"), control="target", camera_hz=ACTION_HZ)
    depths = gymnasium.make(env_id(task), sensors=(*WRENCHES, "tactile_depth"), control="target")
    images = gymnasium.make(
        env_id(task), sensors=(*WRENCHES, "tactile_rgb"), control="target", tactile_shape=(240, 320)
    )
    envs = (plain, seeing, depths, images)
    recorded = [_record(plain, seed) for seed in range(episodes)]
    simulated = sum(len(episode.actions) for episode in recorded) / ACTION_HZ
    rounds = [
        np.sum(
            [(*(_time_env(env, e) for env in envs), _time_bare(plain, e), _time_reset(plain, e)) for e in recorded],
            axis=0,
        )
        for _ in range(repeats + 1)
    ]
    medians = np.median(rounds[1:], axis=0)
    return Speed(task, *np.append(simulated / medians[:-1], 1e3 * medians[-1] / episodes).tolist())


def memory_mb(task: str) -> float:
    """The resident size of a new process that has made one default env and stepped it."""
    program = (
        f"import gymnasium, psutil, wrenchbench; env = gymnasium.make({env_id(task)!r}); env.reset(seed=0)\n"
        "for _ in range(100): env.step([0] * 7)\n"
        "print(psutil.Process().memory_info().rss / 2**20)"
    )
    return float(subprocess.check_output([sys.executable, "-c", program]))


def measure_peers(python: Path) -> dict[str, float]:
    """Runs peers.py with the interpreter of the peers' own environment."""
    output = subprocess.check_output([python, "-P", Path(__file__).with_name("peers.py")])
    return json.loads(output.splitlines()[-1])


def lines(tasks: Sequence[str], episodes: int, peer_python: Path | None) -> Iterator[str]:
    """The speed report, a line at a time."""
    peers = measure_peers(peer_python) if peer_python else {}
    for name, value in peers.items():
        yield f"{name}: {value:.3g}"
    for task in tasks:
        speed = measure(task, episodes)
        yield (
            f"{task}: wrenches {speed.wrenches:.0f}× real time, {speed.wrenches / speed.bare:.0%} of bare mj_step; "
            f"with a frame every step {speed.with_camera:.0f}×; reset {speed.reset_ms:.1f} ms; {memory_mb(task):.0f} MB"
        )
        yield (
            f"  both depth maps add {speed.wrenches / speed.with_depth - 1:.0%} to a step; "
            f"two 320×240 tactile images cost {speed.wrenches / speed.with_tactile_images - 1:.1f} steps"
        )
        if peers:
            yield (
                f"  {speed.wrenches / peers['robosuite_wipe']:.1f}× robosuite Wipe, "
                f"{speed.wrenches / peers['dm_control_brick']:.1f}× dm_control's brick; "
                f"with frames {speed.with_camera / peers['robosuite_lift_camera']:.0f}× robosuite Lift; "
                f"reset in {speed.reset_ms / peers['dm_control_reset_ms']:.1%} of dm_control's"
            )


def _record(env: Any, seed: int) -> _Episode:
    rig, recorder, inputs = env.unwrapped.rig, Recorder(env), []
    with native.watching_ticks(rig, lambda: inputs.append(np.append(rig.world.data.ctrl, rig.world.data.qfrc_applied))):
        record = run_episode(recorder, make_expert(env), seed)
    after_reset = inputs[-record.steps * rig.physics_hz // ACTION_HZ :]
    actions = list(recorder.episode(seed).streams["action"])
    return _Episode(seed, actions, np.array(after_reset), rig.world.qpos.copy())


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
