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

TASK, OUT, DISCOUNT, ROUND = "ConnectorInsert", Path("runs/ppo"), 0.97, 20 * 2048


def new_model(seed: int) -> PPO:
    env = WrenchVecEnv(TASK, 32, sensors=["proprio", "state", "wrist_wrench"], stiffness=300)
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
    with torch.no_grad():  # explore gently, since a full move pushes with 50 N, and start with a closed hand
        model.policy.log_std[:] = torch.tensor([-1.5] * 3 + [-2.3] * 3 + [-1.5])
        model.policy.action_net.bias[6] = -3.0
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name, default in (("steps", 15 * ROUND), ("episodes", 50), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    model, start, curve = new_model(arguments.seed), time.monotonic(), []
    while True:
        score = wrenchbench.evaluate(model, TASK, arguments.episodes, split="validation").score
        curve.append(((time.monotonic() - start) / 60, score))
        print(f"{curve[-1][0]:.1f} min, {model.num_timesteps} steps: {score:.2f}", flush=True)
        if model.num_timesteps >= arguments.steps:
            break
        rate = 1e-3 * (1 - model.num_timesteps / arguments.steps)
        model.lr_schedule = lambda _, rate=rate: rate
        model.learn(min(ROUND, arguments.steps), reset_num_timesteps=False)
    model.save(OUT / "model")
    model.get_vec_normalize_env().save(OUT / "normalizer.pkl")
    axes = Figure((6, 3), layout="constrained").subplots()
    axes.plot(*zip(*curve, strict=True), marker="o")
    axes.set(xlabel="minutes", ylabel="validation score", ylim=(-0.03, 1.03), title=f"PPO on {TASK}")
    axes.figure.savefig(OUT / "curve.png")
    print(f"On test episodes: {wrenchbench.evaluate(model, TASK, 2 * arguments.episodes).summary}")
