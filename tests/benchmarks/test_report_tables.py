import re

import numpy as np
import pytest

from wrenchbench.benchmarks.reporting import tables
from wrenchbench.benchmarks.reporting.publication import Publication
from wrenchbench.benchmarks.reporting.publishing import publish
from wrenchbench.benchmarks.reporting.table import Table
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.scoring.rows import ForceErrors, ForceRecord, ForceRow, Row
from wrenchbench.benchmarks.suites.schema import Suite
from wrenchbench.envs.rollout import Record

ROLES = {"WhiteboardWipe": "pretraining", "PickPlaceDiverse": "pretraining", "VaseWipe": "finetuning"}


def force_publication(errors, out):
    """`errors` has each method's error on each task of ROLES, or on the first few."""
    rows = []
    for method, by_task in errors.items():
        for task, error in zip(ROLES, by_task, strict=False):
            given = ForceErrors(fingers=error, net=error, fingers_in_contact=None, net_in_contact=None)
            record = ForceRecord(seed=0, given=given, masked=None)
            rows.append(ForceRow.of(method, task, "test", [record], privileged=False, setup={}))
    results = Results(suite="toy", provenance={}, rows=tuple(rows))
    return Publication(results, Suite(title="Toy"), out, workers=1, roles=ROLES)


def rows_by_title(publication):
    return {table.title: table.rows for table in tables.tables(publication)}


def test_a_table_that_is_named_once_reaches_the_terminal_and_the_page(tmp_path, monkeypatch, capsys):
    def row_count(publication):
        return Table("Counted", "Just a test.", [["rows"], [f"{len(publication.results.rows)} of them"]])

    monkeypatch.setattr(tables, "TABLES", [*tables.TABLES, row_count])
    publication = force_publication({"muse": (1, 3, 5)}, tmp_path)
    publish(publication)
    for text in (capsys.readouterr().out, publication.report.read_text(encoding="utf-8")):
        assert "Counted" in text
        assert "3 of them" in text


def test_further_training_seeds_get_one_table_of_force_errors_and_leave_the_others_alone(tmp_path):
    errors = {"muse": (1, 3, 5), "zero": (9, 9, 9)}
    one_seed = rows_by_title(force_publication(errors, tmp_path))
    two_seeds = rows_by_title(force_publication(errors | {"muse.seed1": (3, 5, 6)}, tmp_path))
    assert two_seeds.pop("Force error by training seed") == [
        ["method", "pretraining tasks", "finetuning tasks"],
        ["muse", "3.00 ± 1.41\n2.00, 4.00", "5.50 ± 0.71\n5.00, 6.00"],
    ]
    assert two_seeds == one_seed


def test_a_role_without_tasks_has_no_spread(tmp_path):
    found = rows_by_title(force_publication({"muse": (1,), "muse.seed1": (1,)}, tmp_path))
    assert found["Force error by training seed"][1] == ["muse", "1.00 ± 0.00\n1.00, 1.00", "none"]


def test_a_further_seed_is_listed_if_its_first_seed_has_no_errors(tmp_path):
    found = rows_by_title(force_publication({"muse.seed1": (1, 3, 5)}, tmp_path))
    assert found["Force error by task"][0] == ["task", "role", "muse.seed1"]


def scored_publication(scores, out, **suite):
    """`scores` has the episodes' scores by method and task."""
    rows = []
    for (method, task), values in scores.items():
        records = [Record(seed, float(score), "", 1.0, 10) for seed, score in enumerate(values)]
        rows.append(Row.of(method, task, "test", records, privileged=False, env_kwargs={}))
    methods = {method: "" for method, _ in scores}
    results = Results(suite="toy", provenance={}, rows=tuple(rows))
    return Publication(results, Suite(title="Toy", methods=methods, **suite), out, workers=1)


def test_hidden_state_tasks_come_first_with_their_own_methods_and_means(tmp_path):
    scores = {
        ("muse", "PegInsert"): [1, 1],
        ("muse", "BentBore"): [1, 0],
        ("muse", "Dose"): [0, 0],
        ("observer", "BentBore"): [0, 0],
        ("observer", "Dose"): [0, 0],
    }
    found = rows_by_title(scored_publication(scores, tmp_path))
    assert list(found) == ["Scores: the hidden-state tasks", "Scores: the papers' tasks"]
    hidden, papers = ([[row[0], row[-1]] for row in rows[1:]] for rows in found.values())
    assert hidden == [["muse", "0.25"], ["observer", "0.00"]]
    assert papers == [["muse", "1.00"]]


def test_the_share_of_the_way_is_given_only_where_the_ceiling_is_ahead(tmp_path):
    def first(count):
        return np.arange(100) < count

    counts = {"muse": (50, 30), "no_ft": (20, 30), "all_force": (80, 31)}
    scores = {
        (method, task): first(count)
        for method, own in counts.items()
        for task, count in zip(("BentBore", "Dose"), own, strict=True)
    }
    publication = scored_publication(scores, tmp_path, shares=[[["muse", "no_ft", "all_force"], "transfer"]])
    _, bore, dose, mean = rows_by_title(publication)["Share of the way"][1]
    # The share is that of the 60 episodes between the controls, so its standard error is sqrt(0.25 / 60).
    assert [float(number) for number in re.findall(r"\d\.\d+", bore)] == pytest.approx([0.5, 0.373, 0.627], abs=0.015)
    assert dose == "no clear gap"
    assert mean.startswith("0.49")
