"""Read CSV as programs write it, and as spreadsheets and people save it again.

This module finds the header and splits the rows. What a column means is left to its caller.
"""

from __future__ import annotations

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, NamedTuple

from cost_model.errors import InputError

DEFAULT_ENCODING = "utf-8"
ENCODING_ADVICE = 'give --encoding, such as gbk or utf-16, or save it as "CSV UTF-8"'
EMPTY_CELLS = frozenset(("", "-", "n/a", "#n/a", "na", "nan", "none", "null"))
"""In lower case."""
TOTAL = re.compile(r"(grand |sub)?(totals?|sum|average|合计|总计)\W*", re.IGNORECASE)
"""The label of a row that a spreadsheet's user added below the data."""
BROKEN_RECORD = "has a quote that is never closed, or a cell that is too long"
MAX_LINE_CHARACTERS = 2**20

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
"""A title or remarks may stand above the header."""
_MAX_HEADER_CHARACTERS = 20_000


def decoded(file: IO[bytes], encoding: str, errors: str = "strict") -> IO[str]:
    """The text of a file, with every kind of line end as a line feed."""
    try:
        return io.TextIOWrapper(file, encoding.strip(), errors)
    except LookupError:
        message = f"{encoding!r} is not a text encoding; give one such as utf-8, gbk or utf-16"
        raise InputError("--encoding", message) from None


class Record(NamedTuple):
    line: int
    """Where it starts, from 1."""
    cells: list[str]
    has_line_end: bool = True
    """Only the last line of a file can lack one."""
    is_broken: bool = False
    """A quote is never closed, or a cell is too long. `cells` is then of the first line only."""


class Table:
    """One pass over a table. Text above the header, empty rows and repeated headers are skipped.

    `header_score` rates a line's cells as titles, and 0 means that they are none. The first line
    with the best score is the header. If no line scores, `titles` is empty.
    """

    def __init__(self, name: str, file: IO[str], header_score: Callable[[list[str]], int]) -> None:
        self.name = name
        self.titles: list[str] = []
        self.separator = ","
        self._lines = self._limited_lines(file)
        top = list(islice(self._lines, _HEADER_WITHIN_LINES))
        best = self._header_line = 0
        for number, line in enumerate(top, 1):
            for separator in _SEPARATORS:
                cells = _first_record([line[:_MAX_HEADER_CHARACTERS]], separator)
                if (score := header_score(cells)) > best:
                    best, self._header_line = score, number
                    self.titles = cells
                    # A file of one column has no separator, so its shapes need no quotes.
                    self.separator = separator if len(cells) > 1 else "\t"
        self._read_ahead = deque(top[self._header_line :])

    def __iter__(self) -> Iterator[Record]:
        """Yield the records.

        A broken record uses only one line, so that the rows after it are still read.
        """
        line, taken = self._header_line + 1, list[str]()
        reader = _reader(self._feed(taken), self.separator)
        while True:
            try:
                cells = next(reader)
                is_broken = len(taken) > 1 and not self._quotes_are_closed(taken)
            except StopIteration:
                return
            except csv.Error:  # A cell past the module's limit of size.
                is_broken = True
            if is_broken:
                self._read_ahead.extendleft(filter(None, reversed(taken[1:])))
                del taken[1:]
                cells = _first_record(taken, self.separator)
                reader = _reader(self._feed(taken), self.separator)
            is_header = len(cells) > 1 and cells[1:] == self.titles[1:]
            if is_broken or (any(map(str.strip, cells)) and not is_header):
                yield Record(line, cells, taken[-1].endswith("\n"), is_broken)
            line += len(taken)
            taken.clear()

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.name}, line {line}", message)

    def _limited_lines(self, file: IO[str]) -> Iterator[str]:
        """Files that were joined into one have a byte order mark before each header."""
        number = 0
        while line := file.readline(MAX_LINE_CHARACTERS):
            number += 1
            if len(line) == MAX_LINE_CHARACTERS:
                raise self.error(
                    number, f"is longer than the limit of {MAX_LINE_CHARACTERS} characters"
                )
            yield line.removeprefix("\ufeff")

    def _feed(self, taken: list[str]) -> Iterator[str]:
        """Lines for the `csv` module. Each is added to `taken`, and so is "" for the file's end."""
        while True:
            line = self._read_ahead.popleft() if self._read_ahead else next(self._lines, "")
            taken.append(line)
            if not line:
                return
            yield line

    def _quotes_are_closed(self, lines: list[str]) -> bool:
        return bool(_first_record(filter(None, lines), self.separator, strict=True))


def fitted(cells: list[str], width: int) -> list[str]:
    """Exactly one cell for each title."""
    if any(map(str.strip, cells[width:])):
        advice = (
            'put quotes around a shape, like "1024,1000", and around any cell that contains the '
            "separator"
        )
        raise InputError("", f"has {len(cells)} cells for {width} columns; {advice}")
    return cells[:width] + [""] * (width - len(cells))


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _first_record(lines: Iterable[str], separator: str, *, strict: bool = False) -> list[str]:
    """No cells, if it cannot be read."""
    with suppress(csv.Error):
        return next(_reader(lines, separator, strict=strict), [])
    return []
