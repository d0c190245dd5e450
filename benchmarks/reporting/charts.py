"""The report's charts, as SVG."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from wrenchbench.benchmarks.reporting.reconstruction import MOMENTS, Moment
from wrenchbench.benchmarks.reporting.video import Film
from wrenchbench.benchmarks.scoring.results import Results
from wrenchbench.controllers.command import ACTION_HZ, SAMPLE_HZ
from wrenchbench.envs.registry import short_name
from wrenchbench.policies.config import FRAMES


class Span(NamedTuple):
    """A part of a figure's width, in shares of it."""

    start: float
    end: float


BLUE = "#0072b2"
VERMILION = "#d55e00"
GREY = "#888888"
COLOURS = (
    BLUE,
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    VERMILION,
    "#7a6a53",
    "#999933",
    "#332288",
    "#444444",
    "#f0e442",
    "#882255",
    "#bbbbbb",
    "#99ddbb",
    "#ffbbaa",
    "#aa44ee",
    "#114422",
    "#ccccff",
    "#ee2244",
    "#000000",
)
TIME_AXIS = Span(start=0.15, end=0.97)  # of the force chart, for the cursor that follows the video
FLOW_RANGE = 0.0002  # m
STYLE: Any = {
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


class Chart(NamedTuple):
    """A figure for the report, with its heading and a note on how to read it."""

    title: str
    note: str
    svg: bytes


@matplotlib.rc_context(STYLE)
def scores(results: Results, methods: Sequence[str]) -> bytes:
    """Draws each method's score on each task as a bar, with its 95% interval.

    A method's colour follows its place in `methods`, so that it is the same in all of a report's charts.
    """
    crowded = len(results.tasks) > 4
    axes = Figure((9, 4.4 if crowded else 3.4), layout="constrained").subplots()
    width = 0.8 / len(results.first_seeds)
    for index, method in enumerate(results.first_seeds):
        rows = results.rows_of(method)
        errors = np.abs([np.subtract(row.ci95, row.score) for row in rows]).T
        places = np.arange(len(rows)) + (index + 0.5) * width - 0.4
        axes.bar(
            places,
            [row.score for row in rows],
            0.92 * width,
            yerr=errors,
            label=method,
            color=COLOURS[methods.index(method) % len(COLOURS)],
            error_kw={"linewidth": 0.6 if crowded else 1.0},
        )
    axes.set_xticks(
        range(len(results.tasks)),
        list(map(short_name, results.tasks)),
        rotation=40 if crowded else 0,
        ha="right" if crowded else "center",
    )
    axes.set(ylim=(0, 1.02), ylabel="mean score")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return svg(axes)


@matplotlib.rc_context(STYLE)
def failures(results: Results) -> bytes:
    """Draws the causes of failure as stacked bars, one for each task and method."""
    methods = results.first_seeds
    tasks = results.tasks
    rows = sorted((row for row in results.scored if row.method in methods), key=lambda row: tasks.index(row.task))
    causes = sorted({cause for row in rows for cause in row.failures})
    height = max(0.9 + 0.28 * len(rows), 0.6 + 0.25 * len(causes))  # enough for the bars and for the legend
    axes = Figure((9, height), layout="constrained").subplots()
    left = np.zeros(len(rows))
    for index, cause in enumerate(causes):
        shares = np.array([100 * row.failures[cause] / row.episodes for row in rows])
        axes.barh(range(len(rows)), shares, left=left, label=cause, color=COLOURS[index % len(COLOURS)])
        left += shares
    axes.set_yticks(range(len(rows)), [f"{short_name(row.task)}, {row.method}" for row in rows])
    axes.set(xlim=(0, 100), ylim=(len(rows) - 0.5, -0.5), xlabel="episodes without full credit (%)")
    if causes:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return svg(axes)


@matplotlib.rc_context(STYLE)
def forces(film: Film) -> bytes:
    """Draws a filmed episode's net force over time, and any prediction of it."""
    return svg(_force_axes(film))


@matplotlib.rc_context(STYLE)
def force_picture(film: Film, height: int) -> np.ndarray:
    """Draws the chart of `forces` as RGB pixels, `height` rows high."""
    figure: Any = _force_axes(film).figure
    figure.set(dpi=100, size_inches=(4.8, height / 100))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def _force_axes(film: Film) -> Axes:
    axes = Figure((5.4, 3.3)).add_axes((TIME_AXIS.start, 0.15, TIME_AXIS.end - TIME_AXIS.start, 0.7))
    times = np.arange(1, len(film.measured) + 1) / ACTION_HZ
    for axis, name in enumerate(("Fx", "Fy", "Fz")):
        axes.plot(times, film.measured[:, axis], color=COLOURS[axis], label=f"{name} measured", linewidth=1.4)
        if film.predicted is not None:
            axes.plot(
                times, film.predicted[:, axis], "--", color=COLOURS[axis], label=f"{name} predicted", linewidth=1.1
            )
    axes.set(xlim=(0, max(len(times), 1) / ACTION_HZ), xlabel="time (s)", ylabel="net force in tool axes (N)")
    axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize=9, columnspacing=1.0)
    return axes


