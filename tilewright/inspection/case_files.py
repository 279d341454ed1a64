"""Files of cases: JSON Lines, and the other forms in which people and programs save JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from cost_model.answers import short_errors
from cost_model.errors import InputError
from cost_model.schema import Version1
from tilewright.cases import Case
from tilewright.files import check_output, update_file
from tilewright.inputs import as_text, check_values, parse_json, read_input, text_of
from tilewright.limits import MAX_CASE_FILE_BYTES

_VERSION = TypeAdapter[int](Version1)
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*"?)|(?://|#|```).*')


def read_cases(path: Path) -> dict[str, Case]:
    """Return the cases in order, with keys such as `cases.jsonl:3`. `-` is standard input."""
    text = text_of(read_input(path, MAX_CASE_FILE_BYTES), path)
    if cases := dict(cases_in(text, str(path))):
        return cases
    raise InputError(str(path), "contains no cases")


def cases_in(whole_text: str, path: str) -> Iterator[tuple[str, Case]]:
    for line, text in _documents(whole_text):
        place = f"{path}:{line}"
        try:
            items = _items(parse_json(text))
            for number, item in enumerate(items, 1):
                place = f"{path}:{line}" + f", case {number}" * (len(items) > 1)
                check_values(_without_report(item))
                yield place, read_case(item)
        except InputError as error:
            raise at_place(place, error.field, error.message) from None


def at_place(place: str, field: str, message: str) -> InputError:
    return InputError(f"{place}: {field}" if field else place, message)


def read_case(item: Any) -> Case:
    """Read a case, a report on a case, or a record that has a case under the key `case`."""
    if isinstance(item, Case):  # It may be a report.
        return Case(**{key: getattr(item, key) for key in Case.model_fields})
    if isinstance(item, dict) and "case" in item:
        item = _inside(item, "case")
    if not isinstance(item, Mapping):
        raise InputError("", 'is not a case; write one like {"inputs": [{"shape": [8], ...}]}')
    if isinstance(item, dict):  # pandas writes null for a key that only other cases have.
        item = {
            key: it for key, it in item.items() if not (it is None and key in Case.model_fields)
        }
    with short_errors(keys=Case.model_fields):
        return Case.model_validate(_without_report(item))


def _without_report(item: Any) -> Any:
    if isinstance(item, dict) and "findings" in item:
        from tilewright.inspection.reply import CaseReport

        added = CaseReport.model_fields.keys() - Case.model_fields.keys()
        return {key: value for key, value in item.items() if key not in added}
    return item


def check_cases_output(path: Path, *, force: bool) -> None:
    if str(path) == "-":
        raise InputError("--save", "needs a file name; for standard output, use --format json")
    check_output(path, "a file of saved cases", _saved_cases, force=force)


def save_cases(path: Path, cases: Sequence[Case], *, force: bool) -> None:
    """Save cases. Those already in the file are kept, unless `force` is set or they describe the
    same call.
    """

    def updated(old: bytes) -> bytes:
        earlier: list[Case] = []
        with suppress(ValueError):
            earlier = [] if force else _saved_cases(old)
        by_call = {each.model_dump_json(exclude={"host"}): each for each in (*earlier, *cases)}
        return "".join(map(_saved_line, by_call.values())).encode()

    update_file(path, updated)


def _saved_line(case: Case) -> str:
    keys = {"version": case.version, **case.model_dump(mode="json")}
    return json.dumps(keys, ensure_ascii=False, separators=(",", ":")) + "\n"


def _saved_cases(data: bytes) -> list[Case]:
    cases = [Case.model_validate_json(line) for line in as_text(data).split("\n") if line.strip()]
    return cases if all(case.host for case in cases) else []


def _documents(text: str) -> Iterator[tuple[int, str]]:
    """Yield each JSON value with the number of its first line.

    A value ends where its brackets close.
    """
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
    """Return the cases in a JSON list, a request or a reply."""
    if not (isinstance(document, dict) and isinstance(document.get("cases"), list)):
        return document if isinstance(document, list) else [document]
    if document.get("values"):
        raise InputError("values", "cannot be given in a file of cases; give each with --value")
    return list(_inside(document, "cases"))


def _inside(record: dict[str, Any], key: str) -> Any:
    """A record may have keys of its own, but a key of a case must not be lost among them."""
    with short_errors("version"):
        _VERSION.validate_python(record.get("version", 1))
    for name in Case.model_fields:
        # A record's `host` may name a machine, and a case that lacks its own is refused anyway.
        if name not in ("version", "host") and record.get(name) is not None:
            raise InputError(name, f"is beside `{key}`, where it is not read; move it into a case")
    return record[key]
