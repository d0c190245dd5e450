"""Guards a checkpoint in your own pytest. Point POLICY at your file, or at your own `module:factory`.

python examples/test_my_checkpoint.py    # once; commit the two files that it writes
pytest examples/test_my_checkpoint.py
"""

from pathlib import Path

from wrenchbench import testing

POLICY = "muse"
TASK = "VaseWipe"
ACTIONS = Path("baseline/actions.npz")
SCORES = Path("baseline/scores.json")


def test_it_gives_the_recorded_actions() -> None:
    """Fails if a change to the code or the weights has changed what the policy does."""
    testing.assert_same_actions(POLICY, ACTIONS)


def test_its_score_has_not_fallen() -> None:
    """Runs the recorded episodes again, and fails if the score has fallen by more than chance explains."""
    testing.assert_no_regression(POLICY, SCORES)


if __name__ == "__main__":
    # Record again after a change that you meant to make.
    testing.record_actions(POLICY, TASK, ACTIONS)
    testing.record_scores(POLICY, [TASK], SCORES, episodes=8)
