"""The report's charts, as SVG."""

import io
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wrenchbench.benchmarks.results import Results
from wrenchbench.benchmarks.video import Film
from wrenchbench.controllers.command import ACTION_HZ

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a6a53", "#999933", "#332288", "#444444")
TIME_AXIS = (0.15, 0.97)  # where the force chart's axes start and end, for the cursor that follows the video
STYLE: Any = {
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@matplotlib.rc_context(STYLE)
def scores(results: Results) -> bytes:
    axes = Figure((9, 3.4), layout="constrained").subplots()
    width = 0.8 / len(results.methods)
    for index, method in enumerate(results.methods):
        rows = results.rows_of(method)
        errors = np.abs([np.subtract(row.ci95, row.score) for row in rows]).T
        places = np.arange(len(rows)) + (index + 0.5) * width - 0.4
        axes.bar(
            places,
            [row.score for row in rows],
            0.92 * width,
            yerr=errors,
            label=method,
            color=COLOURS[index % len(COLOURS)],
            capsize=3,
        )
    axes.set_xticks(range(len(results.tasks)), results.tasks)
    axes.set(ylim=(0, 1.02), ylabel="mean score")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return _svg(axes)


@matplotlib.rc_context(STYLE)
def failures(results: Results) -> bytes:
    rows = sorted(results.rows, key=lambda row: results.tasks.index(row.task))
    causes = sorted({cause for row in rows for cause in row.failures})
    axes = Figure((9, max(0.9 + 0.28 * len(rows), 0.6 + 0.25 * len(causes))), layout="constrained").subplots()
    left = np.zeros(len(rows))
    for index, cause in enumerate(causes):
        shares = np.array([100 * row.failures[cause] / row.episodes for row in rows])
        axes.barh(range(len(rows)), shares, left=left, label=cause, color=COLOURS[index % len(COLOURS)])
        left += shares
    axes.set_yticks(range(len(rows)), [f"{row.task}, {row.method}" for row in rows])
    axes.set(xlim=(0, 100), ylim=(len(rows) - 0.5, -0.5), xlabel="episodes without full credit (%)")
    if causes:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return _svg(axes)


@matplotlib.rc_context(STYLE)
def forces(film: Film) -> bytes:
    axes = Figure((5.4, 3.3)).add_axes((TIME_AXIS[0], 0.15, TIME_AXIS[1] - TIME_AXIS[0], 0.7))
    times = np.arange(1, len(film.measured) + 1) / ACTION_HZ
    for axis, name in enumerate(("Fx", "Fy", "Fz")):
        axes.plot(times, film.measured[:, axis], color=COLOURS[axis], label=f"{name} measured", linewidth=1.4)
        if film.predicted is not None:
            axes.plot(
                times, film.predicted[:, axis], "--", color=COLOURS[axis], label=f"{name} predicted", linewidth=1.1
            )
    axes.set(xlim=(0, max(len(times), 1) / ACTION_HZ), xlabel="time (s)", ylabel="net force in tool axes (N)")
    axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize=9)
    return _svg(axes)


def _svg(axes: Axes) -> bytes:
    buffer = io.BytesIO()
    axes.figure.savefig(buffer, format="svg", metadata={"Date": None})  # type: ignore[union-attr]
    return buffer.getvalue()
