"""Scoring policies from Python."""

import csv
import weakref

import numpy as np
import pytest
from support import make

import wrenchbench
from wrenchbench.benchmarks.scoring import evaluation
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.envs.registry import expert_of


def test_a_users_policy_fails_its_own_episodes_and_is_marked_if_privileged():
    class Flaky:
        def __init__(self):
            self.env_kwargs = {"sensors": ["state"]}

        def reset(self, instruction, seed):
            self.seed = seed

        def act(self, observation):
            return [[0.0] * 7, [0.0] * 3][self.seed]

    with pytest.warns(match="2 episodes scored 0 through faults such as bad_action"):
        row = wrenchbench.evaluate(Flaky, "VaseWipe", episodes=3)
    assert [record.failure.partition(":")[0] for record in row.records] == [
        "nothing_erased",
        "bad_action",
        "policy_error",
    ]
    assert row.privileged and row.score == 0


def test_an_expert_made_for_one_env_can_be_evaluated():
    assert wrenchbench.evaluate(wrenchbench.make_expert(make("VaseWipe")), "VaseWipe", episodes=3).score == 1


class Sinking:
    def __init__(self, speed):
        self.speed, self.env_kwargs = speed, {"sensors": ["proprio"]}

    def reset(self, instruction, seed):
        pass

    def act(self, observation):
        return -self.speed * np.eye(7)[2]


def test_a_name_is_no_formula_in_the_exported_table(tmp_path):
    row = wrenchbench.evaluate(expert_of("VaseWipe"), "VaseWipe", 1)
    rows = [row.model_copy(update={"method": name}) for name in ("=SUM(A1)", "-2+3", 'a,"b"', "ü")]
    Results(suite="mine", provenance={}, rows=rows).save_table(tmp_path / "results.csv")
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        found = [(line["method"], line["value"]) for line in csv.DictReader(file)]
    assert found == [(name, "1.0") for name in ("'=SUM(A1)", "'-2+3", 'a,"b"', "ü")]


def test_one_worker_holds_few_policies_at_once():
    alive, most = weakref.WeakSet(), []

    def new():
        alive.add(policy := Sinking(1.0))
        most.append(len(alive))
        return policy

    rows = evaluation.evaluate_all({(str(index), "PegInsert"): new for index in range(5)}, range(1), "test", 1)
    assert len(rows) == 5 and max(most) == 1
