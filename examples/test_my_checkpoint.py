"""Guards a checkpoint in your own pytest. Point POLICY at your file, or at your own `module:factory`.

python examples/test_my_checkpoint.py    # once; commit the two files that it writes
pytest examples/test_my_checkpoint.py
"""

from pathlib import Path

from wrenchbench import testing

POLICY, TASK = "muse", "VaseWipe"
ACTIONS, SCORES = Path("baseline/actions.npz"), Path("baseline/scores.json")


def test_it_gives_the_recorded_actions() -> None:
    testing.assert_same_actions(POLICY, ACTIONS)


def test_its_score_has_not_fallen() -> None:
    testing.assert_no_regression(POLICY, SCORES)


if __name__ == "__main__":
    testing.record_actions(POLICY, TASK, ACTIONS)
    testing.record_scores(POLICY, [TASK], SCORES, episodes=8)
