"""Two hidden-state tasks, side by side with force in the policy and without, and with their covers taken off.

python examples/cutaway.py [OUT.gif]

The policies see none of what the cutaway shows. Each plays the first test episode, whatever comes of it.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import wrenchbench
from wrenchbench.benchmarks.reporting.video import STEPS_PER_PICTURE, write_video
from wrenchbench.controllers.poses import looking_at
from wrenchbench.envs.rollout import prepare, run_episode
from wrenchbench.envs.sim.rendering.camera import Cameras
from wrenchbench.envs.sim.world import View


class Shot(NamedTuple):
    """How a task is filmed. Both places are in metres from the task's attribute `landmark`."""

    caption: str
    landmark: str
    eye: tuple[float, float, float]
    target: tuple[float, float, float]


SHOTS = {
    "BentBore": Shot("A glass probe, in a bore that bends out of sight", "mouth", (0.25, 0.1, -0.01), (0, 0, -0.005)),
    "CrustScrape": Shot("Glue that no camera shows, on a varnished shelf", "middle", (0.3, 0.0, 0.16), (0, 0, 0.03)),
}
METHODS = {"all_force": "With force input", "no_ft": "Without force input"}
FOVY = 36.0  # degrees
HELD_PICTURES = 15  # for which the outcome stays on show
BAND_HEIGHT = 34  # pixels, of a line of text
BLACK = (0, 0, 0)
GREEN = (0, 130, 60)
RED = (200, 30, 30)


def band(text: str, width: int, colour: tuple[int, int, int] = BLACK) -> np.ndarray:
    """Returns a line of text on white."""
    blank = np.full((BAND_HEIGHT, width, 3), 255, np.uint8)
    return cv2.putText(blank, text, (8, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.7, colour, 1, cv2.LINE_AA)


def film(method: str, task: str) -> list[np.ndarray]:
    """Returns an episode's pictures, each under its label. The last one also says how it ended."""
    env, policy = prepare(wrenchbench.load_policy(method, task), task, "test")
    rig = env.get_wrapper_attr("rig")
    shot = SHOTS[task]
    scenes = []
    steps = 0

    def shoot() -> None:
        origin = getattr(rig.task, shot.landmark)
        view = View(looking_at(origin + shot.eye, origin + shot.target), FOVY)
        scenes.append(Cameras(rig.world, cutaway=True).portrait(view))

    def watch(_observation: dict[str, np.ndarray]) -> None:
        nonlocal steps
        if steps % STEPS_PER_PICTURE == 0:
            shoot()
        steps += 1

    with env:
        record = run_episode(env, policy, 0, watch)
        shoot()
    width = scenes[0].shape[1]
    label = METHODS[method]
    outcome = record.failure.replace("_", " ") if record.failure else "done"
    bands = [band(label, width)] * (len(scenes) - 1)
    bands.append(band(f"{label}: {outcome}", width, RED if record.failure else GREEN))
    return [np.vstack(parts) for parts in zip(bands, scenes, strict=True)]


def side_by_side(task: str) -> list[np.ndarray]:
    """Returns the methods' films beside each other. One that ends first waits on its last picture."""
    films = [film(method, task) for method in METHODS]
    pictures = []
    for index in range(max(map(len, films)) + HELD_PICTURES):
        both = np.hstack([each[min(index, len(each) - 1)] for each in films])
        pictures.append(np.vstack((both, band(SHOTS[task].caption, both.shape[1]))))
    return pictures


if __name__ == "__main__":
    out = Path(sys.argv[1] if len(sys.argv) > 1 else "cutaway.gif")
    write_video([picture for task in SHOTS for picture in side_by_side(task)], out, out.suffix)
