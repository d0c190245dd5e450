"""PPO learns to push a connector home, from the wrist wrench and the task's true state.

    python examples/reinforcement_learning.py [--steps N]

It writes the model, TensorBoard logs and a learning curve to runs/ppo.
"""

import argparse
import time
from pathlib import Path

import torch
from matplotlib.figure import Figure
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import wrenchbench
from wrenchbench.sb3 import FeelExtractor, WrenchVecEnv

TASK = "ConnectorInsert"
OUT = Path("runs/ppo")
ENVS = 32
DISCOUNT = 0.97
LEARNING_RATE = 1e-3  # at the start, from where it falls to zero
ROUND_STEPS = 20 * 2048  # env steps between evaluations

# The entries of an action.
TRANSLATION = slice(0, 3)
ROTATION = slice(3, 6)
WIDTH = 6


def new_model(seed: int) -> PPO:
    """Returns an untrained PPO model, with its envs."""
    env = WrenchVecEnv(TASK, ENVS, sensors=["proprio", "state", "wrist_wrench"], stiffness=300)
    # A safety stop costs as much as a whole success earns. Unless that is clipped, PPO learns never to touch anything.
    normalised = VecNormalize(env, norm_obs_keys=["proprio", "state"], gamma=DISCOUNT, clip_reward=0.6)
    model = PPO(
        "MultiInputPolicy",
        normalised,
        n_steps=64,
        batch_size=256,
        n_epochs=6,
        gamma=DISCOUNT,
        gae_lambda=0.9,
        policy_kwargs={"features_extractor_class": FeelExtractor, "features_extractor_kwargs": {"width": 16}},
        tensorboard_log=str(OUT),
        seed=seed,
        device="cpu",
    )
    with torch.no_grad():
        # It must explore gently, since a full move pushes with 50 N.
        model.policy.log_std[TRANSLATION] = -1.5
        model.policy.log_std[ROTATION] = -2.3
        model.policy.log_std[WIDTH] = -1.5
        # It starts with a closed hand, so that it does not drop the connector.
        model.policy.action_net.bias[WIDTH] = -3.0
    return model


def train(model: PPO, steps: int, episodes: int) -> list[tuple[float, float]]:
    """Trains in rounds, and returns the minutes and the validation score before the first round and after each."""
    start = time.monotonic()
    curve = []
    while True:
        # `evaluate` takes a Stable-Baselines3 model as it is, with the sensors and the stiffness that it trained with.
        score = wrenchbench.evaluate(model, TASK, episodes, split="validation").score
        minutes = (time.monotonic() - start) / 60
        curve.append((minutes, score))
        print(f"{minutes:.1f} min, {model.num_timesteps} steps: {score:.2f}", flush=True)
        if model.num_timesteps >= steps:
            return curve
        set_learning_rate(model, LEARNING_RATE * (1 - model.num_timesteps / steps))
        model.learn(min(ROUND_STEPS, steps), reset_num_timesteps=False)


def set_learning_rate(model: PPO, rate: float) -> None:
    """Fixes the rate for the next round. The model's own schedule knows only the progress of one call of `learn`."""
    model.lr_schedule = lambda progress_remaining: rate


def plot(curve: list[tuple[float, float]], path: Path) -> None:
    """Draws the learning curve that `train` returns."""
    minutes, scores = zip(*curve, strict=True)
    figure = Figure(figsize=(6, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot(minutes, scores, marker="o")
    axes.set(xlabel="minutes", ylabel="validation score", ylim=(-0.03, 1.03), title=f"PPO on {TASK}")
    figure.savefig(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=15 * ROUND_STEPS, help="how many env steps to train for")
    parser.add_argument("--episodes", type=int, default=50, help="in each validation; the test has twice as many")
    parser.add_argument("--seed", type=int, default=0, help="seeds the weights and the training episodes")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    model = new_model(arguments.seed)
    curve = train(model, arguments.steps, arguments.episodes)

    model.save(OUT / "model")
    model.get_vec_normalize_env().save(OUT / "normalizer.pkl")
    plot(curve, OUT / "curve.png")
    result = wrenchbench.evaluate(model, TASK, 2 * arguments.episodes)
    print(f"On test episodes: {result.summary}")
