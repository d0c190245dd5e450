"""The command line's commands for the stages of robot replay."""

from pathlib import Path
from typing import Annotated, get_args

import typer
from typer import Argument, Option

from wrenchbench.benchmarks.cli.options import Processes, Rig
from wrenchbench.common.errors import InputError, check_choice

commands = typer.Typer()


@commands.command()
def demonstrate(
    episodes: Annotated[int, Option(min=1, help="The number of scoops. 39 take five minutes.")] = 39,
    out: Annotated[Path, Option(help="The folder that gets a CSV for each, and calibration.yaml.")] = Path(
        "runs/tracks"
    ),
    tracker: Annotated[
        Path | None, Option(exists=True, help="A YAML file of the tracker's noise, drift and dropouts.")
    ] = None,
    task: Annotated[str, Option(help="Scoop, or RigidScoop.")] = "Scoop",
    workers: Processes = None,
) -> None:
    """Track a spoon that a script moves, with no robot and no force."""
    from wrenchbench.common.settings import read_yaml
    from wrenchbench.demonstrations.replay import scoops
    from wrenchbench.demonstrations.replay.tracker import Tracker

    check_choice("scooping task", task, get_args(scoops.ScoopingTask))
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty. Choose another folder.")
    scoops.demonstrate(task, range(episodes), read_yaml(Tracker, tracker) if tracker else Tracker(), out, workers)
    print(f"Wrote {episodes} tracks and calibration.yaml to {out}")


@commands.command()
def replay(
    tracks: Annotated[list[Path], Argument(exists=True, help="FoundationPose's ob_in_cam folders, or CSVs of poses.")],
    calibration: Annotated[Path, Option(exists=True, dir_okay=False, help="A YAML file that ties camera to robot.")],
    out: Annotated[Path, Option(help="The dataset to add to.")] = Path("runs/replays"),
    task: Annotated[str | None, Option(help="The simulated scene. The default is a bare table.")] = None,
    episode: Annotated[
        int | None,
        Option(min=0, help="The first track's number and scene. The default is the number that ends its name."),
    ] = None,
    quaternion: Annotated[
        str | None, Option(help="The order of a quaternion, xyzw or wxyz, if the columns' headings do not say.")
    ] = None,
    image_size: Annotated[int, Option(help="The pixels along a frame's side.")] = 96,
    stereo: Annotated[bool, Option("--stereo", help="Also write the stereo pair's frames to OUT/stereo.")] = False,
    press: Annotated[
        float, Option(help="For a rigid tool: yield to the wrist's sensor, and press with this many newtons.")
    ] = 0.0,
    rig: Rig = None,
) -> None:
    """Retrace tracked tool poses with the arm, and write a dataset with the wrench that its joint torques give."""
    import numpy as np

    from wrenchbench.demonstrations.replay.datasets import replay_files

    replays = replay_files(tracks, calibration, out, task, episode, quaternion, image_size, stereo, rig, press)
    failures = 0
    for track, done in zip(tracks, replays, strict=True):
        peak = np.linalg.norm(done.streams["wrist_wrench"][..., :3].mean(axis=1), axis=1).max()
        duration = done.times["proprio"][-1]
        place = f"in {out}" if done.score == 1 else f"failed ({done.failure}), and is in {out / 'failed'}"
        print(f"{track}: {duration:.1f} s, up to {peak:.1f} N; episode {done.seed} {place}", flush=True)
        if done.score < 1:
            failures += 1
    raise typer.Exit(1 if failures == len(tracks) else 0)


@commands.command()
def recover(
    log: Annotated[Path, Argument(exists=True, dir_okay=False, help="A CSV of joint angles, speeds and torques.")],
    free_motion: Annotated[
        list[Path],
        Option(exists=True, dir_okay=False, help="A log in which nothing is touched. The option may be repeated."),
    ],
    out: Annotated[Path, Option(help="The CSV file that gets the wrench at 20 Hz.")] = Path("runs/wrench.csv"),
) -> None:
    """Recover the wrench on the tool from a UR5e's joint log."""
    from wrenchbench.demonstrations.replay.joint_logs import recover_file

    print(f"Wrote {len(recover_file(log, free_motion, out))} wrenches to {out}")


@commands.command()
def views(
    left: Annotated[Path, Argument(exists=True, help="The left camera's image, or a folder of numbered ones.")],
    right: Annotated[Path, Argument(exists=True, help="The right camera's image, or a folder of numbered ones.")],
    calibration: Annotated[Path, Option(exists=True, dir_okay=False, help="A YAML file of the stereo pair.")],
    out: Annotated[Path, Option(help="The folder that gets VIEW/FRAME.png.")] = Path("runs/views"),
    count: Annotated[int, Option(help="The number of viewpoints.")] = 8,
    distance: Annotated[float, Option(help="The greatest distance from the left camera, in metres.")] = 0.05,
    size: Annotated[int, Option(help="The pixels along a view's side.")] = 96,
    field: Annotated[float, Option(help="The share of the left image's height that a view covers.")] = 1.0,
    seed: Annotated[int, Option(min=0, help="Each seed has its own viewpoints.")] = 0,
) -> None:
    """Render nearby viewpoints from a calibrated stereo pair, through Gaussian splats."""
    from wrenchbench.common.settings import validate
    from wrenchbench.demonstrations.views.folders import render_views
    from wrenchbench.demonstrations.views.novel import ViewSettings

    settings = validate(ViewSettings, {"count": count, "distance": distance, "size": size, "field": field}, "An option")
    print(f"Wrote {count} views of {render_views(left, right, calibration, out, settings, seed)} frames to {out}")


@commands.command()
def add_views(
    dataset: Annotated[Path, Argument(exists=True, file_okay=False, help="A dataset of replays.")],
    folder: Annotated[Path, Argument(exists=True, file_okay=False, help="A folder of EPISODE/VIEW/FRAME.png.")],
) -> None:
    """Take views from any renderer as episodes' novel views, in place of any that they have. The labels stay."""
    from wrenchbench.demonstrations.store import Store
    from wrenchbench.demonstrations.views import folders

    counts = folders.add_views(Store(dataset), folder)
    print(f"Added {sum(counts.values())} views to {len(counts)} episodes of {dataset}")
