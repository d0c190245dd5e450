"""Tables of numbers, as people and programs save them."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wrenchbench.common.errors import InputError

MAX_BYTES = 500 * 2**20
SAMPLED_LINES = 100  # at the end of a file, from which its separator is guessed
# No pattern here can match the same text in two ways, or a long cell would take quadratic time.
NUMBER = re.compile(r"[+-]?((\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|nan|inf)", re.IGNORECASE)
SPACE_BEFORE_UNIT = re.compile(r"(?<!\s)\s+(?=[(\[])")
# What a spreadsheet writes for a formula that failed, such as #DIV/0!, #NAME?, #N/A or #WERT!.
FAILED_FORMULA = re.compile(r"#([¡¿]?[A-ZÀ-Þ][A-ZÀ-Þ/_.0]{1,20}[!?]|N/?[ABDV]|GETTING_DATA)")
# Its other errors, and the hashes of a column that is too narrow. These are comments unless numbers follow.
LIKE_FAILED_FORMULA = re.compile(r"#{3,}|#[^\d\s#+.,-][^\s]*[!?]|#[^\W\da-z][^\sa-z]+|#n/a")


@dataclass(frozen=True)
class Numbers:
    """Holds a table's headings and numbers, and what is wrong with it if a reader should need those parts."""

    names: list[str]  # the columns' headings in lower case, or else the last title
    lines: list[int]  # where each row stands in the file
    cells: np.ndarray  # (rows, columns); NaN where there is no number
    words: dict[int, str]  # the complaint about each column that holds text
    misplaced: str  # the complaint about a row whose cells may not stand under their headings, if there is one

    def check_headings(self) -> None:
        """Checks that each cell stands under its heading, for readers that find their columns by name.

        Raises:
            InputError: If a row has a cell too many or too few.
        """
        if self.misplaced:
            raise InputError(self.misplaced)

    def columns(self, chosen: Sequence[int] | None = None) -> np.ndarray:
        """Returns some columns, (rows, columns). Only these must be free of text.

        Args:
            chosen: The columns' indices. By default, they are all up to the last that has a value.

        Raises:
            InputError: If one of them holds text.
        """
        if chosen is None:
            filled = {*np.flatnonzero(~np.isnan(self.cells).all(axis=0)).tolist(), *self.words}
            chosen = range(max(filled, default=-1) + 1)
        if with_text := self.words.keys() & set(chosen):
            raise InputError(self.words[next(iter(with_text))])
        return self.cells[:, chosen]


def read_numbers(path: Path) -> Numbers:
    """Reads a table whose cells are parted by semicolons, tabs, commas or spaces.

    Unless commas part the cells, a comma is a decimal point. Empty rows, titles above the headings, and comments that
    begin with # are passed over. A spreadsheet's error, such as #DIV/0!, is text in its row, and no comment.

    Args:
        path: A file of UTF-8 text.

    Returns:
        Its headings and rows.

    Raises:
        InputError: It is too large, is no text, or has no row of numbers.
    """
    lines = _lines(path)
    last_lines = list(lines.values())[-SAMPLED_LINES:]
    fullest_line = max(last_lines, key=lambda line: len(NUMBER.findall(line)), default="")
    separator = _separator(fullest_line)
    titles: dict[int, list[str]] = {}
    rows: dict[int, list[float]] = {}
    words: dict[int, str] = {}

    def add_row(number: int, cells: list[str]) -> None:
        rows[number] = [float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else np.nan for cell in cells]
        for column, (cell, value) in enumerate(zip(cells, rows[number], strict=True)):
            if math.isnan(value) and cell and not NUMBER.fullmatch(cell):
                words.setdefault(column, f"{path}, line {number}: {cell[:40]!r} is not a number.")

    for number, line in lines.items():
        cells = _cells(line, separator)
        is_comment = _is_comment(line, cells)
        if not rows and (is_comment or _is_title(cells)):
            heading = SPACE_BEFORE_UNIT.sub("", line.lstrip("# ").lower())
            titles[number] = _cells(heading, _separator(line))
        elif not is_comment:
            add_row(number, cells)
    if not rows:
        raise InputError(f"{path} has no row of numbers.")
    width = max(map(len, rows.values()))
    headings = next((number for number, cells in titles.items() if len(cells) == width), None)
    names = titles.get(headings or max(titles, default=0), [])
    # Under the headings, a line that begins with a number is a row, however little else of it is left.
    for number in titles:
        if headings and number > headings and NUMBER.match(lines[number].lstrip(' "')[:2]):
            add_row(number, _cells(lines[number], separator))
    width = max(len(names), *map(len, rows.values()))
    if width * len(rows) > MAX_BYTES // 2:
        raise InputError(f"{path} has {len(rows)} rows of up to {width} cells, which is too many. Split it.")
    numbers = sorted(rows)
    values = np.full((len(rows), width), np.nan)
    for row, number in zip(values, numbers, strict=True):
        row[: len(rows[number])] = rows[number]
    misplaced = _misplaced(path, rows, values, len(names), separator)
    return Numbers(names=names, lines=numbers, cells=values, words=words, misplaced=misplaced)


