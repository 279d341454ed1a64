"""Read the cases of a command, say which case an error is in, and send cases to a service."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import cost_model
from app.cli.errors import UsageError
from app.cli.options import local_chip
from cost_model import InputError, Recommendation
from tilewright.cases import Case
from tilewright.inspection import (
    CaseReport,
    Inspection,
    OperatorFiles,
    Prepared,
    at_place,
    read_cases,
    typed_case,
)

if TYPE_CHECKING:
    from cost_model.workloads import Operator

_CASES_PER_REQUEST = 8
_CASE_FIELD = re.compile(r"cases\.(\d+)\.?(.*)")


def given_cases(
    file: Path | None,
    inputs: Sequence[str] | None,
    outputs: Sequence[str] | None,
    attrs: Sequence[str] | None,
    dtype: str | None,
    operator: OperatorFiles,
) -> dict[str, Case]:
    """Return the cases of `--cases`, or the one case that the other flags give.

    The key of each is its file and line.
    """
    if not (inputs or outputs or attrs or dtype):
        return read_cases(file) if file else {}
    if file:
        raise UsageError("--cases cannot be combined with --input, --output, --attr or --dtype")
    return {"": typed_case(inputs or (), outputs or (), attrs or (), dtype, operator.signature)}


@contextmanager
def naming_places(places: Sequence[str]) -> Iterator[None]:
    """Replace a field such as `cases.3` in an error by the file and line of that case.

    A case from flags has no such place.
    """
    try:
        yield
    except InputError as error:
        if not (found := _CASE_FIELD.fullmatch(error.field)):
            raise
        place, field = places[int(found[1])] if places else "", found[2]
        raise at_place(place or field, place and field, error.message) from None


def inspect_remotely(prepared: Prepared, chip: str, url: str) -> Inspection:
    """Host code has run on this machine already. The service gets only files and plain data."""
    from app.client import Client

    def ask(start: int, cases: Sequence[Case]) -> Inspection:
        try:
            return client.inspect(chip, files=files, cases=cases, values=prepared.values)
        except InputError as error:
            found = _CASE_FIELD.fullmatch(error.field)
            field = f"cases.{start + int(found[1])}.{found[2]}" if found else error.field
            raise InputError(field, error.message) from None

    files, reports = prepared.operator.files, list[CaseReport]()
    notes = dict.fromkeys(prepared.notes)
    with Client(url) as client:
        for start in range(0, len(prepared.cases) or 1, _CASES_PER_REQUEST):
            reply = ask(start, prepared.cases[start : start + _CASES_PER_REQUEST])
            reports += reply.cases
            notes |= dict.fromkeys(reply.notes)
    if prepared.cases:
        reports = [report.labelled(f"case {n}") for n, report in enumerate(reports, 1)]
    return reply.model_copy(update={"cases": tuple(reports), "notes": tuple(notes)})


def recommender(chip: str, url: str | None) -> Callable[[Operator], Recommendation]:
    """Return a function that recommends a tiling: from the service at `url`, or else locally."""
    if url is None:
        return partial(cost_model.recommend, local_chip(chip))
    from app.client import Client

    def ask(workload: Operator) -> Recommendation:
        with Client(url) as client:
            return client.recommend(chip, workload)

    return ask
