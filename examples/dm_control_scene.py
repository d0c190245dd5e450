"""A scene built with PyMJCF, run as a `dm_env.Environment`: press a sprung button with the fingertips.

    python examples/dm_control_scene.py

own_task.py explains the parts of a task.
"""

import numpy as np
from dm_control import mjcf

from wrenchbench import Task, Verdict, World, dm
from wrenchbench.envs.sim.world import DOWN

BUTTON_TRAVEL = 0.01  # m, by which the button must go down
START_HEIGHT = 0.1  # m, of the hand above the panel


def button_model() -> mjcf.RootElement:
    """Builds a panel with a button on a spring. In the scene, its names begin with "panel/"."""
    model = mjcf.RootElement(model="panel")
    base = model.worldbody.add("body", name="base", mocap=True)
    base.add("geom", type="box", size=(0.07, 0.07, 0.01), rgba=(0.3, 0.3, 0.3, 1))
    button = base.add("body", name="button", pos=(0, 0, 0.03), gravcomp=1)
    button.add("joint", name="press", type="slide", axis=(0, 0, -1), stiffness=500, damping=10)
    button.add("geom", type="cylinder", size=(0.06, 0.005), rgba=(0.8, 0.1, 0.1, 1))
    return model


class PressButton(Task):
    """One episode of pressing the button. It has no expert, which only collection needs."""

    instruction = "press the button"
    mjcf = button_model()  # A PyMJCF model can take the place of MJCF text.
    max_steps = 100
    state_size = 1
    starts_holding = False

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        """Draws the panel's place on the table."""
        self.panel = rng.uniform(low=(0.45, -0.03, 0.0), high=(0.55, 0.03, 0.0))

    def arrange(self, world: World) -> None:
        """Places the panel, with the open hand above it."""
        world.place("panel/base", self.panel)
        world.place_hand(self.panel + (0.0, 0.0, START_HEIGHT), DOWN)

    def judge(self, world: World) -> Verdict:
        """Gives full credit as soon as the button is down."""
        (depth,) = self.state(world)
        pressed_share = depth / BUTTON_TRAVEL
        return Verdict(
            score=1.0 if pressed_share > 1 else 0.0,
            reward=self.progress(pressed_share),
            shortfall="not_pressed",
        )

    def state(self, world: World) -> np.ndarray:
        """Returns how far down the button is, (1,), in metres."""
        return world.data.joint("panel/press").qpos.copy()


if __name__ == "__main__":
    env = dm.Environment(f"{__file__}:PressButton", seed=0, sensors=["wrist_wrench", "wrist_rgb"])

    # An action is a translation, a rotation and a change of the fingers' width, each entry from -1 to 1.
    descend = np.array([0, 0, -0.12, 0, 0, 0, 0])
    time_step = env.reset()
    while not time_step.last():
        time_step = env.step(descend)

    # A step has six samples of the wrench. Each is a force and a torque in tool axes, where z points out of the hand.
    _, _, force_z = time_step.observation["wrist_wrench"][-1, :3]
    print(f"Score {env.info['score']:g}, with {-force_z:.1f} N on the fingers")