def _lines(path: Path) -> dict[int, str]:
    """Returns the lines that are not empty, by their numbers."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 2**20} MB. Split it.")
    text = path.read_text("utf-8-sig", "replace").replace("\N{MINUS SIGN}", "-")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: it may be UTF-16, or a workbook. Save it as CSV in UTF-8.")
    return {number: line for number, line in enumerate(text.splitlines(), 1) if line.strip(' \t\xa0,;"')}


def _is_comment(line: str, cells: list[str]) -> bool:
    if not line.lstrip().startswith("#") or FAILED_FORMULA.fullmatch(cells[0]):
        return False
    return not (LIKE_FAILED_FORMULA.fullmatch(cells[0]) and _count_numbers(cells) >= 3)


def _is_title(cells: list[str]) -> bool:
    filled = sum(1 for cell in cells if cell)
    return _count_numbers(cells) <= filled / 2 and not any(FAILED_FORMULA.fullmatch(cell) for cell in cells)


def _count_numbers(cells: list[str]) -> int:
    return sum(1 for cell in cells if NUMBER.fullmatch(cell))


def _misplaced(path: Path, rows: dict[int, list[float]], values: np.ndarray, headings: int, separator: str) -> str:
    """Describes the first row whose cells may not stand under their headings, or returns "" if there is none.

    A cell too many moves those after it. So does a cell too few, where spaces leave no trace of an empty one.
    """
    numbers = sorted(rows)
    too_long = np.flatnonzero(~np.isnan(values[:, headings:]).all(axis=1))
    if too_long.size:
        number = numbers[too_long[0]]
        return f"{path}, line {number}: there are {len(rows[number])} cells under {headings} headings."
    if separator != " ":
        return ""
    filled = np.flatnonzero(~np.isnan(values).all(axis=0)).max(initial=-1) + 1
    for number in numbers:
        if 2 < len(rows[number]) < filled:  # a frame's number and a time alone are a dropout
            return f"{path}, line {number}: a value is missing, since other rows have {filled}."
    return ""


def _separator(line: str) -> str:
    for mark in ";\t":
        if mark in line.strip():
            return mark
    decimal_commas = len(line.split()) > 2 and all(map(NUMBER.fullmatch, line.split())) and ", " not in line
    return "," if "," in line and not decimal_commas else " "


def _cells(line: str, separator: str) -> list[str]:
    """Splits a line into its cells, without the empty ones at the end."""
    if separator == " ":
        return [cell.strip('"') for cell in line.split()]
    try:
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:  # a cell beyond the module's limit of size
        return [line]
    while cells and not cells[-1]:
        cells.pop()
    return cells
