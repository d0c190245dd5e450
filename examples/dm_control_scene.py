"""A scene built with PyMJCF, run as a `dm_env.Environment`: press a sprung button with the fingertips.

python examples/dm_control_scene.py
"""

import numpy as np
from dm_control import mjcf

from wrenchbench import dm
from wrenchbench.envs.rig import Verdict
from wrenchbench.envs.sim.task import Task
from wrenchbench.envs.sim.world import DOWN, World

TRAVEL = 0.01  # m


def button_model() -> mjcf.RootElement:
    model = mjcf.RootElement(model="panel")
    base = model.worldbody.add("body", name="base", mocap=True)
    base.add("geom", type="box", size=(0.07, 0.07, 0.01), rgba=(0.3, 0.3, 0.3, 1))
    button = base.add("body", name="button", pos=(0, 0, 0.03), gravcomp=1)
    button.add("joint", name="press", type="slide", axis=(0, 0, -1), stiffness=500, damping=10)
    button.add("geom", type="cylinder", size=(0.06, 0.005), rgba=(0.8, 0.1, 0.1, 1))
    return model


class PressButton(Task):
    instruction, mjcf = "press the button", button_model()
    max_steps, state_size, starts_holding = 100, 1, False

    def __init__(self, rng: np.random.Generator, held_out: bool) -> None:
        self.place = rng.uniform((0.45, -0.03, 0.0), (0.55, 0.03, 0.0))

    def arrange(self, world: World) -> None:
        world.place("panel/base", self.place)
        world.place_hand(self.place + (0.0, 0.0, 0.1), DOWN)

    def judge(self, world: World) -> Verdict:
        share = self.state(world)[0] / TRAVEL
        return Verdict(float(share > 1), self.progress(share), "", "not_pressed")

    def state(self, world: World) -> np.ndarray:
        return world.data.joint("panel/press").qpos.copy()


if __name__ == "__main__":
    env = dm.Environment(f"{__file__}:PressButton", seed=0, sensors=["wrist_wrench", "wrist_rgb"])
    step = env.reset()
    while not step.last():
        step = env.step(np.array([0, 0, -0.12, 0, 0, 0, 0]))
    print(f"Score {env.info['score']:g}, with {-step.observation['wrist_wrench'][-1, 2]:.1f} N on the fingers")
