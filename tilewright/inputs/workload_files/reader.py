"""Read a file of workloads into rows. If one row cannot be read, the others still are."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cost_model import InputError
from tilewright.inputs.json_input import check_values, parse_json
from tilewright.inputs.table_reader import DEFAULT_ENCODING, ENCODING_ADVICE, decoded
from tilewright.inputs.text import read_input
from tilewright.inputs.workload_files.columns import table_rows
from tilewright.inputs.workload_files.rows import Row
from tilewright.limits import MAX_WORKLOAD_FILE_BYTES


def read_rows(path: Path, encoding: str = DEFAULT_ENCODING) -> tuple[list[Row], list[str]]:
    """The rows, and notes on what was not read. `-` is standard input."""
    text = _text_of(path, encoding)
    first = next((line.strip() for line in text.split("\n") if not _is_blank(line)), "")
    is_json = (
        path.suffix.lower() in (".json", ".jsonl") or first.startswith(("{", "[{")) or first == "["
    )
    rows, notes = (list(_json_rows(text)), []) if is_json else table_rows(str(path), text)
    if not rows:
        raise InputError(str(path), "; ".join(["contains no workloads", *notes]))
    return rows, notes


def _text_of(path: Path, encoding: str) -> str:
    data = read_input(path, MAX_WORKLOAD_FILE_BYTES)
    try:
        return decoded(io.BytesIO(data), encoding).read().removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(str(path), f"is not {encoding} text; {ENCODING_ADVICE}") from None


def _is_blank(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith(("#", "//", "```"))


def _json_rows(text: str) -> Iterator[Row]:
    """A value on each line or, as `jq` and pandas also write, one list or one spread-out object."""
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if not _is_blank(line)]
    if lines and (lines[0][1].lstrip().startswith("[") or lines[0][1].strip() == "{"):
        lines = [(1, text)]
    for number, line in lines:
        try:
            value = parse_json(line.rstrip().removesuffix(","))
        except InputError as error:
            yield Row(number, problem=error)
            continue
        if len(lines) > 1:
            yield _row(number, value)
        else:
            yield from (_row(number + index, item) for index, item in enumerate(_items(value)))


def _items(document: Any) -> list[Any]:
    """Return the items of a list, or of a batch request.

    They get item numbers instead of line numbers.
    """
    items = document.get("items", document) if isinstance(document, dict) else document
    return items if isinstance(items, list) else [document]


def _row(number: int, value: Any) -> Row:
    try:
        check_values(value)
    except InputError as error:
        return Row(number, problem=error)
    if not isinstance(value, dict):
        return Row(number, problem=InputError("", "expected a JSON object"))
    return Row(number, value)
