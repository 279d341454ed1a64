"""Files of cases: JSON Lines, and the other forms in which people and programs save JSON."""

from __future__ import annotations

import codecs
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from cost_model.answers import short_errors
from cost_model.errors import InputError
from tilewright.cases import Case
from tilewright.files import check_output, update_file
from tilewright.inputs import check_values, parse_json
from tilewright.inspection.reply import CaseReport
from tilewright.limits import MAX_CASE_FILE_BYTES

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*"?)|(?://|#|```).*')
_REPORT_KEYS = CaseReport.model_fields.keys() - Case.model_fields.keys()


def read_cases(path: Path) -> dict[str, Case]:
    """The cases in order, each by its place, such as `cases.jsonl:3`. `-` is standard input."""
    if cases := dict(cases_in(_text_of(path), str(path))):
        return cases
    raise InputError(str(path), "contains no cases")


def cases_in(whole_text: str, path: str) -> Iterator[tuple[str, Case]]:
    for line, text in _documents(whole_text):
        place = f"{path}:{line}"
        try:
            document = parse_json(text)
            items = [_without_report(item) for item in _items(document)]
            check_values(items)
            for number, item in enumerate(items, 1):
                place = f"{path}:{line}" + f", case {number}" * (len(items) > 1)
                yield place, read_case(item)
        except InputError as error:
            raise at_place(place, error.field, error.message) from None


def at_place(place: str, field: str, message: str) -> InputError:
    return InputError(f"{place}: {field}" if field else place, message)


def read_case(item: Any) -> Case:
    """A case, a report on one, or a record that holds one under the key `case`."""
    if isinstance(item, CaseReport):
        return item.case
    if isinstance(item, dict):
        item = item.get("case", item)
    if not isinstance(item, Mapping | Case):
        raise InputError("", 'is not a case; write one like {"inputs": [{"shape": [8], ...}]}')
    with short_errors():
        return Case.model_validate(_without_report(item))


def _without_report(item: Any) -> Any:
    if isinstance(item, dict) and "findings" in item:
        return {key: value for key, value in item.items() if key not in _REPORT_KEYS}
    return item


def check_cases_output(path: Path, *, force: bool) -> None:
    if str(path) == "-":
        raise InputError("--save", "needs a file name; for standard output, use --format json")
    check_output(path, "a file of saved cases", _saved_cases, force=force)


def save_cases(path: Path, cases: Sequence[Case], *, force: bool) -> None:
    """Cases that were saved there earlier stay, except with `force` or for the same call."""

    def updated(old: bytes) -> bytes:
        earlier: list[Case] = []
        with suppress(ValueError):
            earlier = [] if force else _saved_cases(old)
        by_call = {each.model_dump_json(exclude={"host"}): each for each in (*earlier, *cases)}
        return "".join(f"{each.model_dump_json()}\n" for each in by_call.values()).encode()

    update_file(path, updated)


def _saved_cases(data: bytes) -> list[Case]:
    cases = [Case.model_validate_json(line) for line in data.splitlines() if line.strip()]
    return cases if all(case.host for case in cases) else []


def _text_of(path: Path) -> str:
    """PowerShell saves redirected output as UTF-16."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
        data = file.read(MAX_CASE_FILE_BYTES + 1)
    if len(data) > MAX_CASE_FILE_BYTES:
        raise InputError(
            str(path), f"is larger than the limit of {MAX_CASE_FILE_BYTES} B; split it"
        )
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")


def _documents(text: str) -> Iterator[tuple[int, str]]:
    """Each JSON value with the number of its first line. It ends where its brackets close."""
    held: list[str] = []
    depth = first = 0
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        code = _STRING_OR_COMMENT.sub(lambda found: found[1] or "", line).lstrip("\ufeff")
        if not held and not code.strip():
            continue
        first = first if held else number
        held.append(code)
        outline = _STRING_OR_COMMENT.sub("", code)
        depth += sum(map(outline.count, "[{")) - sum(map(outline.count, "]}"))
        if depth <= 0:
            yield first, "\n".join(held).rstrip().removesuffix(",")
            held, depth = [], 0
    if held:
        yield first, "\n".join(held)


def _items(document: Any) -> list[Any]:
    """Of a list, a request or a reply."""
    items = document.get("cases", document) if isinstance(document, dict) else document
    return items if isinstance(items, list) else [document]
