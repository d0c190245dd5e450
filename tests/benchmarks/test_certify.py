"""The certificate, on a toy task that deserves it and on versions that give their secret away."""

import dataclasses
import json

import numpy as np
import pytest
from support import TESTS, command

import wrenchbench
from wrenchbench import InputError
from wrenchbench.benchmarks.certification import certifier
from wrenchbench.benchmarks.certification.players import ToldTruth
from wrenchbench.benchmarks.certification.twins import compare_twins, differing_pixels
from wrenchbench.benchmarks.scoring import ladder
from wrenchbench.benchmarks.scoring.certificate import Attempt, Certificate
from wrenchbench.benchmarks.scoring.search import Round
from wrenchbench.envs.registry import expert_of
from wrenchbench.envs.rollout import run_episodes

TOYS = TESTS / "support" / "sorting.py"
SMALL = certifier.Effort(
    twins=2, demonstrations=60, updates=300, probing=10, tuning=0, rounds=(Round(1, None, 4),), episodes=30
)
SOUND = {
    "expert": 0.9,
    "with_force": 0.9,
    "without_force": 0.5,
    "observer": 0.5,
    "rigid": 0.5,
    "compliant": 0.5,
    "told_truth": 0.9,
    "probe": 0.6,
}


def certificate(scores=(), **changes):
    attempts = {
        name: Attempt(score=score, episodes=100) for name, score in (SOUND | dict(scores)).items() if score is not None
    }
    values = {"thorough": True, "twin_frames": 8, "twin_problem": "", "expert_observes": True, "attempts": attempts}
    return Certificate(task="Toy", provenance={}, **values | changes)


def failed(found):
    return [check.name for check in found.checks if not check.passed]


@pytest.fixture
def small_effort(monkeypatch):
    monkeypatch.setattr(certifier, "FULL", SMALL)


@pytest.mark.parametrize(
    ("scores", "changes", "failures"),
    [
        ({}, {}, []),
        ({"expert": 0.89}, {}, ["expert"]),
        ({}, {"expert_observes": False}, ["expert"]),
        ({}, {"twin_problem": "a dot shows"}, ["twins"]),
        *[({rival: 0.51}, {}, ["learned"]) for rival in ("without_force", "observer", "rigid", "compliant")],
        ({"rigid": None, "compliant": None}, {}, ["learned"]),
        ({"told_truth": 0.89}, {}, ["probe"]),
        ({"probe": 0.61}, {}, ["probe"]),
        ({"with_force": 0.89}, {}, ["learned", "probe"]),
    ],
)
def test_each_check_has_its_margin(scores, changes, failures):
    found = certificate(scores, **changes)
    assert failed(found) == failures
    assert found.passed == (not failures)


def test_a_first_look_certifies_nothing():
    assert not certificate(thorough=False).passed


@pytest.mark.parametrize(
    ("rigid", "compliant", "found", "verdict"),
    [
        (0.9, 1.0, None, "position control is enough"),
        (0.4, 0.95, certificate(), "compliance is enough"),
        (0.0, 0.3, certificate(), "force in the policy is needed"),
        (0.0, 0.3, certificate({"probe": 0.8}), "not shown"),
        (0.8, 0.3, None, "not shown"),
    ],
)
def test_the_ladder_calls_force_needed_only_with_a_certificate(rigid, compliant, found, verdict):
    assert ladder.verdict({"rigid": rigid, "compliant": compliant}, found).endswith(verdict)


def test_pixels_differ_only_where_a_shift_by_one_does_not_explain_them():
    image = np.zeros((20, 20, 3), np.uint8)
    image[5:10, 5:10] = 200
    assert differing_pixels(image, np.roll(image, 1, axis=0)) == 0
    assert differing_pixels(image, np.roll(image, 3, axis=0)) == 2 * (2 * 5 + 3)  # two rows, and the middle of a third
    assert differing_pixels(image, image // 2) == 25


@pytest.mark.parametrize(
    ("task", "giveaway"),
    [("MarkedSort", "camera differ at"), ("OversightedSort", "`sight`"), ("TalkativeSort", "instruction")],
)
def test_twins_that_can_be_told_apart_are_caught(task, giveaway):
    assert giveaway in compare_twins(f"{TOYS}:{task}", range(6)).giveaway


@pytest.mark.slow
@pytest.mark.usefixtures("small_effort")
def test_the_command_certifies_a_load_inside_the_deadband_and_not_one_that_the_arm_yields_to(tmp_path, capsys):
    assert command("certify", f"{TOYS}:Grade", "--workers", 1, "--out", tmp_path) == 0
    assert ":Grade: certified" in capsys.readouterr().out
    assert command("certify", f"{TOYS}:YieldingGrade", "--workers", 1, "--out", tmp_path) == 1
    leaky = Certificate(**json.loads((tmp_path / "YieldingGrade.json").read_text()))
    assert failed(leaky) == ["learned", "probe"]
    assert min(leaky.attempts[name].score for name in ("observer", "probe")) > 0.6


@pytest.mark.slow
def test_a_task_that_hides_nothing_fails_and_its_blind_script_is_scored():
    effort = dataclasses.replace(SMALL, demonstrations=5, updates=5, episodes=4)
    soft = {"depth": 0.001, "creep": 0.001, "slide": 0.001, "stiffness": 22, "rotational": 10, "push": 16}
    found = certifier.certify("WhiteboardWipe", 1, effort, scripts={"rigid": soft, "compliant": soft})
    assert failed(found) == ["twins", "expert", "learned", "probe"]
    assert found.attempts["compliant"].score == 1.0


@pytest.mark.slow
@pytest.mark.parametrize("task", wrenchbench.tasks("hidden_force"))
def test_each_of_our_tasks_has_alike_twins_and_a_truth_that_its_expert_can_act_on(task):
    likeness = compare_twins(task, [0])
    assert (likeness.distinct, likeness.giveaway) == (1, "")
    records = run_episodes(ToldTruth(expert_of(task)), task, "validation", range(5))
    assert sum(record.score for record in records) >= 4


def test_a_broken_script_is_an_error_and_no_weak_rival(tmp_path):
    (tmp_path / "broken.py").write_text(TOYS.read_text().replace('self.settings["gain"]', "self.task.load"))
    with pytest.raises(InputError, match=r"has failed in episode .*AttributeError"):
        certifier.certify(f"{tmp_path / 'broken.py'}:Grade", 1, SMALL)


def test_a_misspelt_task_is_refused_before_any_work(tmp_path, capsys):
    assert command("certify", "PegInsert", "PegInsret", "--out", tmp_path / "out") == 2
    assert "PegInsret" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("small_effort")
def test_the_ladder_certifies_a_task_on_which_its_scripts_fall_short(tmp_path, capsys):
    task = f"{TOYS}:Grade"
    scripts = {rung: {task: {"load": 1}} for rung in ladder.RUNGS}
    (tmp_path / "suite.yaml").write_text(json.dumps({"extends": "force_ladder", "tasks": [task], "scripts": scripts}))
    options = ["--episodes", 10, "--workers", 1, "--timeout", 0, "--out", tmp_path]
    assert command("run", "--suite", tmp_path / "suite.yaml", *options) == 0
    assert "force in the policy is needed" in capsys.readouterr().out
    (found,) = json.loads((tmp_path / "results.json").read_text())["certificates"]
    assert found["attempts"]["rigid"]["settings"] == {"load": 1}
