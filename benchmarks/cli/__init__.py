"""The command line. Each command imports what it needs, so that `--help` is quick."""

import faulthandler
import importlib
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from wrenchbench.benchmarks.cli import data, replay, robot
from wrenchbench.benchmarks.cli.options import (
    Cache,
    Episodes,
    MethodNames,
    Modality,
    Policy,
    Processes,
    Profile,
    Rig,
    Scheduler,
    Seed,
    Split,
    Tasks,
    Timeout,
    checked,
    repeat_list_options,
    where,
)
from wrenchbench.common.errors import InputError, check_choice
from wrenchbench.common.supervision import TIMEOUT

if TYPE_CHECKING:
    from wrenchbench.benchmarks.scoring.results import Results

SPEED_PARTS = ("envs", "sensors", "interfaces", "policies", "data", "training", "report", "startup")

app = typer.Typer(
    help="A MuJoCo benchmark for robot policies that feel.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(data.commands)
app.add_typer(replay.commands)
app.add_typer(robot.commands, name="robot")


@app.callback()
def _begin() -> None:
    from wrenchbench.common.provenance import default_cache
    from wrenchbench.common.user_code import begin_run

    begin_run()
    for variable, name in (("MPLCONFIGDIR", "matplotlib"), ("TORCHINDUCTOR_CACHE_DIR", "torch")):
        os.environ.setdefault(variable, str(default_cache() / name))


@app.command()
def run(
    suite: Annotated[str, Option(help="See `wrenchbench list`; or your own YAML file.")],
    episodes: Episodes = None,
    seed: Seed = 0,
    split: Split = "test",
    methods: MethodNames = None,
    tasks: Tasks = None,
    workers: Processes = None,
    scheduler: Scheduler = None,
    retrain: Annotated[bool, Option("--retrain", help="Collect and train from nothing.")] = False,
    training_seeds: Annotated[
        int, Option(min=1, help="How often to train the headline methods and your learners.")
    ] = 1,
    profile: Profile = "cpu",
    modality: Modality = "wrench",
    conditions: Annotated[
        list[str] | None, Option(help="Also score policies with touch under these: camera_blanked, touch_removed.")
    ] = None,
    out: Annotated[Path | None, Option(help="The output folder; runs/SUITE by default.")] = None,
    cache: Cache = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Score a suite's methods, and write results.json and report.html; resumes if interrupted."""
    from wrenchbench.benchmarks.methods import Methods
    from wrenchbench.benchmarks.runner import Run, Selection, run_suite
    from wrenchbench.benchmarks.suites.schema import load_suite

    name = Path(suite).stem
    place = where(workers, scheduler)
    folder = out or Path("runs") / (name if modality == "wrench" else f"{name}_{modality}")
    source = Methods(place, profile, modality, retrain, cache)
    settings = Run(folder, episodes, seed, split, place, timeout)
    selection = Selection(methods or (), tasks or (), training_seeds, conditions or ())
    _exit_if_unmeasured(run_suite(name, load_suite(suite), source, settings, selection))


@app.command()
def evaluate(
    policy: Policy,
    suite: Annotated[str | None, Option(help="Score it as one more method of this suite.")] = None,
    methods: Annotated[list[str] | None, Option(help="Reference methods to score beside it.")] = None,
    tasks: Tasks = None,
    episodes: Episodes = None,
    seed: Seed = 0,
    split: Split = "test",
    workers: Processes = None,
    scheduler: Scheduler = None,
    out: Annotated[Path | None, Option(help="The output folder; runs/POLICY by default.")] = None,
    rig: Rig = None,
    max_steps: Annotated[int | None, Option(min=1, help="With --rig, the step limit of an episode.")] = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Score one policy, by default on the six evaluation tasks, or on a per-task policy's own."""
    from wrenchbench.benchmarks.methods import Methods
    from wrenchbench.benchmarks.runner import Run, Selection, run_policy
    from wrenchbench.policies.sources import name_of

    name = name_of(policy).replace(":", "_") + (f"_{Path(suite).stem}" if suite else "")
    settings = Run(out or Path("runs") / name, episodes, seed, split, where(workers, scheduler), timeout)
    if rig is None and max_steps:
        raise InputError("--max-steps is for a real rig. A simulated task has its own step limit.")
    if rig is None:
        results = run_policy(policy, suite, Methods(settings.workers), settings, Selection(methods or (), tasks or ()))
    elif suite or methods:
        raise InputError("With --rig, one policy is scored alone. Leave out --suite and --methods.")
    else:
        from wrenchbench.benchmarks.real_robot import run_on_rig
        from wrenchbench.envs.registry import expanded

        results = run_on_rig(policy, expanded(tasks or ()), rig, settings, max_steps)
    _exit_if_unmeasured(results)


def _exit_if_unmeasured(results: "Results") -> None:
    if results.all_faulted:
        cause = " ".join(results.scored[0].records[0].failure.split())
        print(f"Error: every episode ended in a fault, such as {cause}", file=sys.stderr)
        raise typer.Exit(1)


@app.command()
def view(
    what: Annotated[str, Argument(help="A task, or a stored episode's .h5 file.")],
    policy: Policy = "expert",
    seed: Annotated[int, Option(min=0, help="The episode's, as in results.json.")] = 0,
    split: Annotated[str, Option(help="test, validation or train.")] = "test",
    out: Annotated[Path | None, Option(help="An .mp4 or .gif to write; runs/view.mp4 without a display.")] = None,
) -> None:
    """Play an episode in MuJoCo's viewer, or write it as a video with its forces and tactile images."""
    from wrenchbench.benchmarks.reporting.view import view_episode, view_policy
    from wrenchbench.policies.sources import policy_source

    if what.lower().endswith(".h5"):
        record = view_episode(Path(what), out)
    else:
        record = view_policy(policy_source(policy, what), what, split, seed, out)
    print(f"Score {record.score:g} in {record.steps} steps" + (f": {record.failure}" if record.failure else ""))


@app.command()
def compare(
    before: Annotated[str, Argument(help="A checkpoint, or a results.json.")],
    after: Annotated[str, Argument(help="A checkpoint, or a results.json.")],
    method: Annotated[str | None, Option(help="Which method of a results file to use.")] = None,
    tasks: Tasks = None,
    episodes: Annotated[int, Option(min=1, help="Validation episodes a task, for two checkpoints.")] = 50,
    workers: Processes = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Exit with 1 if AFTER scores lower than BEFORE, on paired episodes, by more than chance explains."""
    from wrenchbench.benchmarks.checks.comparison import compare_files
    from wrenchbench.envs.registry import expanded

    changes = compare_files(before, after, method, expanded(tasks or ()), episodes, workers, timeout)
    print(*changes, sep="\n")
    raise typer.Exit(any(change.regressed for change in changes))


@app.command()
def train(
    models: Annotated[list[str], Argument(help="See `wrenchbench list`.")],
    profile: Profile = "cpu",
    modality: Modality = "wrench",
    out: Annotated[Path, Option(help="Gets MODEL.safetensors, or MODEL/TASK.safetensors.")] = Path("runs/checkpoints"),
    dataset: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="Your own episodes, in place of all demonstrations.")
    ] = None,
    workers: Processes = None,
    scheduler: Scheduler = None,
    cache: Cache = None,
) -> None:
    """Collect and train as far as these models need; resumes if interrupted, and runs under torchrun."""
    from wrenchbench.benchmarks.methods import Methods

    source = Methods(where(workers, scheduler), profile, modality, retrain=True, cache_folder=cache)
    for path in source.train(models, out, dataset):
        print(path)


@app.command()
def tune(
    policy: Annotated[str, Option(help="A checkpoint's name, file or folder.")],
    tasks: Tasks = None,
    compliance: Annotated[bool, Option(help="Whether a predicted wrench may drive the controller.")] = True,
    yielding: Annotated[bool, Option(help="Whether the controller feels force.")] = True,
    workers: Processes = None,
) -> None:
    """Search for a checkpoint's deployment settings on validation episodes, and print them as JSON."""
    from wrenchbench.benchmarks.scoring import tuning
    from wrenchbench.policies.sources import usual_tasks

    best = tuning.tune(policy, checked(tasks or usual_tasks(policy)), compliance, workers, yielding=yielding)
    print(json.dumps(best))


@app.command()
def certify(
    tasks: Annotated[list[str], Argument(help="Tasks, groups of tasks, or your own module:Class.")],
    quick: Annotated[
        bool, Option("--quick", help="A first look in a quarter of the time. It certifies nothing.")
    ] = False,
    seed: Annotated[int, Option(min=0, help="Of the networks' training, and of the episodes that are scored.")] = 0,
    out: Annotated[Path, Option(help="Gets TASK.json for each task.")] = Path("runs/certify"),
    workers: Processes = None,
    scheduler: Scheduler = None,
) -> None:
    """Test whether tasks need force in the policy, and exit with 1 unless all of them are certified."""
    from wrenchbench.benchmarks.certification import certifier

    effort = certifier.QUICK if quick else certifier.FULL
    passed = True
    for certificate in certifier.certify_all(checked(tasks), out, where(workers, scheduler), effort, seed):
        print(certificate, flush=True)
        passed &= certificate.passed
    raise typer.Exit(not passed)


@app.command()
def speed(
    parts: Annotated[list[str] | None, Argument(help=f"Some of {', '.join(SPEED_PARTS)}; all by default.")] = None,
    tasks: Tasks = None,
    episodes: Annotated[int, Option(min=1, help="That each timing of an env or a policy replays.")] = 3,
    peers: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="A Python that has robosuite and dm_control.")
    ] = None,
) -> None:
    """Time each path through wrenchbench, beside bare mj_step and, with --peers, beside other simulators."""
    import tempfile

    from wrenchbench.benchmarks.speed.bench import Bench

    for part in parts or ():
        check_choice("part", part, SPEED_PARTS)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(checked(tasks or ()), episodes, peers, Path(scratch))
        for part in parts or SPEED_PARTS:
            print(f"# {part}")
            for line in importlib.import_module(f"wrenchbench.benchmarks.speed.{part}").lines(bench):
                print(line, flush=True)


@app.command("list")
def list_names() -> None:
    """Show the tasks, suites, models and shipped checkpoints."""
    from wrenchbench.assets import shipped_checkpoints
    from wrenchbench.benchmarks.methods import Methods
    from wrenchbench.benchmarks.suites.schema import suite_names
    from wrenchbench.envs import registry

    groups = {
        "tasks": registry.tasks(),
        "suites": suite_names(),
        "models": Methods(workers=1).model_names(),
        "checkpoints": shipped_checkpoints(),
    }
    for kind, members in groups.items():
        print(f"{kind}: {', '.join(members)}")


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs a command, by default this process's own, and exits. Bad input is one line and the status 2."""
    if arguments is None and sys.__stderr__:
        faulthandler.enable(sys.__stderr__)  # or a crash in compiled code would say nothing of where it was
    try:
        app(repeat_list_options(sys.argv[1:] if arguments is None else arguments), prog_name="wrenchbench")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
