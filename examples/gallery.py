"""A picture of every task, while its expert is at work.

python examples/gallery.py [OUT.jpg]
"""

import sys

import cv2
import gymnasium
import imageio.v3 as iio
import numpy as np

import wrenchbench
from wrenchbench.envs.rollout import run_episode

COLUMNS, TILE, INSET = 5, (288, 216), 72


def picture(task: str) -> np.ndarray:
    """From outside, with the wrist camera in a corner, two thirds of the way through an episode."""
    env = gymnasium.make(wrenchbench.env_id(task), sensors=["wrist_rgb"], image_size=INSET, render_mode="rgb_array")
    expert = wrenchbench.make_expert(env)
    steps = run_episode(env, expert, seed=0).steps
    observation, info = env.reset(seed=0)
    expert.reset(info["instruction"], seed=0)
    for _ in range(2 * steps // 3):
        observation, *_ = env.step(expert.act(observation))
    tile = cv2.resize(np.asarray(env.render()), TILE, interpolation=cv2.INTER_AREA)
    tile[:INSET, -INSET:] = observation["wrist_rgb"]
    tile = np.pad(tile, ((0, 26), (2, 2), (0, 0)), constant_values=255)
    return cv2.putText(tile, task, (4, TILE[1] + 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)


if __name__ == "__main__":
    tiles = [picture(task) for task in wrenchbench.tasks()]
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % COLUMNS)
    rows = [np.hstack(tiles[start : start + COLUMNS]) for start in range(0, len(tiles), COLUMNS)]
    iio.imwrite(sys.argv[1] if sys.argv[1:] else "gallery.jpg", np.vstack(rows), quality=85)
