import itertools

import numpy as np
import pytest
from scipy import stats

import wrenchbench
from wrenchbench.benchmarks.checks.regression import compare
from wrenchbench.benchmarks.scoring.rows import Row
from wrenchbench.benchmarks.scoring.statistics import chance_of_fall, interval, mean_interval, paired_difference
from wrenchbench.envs.rollout import Record


def row(scores, method="a", task="VaseWipe", split="test", first_seed=0):
    return Row.of(method, task, split, [Record(first_seed + i, s, "", 0.0, 1) for i, s in enumerate(scores)], False, {})


@pytest.mark.parametrize(("wins", "n"), [(0, 1), (0, 50), (7, 20), (49, 50), (50, 50)])
def test_the_interval_is_wilsons(wins, n):
    expected = stats.binomtest(wins, n).proportion_ci(method="wilson")
    assert interval([1.0] * wins + [0.0] * (n - wins)) == pytest.approx((expected.low, expected.high))


def test_the_interval_covers_scores_with_half_credit():
    rng = np.random.default_rng(0)
    for chances in rng.dirichlet((1, 1, 1), 10):
        intervals = np.array([interval(scores) for scores in rng.choice((0, 0.5, 1), (400, 50), p=chances).tolist()])
        mean = chances @ (0, 0.5, 1)
        assert ((intervals[:, 0] <= mean) & (mean <= intervals[:, 1])).mean() > 0.92


def test_the_paired_test_matches_enumeration():
    signs = np.array(list(itertools.product((-1, 1), repeat=8)))
    for differences in np.random.default_rng(1).choice((-1, -0.5, 0, 0.5, 1), (50, 8)):
        assert chance_of_fall(differences) == pytest.approx((signs @ differences <= differences.sum()).mean())


def test_the_paired_test_takes_scores_of_any_size():
    signs = np.array(list(itertools.product((-1, 1), repeat=10)))
    rng = np.random.default_rng(1)
    for scale in (1.0, 0.2, 1e-3):
        for differences in rng.uniform(-scale, scale, (20, 10)):
            assert chance_of_fall(differences) == pytest.approx(
                (signs @ differences <= differences.sum()).mean(), abs=0.01
            )
    many = rng.normal(-0.002, 0.1, 20_000)
    assert chance_of_fall(many) == pytest.approx(stats.ttest_1samp(many, 0, alternative="less").pvalue, rel=0.01)
    assert chance_of_fall([-1e-9] * 200) == 1


def test_a_fall_of_less_than_half_credit_is_a_regression():
    (change,) = compare([row([0.9] * 200)], [row([0.66] * 200)])
    assert change.regressed and change.chance == pytest.approx(0.5**200)
    assert not compare([row([0.2] * 200)], [row([0.21] * 200)])[0].regressed


def test_comparison_seldom_cries_wolf_and_sees_a_real_fall():
    rng = np.random.default_rng(2)

    def alarms(before, after):
        sides = (
            [row(1.0 * (rng.random(50) < rate), task=task) for task in wrenchbench.tasks()[:3]]
            for rate in (before, after)
        )
        return any(change.regressed for change in compare(*sides))

    assert np.mean([alarms(0.7, 0.7) for _ in range(200)]) <= 0.05
    assert np.mean([alarms(0.7, 0.45) for _ in range(50)]) > 0.9
    assert not any(alarms(0.45, 0.9) for _ in range(20))


@pytest.mark.parametrize(
    ("after", "message"),
    [
        (row([1.0] * 20, first_seed=100), "lack 20 of the 20 episodes"),
        (row([1.0] * 20, split="validation"), "lack 20 of the 20 episodes"),
        (row([1.0] * 20, task="PegInsert"), "lack a on VaseWipe"),
        (row([1.0] * 6), "lack 14 of the 20 episodes"),
        (row([1.0] * 20).model_copy(update={"env_id": "wrenchbench/VaseWipe-v1"}), "different episodes"),
    ],
)
def test_results_that_cannot_be_paired_are_refused(after, message):
    with pytest.raises(wrenchbench.InputError, match=message):
        compare([row([1.0] * 20)], [after])


def test_a_baseline_that_could_never_fail_says_so():
    weak, strong = row([1.0] * 3 + [0.0] * 17), row([1.0] * 20, task="PegInsert")
    with pytest.raises(wrenchbench.InputError, match="too few successes"):
        compare([weak], [weak])
    verdicts = [str(change).rpartition(") ")[2] for change in compare([weak, strong], [weak, strong])]
    assert verdicts == ["ok", "too few successes to test", "ok"]


@pytest.mark.parametrize("tasks", [1, 3])
@pytest.mark.parametrize(
    "chances", [(0.1, 0, 0.7, 0, 0.2), (0.02, 0.03, 0.9, 0.03, 0.02), (0, 0.05, 0.15, 0.2, 0.6), (0, 0, 0.97, 0, 0.03)]
)
def test_paired_intervals_cover_the_true_difference(chances, tasks):
    values = np.linspace(-1, 1, 5)
    trials = np.random.default_rng(0).choice(values, (1000, tasks, 50), p=chances)
    low, high = np.transpose([paired_difference(list(trial))[1] for trial in trials])
    assert ((low <= values @ chances) & (values @ chances <= high)).mean() > 0.93
    deviation = np.sqrt(values**2 @ chances - (values @ chances) ** 2)
    assert (high - low).mean() < 2 * 1.96 * (deviation + 0.1) / np.sqrt(50 * tasks)


def test_a_paired_interval_matches_agresti_and_min():
    # Of 86 pairs, 8 go one way and 16 the other. Their formula adds a half to each cell of the table.
    mean, (low, high) = paired_difference([np.repeat([-1.0, 0.0, 1.0], (8, 62, 16))])
    spread = 1.959964 * np.sqrt(25 - 8**2 / 88) / 88
    assert (mean, low, high) == pytest.approx((8 / 86, 8 / 88 - spread, 8 / 88 + spread))


def test_an_interval_of_errors_is_students():
    values = np.random.default_rng(0).normal(5, 1, 7)
    assert mean_interval([values]) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert mean_interval([[1.0], [2.0]]) is None
