"""The options that several commands of the command line share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from wrenchbench.common.errors import InputError

LISTS = ("--methods", "--tasks", "--sensors", "--conditions")
Tasks = Annotated[
    list[str] | None,
    Option(help="Tasks, groups of tasks or your own module:Class, with spaces or commas between them."),
]
MethodNames = Annotated[list[str] | None, Option(help="Some of the suite's methods.")]
Episodes = Annotated[
    int | None, Option(min=1, help="The episodes for each task. The default is the suite's own number, or 50.")
]
Seed = Annotated[int, Option(min=0, help="Each seed has its own episodes.")]
Split = Annotated[str, Option(help="The split that the episodes come from: test or validation.")]
Processes = Annotated[
    int | None, Option("--workers", min=1, help="The number of processes. The default is one for each core.")
]
Scheduler = Annotated[str | None, Option(help="A Dask scheduler's address, whose workers then do the work.")]
Profile = Annotated[str, Option(help="The size of the models: cpu, paper, or a YAML file that extends one.")]
Modality = Annotated[str, Option(help="The sense that MuSe gains: wrench, or tactile depth, which needs retraining.")]
Policy = Annotated[str, Option(help="A checkpoint's name, file or folder, `expert`, or your own module:factory.")]
Rig = Annotated[Path | None, Option(exists=True, dir_okay=False, help="A rig file, to use a real robot.")]
Timeout = Annotated[
    float,
    Option(
        min=0, help="The most seconds for a step of your own policy. With 0 and one worker, it runs in this process."
    ),
]
Cache = Annotated[
    Path | None,
    Option(
        help="The folder for demonstrations and training progress. "
        "The default is WRENCHBENCH_CACHE, or the user's cache folder."
    ),
]


def where(workers: int | None, scheduler: str | None) -> int | str | None:
    """Returns where the work runs: at a scheduler's address, or in a number of local processes."""
    if workers and scheduler:
        raise InputError("Give --workers or --scheduler, and not both.")
    return scheduler or workers


def checked(tasks: Sequence[str]) -> Sequence[str]:
    """Spells out any groups of tasks, and refuses a misspelt task before work starts on the ones ahead of it."""
    from wrenchbench.envs.registry import env_id, expanded

    spelt_out = expanded(tasks)
    for task in spelt_out:
        env_id(task)
    return spelt_out


def repeat_list_options(arguments: Sequence[str]) -> list[str]:
    """Rewrites `--tasks a b,c` as `--tasks a --tasks b --tasks c`, which is the only form that Typer reads.

    `compare` has positional arguments, so there a list is one word.
    """
    result: list[str] = []
    option = ""
    for argument in arguments:
        if argument.startswith("-"):
            name, equals, value = argument.partition("=")
            option = name if name in LISTS else ""
            if option and not equals:
                continue
            argument = value if option else argument
        if option:
            for value in argument.strip(", ").split(","):
                result += [option, value.strip()]
        else:
            result.append(argument)
        if arguments[0] == "compare":
            option = ""
    for name in LISTS:
        if name in arguments and name not in result:
            raise InputError(f"{name} needs at least one name.")
    return result
