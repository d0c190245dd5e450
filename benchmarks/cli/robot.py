"""The command line's `robot` commands."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from wrenchbench.common.errors import InputError

commands = typer.Typer(help="Check, calibrate and emulate a real rig.", no_args_is_help=True, rich_markup_mode=None)
RigFile = Annotated[Path, Argument(exists=True, dir_okay=False, help="A rig file.")]


@commands.callback()
def _need_the_extra() -> None:
    from wrenchbench.envs.real.make import check_extra

    check_extra()


@commands.command()
def emulate(
    task: Annotated[str, Option(help="The simulated task to serve.")],
    out: Annotated[Path, Option(help="The folder that gets rig.yaml and its calibrations.")] = Path("runs/emulator"),
    image_size: Annotated[int, Option(min=8, max=512, help="The pixels along a camera frame's side.")] = 96,
) -> None:
    """Serve a simulated task on 127.0.0.1 through the devices' own protocols, until Ctrl-C."""
    from wrenchbench.envs.real.emulator.main import serve

    with suppress(KeyboardInterrupt):
        serve(task, out, image_size)


@commands.command()
def inject(
    rig: RigFile, fault: Annotated[str, Argument(help="The fault's name. A wrong name lists them all.")]
) -> None:
    """Make the emulator suffer a fault, until the next reset."""
    from wrenchbench.envs.real.emulator.operator import EmulatedOperator
    from wrenchbench.envs.real.make import load_rig

    if (port := load_rig(rig).emulator) is None:
        raise InputError(f"{rig} is not an emulator's rig file.")
    with closing(EmulatedOperator(port)) as operator:
        operator.inject(fault)


@commands.command()
def check(rig: RigFile, push: Annotated[bool, Option(help="Whether to go on to the pushes by hand.")] = True) -> None:
    """Test each device without moving the arm, and then the wrenches' signs and frames. Exit with 1 on a failure."""
    from wrenchbench.envs.real import check as checks
    from wrenchbench.envs.real.make import load_rig, usual_operator

    config = load_rig(rig)
    passed = True
    with closing(usual_operator(config)) as operator:
        for finding in checks.check(config, operator, push):
            print("ok  " if finding.passed else "FAIL", finding.text, flush=True)
            passed &= finding.passed
    raise typer.Exit(0 if passed else 1)


@commands.command()
def fit(
    rig: RigFile,
    out: Annotated[Path, Option(help="The file to write, for the rig file's arm.dynamics.")] = Path("dynamics.json"),
) -> None:
    """Swing the empty hand for 40 s, and fit the arm's dynamics, for the wrench from joint torque."""
    from wrenchbench.envs.real.fitting import fit_dynamics

    print(
        "The hand will swing by up to 12 cm and 50° about where it starts. Leave it empty, and keep that space clear."
    )
    print(f"The fit leaves {fit_dynamics(rig, out):.2f} N unexplained. Wrote {out}")


@commands.command()
def calibrate_gel(
    folder: Annotated[
        Path,
        Argument(exists=True, file_okay=False, help="A folder of numbered frames, of which the first is untouched."),
    ],
    ball: Annotated[float, Option(help="The ball's diameter, in metres.")],
    view: Annotated[
        tuple[float, float],
        Option(help="The height and width that a cropped frame shows, in metres."),
    ] = (0.0152, 0.0203),
    border: Annotated[
        float, Option(min=0, max=0.4, help="The share of a frame to crop from each edge, as in the rig file.")
    ] = 0.15,
    out: Annotated[Path, Option(help="The file to write, for a gel's calibration in the rig file.")] = Path("gel.json"),
) -> None:
    """Calibrate a GelSight's depth from frames of a ball that is pressed into it in different places."""
    from wrenchbench.common.files import numbered
    from wrenchbench.common.images import IMAGES, read_image
    from wrenchbench.envs.real.devices.gelsight import calibrate

    untouched, *others = numbered(folder, IMAGES).values()
    reference = read_image(untouched)
    presses = {str(file): read_image(file) for file in others}
    calibrate(reference, presses, ball, view, border).save(out)
    print(f"Wrote {out}, from {len(others)} presses")


@commands.command()
def speed(
    trials: Annotated[int, Option(min=1, help="The number of trials of each fault.")] = 3,
    episodes: Annotated[int, Option(min=1, help="The number of muse's episodes over which the loop is timed.")] = 5,
) -> None:
    """Time the control loop and each safety stop, on an emulator that this starts."""
    from wrenchbench.benchmarks.speed.robot import lines

    for line in lines(trials, episodes):
        print(line, flush=True)
