"""The figures of the stages of robot replay."""

from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from wrenchbench.benchmarks.reporting.charts import BLUE, GREY, STYLE, VERMILION, Chart, svg
from wrenchbench.benchmarks.scoring.replay_scores import Forces, Pictures, Scored
from wrenchbench.benchmarks.scoring.rows import ReplayRecord
from wrenchbench.controllers.command import ACTION_HZ

SHOWN_VIEWS = 5


def pooled(records: Sequence[ReplayRecord], measure: str) -> float:
    """Returns the root mean square of one of the records' fields, in which each replay counts alike."""
    values = [value for record in records if (value := getattr(record, measure)) is not None]
    return float(np.sqrt(np.mean(np.square(values)))) if values else np.nan


def replay_charts(scored: Scored) -> list[Chart]:
    """Draws the recovered force, its errors, and any novel views."""
    charts = [
        Chart(
            "Recovered against true force",
            "The first held-out replay, in tool axes. Only the simulator knows the stand-in's own force.",
            _forces(scored.forces),
        ),
        Chart(
            "Force error against tracking error",
            "A point for each replay, in contact. The estimator's own error stays small, while the replay presses "
            "ever less as the stand-in did.",
            _errors(scored.replays),
        ),
    ]
    if scored.pictures:
        note = "One moment of the first held-out replay: the camera's frame, and then views from nearby."
        charts.append(Chart("Novel against true views", note, _pictures(scored.pictures)))
    return charts


@matplotlib.rc_context(STYLE)
def _forces(forces: Forces) -> bytes:
    panels = Figure((9, 2.6), layout="constrained").subplots(1, 3, sharey=True)
    times = np.arange(len(forces.true)) / ACTION_HZ
    for axis, (axes, name) in enumerate(zip(panels, ("Fx", "Fy", "Fz"), strict=True)):
        axes.plot(times, forces.demonstrated[:, axis], "--", color=BLUE, linewidth=1, label="stand-in")
        axes.plot(times, forces.true[:, axis], color=GREY, linewidth=2.2, label="replay, true")
        axes.plot(times, forces.recovered[:, axis], color=VERMILION, linewidth=1, label="replay, recovered")
        axes.set(title=f"{name} (N)", xlabel="time (s)")
    panels[0].legend(fontsize=9)
    return svg(panels[0])


@matplotlib.rc_context(STYLE)
def _errors(records: Sequence[ReplayRecord]) -> bytes:
    axes = Figure((9, 3.2), layout="constrained").subplots()
    for colour, measure, label in ((BLUE, "demonstration_error", "stand-in"), (VERMILION, "contact_error", "replay")):
        distances = np.array([record.tracking_error for record in records], float)
        forces = np.array([getattr(record, measure) for record in records], float)
        axes.scatter(1e3 * distances, forces, s=14, c=colour, label=f"against the {label}")
    axes.set(xlabel="RMS error of the tracked position (mm)", ylabel="RMS force error (N)", ylim=(0, None))
    axes.legend(loc="upper left")
    return svg(axes)


@matplotlib.rc_context(STYLE)
def _pictures(pictures: Pictures) -> bytes:
    grid = Figure((9, 3.2), layout="constrained").subplots(2, SHOWN_VIEWS + 1)
    for axes in grid.flat:
        axes.set_axis_off()
    for row, name, images in zip(grid, ("novel", "true"), (pictures.novel, pictures.true), strict=True):
        for axes, image in zip(row[1:], images, strict=False):
            axes.imshow(image, interpolation="none")
            axes.set_title(name, fontsize=10)
    grid[0, 0].imshow(pictures.real, interpolation="none")
    grid[0, 0].set_title("camera", fontsize=10)
    return svg(grid[0, 0])
