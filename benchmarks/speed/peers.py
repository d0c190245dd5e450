"""Times robosuite and dm_control with their own defaults, and prints one line of JSON.

They need an older MuJoCo, so this file runs alone in their environment and imports nothing of wrenchbench. Each arm
lowers its hand to the table and rubs it; only `step` is timed. Rates are simulated seconds for each CPU second.
"""

import json
import math
import os
import time
from collections.abc import Callable
from typing import Any

for name, value in {
    "MUJOCO_GL": "osmesa",
    "LP_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}.items():
    os.environ.setdefault(name, value)


def cpu_seconds(function: Callable, *arguments: Any) -> float:
    """Times one call of `function`, in seconds of this process's CPU time."""
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def robosuite_env(task: str, camera: bool) -> Any:
    """Makes a robosuite task for the UR5e, with or without a camera of 96 pixels."""
    import robosuite

    return robosuite.make(
        task,
        "UR5e",
        ignore_done=True,
        has_offscreen_renderer=camera,
        use_camera_obs=camera,
        camera_heights=96,
        camera_widths=96,
    )


def rubbing(step: int, size: int) -> list[float]:
    """Returns an action of `size` values that lowers the hand and moves it in circles."""
    action = [0.0] * size
    action[:3] = 0.15 * math.cos(step / 8), 0.15 * math.sin(step / 8), -0.7 if step < 20 else -0.2
    return action


def robosuite_rate(task: str, camera: bool, steps: int) -> float:
    """Returns a task's simulated seconds for each CPU second. The first step is not counted."""
    env = robosuite_env(task, camera)
    env.reset()
    spent = [cpu_seconds(env.step, rubbing(step, env.action_dim)) for step in range(steps + 1)]
    env.close()
    return steps * env.control_timestep / sum(spent[1:])


def gymnasium_lift() -> Any:
    """Makes Lift with a camera, as a Gymnasium env."""
    from robosuite.wrappers import GymWrapper

    env = GymWrapper(robosuite_env("Lift", camera=True), ["agentview_image", "robot0_proprio-state"])
    env.metadata = {}  # robosuite leaves it at None
    return env


def async_lift_steps(steps: int = 60) -> float:
    """Returns Lift's steps a second by the wall clock, with a process for each core."""
    import gymnasium
    import numpy as np

    count = os.cpu_count() or 1
    envs = gymnasium.vector.AsyncVectorEnv([gymnasium_lift] * count, context="spawn")
    envs.reset()
    start = time.perf_counter()
    for step in range(steps):
        envs.step(np.tile(rubbing(step, 7), (count, 1)))
    spent = time.perf_counter() - start
    envs.close()
    return count * steps / spent


def dm_control_rates(episodes: int = 8, steps: int = 200) -> dict[str, float]:
    """Returns the brick task's simulated seconds for each CPU second, and the milliseconds of its reset."""
    import mujoco
    import numpy as np
    from dm_control import manipulation

    env = manipulation.load("place_brick_features", seed=0)
    spec = env.action_spec()
    resets = []
    spent = 0.0
    for _ in range(episodes):
        resets.append(cpu_seconds(env.reset))
        model = env.physics.model.ptr
        data = env.physics.data.ptr
        hand = data.site("jaco_arm/jaco_hand/pinchsite")
        jacobian = np.zeros((3, model.nv))
        for step in range(steps):
            mujoco.mj_jacSite(model, data, jacobian, None, hand.id)
            velocity = 0.04 * np.cos(step / 8), 0.04 * np.sin(step / 8), -max(0.03, 2 * (hand.xpos[2] - 0.05))
            joints = np.linalg.lstsq(jacobian[:, :6], velocity, rcond=None)[0]
            spent += cpu_seconds(env.step, np.append(joints, np.zeros(3)).clip(spec.minimum, spec.maximum))
    rate = episodes * steps * env.control_timestep() / spent
    return {"dm_control_brick": rate, "dm_control_reset_ms": 1e3 * float(np.median(resets))}


if __name__ == "__main__":
    rates = {
        "robosuite_wipe": robosuite_rate("Wipe", camera=False, steps=200),
        "robosuite_lift_camera": robosuite_rate("Lift", camera=True, steps=60),
        "robosuite_lift_camera_async_steps": async_lift_steps(),
    }
    print(json.dumps(rates | dm_control_rates()))
