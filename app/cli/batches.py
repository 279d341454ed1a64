"""`tilewright recommend --from FILE`: answer each row, here or through a service, and show them."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from app.cli.options import Format, local_chip, print_json
from app.cli.tables import notes, section, with_progress
from cost_model.answers import RecommendRequest, duration, faults_of
from cost_model.schema import Model, omitted
from cost_model.tiling import notable_settings
from tilewright import InputError, recommend
from tilewright.batch import BatchItem, read_item
from tilewright.inputs import Json, Row, describe, printable, read_rows

_ROWS_PER_REQUEST = 16


class Answer(BatchItem):
    """An item of the batch route, with its place in the file."""

    line: int
    name: str | None = omitted()


class Answers(Model):
    items: tuple[Answer, ...]


def recommend_from(
    path: Path, encoding: str, defaults: Json, server: str | None, output: Format
) -> bool:
    """Print an answer or an error for every row. Return whether all rows were answered."""
    rows, remarks = read_rows(path, encoding)
    for remark in remarks:
        print(f"note: {remark}", file=sys.stderr)
    requests = [_request(row, defaults) for row in rows]
    good = [each for each in requests if isinstance(each, RecommendRequest)]
    work = _ask(server, good) if server else map(_answer, good)
    found = iter(list(with_progress(work, "Searching", len(good))))
    items = [each if isinstance(each, BatchItem) else next(found) for each in requests]
    answers = [
        Answer(line=row.line, name=row.name, **dict(item))
        for row, item in zip(rows, items, strict=True)
    ]
    if output is Format.JSON:
        print_json(Answers(items=tuple(answers)))
    else:
        _show(answers, requests)
    for answer in answers:
        for fault in answer.detail or ():
            print(f"error: {path}:{answer.line}: {printable(str(fault))}", file=sys.stderr)
    return all(answer.recommendation for answer in answers)


def _request(row: Row, defaults: Json) -> RecommendRequest | BatchItem:
    try:
        return read_item(row.request(defaults))
    except (InputError, ValidationError) as error:
        return BatchItem(detail=tuple(faults_of(error)))


def _answer(request: RecommendRequest) -> BatchItem:
    try:
        chip = local_chip(request.chip)
        return BatchItem(recommendation=recommend(chip, request.workload, fixed=request.fixed))
    except InputError as error:
        return BatchItem(detail=tuple(faults_of(error)))
    except OSError as error:  # The folder of chip profiles cannot be opened.
        return BatchItem(detail=tuple(faults_of(InputError("chip", describe(error)))))


def _ask(server: str, requests: Sequence[RecommendRequest]) -> Iterator[BatchItem]:
    from app.client import Client

    with Client(server) as client:
        for start in range(0, len(requests), _ROWS_PER_REQUEST):
            yield from client.recommend_batch(requests[start : start + _ROWS_PER_REQUEST]).items


def _show(answers: Sequence[Answer], requests: Sequence[RecommendRequest | BatchItem]) -> None:
    rows = []
    for answer, request in zip(answers, requests, strict=True):
        words = [answer.name, _workload(request) if isinstance(request, RecommendRequest) else ""]
        outcome = ("", "refused", "")
        if reply := answer.recommendation:
            settings = _listed(notable_settings(reply.best.tiling))
            outcome = (reply.chip, duration(reply.best.estimate.time_us), settings)
        rows.append((str(answer.line), ": ".join(filter(None, words)), *outcome))
    section("Best tilings", rows, ("line", "workload", "chip", "predicted", "tiling"))
    replies = filter(None, (answer.recommendation for answer in answers))
    notes(dict.fromkeys(note for reply in replies for note in reply.assumptions))


def _workload(request: RecommendRequest) -> str:
    workload = request.workload
    keys = workload.model_dump(mode="json", exclude_defaults=True, exclude={"op", "dtype"})
    listed = textwrap.shorten(_listed(keys), 140, placeholder=" ...")
    return f"{workload.op} {workload.dtype}, {listed}"


def _listed(keys: Json) -> str:
    return ", ".join(key if value is True else f"{key} {value}" for key, value in keys.items())
