"""The tables and figures of the stages of robot replay."""

import statistics
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from wrenchbench.benchmarks.reporting.charts import COLOURS, STYLE, Chart, svg
from wrenchbench.benchmarks.reporting.tables import Table
from wrenchbench.benchmarks.scoring.replay_scores import CONTACT_FORCE, Forces, Pictures, Scored
from wrenchbench.benchmarks.scoring.results import ReplayRecord, ViewRecord
from wrenchbench.controllers.command import ACTION_HZ

SHOWN_VIEWS = 5


def pooled(records: Sequence[ReplayRecord], measure: str) -> float:
    """The root mean square over replays, of which each counts alike."""
    values = [value for record in records if (value := getattr(record, measure)) is not None]
    return float(np.sqrt(np.mean(np.square(values)))) if values else np.nan


def replay_tables(scored: Scored) -> list[Table]:
    found = [_recovery([record for record in scored.replays if record.tracker_scale == 1]), _tracking(scored.replays)]
    return [*found, _views(scored.views)] if scored.views else found


def replay_charts(scored: Scored) -> list[Chart]:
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


def _recovery(records: Sequence[ReplayRecord]) -> Table:
    error, true = pooled(records, "contact_error"), pooled(records, "true_force")
    rows = [
        ["measure", "RMS"],
        ["true force in contact", f"{true:.2f} N"],
        ["error in contact", f"{error:.2f} N\n{error / true:.0%} of the true force"],
        ["error in free motion", f"{pooled(records, 'free_error'):.2f} N"],
        ["error of the torque", f"{pooled(records, 'torque_error'):.3f} N·m"],
    ]
    note = (
        f"The length of the error at 20 Hz, over {len(records)} replays that the fit has not seen. Contact is a true "
        f"force over {CONTACT_FORCE:g} N."
    )
    return Table("Recovered wrench", note, rows)


def _tracking(records: Sequence[ReplayRecord]) -> Table:
    rows = [["tracker's errors", "position error", "against the replay", "against the stand-in", "score", "stops"]]
    for scale in sorted({record.tracker_scale for record in records}):
        own = [record for record in records if record.tracker_scale == scale]
        rows.append(
            [
                f"×{scale:g}",
                f"{1e3 * pooled(own, 'tracking_error'):.1f} mm",
                *(f"{pooled(own, measure):.2f} N" for measure in ("contact_error", "demonstration_error")),
                f"{statistics.fmean(record.score for record in own):.2f}",
                str(sum(record.failure == "force_limit" for record in own)),
            ]
        )
    note = (
        "The same demonstrations under a better and worse tracker. The recovered force in contact is held against the "
        "replay's true force, and against the stand-in's. Errors are RMS, and the score is the replays' own."
    )
    return Table("Force error by tracking error", note, rows)


def _views(records: Sequence[ViewRecord]) -> Table:
    rows = [["viewpoints", "mean distance", "area kept", "novel view", "unmoved frame"]]
    ordered = sorted(records, key=lambda record: record.distance)
    half = len(ordered) // 2
    for name, own in (("all", ordered), ("nearer half", ordered[:half]), ("further half", ordered[half:])):
        if own:
            distance, kept, *psnrs = np.mean([(r.distance, r.kept, r.psnr, r.unmoved_psnr) for r in own], axis=0)
            rows.append([name, f"{1e3 * distance:.0f} mm", f"{kept:.0%}", *(f"{psnr:.1f} dB" for psnr in psnrs)])
    note = f"The mean PSNR against the simulator's true view, from {len(records)} viewpoints, at one frame a second."
    return Table("Novel views", note, rows)


@matplotlib.rc_context(STYLE)
def _forces(forces: Forces) -> bytes:
    panels = Figure((9, 2.6), layout="constrained").subplots(1, 3, sharey=True)
    times = np.arange(len(forces.true)) / ACTION_HZ
    for axis, (axes, name) in enumerate(zip(panels, ("Fx", "Fy", "Fz"), strict=True)):
        axes.plot(times, forces.demonstrated[:, axis], "--", color=COLOURS[0], linewidth=1, label="stand-in")
        axes.plot(times, forces.true[:, axis], color="#888888", linewidth=2.2, label="replay, true")
        axes.plot(times, forces.recovered[:, axis], color=COLOURS[5], linewidth=1, label="replay, recovered")
        axes.set(title=f"{name} (N)", xlabel="time (s)")
    panels[0].legend(fontsize=9)
    return svg(panels[0])


@matplotlib.rc_context(STYLE)
def _errors(records: Sequence[ReplayRecord]) -> bytes:
    axes = Figure((9, 3.2), layout="constrained").subplots()
    for colour, measure, label in ((0, "demonstration_error", "stand-in"), (5, "contact_error", "replay")):
        points = np.array([(record.tracking_error, getattr(record, measure)) for record in records], float)
        axes.scatter(1e3 * points[:, 0], points[:, 1], 14, COLOURS[colour], label=f"against the {label}")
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
