"""One case, as it is typed on the command line."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from cost_model.answers import short_errors
from cost_model.errors import InputError
from tilewright.cases import Argument, Case, Tensor
from tilewright.inputs import parse_json
from tilewright.inspection.operator import Signature

_ABSENT = ("none", "null", "-")
_NAMED = re.compile(r"\s*([A-Za-z_]\w*)\s*=(.*)", re.DOTALL)
_TYPE_FIRST = re.compile(r"\s*(?!torch\.Size)([A-Za-z][\w.]*)\s*(\[[^\]]*\])")
_FORM = "write it like 64,4096:float16 or x=64,4096:float16"


def typed_case(
    inputs: Sequence[str],
    outputs: Sequence[str],
    attrs: Sequence[str],
    dtype: str | None,
    signature: Signature | None,
) -> Case:
    """A tensor is `[NAME=]SHAPE[:DTYPE[:FORMAT]][=ELEMENTS]` or `none`, and `;` joins a list."""
    input_names, output_names = signature or (None, None)
    tensors = _arguments("--input", inputs, dtype, input_names)
    results = _arguments("--output", outputs, dtype, output_names) if outputs else None
    with short_errors():
        return Case(inputs=tensors, outputs=results, attrs=_attrs(attrs))


def _arguments(
    flag: str, texts: Sequence[str], dtype: str | None, names: Sequence[str] | None
) -> tuple[Argument, ...]:
    """Place the tensors.

    One with a name goes to that position in the OpDef, and any other goes after the previous
    tensor.
    """
    placed: dict[int, Argument] = {}
    index = -1
    for text in texts:
        plain = unicodedata.normalize("NFKC", text)
        name, rest = named.groups() if (named := _NAMED.fullmatch(plain)) else (None, plain)
        if name and names is not None and name not in names:
            raise InputError(flag, f"{name!r} is not in the OpDef, which has: {', '.join(names)}")
        index = names.index(name) if name and names else index + 1
        if index in placed:
            raise InputError(flag, f"{text!r} is the second tensor for place {index + 1}")
        try:
            placed[index] = _argument(rest, name, dtype)
        except InputError as error:
            raise InputError(f"{flag} {text[:80]}", error.message) from None
    return tuple(placed.get(index) for index in range(max(placed, default=-1) + 1))


def _argument(text: str, name: str | None, dtype: str | None) -> Argument:
    if text.strip().lower() in _ABSENT:
        return None
    if ";" in text:
        return tuple(_tensor(part, name, dtype) for part in text.split(";") if part.strip())
    return _tensor(text, name, dtype)


def _tensor(text: str, name: str | None, default_dtype: str | None) -> Tensor:
    described, has_elements, elements = text.partition("=")
    parts = [part.strip() for part in _TYPE_FIRST.sub(r"\2:\1", described).split(":")]
    shape, dtype, form = (*parts, "", "")[:3]
    if len(parts) > 3 or not shape:
        raise InputError("", _FORM)
    if not (dtype or default_dtype):
        raise InputError("", f"has no type; add --dtype, or {_FORM}")
    keys = {
        "shape": [] if shape in ("[]", "()") else shape,
        "dtype": dtype or default_dtype,
        "name": name,
        "format": form.upper() or None,
        "value": _value(elements) if has_elements else None,
    }
    with short_errors():
        return Tensor.model_validate(keys)


def _attrs(pairs: Sequence[str]) -> dict[str, Any]:
    attrs: dict[str, Any] = {}
    for pair in pairs:
        if not (named := _NAMED.fullmatch(unicodedata.normalize("NFKC", pair))):
            raise InputError("--attr", f"{pair[:80]!r} is not NAME=VALUE, such as epsilon=1e-6")
        if named[1] in attrs:
            raise InputError("--attr", f"{named[1]} is given twice; keep one")
        attrs[named[1]] = _value(named[2])
    return attrs


def _value(text: str) -> Any:
    """Parse JSON, or a number, a truth value or a list as people write them.

    Anything else is text.
    """
    text = text.strip()
    plain = text.lower().translate(str.maketrans("()", "[]")).replace(",]", "]")
    for spelling in (text, plain, f"[{plain.removesuffix(',')}]" if "," in plain else plain):
        with suppress(InputError):
            return parse_json(spelling)
    with suppress(ValueError):
        return float(text) if any(map(str.isdigit, text)) else text
    return text
