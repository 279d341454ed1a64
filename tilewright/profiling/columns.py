"""What the columns and cells of a profiler's table mean: titles, units and numbers."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from cost_model.errors import InputError
from tilewright.inputs import (
    BROKEN_RECORD,
    DEFAULT_ENCODING,
    EMPTY_CELLS,
    ENCODING_ADVICE,
    TOTAL,
    Record,
    Table,
    decoded,
    fitted,
)
from tilewright.profiling.numbers import bare, is_ambiguous, mark_shown, normalised, typed_number

NAME = ("opname", "name", "kernelname")
DURATION = ("taskduration", "duration")
BLOCK = ("blockid",)
_ABSENT = EMPTY_CELLS | {"--", "–", "—"}
_SAMPLE_ROWS = 200
_MICROSECONDS = {"ns": 1e-3, "us": 1.0, "μs": 1.0, "ms": 1e3, "s": 1e6}
_UNIT = re.compile(r"[\s_(\[]+(ns|us|μs|ms|s)[)\]]?$")


class Column(NamedTuple):
    position: int
    title: str
    scale: float
    """The factor that converts to microseconds, if the title has a unit of time."""


def _columns(titles: list[str]) -> dict[str, Column]:
    """By the title's letters and digits, without its unit."""
    columns: dict[str, Column] = {}
    for position, title in enumerate(titles):
        plain = normalised(title)
        unit = _UNIT.search(plain)
        key = re.sub(r"[\W_]", "", _UNIT.sub("", plain))
        columns.setdefault(key, Column(position, title, _MICROSECONDS[unit[1]] if unit else 1.0))
    return columns


def _is_header(titles: list[str]) -> bool:
    columns = _columns(titles)
    kernels = not columns.keys().isdisjoint(NAME) and not columns.keys().isdisjoint(DURATION)
    return kernels or (len(columns) > 1 and not columns.keys().isdisjoint(BLOCK))


class ProfileTable:
    """One pass over one file of a profile. What is left out or in doubt is added to `notes`."""

    def __init__(self, path: Path, file: IO[str], notes: list[str]) -> None:
        self.path, self.line = path, 0
        self.has_line_end = True
        """Whether the last row has one. It is known once all rows are read."""
        self._notes = notes
        self._table = Table(str(path), file, _is_header)
        if not self._table.titles:
            raise InputError(
                str(path),
                "has no header with a name and a duration column, such as 'Op Name' and 'Task "
                "Duration(us)'. Give op_summary*.csv, kernel_details.csv or an `msprof op` "
                f"folder. If a spreadsheet saved it, {ENCODING_ADVICE}",
            )
        self.columns = _columns(self._table.titles)
        self.check_text("".join(self._table.titles))
        rows = self._rows()
        sample = list(itertools.islice(rows, _SAMPLE_ROWS))
        self._marks = self._decimal_marks([row for _, row in sample])
        self._numbered = itertools.chain(sample, rows)

    def __iter__(self) -> Iterator[list[str]]:
        for line, row in self._numbered:
            self.line = line
            yield row

    def note(self, text: str) -> None:
        if (note := f"{self.path.name}: {text}") not in self._notes:
            self._notes.append(note)

    def check_text(self, text: str) -> None:
        if "\ufffd" in text:
            self.note(f"some characters could not be decoded; {ENCODING_ADVICE}.")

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
            advice = (
                "a decimal point and no thousands separator, because it can be read in two ways"
            )
        raise self._table.error(self.line, f"{column.title!r} is {cell[:40]!r}; write {advice}")

    def count(self, row: list[str], column: Column | None) -> int | None:
        """A whole number above 0, in which 1,800 or 1.800 can mean only one thing."""
        if column and re.fullmatch(r"[1-9](,|\.(?!000))\d{3}", row[column.position]):
            return int(re.sub(r"\D", "", row[column.position]))
        return round(self.number(row, column) or 0) or None

    def _decimal_marks(self, rows: list[list[str]]) -> dict[int, str | None]:
        """Find the decimal mark of each column.

        A spreadsheet does not convert columns that it treated as text.
        """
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

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        width = len(self._table.titles)
        # `msprof op` ends each line with a comma, and some programs drop empty cells at the end.
        whole = {width, max(c.position for key, c in self.columns.items() if key) + 1}
        doubtful = 0
        for index, record in enumerate(self._table):
            if _is_cut(record, whole):
                self.note(f"line {record.line} is incomplete, so it is left out.")
                continue
            if record.is_broken:
                raise self._table.error(record.line, BROKEN_RECORD)
            self.has_line_end, cells = record.has_line_end, record.cells
            is_odd = index and len(cells) not in whole and not TOTAL.fullmatch(cells[0])
            doubtful = record.line if is_odd and 1 < len(cells) < width else 0
            if len(cells) != width:
                whole.add(len(cells))
                try:
                    cells = fitted(cells, width)
                except InputError as error:
                    raise self._table.error(record.line, error.message) from None
            yield record.line, cells
        if doubtful:
            self.note(
                f"line {doubtful} has fewer cells than the others; check that it is complete."
            )


def _is_cut(record: Record, whole_widths: set[int]) -> bool:
    """The file ends inside this row, as it does after a full disk or an interrupted copy."""
    if record.has_line_end:
        return False
    cells = len(record.cells)
    return record.is_broken or (cells not in whole_widths and cells < max(whole_widths))


@dataclass
class Reading:
    """How the files of a profile are opened, and the notes that reading them gave."""

    encoding: str = DEFAULT_ENCODING
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def open(self, path: Path) -> Iterator[ProfileTable]:
        """A name that cannot be decoded does not change a time, so it only gets a note."""
        with path.open("rb") as raw, decoded(raw, self.encoding, "replace") as file:
            try:
                yield ProfileTable(path, file, self.notes)
            except UnicodeError:
                message = f"is not {self.encoding} text; {ENCODING_ADVICE}"
                raise InputError(str(path), message) from None
