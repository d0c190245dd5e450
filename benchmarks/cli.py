"""The command line. Each verb imports what it needs, so that `--help` is quick."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import platformdirs
import typer
from typer import Argument, Option

from wrenchbench.benchmarks import replay_verbs, robot_verbs
from wrenchbench.envs import registry
from wrenchbench.envs.errors import InputError, check_choice

app = typer.Typer(
    help="A MuJoCo benchmark for robot policies that feel.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(replay_verbs.verbs)
app.add_typer(robot_verbs.verbs, name="robot")

LISTS = ("--methods", "--tasks", "--sensors", "--conditions")
CACHE = platformdirs.user_cache_path("wrenchbench")
Tasks = Annotated[list[str] | None, Option(help="Task names, with spaces or commas between them.")]
Episodes = Annotated[int, Option(min=1, help="Episodes for each task.")]
Seed = Annotated[int, Option(min=0, help="Each seed has its own episodes.")]
Split = Annotated[str, Option(help="test or validation.")]
Workers = Annotated[int | None, Option(min=1, help="Processes; one for each core by default.")]
Profile = Annotated[str, Option(help="The size of the models: cpu, paper, or a YAML file like theirs.")]
Modality = Annotated[str, Option(help="The sense that MuSe gains: wrench, or tactile depth, which needs retraining.")]
Checkpoint = Annotated[
    str, Option(help="A shipped checkpoint's name, a .safetensors file, or a folder with one for each task.")
]
Cache = Annotated[
    Path,
    Option(
        envvar="WRENCHBENCH_CACHE",
        show_default=False,
        help="Where demonstrations and training progress are kept; the user's cache folder by default.",
    ),
]


@app.command()
def run(
    suite: Annotated[str, Option(help="See `wrenchbench list`.")],
    episodes: Annotated[int | None, Option(min=1, help="Episodes for each task; the suite has a default.")] = None,
    seed: Seed = 0,
    split: Split = "test",
    methods: Annotated[list[str] | None, Option(help="Some of the suite's methods.")] = None,
    tasks: Tasks = None,
    workers: Workers = None,
    retrain: Annotated[
        bool, Option("--retrain", help="Collect and train from nothing; resumes if interrupted.")
    ] = False,
    training_seeds: Annotated[int, Option(min=1, help="Of the headline methods; more than 1 needs --retrain.")] = 1,
    profile: Profile = "cpu",
    modality: Modality = "wrench",
    conditions: Annotated[
        list[str] | None, Option(help="Also score policies with touch under these: camera_blanked, touch_removed.")
    ] = None,
    out: Annotated[Path | None, Option(help="The output folder; runs/SUITE by default.")] = None,
    cache: Cache = CACHE,
) -> None:
    """Score a suite's methods, and write results.json and report.html."""
    from wrenchbench.benchmarks.suite import Run, run_suite

    folder = out or Path("runs") / (suite if modality == "wrench" else f"{suite}_{modality}")
    settings, kept = Run(folder, episodes, seed, split, workers), cache if retrain else None
    run_suite(suite, settings, methods or (), tasks or (), profile, kept, training_seeds, modality, conditions or ())


@app.command()
def evaluate(
    policy: Checkpoint,
    tasks: Tasks = None,
    episodes: Episodes = 50,
    seed: Seed = 0,
    split: Split = "test",
    workers: Workers = None,
    out: Annotated[Path | None, Option(help="The output folder; runs/POLICY by default.")] = None,
    rig: replay_verbs.Rig = None,
) -> None:
    """Score one checkpoint, by default on the six evaluation tasks, or on a per-task policy's own."""
    from wrenchbench.benchmarks.suite import Run, run_checkpoint

    settings = Run(out or Path("runs") / Path(policy).stem, episodes, seed, split, workers)
    if rig is None:
        run_checkpoint(policy, tasks or (), settings)
    else:
        from wrenchbench.benchmarks.robot import run_on_rig

        run_on_rig(policy, tasks or (), rig, settings)


@app.command()
def compare(
    before: Annotated[str, Argument(help="A checkpoint, or a results.json.")],
    after: Annotated[str, Argument(help="A checkpoint, or a results.json.")],
    method: Annotated[str | None, Option(help="Which method of a results file to use.")] = None,
    tasks: Tasks = None,
    episodes: Annotated[int, Option(min=1, help="Validation episodes a task, for two checkpoints.")] = 50,
    workers: Workers = None,
) -> None:
    """Exit with 1 if AFTER scores lower than BEFORE, on paired episodes, by more than chance explains."""
    from wrenchbench.benchmarks.comparison import compare_files

    changes = compare_files(before, after, method, tasks or (), episodes, workers)
    print(*changes, sep="\n")
    raise typer.Exit(any(change.regressed for change in changes))


