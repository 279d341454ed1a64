"""Read JSON from users, and refuse input that exceeds the limits before other code sees it."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from itertools import accumulate, islice
from typing import Any

from cost_model import InputError
from cost_model.answers import shown
from tilewright.limits import (
    MAX_JSON_DEPTH,
    MAX_JSON_KEYS,
    MAX_JSON_VALUES,
    MAX_NUMBER_DIGITS,
    MAX_STRING_CHARACTERS,
)

_SURROGATE = re.compile("[\ud800-\udfff]")
_FILE_TEXT = re.compile(r"files\.\d+\.text")


def parse_json(text: str) -> Any:
    """The document. Raises `InputError` if it is malformed, or too large or deep to build."""
    _check_outline(text)
    try:
        return json.loads(text, object_pairs_hook=_object, parse_int=_integer)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, " * ("\n" in text.strip()) + f"column {error.colno}"
        near = shown(text[error.pos : error.pos + 20])
        problem = error.msg.removesuffix(" at")
        raise InputError("", f"not valid JSON: {problem} at {place}, before {near}") from None


def check_values(value: Any, field: str = "") -> None:
    """Refuse, by its field, a value that is valid JSON but is valid in no request."""
    if isinstance(value, dict):
        for key in value:
            _check_text(key, field, MAX_STRING_CHARACTERS)
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            check_values(item, f"{field}.{key!s:.80}".removeprefix("."))
    elif isinstance(value, str):
        _check_text(
            value, field, math.inf if _FILE_TEXT.fullmatch(field) else MAX_STRING_CHARACTERS
        )
    elif isinstance(value, float) and math.isnan(value):
        raise InputError(field, "expected a number, not NaN")
    elif isinstance(value, float) and math.isinf(value):
        raise InputError(field, f"is infinite or too long; the limit is {MAX_NUMBER_DIGITS} digits")


def _check_outline(text: str) -> None:
    """Count the values and the depth in the text. That is much cheaper than building the values."""
    unescaped = text.replace("\\\\", "").replace('\\"', "")
    # A value and its key have four quotes between them.
    pieces = unescaped.split('"', 4 * MAX_JSON_VALUES + 1)
    outline = "".join(pieces[::2])
    if sum(map(outline.count, ",[{")) > MAX_JSON_VALUES:
        raise InputError("", f"has too many JSON values; the limit is {MAX_JSON_VALUES}")
    brackets = islice(re.finditer(r"[][{}]", outline), 2 * MAX_JSON_VALUES)
    steps = (1 if bracket[0] in "[{" else -1 for bracket in brackets)
    depth = max(accumulate(steps), default=0)
    if depth > MAX_JSON_DEPTH:
        raise InputError("", f"is nested {depth} levels deep; the limit is {MAX_JSON_DEPTH}")


def _integer(digits: str) -> int | float:
    """A number too long to work with is read as infinite, for `check_values` to name its field."""
    return int(digits) if len(digits) <= MAX_NUMBER_DIGITS else math.inf


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(pairs) > MAX_JSON_KEYS:
        raise InputError("", f"an object has {len(pairs)} keys; the limit is {MAX_JSON_KEYS}")
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError("", f"the key {shown(key)} is given twice in one object; keep one")
    return mapping


def _check_text(text: str, field: str, most: float) -> None:
    if len(text) > most:
        raise InputError(field, f"has {len(text)} characters; the limit is {most}")
    if not text.isascii() and (found := _SURROGATE.search(text)):
        raise InputError(
            field, f"contains {found[0]!r}, which is half of a surrogate pair and is not valid text"
        )
