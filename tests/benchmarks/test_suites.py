"""Suites with the shipped checkpoints, from the command line to the report."""

import base64
import json
import re
import shutil

import imageio.v3 as iio
import pytest
from support import command

import wrenchbench
from wrenchbench.assets import CHECKPOINTS
from wrenchbench.benchmarks.scoring.results import Results

pytestmark = pytest.mark.slow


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


def test_a_checkpoints_name_stays_text(tmp_path, capsys):
    name = "[red]a&b $x^$ {{1}}"
    shutil.copy(CHECKPOINTS / "muse.safetensors", tmp_path / f"{name}.safetensors")
    options = ["--tasks", "VaseWipe", "--episodes", 1, "--out", tmp_path]
    assert command("evaluate", "--policy", tmp_path / f"{name}.safetensors", *options) == 0
    assert name in capsys.readouterr().out
    assert name.replace("&", "&amp;") in (tmp_path / "report.html").read_text(encoding="utf-8")