@app.command()
def collect(
    tasks: Tasks = None,
    episodes: Annotated[int, Option(min=1, help="Successful episodes for each task.")] = 100,
    out: Annotated[Path, Option(help="Gets a folder for each task.")] = Path("runs/demonstrations"),
    sensors: Annotated[list[str] | None, Option(help="By default, all but external_rgb, touch and state.")] = None,
    image_size: int = 96,
    tactile_shape: Annotated[tuple[int, int] | None, Option(help="Rows and columns; 24 32 by default.")] = None,
    workers: Workers = None,
) -> None:
    """Record scripted demonstrations; resumes if interrupted."""
    from wrenchbench.demonstrations import collect as collection

    options = {"tactile_shape": tactile_shape} if tactile_shape else {}
    for task in _checked(tasks or registry.tasks()):
        store = collection.collect(task, episodes, out, workers, sensors or collection.SENSORS, image_size, **options)
        print(
            f"{task}: {len(store.seeds())} episodes in {store.folder}; the expert failed {len(store.seeds(False))} more"
        )


@app.command()
def train(
    models: Annotated[list[str], Argument(help="See `wrenchbench list`.")],
    profile: Profile = "cpu",
    modality: Modality = "wrench",
    out: Annotated[Path, Option(help="Gets MODEL.safetensors, or MODEL/TASK.safetensors.")] = Path("runs/checkpoints"),
    dataset: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="Your own replays, for the scooping models.")
    ] = None,
    workers: Workers = None,
    cache: Cache = CACHE,
) -> None:
    """Collect, pretrain and fine-tune as far as these models need; resumes if interrupted."""
    from wrenchbench.benchmarks.config import model_names
    from wrenchbench.benchmarks.methods import Methods

    for name in models:
        check_choice("model", name, model_names())
    source = Methods(profile, modality, cache, workers)
    source.find_checkpoints(models, source.sizes.visuotactile.tasks, out, dataset)
    print(*source.checkpoints.values(), sep="\n")


@app.command()
def tune(
    policy: Checkpoint,
    tasks: Tasks = None,
    compliance: Annotated[bool, Option(help="Whether a predicted wrench may drive the controller.")] = True,
    workers: Workers = None,
) -> None:
    """Search for a checkpoint's deployment settings on validation episodes, and print them as JSON."""
    from wrenchbench.benchmarks import tuning
    from wrenchbench.policies.loading import usual_tasks

    print(json.dumps(tuning.tune(policy, _checked(tasks or usual_tasks(policy)), compliance, workers)))


@app.command()
def speed(
    tasks: Tasks = None,
    episodes: Episodes = 10,
    peers: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="A Python that has robosuite and dm_control.")
    ] = None,
) -> None:
    """Time the envs on one core, beside bare mj_step and, with --peers, beside other simulators."""
    from wrenchbench.benchmarks import speed as timing

    for line in timing.lines(_checked(tasks or timing.TASKS), episodes, peers):
        print(line, flush=True)


@app.command("list")
def list_names() -> None:
    """Show the tasks, suites, models and shipped checkpoints."""
    from wrenchbench.assets import shipped_checkpoints
    from wrenchbench.benchmarks.config import model_names, names

    groups = {
        "tasks": registry.tasks(),
        "suites": names("suite"),
        "models": model_names(),
        "checkpoints": shipped_checkpoints(),
    }
    for kind, members in groups.items():
        print(f"{kind}: {', '.join(members)}")


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        app(_repeat_list_options(sys.argv[1:] if arguments is None else arguments), prog_name="wrenchbench")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def _repeat_list_options(arguments: Sequence[str]) -> list[str]:
    """`--tasks a b,c` -> `--tasks a --tasks b --tasks c`, which is the only form that Typer reads.

    `compare` has positional arguments, so there a list is one word.
    """
    result, option = [], ""
    for argument in arguments:
        if argument.startswith("-"):
            name, equals, value = argument.partition("=")
            option = name if name in LISTS else ""
            if option and not equals:
                continue
            argument = value if option else argument
        if option:
            result += [word for value in argument.strip(", ").split(",") for word in (option, value.strip())]
        else:
            result.append(argument)
        if arguments[0] == "compare":
            option = ""
    for name in LISTS:
        if name in arguments and name not in result:
            raise InputError(f"{name} needs at least one name.")
    return result


def _checked(tasks: Sequence[str]) -> Sequence[str]:
    """Refuses a misspelt task before work starts on the ones ahead of it."""
    for task in tasks:
        registry.env_id(task)
    return tasks
