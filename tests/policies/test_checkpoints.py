"""The checkpoint format, the shipped checkpoints, and the faults that the regression checks must catch."""

import json
import pickle
from pathlib import Path

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from support import DATA

import wrenchbench
from wrenchbench import testing
from wrenchbench.assets import CHECKPOINTS, shipped_checkpoints
from wrenchbench.benchmarks.cli import main
from wrenchbench.demonstrations.replay.replay import env_options
from wrenchbench.policies.checkpoint import Checkpoint
from wrenchbench.policies.config import TrainConfig
from wrenchbench.policies.families import network_kind
from wrenchbench.policies.studies.catalogue import load_studies

MUSE = CHECKPOINTS / "muse.safetensors"


@pytest.mark.parametrize("name", shipped_checkpoints())
def test_shipped_checkpoints_give_their_recorded_actions(name):
    testing.assert_same_actions(name, DATA / f"{name}.npz", task="InsertHole")


@pytest.mark.parametrize("name", ["muse", "diffusion_policy", "hidden_force-all_force", "vt_muse", "diffusion"])
def test_shipped_checkpoints_keep_their_scores(name):
    testing.assert_no_regression(name, DATA / f"{name}.json", workers=2)


STUDIES = load_studies()
MODELS = {
    study.full_name(name): (study, name)
    for study in STUDIES.values()
    for name, recipe in study.recipes.items()
    if not recipe.weights
}
SCOOPERS = [name for name, (study, _) in MODELS.items() if study in (STUDIES["scooping"], STUDIES["rigid_scooping"])]


@pytest.mark.parametrize("full_name", SCOOPERS)
def test_shipped_scooping_checkpoints_are_what_retraining_builds(full_name):
    study, name = MODELS[full_name]
    sizes = study.recipes[name].sizes(study.sizes)
    shipped = Checkpoint.load(CHECKPOINTS / f"{full_name}.safetensors")
    assert shipped.deployment == study.deployment(name)
    assert list(shipped.provenance["episodes"]) == [wrenchbench.env_id(task) for task in study.tasks]
    network = sizes.network_config(wrench_source=env_options(sizes.scoops.press)["wrench_source"])
    wanted = {"network": network, "augmentation": sizes.augmentation, "training": sizes.training}
    for part, settings in wanted.items():
        assert type(settings)(**shipped.provenance[part]) == settings


@pytest.mark.parametrize("full_name", sorted(set(shipped_checkpoints()) - set(SCOOPERS)))
def test_shipped_checkpoints_are_what_retraining_builds(full_name):
    def network(values):
        return network_kind(values["family"]).settings(**values)

    study, name = MODELS[full_name]
    if study.per_task:
        files = {CHECKPOINTS / name / f"{task}.safetensors": study.runs(name, task)[-1] for task in study.tasks}
    else:
        files = {CHECKPOINTS / f"{full_name}.safetensors": study.runs(name, "")[-1]}
    for path, run in files.items():
        shipped = Checkpoint.load(path)
        found, wanted = shipped.provenance, run.provenance
        assert shipped.deployment == study.deployment(name)
        while wanted:
            assert network(found["network"]) == network(wanted["network"])
            assert TrainConfig(**found["training"]) == TrainConfig(**wanted["training"])
            assert found["episodes"] == wanted["episodes"]
            found, wanted = found["start"], wanted["start"]


def test_the_shipped_checkpoints_fit_in_72_mb():
    assert 20e6 < sum(path.stat().st_size for path in CHECKPOINTS.rglob("*.safetensors")) < 72e6


def damaged_weights(network):
    torch.manual_seed(0)
    weight = network.readout.mix.weight
    weight[:, ::2] = weight.std() * torch.randn_like(weight[:, ::2])


def flipped_force_sign(network):
    for buffer in network.wrench_scale.buffers():
        buffer.neg_()


def wrong_normaliser(network):
    network.action_scale.mean.zero_()
    network.action_scale.deviation.fill_(1.0)


@pytest.fixture(params=[damaged_weights, flipped_force_sign, wrong_normaliser])
def faulty(request, tmp_path):
    checkpoint = Checkpoint.load(MUSE)
    request.param(checkpoint.network)
    checkpoint.save(tmp_path / "faulty.safetensors")
    return tmp_path / "faulty.safetensors"


