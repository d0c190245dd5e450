"""Toy tasks with a hidden state, and versions of them that give the secret away."""

import numpy as np

from wrenchbench import ObservingScript, Task, Verdict
from wrenchbench.envs.sim.world import DOWN
from wrenchbench.envs.tasks.blind import Blind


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


def place_of(load):
    return 0.04 * (load - 1)


class Grader(Weigher):
    """Goes to the place of the load that it feels."""

    defaults = {"gain": 0.2}  # noqa: RUF012
    ranges = {"gain": (0.15, 0.25)}  # noqa: RUF012

    def plan(self):
        goal = self.sight + np.array([0, place_of(self.cue[0]), 0])
        return self.move(self.settings["gain"] * (goal - self.rig.command[:3]), np.zeros(3))


class Guesser(Blind):
    """Always goes to the same place."""

    ranges = {"load": (0.2, 1.8)}  # noqa: RUF012

    def plan(self):
        self.contact_steps += 1  # so that its rung's stiffness applies
        return self.track(self.task.start + np.array([0, place_of(self.settings["load"]), 0]), DOWN)


class Grade(Sort):
    """After three quarters of a second, the hand must be within 6 mm of a place that depends on the load."""

    max_steps = 15
    scripts = {"expert": Grader, "blind": Guesser}  # noqa: RUF012

    def hide(self, rng):
        self.load = rng.uniform(0.2, 1.8)
        self.steps = 0

    def judge(self, world):
        self.steps += 1
        if self.steps == self.max_steps:
            miss = world.tcp_position[1] - self.start[1] - place_of(self.load)
            self.commit("" if abs(miss) < 0.006 else "wrong_place")
        return Verdict()


class YieldingGrade(Grade):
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


class TalkativeSort(Sort):
    """Its instruction tells the answer."""

    def hide(self, rng):
        super().hide(rng)
        self.instruction = "go right" if self.load > 1 else "go left"
