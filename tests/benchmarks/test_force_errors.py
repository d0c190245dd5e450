import numpy as np
import pytest

import wrenchbench
from wrenchbench.benchmarks.scoring import force_prediction as force
from wrenchbench.benchmarks.scoring.predictors import predictor
from wrenchbench.policies.modalities import WRENCHES, Depths


def test_errors_match_a_worked_case():
    wrenches = np.zeros((2, 48, 6))
    wrenches[:, :, 0] = [[20], [-20]]  # a squeeze, which has no net force
    wrenches[0, 24:, 2] = 15  # contact, in the second half
    errors = force.errors(np.zeros((2, 2, 96, 6)), wrenches, np.arange(48) >= 24)
    # The first chunk sees both halves, and the second sees only the second: two thirds of the samples are in contact.
    assert (errors.fingers_in_contact, errors.net_in_contact) == (22.5, 15)
    assert (errors.fingers, errors.net) == pytest.approx((20 / 3 + 15, 10))
    assert force.errors(np.zeros((1, 2, 96, 6)), wrenches[:, :24], np.zeros(24, bool)).net_in_contact is None


def test_depth_errors_match_a_worked_case():
    depths = np.zeros((2, 4, 4))
    depths[0, :, 0], depths[1, :, 1], depths[0, 2:, 3] = 6e-6, 6e-6, 8e-6  # mirrored dents, and then one more
    errors = force.errors(np.zeros((1, 2, 16, 4)), depths, np.arange(4) >= 2, Depths((2, 2)))
    assert tuple(dict(errors).values()) == pytest.approx((3.5, 2, 4, 4))


@pytest.mark.parametrize("modality", [WRENCHES, Depths((6, 8))])
def test_contact_is_where_the_net_force_is(modality):
    options = predictor("zero", [], modality).env_kwargs
    (shown,) = force.expert_episodes("VaseWipe", "test", [0], options, modality)
    assert len(shown.contact) == shown.felt.shape[1] == modality.shape[0] * len(shown.observations)
    assert not shown.contact[: len(shown.contact) // 5].any() and shown.contact[-1]


class Clairvoyant:
    """Replays the wrenches that an episode will have, `late` steps late."""

    def __init__(self, late):
        self.late, self.env_kwargs = late, {"sensors": ["finger_wrench"]}

    def reset(self, instruction, seed):
        (shown,) = force.expert_episodes("VaseWipe", "test", [seed], self.env_kwargs)
        self.future, self.step = [observation["finger_wrench"] for observation in shown.observations], 0
        self.future += [shown.felt[:, -6:]] * 20

    def act(self, observation):
        self.step += 1

    def predict_wrench(self):
        return np.concatenate(self.future[self.step - self.late :][:16], axis=1)


def test_a_prediction_starts_with_the_samples_of_the_next_observation():
    exact, late = (wrenchbench.evaluate_force(Clairvoyant(late), "VaseWipe", episodes=2) for late in (0, 1))
    assert exact.ft_error == 0 and late.ft_error > 0.1
    assert exact.records[0].masked is None


def test_the_trivial_predictors_differ_as_a_steady_squeeze_says_they_should():
    rows = {
        name: wrenchbench.evaluate_force(predictor(name, ["PegInsert"]), "VaseWipe", episodes=2).records[0]
        for name in ("zero", "mean", "last")
    }
    assert rows["zero"].given.fingers > 19 and rows["last"].given.fingers < rows["mean"].given.fingers < 5
    assert rows["zero"].masked == rows["zero"].given and rows["last"].masked is None


def test_a_policys_env_options_cannot_change_the_forces_that_it_is_scored_on():
    plain, gentle = (predictor("zero", []) for _ in range(2))
    gentle.env_kwargs |= {"grip_force": 10.0, "stiffness": 300.0}
    assert wrenchbench.evaluate_force(gentle, "VaseWipe", 1) == wrenchbench.evaluate_force(plain, "VaseWipe", 1)


def test_a_masked_policy_does_not_read_the_wrenches():
    policy = wrenchbench.load_policy("muse")
    (shown,) = force.expert_episodes("VaseWipe", "validation", [0], policy.env_kwargs)
    before = [force.predictions(each, shown) for each in (policy, policy.without_wrenches())]
    for observation in shown.observations:
        observation["finger_wrench"] *= 0.5
    assert not np.array_equal(force.predictions(policy, shown), before[0])
    np.testing.assert_array_equal(force.predictions(policy.without_wrenches(), shown), before[1])


def test_a_policy_without_a_prediction_is_told_what_is_needed():
    with pytest.raises(wrenchbench.InputError, match=r"shape \(2, 96, 6\), and gave nothing"):
        wrenchbench.evaluate_force(wrenchbench.load_policy("pretrain_only"), "VaseWipe", episodes=1)