def test_both_checks_catch_a_fault(faulty):
    with pytest.raises(AssertionError, match=r"At step \d+, action\["):
        testing.assert_same_actions(faulty, DATA / "muse.npz")
    with pytest.raises(AssertionError, match="REGRESSION"):
        testing.assert_no_regression(faulty, DATA / "muse.json", workers=2)


def test_compare_exits_with_one_on_a_regression(tmp_path, capsys):
    checkpoint = Checkpoint.load(MUSE)
    wrong_normaliser(checkpoint.network)
    checkpoint.save(tmp_path / "faulty.safetensors")
    for pair, code in (
        (["muse", str(tmp_path / "faulty.safetensors")], 1),
        ([str(tmp_path / "faulty.safetensors"), "muse"], 2),
    ):
        with pytest.raises(SystemExit) as stop:
            main(["compare", *pair, "--tasks", "VaseWipe", "--episodes", "10", "--workers", "1"])
        assert stop.value.code == code
    output = capsys.readouterr()
    assert "REGRESSION" in output.out and "too few successes" in output.err


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_never_unpickles(tmp_path):
    (tmp_path / "a.pt").write_bytes(pickle.dumps(Trap(tmp_path / "sprung")))
    torch.save({"weights": Trap(tmp_path / "sprung")}, tmp_path / "b.safetensors")
    for name in ("a.pt", "b.safetensors"):
        with pytest.raises(wrenchbench.InputError, match="not a safetensors file"):
            wrenchbench.load_policy(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "do not match their checksum"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage, message):
    (tmp_path / "muse.safetensors").write_bytes(damage(MUSE.read_bytes()))
    with pytest.raises(wrenchbench.InputError, match=message):
        wrenchbench.load_policy(tmp_path / "muse.safetensors")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda header: header.update(format=2), "has format 2.*reads format 1"),
        (lambda header: header["network"].update(family="bc"), "network: .*'bc'.*muse, diffusion_policy, act"),
        (lambda header: header["network"].update(width=10**6), "does not match its muse settings"),
        (lambda header: header["network"].update(force=False), "does not match.*not absent"),
        (
            lambda header: header["provenance"].update(episodes={"wrenchbench/VaseWipe-v7": 1}),
            "trained on .*v7.*has .*v0",
        ),
    ],
)
def test_a_mismatched_header_is_refused(tmp_path, edit, message):
    with safe_open(MUSE, "pt") as file:
        header = json.loads(file.metadata()["wrenchbench"])
    edit(header)
    save_file(load_file(MUSE), tmp_path / "edited.safetensors", {"wrenchbench": json.dumps(header)})
    with pytest.raises(wrenchbench.InputError, match=message):
        wrenchbench.load_policy(tmp_path / "edited.safetensors", task="VaseWipe")


def test_a_model_that_never_saw_its_history_masked_is_not_run_so(tmp_path):
    checkpoint = Checkpoint.load(MUSE)
    checkpoint.provenance["training"]["wrench_dropout"] = 0.0
    checkpoint.save(tmp_path / "unmasked.safetensors")
    with pytest.raises(wrenchbench.InputError, match="history_weight must be 1"):
        wrenchbench.load_policy(tmp_path / "unmasked.safetensors")
    policy = wrenchbench.load_policy(tmp_path / "unmasked.safetensors", history_weight=1)
    assert wrenchbench.evaluate_force(policy, "InsertHDMI", 1).records[0].masked is None


def test_foreign_missing_and_non_finite_checkpoints_are_refused(tmp_path):
    save_file({"weight": torch.zeros(1)}, tmp_path / "foreign.safetensors")
    checkpoint = Checkpoint.load(MUSE)
    checkpoint.network.no_language[0] = torch.nan
    checkpoint.save(tmp_path / "nan.safetensors")
    for name, message in (
        ("foreign", "not a wrenchbench checkpoint"),
        ("nan", "not finite"),
        ("absent", "Valid choices: .*muse"),
    ):
        with pytest.raises(wrenchbench.InputError, match=message):
            wrenchbench.load_policy(tmp_path / f"{name}.safetensors")
