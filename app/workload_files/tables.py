"""CSV as spreadsheets and people save it: any common separator, a title above, empty rows."""

from __future__ import annotations

import csv
import difflib
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from app.json_input import parse_json
from app.spreadsheets import EMPTY_CELLS, HEADER_WITHIN_LINES, SEPARATORS
from app.workload_files.rows import KEYS, LABEL, Row
from cost_model import InputError

_BY_SPELLING = {key.replace("_", ""): key for key in KEYS} | {
    "datatype": "dtype",
    "id": LABEL,
    "label": LABEL,
    "operator": "op",
    "optype": "op",
    "soc": "chip",
    "socversion": "chip",
}
_SIZE_KEYS = {"shape", "shapes", "m", "workload"}
_SCALAR_KEYS = ("m", "n", "k", "batch", "indices", "passes", "offset_bytes")
_GROUPED = re.compile(r"\d{1,3}([,'\s]\d{3})+")
"""A thousands separator, which is unambiguous where only one number may stand."""
_ALIKE = 0.8
_UNCLOSED = "\0"
"""The one cell of a record whose quote is never closed."""


def read_table(text: str) -> tuple[list[Row], list[str]]:
    """The rows below the header, and the headings that mean nothing to us."""
    lines = io.StringIO(text).readlines()
    start, separator, headings = _header(lines)
    keys = [_key(heading) for heading in headings]
    _check_headings(headings, keys)
    unread = [heading for heading, key in zip(headings, keys, strict=True) if heading and not key]
    rows = [
        _row(start + line, keys, cells)
        for line, cells in _records(lines[start:], separator)
        if any(cells) and not cells[0].startswith(("#", "```")) and list(map(_key, cells)) != keys
    ]
    return [row for row in rows if row.keys or row.problem], unread


def _key(heading: str) -> str | None:
    plain = re.sub(r"^(workload|fixed)\.|[\s_#-]", "", heading.lower())
    return _BY_SPELLING.get(plain)


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The number of the line that names the most columns, its separator and its headings."""
    found = [
        (number, separator, next(_records([line], separator))[1])
        for number, line in enumerate(lines[:HEADER_WITHIN_LINES], 1)
        for separator in SEPARATORS
    ]
    found = [each for each in found if _SIZE_KEYS.intersection(map(_key, each[2]))]
    if not found:
        raise InputError("", "has no header; name the columns first, like op,shape,dtype,chip")
    number, separator, headings = max(found, key=lambda each: len(set(map(_key, each[2])) - {None}))
    # A file of one column has no separator, so its shapes need no quotes.
    return number, separator if len(headings) > 1 else "\t", headings


def _check_headings(headings: list[str], keys: list[str | None]) -> None:
    """Other columns, such as notes, are let by, unless one looks like a typo."""
    for heading, key in zip(headings, keys, strict=True):
        if key and key != LABEL and keys.count(key) > 1:
            raise InputError("", f"has {keys.count(key)} columns for {key}; keep one")
        absent = sorted(KEYS.difference(keys))
        if not key and (close := difflib.get_close_matches(heading.lower(), absent, 1, _ALIKE)):
            raise InputError("", f"the column {heading!r} is not known; did you mean {close[0]}?")


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it starts, from 1."""
    start = 0
    while start < len(lines):
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True)
        cells = None
        with suppress(csv.Error):  # A cell past the module's limit of size.
            cells = next(reader)
        quotes = "".join(lines[start : start + reader.line_num]).count('"')
        if cells is None or (reader.line_num > 1 and quotes % 2):
            # A quote that is never closed would swallow the rows after it.
            yield start + 1, [_UNCLOSED]
            start += 1
            continue
        yield start + 1, [cell.strip() for cell in _rejoined(cells, separator)]
        start += reader.line_num


def _rejoined(cells: list[str], separator: str) -> list[str]:
    """Put together `[8192,8192]` or a formula's brackets, typed without quotes."""
    joined: list[str] = []
    depth = 0
    for cell in cells:
        if depth > 0:
            joined[-1] += separator + cell
        else:
            joined.append(cell)
        depth = max(0, depth + sum(map(cell.count, "([")) - sum(map(cell.count, ")]")))
    return joined if depth == 0 else cells


def _row(line: int, keys: list[str | None], cells: list[str]) -> Row:
    try:
        if cells == [_UNCLOSED]:
            raise InputError("", "has a quote that is never closed, or a cell far too long")
        if any(cells[len(keys) :]):
            problem = f"has {len(cells)} cells, but the header has {len(keys)}"
            raise InputError("", f'{problem}; put a shape in quotes, like "1024,1000"')
        given = [(key, cell) for key, cell in zip(keys, cells, strict=False) if key]
        return Row(
            line, {k: _value(k, cell) for k, cell in given if cell.lower() not in EMPTY_CELLS}
        )
    except InputError as error:
        return Row(line, problem=error)


def _value(key: str, cell: str) -> Any:
    """Text is left for the request's own types to read."""
    cell = cell if key == LABEL else unicodedata.normalize("NFKC", cell)
    if key in _SCALAR_KEYS and _GROUPED.fullmatch(cell):
        return re.sub(r"\D", "", cell)
    if key in ("workload", "fixed", "operands") or cell.startswith("[["):
        try:
            return parse_json(cell)
        except InputError as error:
            raise InputError(key, error.message) from None
    return cell
