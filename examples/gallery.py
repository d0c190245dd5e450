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

COLUMNS = 5
# The sizes are in pixels.
TILE_WIDTH = 288
TILE_HEIGHT = 216
INSET_SIZE = 72  # of the wrist camera's image
CAPTION_HEIGHT = 26
MARGIN = 2
WHITE = 255


def photograph(task: str) -> np.ndarray:
    """Returns the view from outside, with the wrist camera's in a corner, two thirds of the way through an episode."""
    env = gymnasium.make(
        wrenchbench.env_id(task),
        sensors=["wrist_rgb"],
        image_size=INSET_SIZE,
        render_mode="rgb_array",
    )
    expert = wrenchbench.make_expert(env)

    # A seed always gives the same episode. So one run finds its length, and a second can stop part of the way through.
    steps = run_episode(env, expert, seed=0).steps
    observation, info = env.reset(seed=0)
    expert.reset(info["instruction"], seed=0)
    for _ in range(2 * steps // 3):
        observation, *_ = env.step(expert.act(observation))

    image = cv2.resize(np.asarray(env.render()), (TILE_WIDTH, TILE_HEIGHT), interpolation=cv2.INTER_AREA)
    image[:INSET_SIZE, -INSET_SIZE:] = observation["wrist_rgb"]
    return image


def captioned(image: np.ndarray, caption: str) -> np.ndarray:
    """Returns the image with white margins, and a line of text below it."""
    tile = np.pad(image, ((0, CAPTION_HEIGHT), (MARGIN, MARGIN), (0, 0)), constant_values=WHITE)
    return cv2.putText(
        tile,
        caption,
        org=(4, TILE_HEIGHT + 17),
        fontFace=cv2.FONT_HERSHEY_SIMPLEX,
        fontScale=0.5,
        color=(0, 0, 0),
        thickness=1,
        lineType=cv2.LINE_AA,
    )


if __name__ == "__main__":
    out = sys.argv[1] if len(sys.argv) > 1 else "gallery.jpg"
    tiles = [captioned(photograph(task), task) for task in wrenchbench.tasks()]
    while len(tiles) % COLUMNS != 0:  # Blank tiles fill the last row.
        tiles.append(np.full_like(tiles[0], WHITE))
    rows = [np.hstack(tiles[start : start + COLUMNS]) for start in range(0, len(tiles), COLUMNS)]
    iio.imwrite(out, np.vstack(rows), quality=85)
