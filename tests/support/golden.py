"""What the golden files hold: one expert episode of each task, and one in which the arm does nothing."""

import numpy as np
from support import make

# For each stream: the most that a step may be off, and the most on average.
TOLERANCES = {"proprio": (2e-3, 1e-4), "finger_wrench": (2.0, 0.02), "joint_state": (2.0, 0.02)}
REWARD_TOLERANCE = (0.02, 1e-3)
# For each image: the most that a pixel may be off on average, in levels of 255 or in metres.
IMAGE_TOLERANCES = {"wrist_rgb": 0.5, "external_rgb": 0.5, "tactile_rgb": 0.5, "tactile_depth": 5e-6}
VERDICT = ("score", "failure", "terminated", "truncated")
OPENING_STEPS = 60  # `action` and the streams of TOLERANCES cover these; `later_action` goes on to the episode's end
STEPS_PER_IMAGE = 20


def replay(task, actions):
    """Plays a whole episode's actions, and returns the arrays to compare with the task's golden file."""
    sensors = [*TOLERANCES, *IMAGE_TOLERANCES]
    env = make(task, sensors=sensors, control="target", image_size=48, tactile_shape=(12, 16))
    env.reset(seed=0)
    observations = []
    outcomes = []
    for action in actions:
        observation, reward, terminated, truncated, info = env.step(action)
        observations.append(observation)
        outcomes.append(info | {"reward": np.float32(reward), "terminated": terminated, "truncated": truncated})
        if terminated or truncated:
            break
    streams = {name: np.stack([observation[name] for observation in observations]) for name in sensors}
    return {
        "proprio": streams["proprio"][:OPENING_STEPS],
        "finger_wrench": streams["finger_wrench"][:OPENING_STEPS].mean(axis=2),
        "joint_state": streams["joint_state"][:OPENING_STEPS].mean(axis=1),
        "wrist_rgb": streams["wrist_rgb"][:OPENING_STEPS:STEPS_PER_IMAGE],
        "external_rgb": streams["external_rgb"][[0, -1]],
        "tactile_rgb": streams["tactile_rgb"][[len(observations) // 2]],
        "tactile_depth": streams["tactile_depth"][::STEPS_PER_IMAGE],
        **{name: np.array([outcome[name] for outcome in outcomes]) for name in ("reward", *VERDICT)},
    }


def do_nothing(task):
    """Holds still until the episode ends, and returns the step limit and how the episode ended."""
    env = make(task, sensors=["proprio"])
    env.reset(seed=0)
    steps = 0
    terminated = truncated = False
    while not (terminated or truncated):
        _, _, terminated, truncated, info = env.step(np.zeros(7))
        steps += 1
    return {
        "step_limit": env.spec.max_episode_steps,
        "idle_steps": steps,
        "idle_score": info["score"],
        "idle_failure": info["failure"],
        "idle_terminated": terminated,
        "idle_truncated": truncated,
    }
