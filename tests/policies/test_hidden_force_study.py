"""The study of the hidden_force tasks: its controls, its faster decisions, and which tasks its models meet."""

import json
import math
import shutil

import h5py
import numpy as np
import pytest
import torch
from support import command, make, tiny_profile_file, tiny_study

import wrenchbench
from wrenchbench import testing
from wrenchbench.assets import CHECKPOINTS, shipped_checkpoints
from wrenchbench.benchmarks.methods import Methods
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.suites.schema import Suite
from wrenchbench.demonstrations.recorder import Recorder
from wrenchbench.envs.rollout import run_episode
from wrenchbench.policies.checkpoint import Checkpoint
from wrenchbench.policies.loading import open_checkpoint
from wrenchbench.policies.modalities import DEFLECTIONS
from wrenchbench.policies.muse.family import FAMILY
from wrenchbench.policies.sources import usual_tasks
from wrenchbench.policies.studies.catalogue import load_studies

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("hidden_force_study")]
MODELS = ["muse", "all_force", "observer"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    study = tiny_study("hidden_force", tmp_path_factory.mktemp("hidden"))
    return study, study.build(MODELS, study.cache / "out", workers=1)


def contexts_of(policy, monkeypatch):
    """A list that gets each context which the policy's network is given."""
    seen = []
    monkeypatch.setattr("wrenchbench.policies.deployment.runtime.LARGEST", 0)  # a traced graph would not call the spy
    blend = policy.network.blend_summaries
    monkeypatch.setattr(
        policy.network, "blend_summaries", lambda given, weight: seen.append(given) or blend(given, weight)
    )
    return seen


def test_the_study_has_every_task_of_the_group():
    assert sorted(load_studies()["hidden_force"].tasks) == sorted(wrenchbench.tasks("hidden_force"))


@pytest.mark.parametrize("name", [name for name in shipped_checkpoints() if name.startswith("hidden_force")])
def test_every_model_is_tuned_on_as_many_settings_and_keeps_its_whole_history(name):
    policy = wrenchbench.load_policy(name)
    grid = FAMILY.tuning_grid(policy, True, wrenchbench.tasks("hidden_force"))
    assert math.prod(map(len, grid.values())) == 8
    assert grid.get("history_weight", (1,)) == (1,) and policy.settings.history_weight == 1
    assert policy.settings.stiffness in grid["stiffness"]


def test_only_all_force_learns_from_the_withheld_force_and_the_observer_from_none(built, tmp_path):
    study, clean = built
    copy = tiny_study("hidden_force", tmp_path)
    copy.collect(MODELS, [], workers=1)

    def changed_by_garbage_in(role):
        for store, _ in copy.sources(role):
            for path in store.folder.glob("*.h5"):
                with h5py.File(path, "r+") as file:
                    assert not {"wrist_wrench", "joint_state"} & set(file["streams"])
                    stream = file["streams/finger_wrench"]
                    stream[...] = np.random.default_rng(0).normal(0, 50, stream.shape)
        for kept in (*tmp_path.glob("models/*.safetensors"), *tmp_path.glob("corpora/*/instructions.json")):
            kept.unlink()
        changed = []
        for model, path in copy.build(MODELS, tmp_path / role, workers=1).items():
            ours, theirs = (Checkpoint.load(each).network.state_dict() for each in (path, clean[model]))
            if not all(torch.equal(ours[name], theirs[name]) for name in ours):
                changed.append(model)
        return changed

    assert changed_by_garbage_in("pretraining") == ["all_force"]
    assert changed_by_garbage_in("finetuning") == ["muse", "all_force"]
    assert study.provenance("all_force")["force_withheld"] is False


def test_the_observer_asks_for_no_force_and_is_given_in_the_loop_what_training_gave_it(built, monkeypatch):
    policy = wrenchbench.load_policy(built[1]["observer"])
    assert policy.env_kwargs["sensors"] == ("proprio", "wrist_rgb")
    seen = contexts_of(policy, monkeypatch)
    env = Recorder(make("CurvedCrustScrape", max_episode_steps=20, **policy.env_kwargs))
    assert run_episode(env, policy, 0).steps == 20
    assert policy.predict_wrench() is None
    np.testing.assert_allclose(seen[4].wrenches[0], DEFLECTIONS.recorded(env.episode(0))[1:17], atol=1e-5)


def test_the_observers_history_holds_the_force_that_the_arm_yields_to():
    env = Recorder(make("WhiteboardWipe", sensors=["proprio", "wrist_wrench"], control="target"))
    run_episode(env, wrenchbench.make_expert(env), 0)
    episode = env.episode(0)
    implied = DEFLECTIONS.recorded(episode)[:, 0, 2]
    measured = episode.streams["wrist_wrench"][:, :, 2].mean(axis=1)
    assert measured.min() < -5
    assert np.abs(implied - measured).mean() < 0.6


@pytest.mark.parametrize("executed_steps", [1, 2])
def test_faster_decisions_get_fresh_frames_as_far_apart_as_in_training(built, monkeypatch, executed_steps):
    policy = wrenchbench.load_policy(built[1]["muse"], executed_steps=executed_steps)
    assert policy.env_kwargs["camera_hz"] == 20 // executed_steps
    seen = contexts_of(policy, monkeypatch)
    images = np.random.default_rng(0).integers(0, 256, (15, 96, 96, 3), np.uint8)
    observation, _ = make("BentBore", **policy.env_kwargs).reset(seed=0)
    for image in images:
        policy.act(observation | {"wrist_rgb": image})
    assert len(seen) == 14 // executed_steps + 1
    torch.testing.assert_close(seen[-1].frames[0], policy.network.tokenizer(torch.tensor(images[[2, 6, 10, 14]])))


@pytest.mark.parametrize(
    ("method", "task", "covered"),
    [
        ("muse", "BentBore", True),
        ("muse", "PegInsertDiverse", True),
        ("observer", "BentBore", True),
        ("observer", "PegInsert", False),
        ("act_touch", "BentBore", False),
        ("expert", "BentBore", True),
    ],
)
def test_no_model_is_scored_across_the_border_of_the_group(method, task, covered):
    assert Methods(workers=1).covers(Suite(title="Any"), method, task) == covered


def test_a_checkpoint_is_taken_for_the_group_that_it_has_learned(built):
    assert usual_tasks(built[1]["muse"]) == wrenchbench.tasks("hidden_force")
    assert open_checkpoint("diffusion", "RigidScoop")[0].stem == "variants-diffusion"
    assert [open_checkpoint("muse", task)[0].stem for task in ("BentBore", None)] == ["hidden_force-muse", "muse"]
    with pytest.raises(wrenchbench.InputError, match=r"never learned the hidden_force tasks.*hidden_force-muse"):
        wrenchbench.load_policy("variants-diffusion", task="BentBore")


def test_a_users_checkpoint_meets_only_its_own_side_of_a_suite_and_of_its_results(tmp_path, brief_films, capsys):
    mine = shutil.copy(CHECKPOINTS / "muse.safetensors", tmp_path / "mine.safetensors")
    options = ["--suite", "forward_transfer", "--methods", "muse", "--episodes", 8, "--workers", 1, "--out", tmp_path]
    assert command("evaluate", "--policy", mine, *options, "--tasks", "SquareBentBore", "VaseWipe") == 0
    results = tmp_path / "results.json"
    scored = [(row.method, row.task) for row in Results.load(results).rows]
    assert scored == [("muse", "SquareBentBore"), ("muse", "VaseWipe"), ("mine", "VaseWipe")]

    testing.assert_no_regression(mine, results, method="muse")
    capsys.readouterr()
    assert command("compare", results, "hidden_force-muse", "--method", "muse", "--workers", 1) == 0
    assert [line.partition(":")[0] for line in capsys.readouterr().out.splitlines()] == ["muse on SquareBentBore"]
    with pytest.raises(wrenchbench.InputError, match="never learned the tasks of these results"):
        testing.assert_no_regression("hidden_force-muse", results, method="mine")


def test_one_run_scores_each_group_with_its_own_models(built, tmp_path):
    study, _ = built
    suite = {
        "title": "Both",
        "tasks": ["BentBore", "VaseWipe"],
        "methods": {"muse": "", "observer": ""},
        "shown": ["observer"],
    }
    (tmp_path / "both.yaml").write_text(json.dumps(suite))
    options = ["--suite", tmp_path / "both.yaml", "--retrain", "--episodes", 1, "--workers", 1, "--out", tmp_path]
    options += ["--profile", tiny_profile_file(study.cache), "--cache", study.cache]
    assert command("run", *options) == 0
    results = json.loads((tmp_path / "results.json").read_text())
    scored = [(row["method"], row["task"]) for row in results["rows"]]
    assert scored == [("muse", "BentBore"), ("muse", "VaseWipe"), ("observer", "BentBore")]
    assert set(results["provenance"]["checkpoints"]) == {"muse", "hidden_force-muse", "hidden_force-observer"}
    assert [row["setup"]["deadband"] for row in results["rows"]] == [2, 0, 2]
    assert command("run", *options, "--tasks", "papers", "--methods", "observer") == 2
