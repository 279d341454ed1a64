"""Where the fields of TilingData are in its bytes, and their values."""

from __future__ import annotations

import json
import math
import struct
from typing import Any, NamedTuple

_CODES = {
    "i": {1: "b", 2: "h", 4: "i", 8: "q"},
    "u": {1: "B", 2: "H", 4: "I", 8: "Q"},
    "f": {2: "e", 4: "f", 8: "d"},
}


class Field(NamedTuple):
    name: str
    offset: int
    kind: str
    """`i` signed, `u` unsigned, `f` float, `s` a struct, or `?` for a type that is not read."""
    size: int
    """The size of one element, in bytes."""
    dims: tuple[int, ...] = ()
    fields: tuple[Field, ...] = ()


Layout = tuple[Field, ...]


def parse_layout(text: str) -> Layout:
    """Parse a JSON list of fields.

    For a one-dimensional array, the driver writes its length as a plain number.
    """

    def parse(rows: Any) -> Layout:
        return tuple(
            Field(name, offset, kind, size, _dims(dims), parse(fields))
            for name, offset, kind, size, dims, fields in rows
        )

    return parse(json.loads(text))


def _dims(dims: Any) -> tuple[int, ...]:
    return tuple(dims) if isinstance(dims, list) else (dims,) if dims else ()


def decode(layout: Layout, data: bytes, start: int = 0) -> dict[str, Any]:
    """A field is left out if it is outside `data`, is not a number, or is not finite."""
    values = (
        (field.name, _read(field, field.dims, data, start + field.offset)) for field in layout
    )
    return {name: value for name, value in values if value is not None}


def _read(field: Field, dims: tuple[int, ...], data: bytes, offset: int) -> Any:
    if len(dims) > (field.kind != "s"):
        step = field.size * math.prod(dims[1:])
        items = [_read(field, dims[1:], data, offset + i * step) for i in range(dims[0])]
        return None if None in items else items
    if field.kind == "s":
        return decode(field.fields, data, offset)
    code, count = _CODES.get(field.kind, {}).get(field.size), dims[0] if dims else 1
    if not code or offset + count * field.size > len(data):
        return None
    numbers = struct.unpack_from(f"<{count}{code}", data, offset)
    if field.kind == "f" and not all(map(math.isfinite, numbers)):
        return None
    return list(numbers) if dims else numbers[0]
