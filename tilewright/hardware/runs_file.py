"""Read and write files of measured runs, one JSON object a line."""

from __future__ import annotations

import codecs
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from cost_model.calibration import Run, SourceRun
from cost_model.errors import InputError
from cost_model.schema import Model, Version1
from tilewright.cases import Case
from tilewright.files import check_output, update_file
from tilewright.inputs import describe, read_input, text_of
from tilewright.inspection import read_case
from tilewright.linter import Given

VERSION = 1
MAX_RUNS = 5000
MAX_FILE_BYTES = 32 * 2**20
_BETWEEN_RUNS = re.compile(r"(?:[\s,\[\]\ufeff\x1a]+|(?:#|//|```).*)*+")
"""So that a JSON array, indented objects, comments and joined files are read too."""


class _Stored(Model):
    version: Version1


class OperatorRun(SourceRun):
    """A run of the user's own operator. `path` is relative to the working directory."""

    case: Case | None = None
    values: dict[str, Given] = Field({})
    place: str
    """Its file and line."""


def read_runs(path: Path) -> list[Run]:
    """Read only the runs of workloads."""
    return [run for run in read_all_runs(path) if isinstance(run, Run)]


def read_all_runs(path: Path) -> list[Run | OperatorRun]:
    """A run without an `id` is named after its line."""
    text = re.sub(r"\r\n?", "\n", text_of(read_input(path, MAX_FILE_BYTES), path))
    runs: list[Run | OperatorRun] = []
    for line, record in _records(path, text):
        if len(runs) == MAX_RUNS:
            raise InputError(str(path), f"has more runs than the limit of {MAX_RUNS}")
        runs.append(_run(path, line, record))
    if not runs:
        raise InputError(str(path), "contains no runs")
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


def _run(path: Path, line: int, record: Any) -> Run | OperatorRun:
    place = f"{path}, line {line}"
    if not isinstance(record, dict):
        raise InputError(place, "is not an object with chip, workload, tiling and measured")
    labels = {key: str(record.get(key) or "") for key in ("id", "group", "set", "notes")}
    keys = record | labels | {"id": labels["id"] or f"line {line}"}
    try:
        _Stored.model_validate({"version": record.get("version", VERSION)})
        if not _is_of_an_operator(record):
            return Run.model_validate(keys)
        folder = _folder(path, record.get("operator", record.get("path")))
        case = None if record.get("case") is None else read_case(record)
        return OperatorRun.model_validate(keys | {"path": folder, "place": place, "case": case})
    except (ValidationError, InputError) as error:
        raise InputError(place, describe(error)) from None


def _is_of_an_operator(record: dict[str, Any]) -> bool:
    names_source = {"operator", "path"} & record.keys()
    if "workload" in record:  # A run of a workload may have any further keys.
        return bool(names_source) and isinstance(record.get("case"), dict)
    return bool(names_source) or "case" in record


def _folder(path: Path, named: object) -> str:
    if not (isinstance(named, str) and named.strip()):
        raise InputError(
            "operator", "is missing; give the folder of the operator that was measured"
        )
    for folder in (path.parent / named.strip(), Path(named.strip())):
        if os.path.exists(folder):  # noqa: PTH110 (it does not raise for a name that is too long)
            return os.path.normpath(folder)
    raise InputError("operator", f"{named[:200]} is not in {path.parent}")


def check_runs_output(path: Path, *, force: bool) -> None:
    check_output(path, "a file of runs, one JSON object a line", _holds_runs, force=force)


def add_runs(path: Path, runs: Iterable[Run], *, force: bool = False) -> None:
    """Every other line of the file stays as it is, and no measurement is there twice."""
    records = [
        {"version": VERSION, **run.model_dump(mode="json", exclude_defaults=True)} for run in runs
    ]

    def with_runs(old: bytes) -> bytes:
        new = {_identity(record): json.dumps(record).encode() + b"\n" for record in records}
        lines = []
        for line in old.splitlines(keepends=True) if _holds_runs(old) else ():
            record = _record_in(line)
            again = new.pop(_identity(record), None) if record else None
            is_outdated = again and record["measured"] != json.loads(again)["measured"]
            lines.append(again if again and is_outdated else line)
        if lines and not lines[-1].endswith(b"\n"):
            lines.append(b"\n")
        return b"".join([*lines, *new.values()])

    check_runs_output(path, force=force)
    update_file(path, with_runs)


def _identity(record: dict[str, Any]) -> str:
    """Return a key that identifies a run.

    A profile gives one run. Trials of two studies may have the same `id`, but not also the same
    time.
    """
    return json.dumps([record.get("id"), record.get("profile") or record["measured"]])


def _holds_runs(data: bytes) -> bool:
    try:
        records = [_record_in(line) for line in data.splitlines()]
    except (ValueError, RecursionError):
        return False
    return any(records)


def _record_in(line: bytes) -> dict[str, Any]:
    """Empty for a blank line or a comment. Raises ValueError for what is not a run."""
    line = line.removeprefix(codecs.BOM_UTF8).strip()
    if not line or line.startswith((b"#", b"//")):
        return {}
    record = json.loads(line.decode(errors="replace"))
    is_run = isinstance(record, dict) and {"chip", "measured"} <= record.keys()
    if not (is_run and ("workload" in record or _is_of_an_operator(record))):
        raise ValueError("not a run")
    return dict(record)
