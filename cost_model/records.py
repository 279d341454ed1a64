"""A quick copy of a frozen dataclass. A search makes hundreds of these."""

from __future__ import annotations

from typing import TypeVar

_Record = TypeVar("_Record")


def changed(record: _Record, **fields: object) -> _Record:
    """As `dataclasses.replace`, but without `__init__`. Cached properties are copied too."""
    copy = object.__new__(type(record))
    vars(copy).update(vars(record), **fields)
    return copy
