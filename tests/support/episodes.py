"""Playing episodes in tests, with names for the parts of a step."""

from typing import NamedTuple

from wrenchbench.benchmarks.checks.conformity import play_expert


class Ending(NamedTuple):
    """An episode's last step."""

    observation: dict
    terminated: bool
    info: dict

    @property
    def outcome(self):
        """The score, and the cause of failure."""
        return self.info["score"], self.info["failure"]


class Step(NamedTuple):
    """An expert's action, and what came of it."""

    action: object
    observation: dict
    reward: float
    info: dict


def repeat_until_over(env, action):
    """Repeats an action until the episode ends."""
    while True:
        observation, _, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            return Ending(observation, terminated, info)


def expert_steps(env, seed):
    """Plays the expert's episode to its end, and returns every step."""
    return [Step(*step) for step in play_expert(env, seed)]
