"""Read and write files of measured runs, one JSON object a line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from app.files import write_atomically
from app.problems import describe
from cost_model.calibration.runs import Run
from cost_model.errors import InputError

VERSION = 1
MAX_RUNS = 5000
_MAX_FILE_BYTES = 32 * 2**20
_BETWEEN_RUNS = re.compile(r"(?:[\s,\[\]\ufeff\x1a]+|(?:#|//).*)*+")
"""So that a JSON array, indented objects, comments and joined files are read too."""


def read_runs(path: Path) -> list[Run]:
    """A run without an `id` is named after its line."""
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise InputError(str(path), f"is past the limit of {_MAX_FILE_BYTES} bytes")
    runs: list[Run] = []
    for line, record in _records(path, path.read_text(encoding="utf-8", errors="replace")):
        if len(runs) == MAX_RUNS:
            raise InputError(str(path), f"has more runs than the limit of {MAX_RUNS}")
        runs.append(_run(f"{path}, line {line}", record, f"line {line}"))
    if not runs:
        raise InputError(str(path), "holds no runs")
    return runs


def _records(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while (gap := _BETWEEN_RUNS.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            reason = f"is not a JSON object in UTF-8 ({getattr(error, 'msg', 'too large')})"
            raise InputError(f"{path}, line {line}", reason) from None
        yield line, record


def _run(place: str, record: Any, default_id: str) -> Run:
    if not isinstance(record, dict):
        raise InputError(place, "is not an object with chip, workload, tiling and measured")
    if (version := record.get("version", VERSION)) != VERSION:
        raise InputError(place, f"has version {version!r:.20}, and this release reads {VERSION}")
    labels = {key: str(record.get(key) or "") for key in ("id", "group", "set", "notes")}
    try:
        return Run.model_validate(record | labels | {"id": labels["id"] or default_id})
    except ValidationError as error:
        raise InputError(place, describe(error)) from None


def write_runs(path: Path, runs: Iterable[Run]) -> None:
    records = (
        {"version": VERSION, **run.model_dump(mode="json", exclude_defaults=True)} for run in runs
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, "".join(json.dumps(record) + "\n" for record in records).encode())
