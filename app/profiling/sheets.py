"""Read a profiler's CSV file as msprof wrote it, or as a spreadsheet or a person saved it again."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from app.profiling.numbers import bare, is_ambiguous, mark_shown, normalised, typed_number
from app.spreadsheets import EMPTY_CELLS, HEADER_WITHIN_LINES, SEPARATORS
from cost_model.errors import InputError

NAME = ("opname", "name", "kernelname")
DURATION = ("taskduration", "duration")
BLOCK = ("blockid",)
_ABSENT = EMPTY_CELLS | {"--", "–", "—"}
_SAMPLE_ROWS = 200
_MAX_LINE_CHARACTERS = 2**20
_MICROSECONDS = {"ns": 1e-3, "us": 1.0, "μs": 1.0, "ms": 1e3, "s": 1e6}
_UNIT = re.compile(r"[\s_(\[]+(ns|us|μs|ms|s)[)\]]?$")


class Column(NamedTuple):
    position: int
    title: str
    scale: float
    """To microseconds, if the title has a unit of time."""


def _columns(titles: list[str]) -> dict[str, Column]:
    """By the title's letters and digits, without its unit."""
    columns: dict[str, Column] = {}
    for position, title in enumerate(titles):
        plain = normalised(title)
        unit = _UNIT.search(plain)
        key = re.sub(r"[\W_]", "", _UNIT.sub("", plain))
        columns.setdefault(key, Column(position, title, _MICROSECONDS[unit[1]] if unit else 1.0))
    return columns


def _is_header(columns: dict[str, Column]) -> bool:
    kernels = not columns.keys().isdisjoint(NAME) and not columns.keys().isdisjoint(DURATION)
    return kernels or (len(columns) > 1 and not columns.keys().isdisjoint(BLOCK))


class Sheet:
    """One pass over a file. Text above the header, empty rows and repeated headers are skipped."""

    def __init__(self, path: Path, file: TextIO) -> None:
        self.path, self.line = path, 0
        lines = self._lines(file)
        titles, delimiter = self._header(lines)
        self.columns = _columns(titles)
        rows = self._rows(lines, titles, delimiter)
        sample = list(itertools.islice(rows, _SAMPLE_ROWS))
        self._marks = self._decimal_marks([row for _, row in sample])
        self._numbered = itertools.chain(sample, rows)

    def __iter__(self) -> Iterator[list[str]]:
        for line, row in self._numbered:
            self.line = line
            yield row

    def column(self, *keys: str) -> Column | None:
        return next((self.columns[key] for key in keys if key in self.columns), None)

    def text(self, row: list[str], column: Column | None) -> str:
        cell = row[column.position].strip() if column else ""
        return "" if cell.lower() in _ABSENT else cell

    def number(self, row: list[str], column: Column | None) -> float | None:
        if column is None:
            return None
        cell, mark = row[column.position], self._marks[column.position]
        try:
            value = typed_number(cell, mark) if mark == "," else float(cell)
        except ValueError:
            value = typed_number(cell, mark)
        if 0 <= value < 1e30:
            return value * column.scale
        if not self.text(row, column):
            return None
        advice = "a number such as 1234.5, or N/A"
        if is_ambiguous(cell):
            advice = "a decimal point and no thousands separator, since it can be read two ways"
        raise self._error(self.line, f"{column.title!r} is {cell[:40]!r}; write {advice}")

    def count(self, row: list[str], column: Column | None) -> int | None:
        """A whole number above 0, in which 1,800 can mean only one thing."""
        if column and re.fullmatch(r"[1-9],\d{3}", row[column.position]):
            return int(row[column.position].replace(",", ""))
        return round(self.number(row, column) or 0) or None

    def _decimal_marks(self, rows: list[list[str]]) -> dict[int, str | None]:
        """By column, since a spreadsheet leaves alone those that it took for text."""
        texts = {
            column.position: [bare(row[column.position]) for row in rows]
            for key, column in self.columns.items()
            if "shapes" not in key
        }
        shown = {position: mark_shown(own) for position, own in texts.items()}
        usual = "," if "," in shown.values() else None
        return {
            position: shown[position] or ("." if "." in "".join(own) else usual)
            for position, own in texts.items()
        }

    def _error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {line}", message)

    def _lines(self, file: TextIO) -> Iterator[str]:
        self._lines_read = 0
        while line := file.readline(_MAX_LINE_CHARACTERS):
            self._lines_read += 1
            if len(line) == _MAX_LINE_CHARACTERS:
                raise self._error(self._lines_read, f"is past the limit of {len(line)} characters")
            yield line

    def _header(self, lines: Iterator[str]) -> tuple[list[str], str]:
        for line in itertools.islice(lines, HEADER_WITHIN_LINES):
            for delimiter in SEPARATORS:
                cells = csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True)
                if _is_header(_columns(titles := next(cells))):
                    return titles, delimiter
        raise InputError(
            str(self.path),
            "no header with a name and a duration column, such as 'Op Name' and "
            "'Task Duration(us)'. Give op_summary*.csv, kernel_details.csv or an `msprof op` "
            "folder; from a spreadsheet, save as CSV in UTF-8",
        )

    def _rows(
        self, lines: Iterator[str], titles: list[str], delimiter: str
    ) -> Iterator[tuple[int, list[str]]]:
        width, end = len(titles), self._lines_read
        try:
            for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
                line, end = end + 1, self._lines_read
                if end > line and any("\n" in cell and delimiter in cell for cell in row):
                    raise self._error(line, "a quote that opens here is not closed")
                if len(row) != width:
                    if "".join(row[width:]).strip():
                        advice = "put quotes round a cell that holds the separator"
                        raise self._error(
                            line, f"has {len(row)} cells for {width} titles; {advice}"
                        )
                    row += [""] * (width - len(row))
                if row[1:] != titles[1:] and any(map(str.strip, row)):
                    yield line, row
        except csv.Error as error:
            raise self._error(end + 1, f"{error}; is a quote not closed?") from None


@contextmanager
def open_sheet(path: Path) -> Iterator[Sheet]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        yield Sheet(path, file)
