from wrenchbench.benchmarks.reporting import tables
from wrenchbench.benchmarks.reporting.publication import Publication
from wrenchbench.benchmarks.reporting.publishing import publish
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.scoring.rows import ForceErrors, ForceRecord, ForceRow
from wrenchbench.benchmarks.suites.schema import Suite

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
        return tables.Table("Counted", "Just a test.", [["rows"], [f"{len(publication.results.rows)} of them"]])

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