@matplotlib.rc_context(STYLE)
def predicted_forces(chunks: np.ndarray, wrenches: np.ndarray) -> bytes:
    """Draws whole chunks, end to end, over what was measured. The shapes are those of `force_prediction.errors`."""
    panels = Figure((9, 2.1), layout="constrained").subplots(1, 4, sharex=True)

    def curves(fingers: np.ndarray) -> np.ndarray:
        left, right = fingers
        net = fingers.sum(axis=0)[:, :3]
        squeeze = (left[:, 0] - right[:, 0]) / 2
        return np.column_stack((net, squeeze)).T

    times = np.arange(wrenches.shape[1]) / SAMPLE_HZ
    length = chunks.shape[2]
    for axes, name, measured in zip(panels, ("net Fx", "net Fy", "net Fz", "squeeze"), curves(wrenches), strict=True):
        axes.plot(times, measured, color=GREY, linewidth=1.0)
        axes.set(title=f"{name} (N)", xlabel="time (s)")
    for index, chunk in enumerate(chunks[::FRAMES]):
        span = times[index * length : (index + 1) * length]
        for axes, predicted in zip(panels, curves(chunk), strict=True):
            axes.plot(span, predicted[: len(span)], color=VERMILION, linewidth=1.2)
    return svg(panels[0])


@matplotlib.rc_context(STYLE)
def reconstructions(moments: Sequence[Moment]) -> bytes:
    """Draws each moment's true frame and change of depth, with what the encoder made of them."""
    figure = Figure((9, 3.9), layout="constrained")
    grid = figure.subplots(4, MOMENTS, height_ratios=(8, 8, 3, 3), subplot_kw={"xticks": [], "yticks": []})
    for axes in grid.flat:
        axes.set_frame_on(False)
    for column, (step, *images) in zip(grid.T, moments, strict=False):
        column[0].set_title(f"{step / ACTION_HZ:.1f} s", fontsize=10)
        for axes, image in zip(column, images, strict=True):
            axes.imshow(image, cmap="coolwarm", vmin=-FLOW_RANGE, vmax=FLOW_RANGE, interpolation="none")
    for axes, name in zip(grid[:, 0], ("frame", "rebuilt", "change\nof depth", "predicted"), strict=True):
        axes.set_ylabel(name, rotation=0, ha="right", va="center")
    return svg(grid[0, 0])


def svg(axes: Axes) -> bytes:
    """Renders the whole figure that `axes` belongs to."""
    buffer = io.BytesIO()
    axes.figure.savefig(buffer, format="svg", metadata={"Date": None})  # type: ignore[union-attr]
    return buffer.getvalue()
