"""Values as users write them: a number, a name, a list or a range.

`1,2,8` and `[1, 2, 8]` are lists. `1..4096` is a range with both ends included, and `64..4096:64`
has a step.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from cost_model.errors import InputError
from tilewright.reader import Scalar

MAX_LIST_VALUES = 256

_NUMBER = r"[-+]?(?:0[xX][0-9a-fA-F]{1,16}|\d[\d_]{0,24})"
_RANGE = re.compile(
    rf"({_NUMBER})\s*(?:\.\.[.=]?|~|-|\bto\b)\s*({_NUMBER})(?:\s*(?::|\bstep\b)\s*({_NUMBER}))?"
)
_INTEGER = re.compile(rf"({_NUMBER})[uUlL]{{0,3}}")
_FLOAT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?f?")
_NAME = re.compile(r"[A-Za-z_][\w:.]{0,99}")
_RANGE_SIGN = re.compile(r"\d\s*(\.\.|~|to\s*\d)|(\.\.|~)\s*\d")
_MINUS = re.compile(r"\d\s*-\s*\d")


def has_range(text: str, *, with_minus: bool = True) -> bool:
    """Whether a range is meant in it, even a malformed one.

    Turn off `with_minus` where `1-8` may also be arithmetic or a string.
    """
    plain = unicodedata.normalize("NFKC", text)
    return bool(_RANGE_SIGN.search(plain) or (with_minus and _MINUS.search(plain)))


def is_literal(text: str) -> bool:
    """Whether it is one number or one range."""
    return any(pattern.fullmatch(text) for pattern in (_RANGE, _FLOAT, _INTEGER))


def value_parts(field: str, given: Scalar | Sequence[Scalar]) -> list[Scalar | range]:
    """The single values and the ranges that were written."""
    parts = _split(field, given) if isinstance(given, str) else given
    if not isinstance(parts, Sequence):
        return [parts]
    if not 1 <= len(parts) <= MAX_LIST_VALUES:
        raise InputError(field, f"has {len(parts)} values; give 1 to {MAX_LIST_VALUES}")
    return [_read_part(field, part) for part in parts]


def _split(field: str, text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).strip().strip("\"'").strip("[](){} ")
    parts = [part.strip().strip("\"'") for part in re.split("[,;、]", plain.removesuffix(","))]
    if any(re.fullmatch(r"0\d\d", part) for part in parts[1:]):
        raise InputError(field, f"{text!r} seems to use a thousands separator; write 1000")
    return parts


def _integer(text: str) -> int:
    return int(text, 16) if "x" in text.lower() else int(text.replace("_", ""))


def _read_part(field: str, part: Scalar) -> Scalar | range:
    if not isinstance(part, str):
        return part
    text = part.strip()
    if match := _INTEGER.fullmatch(text):
        return _integer(match[1])
    if match := _RANGE.fullmatch(text):
        low, high, step = (_integer(number) for number in match.groups("1"))
        if low > high or step < 1:
            raise InputError(field, f"the range {text!r} is empty; write it like 1..4096:64")
        return range(low, high + 1, step)
    if _FLOAT.fullmatch(text):
        return float(text.removesuffix("f"))
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if _NAME.fullmatch(text):
        return text
    raise InputError(
        field, f"{part[:60]!r} is not a number, a type, a list (1,2,8) or a range (1..4096)"
    )
