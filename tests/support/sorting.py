"""A toy task with a hidden state, and versions of it that give the secret away."""

import numpy as np

from wrenchbench import ObservingScript, Task, Verdict
from wrenchbench.envs.sim.world import DOWN


class Weigher(ObservingScript):
    """Goes right if the load is heavy, and left if it is light."""

    defaults = {"threshold": 1.0}  # noqa: RUF012
    ranges = {"threshold": (0.5, 1.5)}  # noqa: RUF012

    def feel(self, wrenches):
        return -wrenches[:, 2].mean(keepdims=True)

    def plan(self):
        way = 1 if self.cue[0] > self.settings["threshold"] else -1
        return self.move(np.array([0, 0.005 * way, 0]), np.zeros(3))

    def kick_size(self):
        return np.array([1e-3, 1e-3, 1e-3, 0, 0, 0])


class Sort(Task):
    """A hidden load hangs on the hand. Carrying it 2 cm to either side is final."""

    max_steps = 40
    state_size = 1
    deadband = 2.0
    motor_encoders = True
    scripts = {"expert": Weigher}  # noqa: RUF012
    instruction = "put heavy things to the right"
    mjcf = '<worldbody><geom name="mat" type="box" size=".1 .1 .001" pos=".5 0 0" friction=".5"/></worldbody>'
    starts_holding = False

    def __init__(self, rng, held_out):
        self.start = rng.uniform((0.45, -0.01, 0.2), (0.5, 0.01, 0.25))

    def hide(self, rng):
        self.load = rng.choice([0.3, 1.7]) + rng.uniform(-0.1, 0.1)

    def arrange(self, world):
        world.place_hand(self.start, DOWN)
        world.data.xfrc_applied[world.model.body("hand").id, 2] = -self.load

    def judge(self, world):
        aside = world.tcp_position[1] - self.start[1]
        if abs(aside) > 0.02:
            self.commit("" if (aside > 0) == (self.load > 1) else "wrong_side")
            world.change("geom_friction", (world.model.geom("mat").id, 0), 0.9)
        return Verdict(reward=0.25, shortfall="not_sorted")

    def state(self, world):
        return np.array([self.load])

    def sight(self, world):
        return self.start

    def truth(self, world):
        return np.array([self.load])


class YieldingSort(Sort):
    """Without a deadband, the arm sinks under the load."""

    deadband = 0.0


class MarkedSort(Sort):
    """A dot of 8 mm on the mat is red if the load is heavy."""

    mjcf = Sort.mjcf.replace("</w", '<geom name="dot" class="look" size=".004" pos=".56 0 .004"/></w')

    def paint(self, world):
        world.model.geom("dot").rgba[:3] = (1, 0, 0) if self.load > 1 else (0, 0, 1)


class OversightedSort(Sort):
    """Its sight tells what no camera could."""

    def sight(self, world):
        return self.state(world)
