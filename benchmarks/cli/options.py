"""The options that several commands of the command line share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from wrenchbench.common.errors import InputError

LISTS = ("--methods", "--tasks", "--sensors", "--conditions")
Tasks = Annotated[list[str] | None, Option(help="Names, or your own module:Class, with spaces or commas between them.")]
MethodNames = Annotated[list[str] | None, Option(help="Some of the suite's methods.")]
Episodes = Annotated[int | None, Option(min=1, help="Episodes for each task; 50, or the suite's own number.")]
Seed = Annotated[int, Option(min=0, help="Each seed has its own episodes.")]
Split = Annotated[str, Option(help="test or validation.")]
Processes = Annotated[int | None, Option("--workers", min=1, help="Processes; one for each core by default.")]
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
    Option(help="For demonstrations and training progress; WRENCHBENCH_CACHE or the user's cache folder by default."),
]


def where(workers: int | None, scheduler: str | None) -> int | str | None:
    if workers and scheduler:
        raise InputError("Give --workers or --scheduler, and not both.")
    return scheduler or workers


def checked(tasks: Sequence[str]) -> Sequence[str]:
    """Refuses a misspelt task before work starts on the ones ahead of it."""
    from wrenchbench.envs.registry import env_id

    for task in tasks:
        env_id(task)
    return tasks


def repeat_list_options(arguments: Sequence[str]) -> list[str]:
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
