"""A policy of your own: any object with `reset` and `act`. This one feels for the board, and then rubs it.

python examples/own_policy.py
wrenchbench evaluate --policy examples/own_policy.py:make --tasks WhiteboardWipe --methods muse
"""

import numpy as np

import wrenchbench


class Rubber:
    def __init__(self, pressure: float) -> None:
        self.pressure = pressure
        self.env_kwargs = {"sensors": ["proprio", "wrist_wrench"], "control": "delta"}

    def reset(self, instruction: str, seed: int) -> None:
        self.rubbed = 0

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        felt = -observation["wrist_wrench"][:, 2].mean()
        self.rubbed += bool(self.rubbed or felt > 2.0)
        goal = np.array([0.535, 0.08 * np.sin(self.rubbed / 14)])
        sideways = np.clip(20 * (goal - observation["proprio"][:2]), -0.6, 0.6)
        return np.array([*sideways, 0.03 * (felt - self.pressure), 0, 0, 0, -1])


def make() -> Rubber:
    return Rubber(pressure=8.0)


if __name__ == "__main__":
    result = wrenchbench.evaluate(make, "WhiteboardWipe", episodes=10, split="validation")
    print(f"Score {result.summary}; causes of failure: {dict(result.failures)}")
