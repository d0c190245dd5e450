import base64
import json
import re
import shutil

import imageio.v3 as iio
import numpy as np
import pytest
from conftest import command, make
from safetensors.numpy import load_file

import wrenchbench
from wrenchbench.assets import CHECKPOINTS
from wrenchbench.benchmarks.config_files import names
from wrenchbench.benchmarks.profiles.schema import load_profile, load_recipes
from wrenchbench.benchmarks.scoring import ladder, tuning
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.benchmarks.speed.envs import rates
from wrenchbench.benchmarks.suites.schema import load_suite
from wrenchbench.envs.registry import task_class
from wrenchbench.envs.rollout import prepare, run_episode


def one_episode(task, out, cache):
    return ["--tasks", task, "--episodes", 1, "--workers", 1, "--out", out, "--cache", cache]


def test_a_suite_prints_a_table_and_writes_results_and_a_report(tmp_path, capsys):
    selection = ["--methods", "muse", "no_er", "--tasks=WhiteboardWipe", "--episodes", 2, "--workers", 1]
    assert command("run", "--suite", "backward_transfer", *selection, "--out", tmp_path) == 0
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["format"], results["suite"]) == (1, "backward_transfer")
    assert "mujoco" in results["provenance"]["versions"]
    assert [(row["method"], row["episodes"], row["privileged"]) for row in results["rows"]] == [
        ("muse", 2, False),
        ("no_er", 2, False),
    ]
    row = Results.load(tmp_path / "results.json").rows[0]
    assert row.records == wrenchbench.evaluate(wrenchbench.load_policy("muse"), "WhiteboardWipe", 2).records
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert row.summary in capsys.readouterr().out and row.summary in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    videos = re.findall(r'data:video/mp4;base64,([^"]*)', page)
    frames = iio.imread(base64.b64decode(videos[0]), extension=".mp4", plugin="FFMPEG")
    assert len(videos) == 2 and len(frames) == (row.records[0].steps + 1) // 2 + 1 and frames.std() > 20


def test_visuotactile_shows_touch_reconstructions_and_conditions(tmp_path, capsys):
    selection = ["--methods", "vt_muse", "act_vision", "--tasks", "InsertHDMI", "--episodes", 3, "--workers", 1]
    assert (
        command("run", "--suite", "visuotactile", *selection, "--conditions", "touch_removed", "--out", tmp_path) == 0
    )
    records = {row.method: row.records for row in Results.load(tmp_path / "results.json").rows}
    assert records["act_vision"] == records["act_vision+touch_removed"]
    assert records["vt_muse"] != records["vt_muse+touch_removed"]
    assert "vt_muse+touch_removed - vt_muse" in capsys.readouterr().out
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    videos = re.findall(r'data:video/mp4;base64,([^"]*)', page)
    frames = iio.imread(base64.b64decode(videos[0]), extension=".mp4", plugin="FFMPEG")
    assert len(videos) == 2 and frames.shape[1:] == (360, 720, 3) and page.count("True and reconstructed") == 1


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
    assert [load_recipes()["muse"].deployed(load_profile(name)).history_weight for name in ("cpu", "paper")] == [0.5, 1]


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


def test_cross_modal_reports_errors_in_place_of_scores(tmp_path, capsys):
    options = ["--tasks", "WhiteboardWipe", "VaseWipe", "--episodes", 2, "--workers", 1, "--out", tmp_path]
    assert command("run", "--suite", "cross_modal", "--methods", "muse", "zero", "last", *options) == 0
    rows = json.loads((tmp_path / "results.json").read_text())["rows"]
    error = {row["method"]: row["ft_error"] for row in rows if row["task"] == "VaseWipe"}
    assert len(rows) == 6 and not any("score" in row for row in rows)
    assert error["muse"] < error["zero"] / 5 and error["zero"] == pytest.approx(20, rel=0.1)  # the squeeze
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("Predicted and measured force") == 2
    capsys.readouterr()
    assert command("compare", tmp_path / "results.json", "muse") == 2
    assert "no scores to compare" in capsys.readouterr().err


def test_tuning_keeps_the_setting_with_the_best_score(monkeypatch):
    monkeypatch.setitem(tuning.GRIDS, "adaptive", {"compliance": ({"gain": 5.0}, {"gain": 1.0}, {"gain": 4.0})})
    assert tuning.tune("muse", ["VaseWipe"], workers=1, rounds=((6, 1), (2, 2)))["compliance"] == {"gain": 1.0}


def test_retrain_goes_from_nothing_to_a_report(tmp_path, toy_size):
    options = one_episode("PegInsertDiverse", tmp_path, tmp_path / "cache")
    assert command("run", "--suite", "backward_transfer", "--retrain", *options) == 0
    results = Results.load(tmp_path / "results.json")
    assert results.provenance["retrained"] and len(set(results.provenance["checkpoints"].values())) == 6
    assert wrenchbench.load_policy(tmp_path / "checkpoints" / "no_er.safetensors").network.config.width == 16


