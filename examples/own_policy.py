"""A policy of your own: any object with `reset` and `act`. This one feels for the board, and then rubs it.

python examples/own_policy.py
wrenchbench evaluate --policy examples/own_policy.py:make --tasks WhiteboardWipe --methods muse
"""

import numpy as np

import wrenchbench

CONTACT_FORCE = 2.0  # N, above which the eraser has reached the board
BOARD_X = 0.535  # m in the base frame, where the board's middle usually is
SWEEP_AMPLITUDE = 0.08  # m, to either side in y
STEPS_PER_RADIAN = 14  # of the sweep's sine wave

# These are in an action's units, in which 1 is a move of 1 cm in a step.
POSITION_GAIN = 20  # for each metre of error
FORCE_GAIN = 0.03  # for each newton of error
MAX_SIDEWAYS = 0.6
NO_TURN = (0, 0, 0)
CLOSE_FINGERS = -1


class RubbingPolicy:
    """Sinks until it feels the board, and then sweeps from side to side while it presses with `force` newtons."""

    def __init__(self, force: float) -> None:
        self.force = force
        # A policy chooses its sensors and its control mode, and the benchmark makes the env to match.
        self.env_kwargs = {"sensors": ["proprio", "wrist_wrench"], "control": "delta"}

    def reset(self, instruction: str, seed: int) -> None:
        """Forgets the last episode. This is called before each one."""
        self.rubbing_steps = 0

    def act(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        """Returns a translation and a rotation in base axes, and a change of width: (7,), each from -1 to 1."""
        # A step has six samples of the wrench. Each is a force and a torque in tool axes, where z points out of the
        # hand. So the board pushes back along -z.
        felt_force = -observation["wrist_wrench"][:, 2].mean()
        if self.rubbing_steps > 0 or felt_force > CONTACT_FORCE:
            self.rubbing_steps += 1

        # `proprio` begins with the tool's position in the base frame.
        tool_xy = observation["proprio"][:2]
        goal_xy = np.array([BOARD_X, SWEEP_AMPLITUDE * np.sin(self.rubbing_steps / STEPS_PER_RADIAN)])
        sideways = np.clip(POSITION_GAIN * (goal_xy - tool_xy), -MAX_SIDEWAYS, MAX_SIDEWAYS)
        upwards = FORCE_GAIN * (felt_force - self.force)
        return np.array([*sideways, upwards, *NO_TURN, CLOSE_FINGERS])


def make() -> RubbingPolicy:
    """Makes the policy. Given a factory such as this, each worker process makes a policy of its own."""
    return RubbingPolicy(force=8.0)


if __name__ == "__main__":
    # Tune on the validation split, and keep the test split for the numbers that you report.
    result = wrenchbench.evaluate(make, "WhiteboardWipe", episodes=10, split="validation")
    print(f"Score {result.summary}; causes of failure: {dict(result.failures)}")
