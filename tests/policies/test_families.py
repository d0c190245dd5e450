"""A new family is its own folder and one line in the registry, and a new study is one file."""

from dataclasses import replace
from pathlib import Path

import pytest
from support import command

import wrenchbench
from wrenchbench import testing
from wrenchbench.benchmarks.methods import Methods
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.scoring.tuning import tune
from wrenchbench.benchmarks.suites.schema import load_suite
from wrenchbench.common.code_files import reachable_code
from wrenchbench.demonstrations.collect import collect
from wrenchbench.policies.families import FAMILIES
from wrenchbench.policies.studies.catalogue import load_studies

pytestmark = pytest.mark.usefixtures("users_folder", "brief_films")


@pytest.fixture
def toy_family(monkeypatch):
    monkeypatch.setitem(FAMILIES, "toy", "support.toy")


def test_a_new_family_is_listed_trained_loaded_guarded_and_tuned(toy_family, capsys):
    assert command("list") == 0
    assert {"toy", "wide_toy", "unlocking-toy"} <= set(capsys.readouterr().out.replace(",", " ").split())
    Path("mine.yaml").write_text("extends: cpu\nplugging: {network: {width: 6}}")
    dataset = collect("VaseWipe", 1, Path(), 1, sensors=["proprio"]).folder
    assert command("train", "toy", "wide_toy", "--profile", "mine.yaml", "--out", "out", "--workers", 1) == 0
    assert command("train", "toy", "--dataset", dataset, "--out", "own", "--workers", 1) == 0
    toy, wide = (wrenchbench.load_policy(f"out/{name}.safetensors") for name in ("toy", "wide_toy"))
    assert (toy.network.config.width, toy.settings.stiffness, wide.network.config.width) == (6, 700, 16)
    testing.record_actions("out/toy.safetensors", "InsertHDMI", "actions.npz", steps=5)
    testing.assert_same_actions("out/toy.safetensors", "actions.npz")
    with pytest.raises(AssertionError, match="At step 0"):
        testing.assert_same_actions("own/toy.safetensors", "actions.npz")
    assert command("evaluate", "--policy", "out/toy.safetensors", "--episodes", 1, "--workers", 1) == 0
    assert Results.load("runs/toy/results.json").tasks == ["InsertHDMI"]
    assert tune("out/toy.safetensors", ["InsertHDMI"], workers=1, rounds=((4, 1),))["stiffness"] in (500, 1000)


def test_a_suite_takes_each_task_from_its_own_study_with_any_number_of_seeds(toy_family):
    Path("suite.yaml").write_text("title: Toys\ntasks: [InsertHDMI, PullKey]\nmethods: {toy: '', soft_toy: ''}")
    options = ["--retrain", "--training-seeds", 2, "--episodes", 1, "--workers", 1]
    assert command("run", "--suite", "suite.yaml", *options) == 0
    results = Results.load("runs/suite/results.json")
    assert results.methods == ["toy", "soft_toy", "toy.seed1", "soft_toy.seed1"]
    checkpoints = results.provenance["checkpoints"]
    assert list(checkpoints) == ["toy", "toy.seed1", "unlocking-toy", "unlocking-toy.seed1"]
    assert len(set(checkpoints.values())) == 4
    for row in results.rows_of("toy"):
        file = "unlocking-toy" if row.task == "PullKey" else "toy"
        policy = wrenchbench.load_policy(f"runs/suite/checkpoints/{file}.safetensors")
        assert row.records == wrenchbench.evaluate(policy, row.task, 1).records


def test_a_further_transfer_study_joins_force_errors_only_where_a_suite_names_it():
    source = Methods(workers=1)
    usual = source.roles(load_suite("cross_modal"))
    transfer = source.studies["transfer"]
    episodes = {"pretraining": {"PullDrawer": 1}, "finetuning": {"PressToaster": 1}}
    source.studies["levers"] = replace(
        transfer, prefix="levers", sizes=transfer.sizes.model_copy(update={"episodes": episodes})
    )
    assert source.roles(load_suite("cross_modal")) == usual and len(usual) == 36
    Path("mine.yaml").write_text("extends: cross_modal\nforce_studies: [levers, hidden_force, transfer]")
    assert source.roles(load_suite("mine.yaml")) == {"PullDrawer": "pretraining", "PressToaster": "finetuning"} | usual


def test_names_may_not_clash(monkeypatch):
    monkeypatch.setitem(FAMILIES, "again", FAMILIES["muse"])
    with pytest.raises(wrenchbench.InputError, match="Two studies are called"):
        load_studies()


@pytest.mark.parametrize("name", FAMILIES)
def test_a_familys_weights_do_not_depend_on_the_code_of_another(name):
    reached = reachable_code([f"{FAMILIES[name]}.study"]).files
    assert [other for other, package in FAMILIES.items() if package in reached] == [name]