def test_a_checkpoints_name_stays_text(tmp_path, capsys):
    name = "[red]a&b $x^$ {{1}}"
    shutil.copy(CHECKPOINTS / "muse.safetensors", tmp_path / f"{name}.safetensors")
    options = ["--tasks", "VaseWipe", "--episodes", 1, "--out", tmp_path]
    assert command("evaluate", "--policy", tmp_path / f"{name}.safetensors", *options) == 0
    assert name in capsys.readouterr().out
    assert name.replace("&", "&amp;") in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--suite", "backward"], "Unknown suite 'backward'.*backward_transfer, cross_modal"),
        (
            ["run", "--suite", "backward_transfer", "--methods", "muse,act"],
            "Unknown backward_transfer method 'act'.*pretrain_only",
        ),
        (
            ["run", "--suite", "backward_transfer", "--tasks", "Wipe"],
            "Unknown backward_transfer task 'Wipe'.*WhiteboardWipe",
        ),
        (["run", "--suite", "backward_transfer", "--split", "train"], "Valid choices: validation, test"),
        (["run", "--suite", "backward_transfer", "--profile", "paper"], "Add --retrain"),
        (["run", "--suite", "muse_ablations"], "No checkpoint is shipped for full, .*Add --retrain"),
        (["run", "--suite", "forward_transfer", "--training-seeds", 2], "shipped for .*muse.seed1, .*Add --retrain"),
        (["run", "--suite", "cross_modal", "--training-seeds", 2], "needs one of cross_modal's headline methods"),
        (["run", "--suite", "cross_modal", "--modality", "tactile"], "shipped for the tactile modality. Add --retrain"),
        (["run", "--suite", "cross_modal", "--modality", "touch"], "Valid choices: wrench, tactile"),
        (["run", "--suite", "visuotactile", "--modality", "tactile"], "needs a transfer suite.*cross_modal"),
        (["run", "--suite", "visuotactile", "--conditions", "dark"], "Unknown condition 'dark'"),
        (["run", "--suite", "force_ladder", "--conditions", "touch_removed"], "policies have touch"),
        (["collect", "--tasks", "VaseWipe", "Peg"], "Unknown task 'Peg'"),
        (["collect", "--sensors", "sonar"], "Unknown sensor 'sonar'"),
        (["train", "mues"], "Did you mean 'muse'"),
        (["evaluate", "--policy", "muse", "--tasks", "Peg"], "Unknown task 'Peg'"),
        (["collect", "--tasks", ""], "Unknown task ''"),
        (["collect", "--tasks", "--episodes", "1"], "--tasks needs at least one name"),
        (["compare", "--tasks", "VaseWipe", "absent.json", "muse"], "Cannot read absent.json"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command(*arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert re.search(message, line) and not [path for path in tmp_path.rglob("*") if path.is_file()]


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


def test_the_ladder_has_every_task_with_a_blind_script():
    with_scripts = {task for task in wrenchbench.tasks() if "blind" in task_class(task).scripts}
    assert set(load_suite("force_ladder").tasks) == with_scripts and len(with_scripts) == 26


@pytest.mark.parametrize("task", ["OpenDrawer", "OpenCupboard"])
def test_the_compliant_opener_does_not_trip_the_stop_as_it_takes_the_handle(task):
    script = task_class(task).scripts["blind"](load_suite("force_ladder").scripts["compliant"][task])
    assert wrenchbench.evaluate(script, task, 10, split="validation").score >= 0.9


@pytest.mark.parametrize("task", load_suite("force_ladder").tasks)
@pytest.mark.parametrize("rung", ladder.RUNGS)
def test_blind_scripts_never_read_a_force(task, rung):
    settings = load_suite("force_ladder").scripts[rung][task]
    script = task_class(task).scripts["blind"](settings)
    deafening = wrenchbench.SensorModel(force_noise=30.0, torque_noise=3.0)
    for seed in range(1 if task == "Scoop" else 2):
        record = run_episode(*prepare(script, task, "validation"), seed)
        assert not record.is_fault
        assert record == run_episode(*prepare(script, task, "validation", noise=deafening), seed)


def test_the_search_finds_a_compliant_script_that_wipes():
    settings = ladder.search("VaseWipe", "compliant", 1, ((2, None, 2), (0, 0.0, 4)))
    assert (
        wrenchbench.evaluate(
            task_class("VaseWipe").scripts["blind"](settings), "VaseWipe", 10, split="validation"
        ).score
        > 0.6
    )


def test_the_speed_benchmark_replays_the_same_motion_bare():
    assert np.isfinite(rates("PegInsert", [0], [], rounds=1)).all()  # it raises if the motions differ


def test_every_profile_is_valid():
    assert [load_profile(name).network.tokenizer.grid for name in names("profile")] == [8, 16]
