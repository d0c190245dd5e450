"""A table of plain text, and how its cells are written."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wrenchbench.benchmarks.scoring.results import SEED_MARK, Results

WIDEST = 6  # tasks across a table; with more, they go down it


class Table(NamedTuple):
    """A table of plain text.

    Attributes:
        title: Its heading, with no full stop.
        note: A sentence or two that say how to read it.
        rows: Its cells. The first row has the headings. A cell's second line is a remark, in smaller type on the page.
        charted: The results whose scores a bar chart shows under it on the page, if any.
    """

    title: str
    note: str
    rows: list[list[str]]
    charted: Results | None = None


def figure(value: float, interval: tuple[float, float] | None, style: str) -> str:
    """Formats a value and any interval, with a format specification such as "+.2f"."""
    if interval is None:
        return f"{value:{style}}"
    low, high = interval
    return f"{value:{style}} [{low:{style}}, {high:{style}}]"


def spread(values: np.ndarray) -> str:
    """Formats the mean and the standard deviation, with the values themselves as a remark."""
    listed = ", ".join(f"{value:.2f}" for value in values)
    return f"{values.mean():.2f} ± {values.std(ddof=1):.2f}\n{listed}"


def runs_of(method: str, methods: Sequence[str]) -> list[str]:
    """Returns a method, and those that repeat it with further training seeds."""
    return [name for name in methods if name.partition(SEED_MARK)[0] == method]


def transposed_if_wide(rows: list[list[str]]) -> list[list[str]]:
    """Turns a table that has a name, the tasks and their mean across it, if it is too wide and that helps."""
    columns = len(rows[0])
    if len(rows) == 1 or columns - 2 <= WIDEST or len(rows) > columns:
        return rows
    turned = [list(column) for column in zip(*rows, strict=True)]
    turned[0][0] = "task"
    return turned
