"""The base of every request and reply type, and the field types that they share."""

from __future__ import annotations

import math
import re
import unicodedata
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from cost_model.limits import MAX_ELEMENTS, MAX_RANK

_SEPARATOR = r"\s*[,xX×*、]\s*|\s+"
_SEPARATOR_KINDS = {",": "comma", "、": "comma", "": "space"}


class Model(BaseModel):
    """Frozen, and closed to unknown keys so that a typo cannot pass silently.

    A validator is built when it is first used, because a command uses only a few of the types.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _no_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a whole number, not {str(value).lower()}")
    return value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def parse_integers(value: Any) -> Any:
    """Read `1024,1000`, `(1024, 1000)`, `1024×1000` or a bare number as a list."""
    if isinstance(value, int):
        return [value]
    if not isinstance(value, str):
        return value
    text = unicodedata.normalize("NFKC", value).strip().strip("\"'").strip("; ")
    text = text.removeprefix("torch.Size").strip("()[]{} ").removesuffix(",")
    if ";" in text:
        raise ValueError(f"{value!r} contains several shapes separated by ';'; give one of them")
    parts = re.split(_SEPARATOR, text)
    if not all(re.fullmatch(r"-?\d[\d_]{0,24}", part) for part in parts):
        raise ValueError(f"{value!r} is not a list of whole numbers; write it like 1024,1000")
    if any(re.fullmatch(r"0\d\d", part) for part in parts[1:]):
        raise ValueError(f"{value!r} seems to use a thousands separator; write 1000, not 1,000")
    kinds = {_SEPARATOR_KINDS.get(each.strip(), "times") for each in re.findall(_SEPARATOR, text)}
    if len(kinds) > 1 or re.fullmatch(r"\d{1,3}(,\d{3})+(, +\d{1,3}(,\d{3})+)+", text):
        raise ValueError(
            f"{value!r} mixes separators, so it may be several shapes or have thousands "
            "separators; write one shape, like 8192,8192 or 8192x8192"
        )
    return [int(part) for part in parts]


def split_shapes(value: Any) -> Any:
    """Read `8,4; 8,2`, `8x4, 8x2`, `8,4 8,2` or `[8, 4], [8, 2]` as a list of typed shapes."""
    if not isinstance(value, str):
        return value
    text = unicodedata.normalize("NFKC", value).strip("\"'; ")
    if ";" in text:
        return text.split(";")
    innermost = r"(?:torch\.Size\()?[(\[]([^()\[\]]*)[)\]]"
    if not re.sub(innermost, "", text).strip("()[], "):
        return re.findall(innermost, text) or [text]
    for shape, between in ((r"\d+(?: *[xX×*] *\d+)+", "[, ]+"), (r"\d+(?:,\d+)+", ",? +")):
        if re.fullmatch(f"{shape}(?:{between}{shape})*", text):
            return re.findall(shape, text)
    return [text]


def _check_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    if any(size in (-1, -2) for size in shape):
        raise ValueError(f"{list(shape)} is dynamic (-1 or -2); give the size of every axis")
    if min(shape) < 1:
        raise ValueError(f"{list(shape)} has an axis of {min(shape)}; the minimum is 1")
    if math.prod(shape) > MAX_ELEMENTS:
        raise ValueError(f"{list(shape)} has more elements than the limit of {MAX_ELEMENTS}")
    return shape


def check_version(given: Any, newest: int = 1) -> Any:
    """The `version` of a stored file, which may have been saved as text."""
    if isinstance(given, str) and re.fullmatch(r"\s*[0-9]{1,9}\s*", given):
        given = int(given)
    if isinstance(given, int | float) and given > newest:
        raise ValueError(
            f"is {given}, so the file is from a later release of Tilewright; "
            f"this release reads version {newest}; upgrade Tilewright"
        )
    return given


Version1 = Annotated[Literal[1], BeforeValidator(lambda given: check_version(given))]
"""The key `version` of a format that has had only one."""

Whole = BeforeValidator(_no_truth_value)
AnyCase = BeforeValidator(_lower)
"""Annotate a `Literal` of lower-case words with this to accept them in any letter case."""

Integer = Annotated[int, Field(ge=-MAX_ELEMENTS, le=MAX_ELEMENTS), Whole]
Count = Annotated[int, Field(ge=1, le=MAX_ELEMENTS), Whole]
Offset = Annotated[int, Field(ge=0, le=MAX_ELEMENTS), Whole]

Typed = BeforeValidator(parse_integers, json_schema_input_type=list[int] | str)
"""Annotate a tuple of integers with this to also accept it as text."""

_PerAxis = Field(min_length=1, max_length=MAX_RANK)
Integers = Annotated[tuple[Integer, ...], _PerAxis, Typed]
Counts = Annotated[tuple[Count, ...], _PerAxis, Typed]
Offsets = Annotated[tuple[Offset, ...], _PerAxis, Typed]
Shape = Annotated[Integers, AfterValidator(_check_shape)]


def omitted(description: str | None = None, *, default: Any = None) -> Any:
    """The field of an optional key, which is left out of JSON while it has its default."""
    return Field(default, description=description, exclude_if=lambda value: value == default)
