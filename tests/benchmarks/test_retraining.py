"""Suites with --retrain, at toy size."""

from dataclasses import replace

import pytest
from safetensors.numpy import load_file
from support import command, one_episode

import wrenchbench
from wrenchbench.benchmarks.scoring import tuning
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.policies.muse import family as muse_family
from wrenchbench.policies.studies.catalogue import load_studies

pytestmark = pytest.mark.slow


def test_every_vt_muse_ablation_trains_to_weights_of_its_own(touch_study, tmp_path, toy_size):
    options = one_episode("InsertHDMI", tmp_path, touch_study.cache)
    assert command("run", "--suite", "vt_muse_ablations", "--retrain", *options) == 0
    assert len({row.records for row in Results.load(tmp_path / "results.json").rows}) == 8
    encoders = [load_file(path) for path in tmp_path.glob("checkpoints/*/encoder-toy.safetensors")]
    assert len({weights["mask"].tobytes() for weights in encoders}) == 8


def test_touch_takes_the_place_of_force_by_one_option(study, tmp_path, toy_size, capsys):
    options = one_episode("VaseWipe", tmp_path, study.cache)
    assert command("run", "--suite", "cross_modal", "--modality", "tactile", "--retrain", *options) == 0
    errors = {row.method: row.ft_error for row in Results.load(tmp_path / "results.json").rows}
    assert errors["zero"] == pytest.approx(1180, rel=0.05) and errors["last"] < 100  # µm, under a 20 N grip
    assert errors["muse"] < 300 and "µm" in capsys.readouterr().out
    assert command("run", "--suite", "forward_transfer", "--modality", "tactile", "--retrain", *options) == 0
    sensors = {row.method: row.env_kwargs["sensors"][2:] for row in Results.load(tmp_path / "results.json").rows}
    felt = dict.fromkeys(["muse", "no_pretrain", "diffusion_policy"], ["tactile_depth"])  # noqa: RUF024
    assert sensors == felt | {"no_ft": [], "tuned_compliance": [], "position_only": []}


def test_only_a_model_trained_with_masked_force_is_deployed_with_less_of_it():
    assert [load_studies(name)["transfer"].deployment("muse").history_weight for name in ("cpu", "paper")] == [0.5, 1]


def test_every_ablation_trains_to_weights_of_its_own(study, tmp_path, toy_size):
    options = one_episode("VaseWipe", tmp_path, study.cache)
    assert command("run", "--suite", "muse_ablations", "--retrain", *options) == 0
    results = Results.load(tmp_path / "results.json")
    assert len(results.scored) == len({row.ft_error for row in results.forces}) == 12


def test_further_training_seeds_get_a_table_of_their_own(study, tmp_path, toy_size, capsys):
    options = one_episode("VaseWipe", tmp_path, study.cache)
    chosen = ["--methods", "muse", "muse_no_compliance", "--training-seeds", 3]
    assert command("run", "--suite", "forward_transfer", "--retrain", *chosen, *options) == 0
    results = Results.load(tmp_path / "results.json")
    assert results.methods == ["muse", "muse_no_compliance", "muse.seed1", "muse.seed2"]
    assert len(set(results.provenance["checkpoints"].values())) == 3
    assert len({row.records for row in results.rows}) == 4
    printed = capsys.readouterr().out
    assert "Training seeds" in printed and "muse.seed1" not in printed


def test_a_method_that_borrows_its_weights_borrows_each_seeds(study, tmp_path, toy_size):
    (tmp_path / "mine.yaml").write_text("extends: forward_transfer\nheadline: [muse_no_compliance]")
    options = [
        "--methods",
        "muse_no_compliance",
        "--training-seeds",
        2,
        *one_episode("VaseWipe", tmp_path, study.cache),
    ]
    assert command("run", "--suite", tmp_path / "mine.yaml", "--retrain", *options) == 0
    results = Results.load(tmp_path / "results.json")
    assert list(results.provenance["checkpoints"]) == ["muse", "muse.seed1"]
    assert results.rows[0].records != results.rows[1].records


@pytest.mark.parametrize(
    ("suite", "method", "task"), [("visuotactile", "act_touch", "InsertHDMI"), ("scooping", "flow", "Scoop")]
)
def test_every_family_trains_with_further_seeds(suite, method, task, tmp_path, toy_size, capsys):
    (tmp_path / "mine.yaml").write_text(f"extends: {suite}\nreplays: null")
    options = ["--methods", method, "--training-seeds", 2, *one_episode(task, tmp_path, tmp_path / "cache")]
    assert command("run", "--suite", tmp_path / "mine.yaml", "--retrain", *options) == 0
    first, second = Results.load(tmp_path / "results.json").rows
    assert second.method == f"{method}.seed1" and first.records != second.records
    assert "Training seeds" in capsys.readouterr().out


def test_tuning_keeps_the_setting_with_the_best_score(monkeypatch):
    grid = {"compliance": ({"gain": 5.0}, {"gain": 1.0}, {"gain": 4.0})}
    monkeypatch.setattr(muse_family, "FAMILY", replace(muse_family.FAMILY, tuning_grid=lambda *_: grid))
    assert tuning.tune("muse", ["VaseWipe"], workers=1, rounds=((6, 1), (2, 2)))["compliance"] == {"gain": 1.0}


def test_retrain_goes_from_nothing_to_a_report(tmp_path, toy_size):
    options = one_episode("PegInsertDiverse", tmp_path, tmp_path / "cache")
    assert command("run", "--suite", "backward_transfer", "--retrain", *options) == 0
    results = Results.load(tmp_path / "results.json")
    assert results.provenance["retrained"] and len(set(results.provenance["checkpoints"].values())) == 6
    assert wrenchbench.load_policy(tmp_path / "checkpoints" / "no_er.safetensors").network.config.width == 16
