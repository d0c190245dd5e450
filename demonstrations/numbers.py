"""Tables of numbers, as people and programs save them."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wrenchbench.envs.errors import InputError

MAX_BYTES = 500 * 2**20
NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|nan|inf)", re.IGNORECASE)


@dataclass(frozen=True)
class Numbers:
    names: list[str]  # the columns' headings in lower case, or else the last title
    lines: list[int]  # where each row stands in the file
    cells: np.ndarray  # (rows, columns); NaN where there is no number
    words: dict[int, str]  # the complaint about each column that holds text

    def columns(self, chosen: Sequence[int] | None = None) -> np.ndarray:
        """By default, all up to the last that has a value. Only these must be free of text."""
        if chosen is None:
            filled = {*np.flatnonzero(~np.isnan(self.cells).all(axis=0)).tolist(), *self.words}
            chosen = range(max(filled, default=-1) + 1)
        for column in self.words.keys() & set(chosen):
            raise InputError(self.words[column])
        return self.cells[:, chosen]


def read_numbers(path: Path) -> Numbers:
    """Cells are parted by semicolons, tabs, commas or spaces. Unless commas part them, a comma is a decimal point.

    Empty rows, lines that begin with #, and titles above the headings are passed over.
    """
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 2**20} MB. Split it.")
    text = path.read_text("utf-8-sig", "replace").replace("\N{MINUS SIGN}", "-")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: it may be UTF-16, or a workbook. Save it as CSV in UTF-8.")
    lines = {number: line for number, line in enumerate(text.splitlines(), 1) if line.strip(' \t\xa0,;"')}
    separator = _separator(max(list(lines.values())[-100:], key=lambda line: len(NUMBER.findall(line)), default=""))
    titles, rows, words = list[list[str]](), dict[int, list[float]](), dict[int, str]()
    for number, line in lines.items():
        cells = [] if line.lstrip().startswith("#") else _cells(line, separator)
        numeric = [bool(NUMBER.fullmatch(cell)) for cell in cells]
        if not rows and 2 * sum(numeric) <= sum(map(bool, cells)):
            titles.append(_cells(re.sub(r"\s+(?=[(\[])", "", line.lstrip("# ").lower()), _separator(line)))
        elif cells:
            rows[number] = [
                float(cell.replace(",", ".")) if ok else np.nan for cell, ok in zip(cells, numeric, strict=True)
            ]
            for column in (index for index, cell in enumerate(cells) if cell and not numeric[index]):
                words.setdefault(column, f"{path}, line {number}: {cells[column][:40]!r} is not a number.")
    if not rows:
        raise InputError(f"{path} has no row of numbers.")
    width = max(map(len, rows.values()))
    names = next((cells for cells in titles if len(cells) == width), titles[-1] if titles else [])
    if (width := max(width, len(names))) * len(rows) > MAX_BYTES // 2:
        raise InputError(f"{path} has {len(rows)} rows of up to {width} cells, which is too many. Split it.")
    values = np.full((len(rows), width), np.nan)
    for row, numbers in zip(values, rows.values(), strict=True):
        row[: len(numbers)] = numbers
    return Numbers(names, list(rows), values, words)


def _separator(line: str) -> str:
    for mark in ";\t":
        if mark in line.strip():
            return mark
    decimal_commas = len(line.split()) > 2 and all(map(NUMBER.fullmatch, line.split())) and ", " not in line
    return "," if "," in line and not decimal_commas else " "


def _cells(line: str, separator: str) -> list[str]:
    """Without the empty ones at the end."""
    if separator == " ":
        return [cell.strip('"') for cell in line.split()]
    try:
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:  # a cell beyond the module's limit of size
        return [line]
    while cells and not cells[-1]:
        cells.pop()
    return cells
