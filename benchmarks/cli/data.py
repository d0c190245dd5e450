"""The command line's commands for demonstrations."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from wrenchbench.benchmarks.cli.options import Processes, Scheduler, Tasks, checked, where

commands = typer.Typer()


@commands.command()
def collect(
    tasks: Tasks = None,
    episodes: Annotated[int, Option(min=1, help="The number of successful episodes for each task.")] = 100,
    out: Annotated[Path, Option(help="The folder that gets a dataset for each task.")] = Path("runs/demonstrations"),
    sensors: Annotated[
        list[str] | None, Option(help="The sensors to record. The default is all but external_rgb, touch and state.")
    ] = None,
    image_size: Annotated[int, Option(help="The pixels along a frame's side.")] = 96,
    camera_hz: Annotated[int, Option(help="The cameras' frames a second.")] = 5,
    tactile_shape: Annotated[tuple[int, int], Option(help="The rows and columns of a tactile image.")] = (24, 32),
    workers: Processes = None,
    scheduler: Scheduler = None,
) -> None:
    """Record scripted demonstrations. It resumes if it was interrupted."""
    from wrenchbench.demonstrations import collect as collection
    from wrenchbench.envs import registry

    place = where(workers, scheduler)
    for task in checked(tasks or registry.tasks()):
        store = collection.collect(
            task,
            episodes,
            out,
            place,
            sensors or collection.RECORDED_SENSORS,
            image_size,
            camera_hz=camera_hz,
            tactile_shape=tactile_shape,
        )
        failures = len(store.seeds(succeeded=False))
        print(f"{len(store.seeds())} episodes in {store.folder}; the expert failed {failures} more")


@commands.command("import")
def import_dataset(
    kind: Annotated[str, Argument(metavar="FORMAT", help="The format: umi, umi-ft, acp or univtac.")],
    source: Annotated[Path, Argument(exists=True, help="The Zarr store to read, or UniVTAC's folder of HDF5 files.")],
    out: Annotated[Path, Option(help="The dataset to write.")],
    instruction: Annotated[str | None, Option(help="What the episodes do, for policies that read language.")] = None,
    fill_missing_chunks: Annotated[
        bool,
        Option(
            "--fill-missing-chunks", help="Read a missing Zarr chunk as empty. Use this only on a store that is whole."
        ),
    ] = False,
) -> None:
    """Turn another project's recordings into a dataset.

    It resumes if it was interrupted, and exits with 1 if some episodes are refused.
    """
    from wrenchbench.demonstrations.formats import convert

    _tell(convert.import_dataset(kind, source, out, instruction, fill_missing_chunks), out)


@commands.command()
def export(
    kind: Annotated[str, Argument(metavar="FORMAT", help="The format: umi, umi-ft, lerobot or robomimic.")],
    dataset: Annotated[Path, Argument(exists=True, file_okay=False, help="A folder with a dataset.json.")],
    out: Annotated[Path, Option(help="The file or folder to write.")],
) -> None:
    """Write a dataset's successful episodes in another project's format."""
    from wrenchbench.demonstrations.formats import convert

    _tell(convert.export_dataset(kind, dataset, out), out)


def _tell(report: Any, out: Path) -> None:
    print(f"{report.episodes} episodes in {out}")
    if report.left_out:
        print(f"It has no place for: {'; '.join(sorted(report.left_out))}")
    for note in sorted(report.notes):
        print(note)
    for seed, cause in report.refused.items():
        print(f"Episode {seed} was refused: {cause}.", file=sys.stderr)
    raise typer.Exit(1 if report.refused else 0)
