"""What a descriptor is made of: typed fields, each with its unit and its range."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

from cost_model.chips import find_architecture
from cost_model.dtypes import BLOCK_BYTES

_UNIT_BYTES = {"bytes": 1, "blocks": BLOCK_BYTES, "fractals": 512}
_UNIT_ELEMENTS = {"elements": 1, "16 elements": 16, "256 elements": 256}


@dataclass(frozen=True)
class Field:
    """One member of a descriptor, or one argument of a call.

    `when` holds what differs by path. Each key is a list of conditions that must all hold, such
    as `src=ub dst=l1`, and later entries win. What differs by architecture is in its file.
    """

    name: str
    c_type: str
    """`T` is the element type."""
    unit: str = ""
    low: int | None = None
    """With None, the bound is that of the C type. The same holds for `high`."""
    high: int | None = None
    spacing: Literal["gap", "pitch", ""] = ""
    """A gap runs from the end of one piece to the start of the next; a pitch, start to start."""
    default: Any = None
    """None when a call must give the field."""
    optional: bool = False
    aliases: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    is_array: bool = False
    note: str = ""
    when: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @property
    def c_range(self) -> tuple[int, int] | None:
        """What the C type holds, or None if it is no integer type."""
        return _c_range(self.c_type)

    @property
    def range(self) -> tuple[int, int] | None:
        """The least and the greatest legal value."""
        if (held := self.c_range) is None:
            return None
        return (
            held[0] if self.low is None else self.low,
            held[1] if self.high is None else self.high,
        )

    @property
    def meaning(self) -> str:
        """The unit in words, such as `32 B blocks, gap`."""
        unit = "32 B blocks" if self.unit == "blocks" else self.unit
        return ", ".join(filter(None, (unit, self.spacing)))

    def unit_bytes(self, element_bytes: int) -> int | None:
        """Return the bytes in one unit, or None for a field that is not a size."""
        if self.unit in _UNIT_ELEMENTS:
            return _UNIT_ELEMENTS[self.unit] * element_bytes
        return _UNIT_BYTES.get(self.unit)


@cache
def _c_range(c_type: str) -> tuple[int, int] | None:
    if not (match := re.fullmatch(r"(u?)int(\d+)_t", c_type)):
        return None
    bits = int(match[2])
    return (0, 2**bits - 1) if match[1] else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def flag(name: str, note: str = "") -> Field:
    return Field(name, "bool", default=False, note=note)


def pitch(name: str, c_type: str, unit: str, *limits: int, **more: Any) -> Field:
    low, high = limits or (None, None)
    return Field(name, c_type, unit, low, high, "pitch", **more)


def gap(name: str, c_type: str, unit: str, **more: Any) -> Field:
    return Field(name, c_type, unit, spacing="gap", default=0, **more)


@dataclass(frozen=True, eq=False)
class Struct:
    """A vendor struct, or the loose arguments of a call when `name` is empty.

    `fields` are in constructor order, which is the order of a brace list.
    """

    name: str
    fields: tuple[Field, ...]
    aliases: tuple[str, ...] = ()
    constructor_fields: int | None = None
    """How many fields the longest constructor takes, if not all."""

    def resolve(self, arch: str, src: str = "", dst: str = "") -> tuple[Field, ...]:
        """The fields as they are on one architecture and path."""
        return _resolve(self, arch, src, dst)


@cache
def _resolve(struct: Struct, arch: str, src: str, dst: str) -> tuple[Field, ...]:
    facts = {f"src={src}", f"dst={dst}"}
    own = find_architecture(arch).copies.fields
    resolved = []
    for member in struct.fields:
        changes: dict[str, Any] = {"when": {}}
        holding = {*facts, f"{struct.name}.{member.name}"}
        for conditions, change in (*member.when.items(), *own.items()):
            if holding.issuperset(conditions.split()):
                changes |= change
        resolved.append(replace(member, **changes))
    return tuple(resolved)
