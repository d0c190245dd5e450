"""What the tests of several folders share."""

from pathlib import Path

import gymnasium
import pytest
import yaml

from wrenchbench.benchmarks.cli import main
from wrenchbench.envs.registry import env_id, task_class
from wrenchbench.policies.studies.catalogue import load_profile, load_studies

TESTS = Path(__file__).parents[1]
DATA = TESTS / "data"
EXAMPLES = TESTS.parent / "examples"
STAMP = f"{EXAMPLES / 'own_task.py'}:Stamp"


def make(task, **options):
    return gymnasium.make(env_id(task), **options)


def presses(task):
    """Whether the expert works against something. The others only carry, or slip what they hold in untouched."""
    found = task_class(task)
    gentle = found.deadband > 0 or task in ("LiftBottle", "InsertHDMI", "InsertTube")
    return "blind" in found.scripts and not gentle


def command(*arguments):
    """The command line's exit code."""
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def tiny_profile(**network):
    """The values of a profile file whose studies train in seconds."""
    values = load_profile("cpu").model_dump(mode="json")
    values["episodes"] = {"pretraining": {"WhiteboardWipe": 3}, "finetuning": {"VaseWipe": 3}}
    head = {"width": 16, "depth": 1, "pieces": 2}
    values["network"] |= {"width": 16, "patch_width": 8, "summary_width": 16, "unet_channels": [8, 8]}
    values["network"] |= {"action_head": head, "wrench_head": head, "video_head": head, **network}
    for stage in ("pretraining", "finetuning"):
        values[stage] |= {"steps": 6, "batch": 16, "warmup": 2}
    values["hidden_force"] = {name: values[name] for name in ("network", "pretraining", "finetuning", "depth_shape")}
    values["hidden_force"]["episodes"] = {"pretraining": {"BentBore": 3}, "finetuning": {"CurvedCrustScrape": 3}}
    touch = values["visuotactile"]
    touch |= {"groups": {"toy": {"InsertHDMI": 3, "PullKey": 2}}, "labelled": 2}
    for training in touch["training"].values():
        training |= {"steps": 3, "batch": 8, "warmup": 1}
    for study in ("scooping", "rigid_scooping"):
        values[study]["scoops"] |= {"demonstrations": 1, "image_size": 32, "views": 2}
        values[study]["training"] |= {"steps": 3, "batch": 8, "warmup": 1}
    return values


def tiny_profile_file(folder):
    (folder / "tiny_profile.yaml").write_text(yaml.safe_dump(tiny_profile(), sort_keys=False))
    return str(folder / "tiny_profile.yaml")


def tiny_study(name, cache):
    return load_studies(tiny_profile_file(cache), cache=cache)[name]


def one_episode(task, out, cache):
    return ["--tasks", task, "--episodes", 1, "--workers", 1, "--out", out, "--cache", cache]
