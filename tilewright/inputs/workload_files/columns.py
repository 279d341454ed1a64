"""What the columns and cells of a table of workloads mean."""

from __future__ import annotations

import difflib
import io
import re
import unicodedata
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from cost_model import InputError
from cost_model.workloads import OPERATORS
from tilewright.inputs.json_input import parse_json
from tilewright.inputs.table_reader import BROKEN_RECORD, EMPTY_CELLS, TOTAL, Record, Table, fitted
from tilewright.inputs.workload_files.rows import KEYS, LABEL, Row


def _is_whole_number(kind: Any) -> bool:
    if get_origin(kind) in (Annotated, Union, UnionType):
        return _is_whole_number(get_args(kind)[0])
    return kind is int


_BY_SPELLING = {key.replace("_", ""): key for key in KEYS} | {
    "datatype": "dtype",
    "eps": "epsilon",
    "id": LABEL,
    "label": LABEL,
    "operator": "op",
    "optype": "op",
    "soc": "chip",
    "socversion": "chip",
}
_SIZE_KEYS = {"shape", "shapes", "m", "group_sizes", "q_len", "kv_len", "workload"}
_SCALAR_KEYS = frozenset(
    key
    for kind in OPERATORS.values()
    for key, field in kind.model_fields.items()
    if _is_whole_number(field.annotation) and key != "axis"
)
"""The keys that hold one size or count."""
_GROUPED = re.compile(r"\d{1,3}([,'\s]\d{3})+")
"""A thousands separator. It is unambiguous in a cell that can hold only one number."""
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_EXPONENT = re.compile(r"\d(\.\d+)?[eE]\+?(0?\d|10)")
"""From 12 digits on, a spreadsheet rounds a number to this form, so its value is lost."""
_ALIKE = 0.8
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])", re.IGNORECASE)
_LISTED_LINES = 10


def table_rows(name: str, text: str) -> tuple[list[Row], list[str]]:
    """The rows below the header, and notes on what was not read."""
    table = Table(name, io.StringIO(text), _header_score)
    if not table.titles:
        raise InputError(
            name, "has no header; name the columns in the first line, like op,shape,dtype,chip"
        )
    headings = _rejoined(table.titles, table.separator)
    keys = [_key(heading) for heading in headings]
    _check_headings(name, headings, keys)
    rows, comments = [], []
    for record in table:
        cells = _rejoined(record.cells, table.separator)
        if cells and (_is_comment(keys, cells) or _is_total(keys, cells)):
            comments.append(record.line)
        elif list(map(_key, cells)) != keys:
            rows.append(_row(keys, record._replace(cells=cells)))
    unread = [heading for heading, key in zip(headings, keys, strict=True) if heading and not key]
    notes = [f"columns not read: {', '.join(map(repr, unread))}"] if unread else []
    if comments:
        more = len(comments) - _LISTED_LINES
        listed = ", ".join(map(str, comments[:_LISTED_LINES])) + f" and {more} more" * (more > 0)
        notes.append(f"lines skipped as comments or totals: {listed}")
    return [row for row in rows if row.keys or row.problem], notes


def _key(heading: str) -> str | None:
    plain = re.sub(r"^(workload|fixed)\.|[\s_#-]", "", heading.lower())
    return _BY_SPELLING.get(plain)


def _header_score(cells: list[str]) -> int:
    """How many keys the cells name, if a size is among them."""
    keys = set(map(_key, cells)) - {None}
    return len(keys) if keys & _SIZE_KEYS else 0


def _check_headings(name: str, headings: list[str], keys: list[str | None]) -> None:
    """Ignore other columns, such as notes, unless a heading looks like a misspelt key."""
    for heading, key in zip(headings, keys, strict=True):
        if key and key != LABEL and keys.count(key) > 1:
            raise InputError(name, f"has {keys.count(key)} columns for {key}; keep one")
        absent = sorted(KEYS.difference(keys))
        if not key and (close := difflib.get_close_matches(heading.lower(), absent, 1, _ALIKE)):
            raise InputError(name, f"the column {heading!r} is not known; did you mean {close[0]}?")


def _is_comment(keys: list[str | None], cells: list[str]) -> bool:
    """A row that starts with `#` is a workload if that cell can be its name, and it has a size."""
    if not cells[0].startswith(("#", "```")) or _SPREADSHEET_ERROR.fullmatch(cells[0]):
        return False
    sizes = (cell for key, cell in zip(keys, cells, strict=False) if key in _SIZE_KEYS)
    return keys[0] not in (LABEL, None) or not any(re.match(r"[\d(\[{]", cell) for cell in sizes)


def _is_total(keys: list[str | None], cells: list[str]) -> bool:
    """A sum of the columns has its label first, and an empty cell for the operator."""
    return bool(TOTAL.fullmatch(cells[0])) and ("op", "") in zip(keys, cells, strict=False)


def _rejoined(cells: list[str], separator: str) -> list[str]:
    """Join the cells of a `[8192,8192]`, or of a formula with brackets, that was typed without
    quotes.
    """
    joined: list[str] = []
    depth = 0
    for cell in cells:
        if depth > 0:
            joined[-1] += separator + cell
        else:
            joined.append(cell)
        depth = max(0, depth + sum(map(cell.count, "([")) - sum(map(cell.count, ")]")))
    return [cell.strip() for cell in (joined if depth == 0 else cells)]


def _row(keys: list[str | None], record: Record) -> Row:
    try:
        if record.is_broken:
            raise InputError("", BROKEN_RECORD)
        given = zip(keys, fitted(record.cells, len(keys)), strict=True)
        values = {k: _value(k, cell) for k, cell in given if k and cell.lower() not in EMPTY_CELLS}
    except InputError as error:
        return Row(record.line, problem=error)
    return Row(record.line, values)


def _value(key: str, cell: str) -> Any:
    """Text is left for the request's own types to read."""
    cell = cell if key == LABEL else unicodedata.normalize("NFKC", cell)
    if key in _SCALAR_KEYS and _GROUPED.fullmatch(cell):
        return re.sub(r"\D", "", cell)
    if key in _SCALAR_KEYS and _AMBIGUOUS.fullmatch(cell):
        raise InputError(key, f"{cell} can be read in two ways; write it without a point")
    if key in _SCALAR_KEYS and _EXPONENT.fullmatch(cell):
        return float(cell)
    if key in ("workload", "fixed", "operands") or cell.startswith(("[[", '{"')):
        try:
            return parse_json(cell)
        except InputError as error:
            raise InputError(key, error.message) from None
    return cell
