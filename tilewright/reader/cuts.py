"""Integers that lost their high bits in a conversion, and the uses that this changes."""

from __future__ import annotations

from typing import Literal, NamedTuple

from cost_model.program import Position
from tilewright.reader.doubt import Doubt


class Cut(NamedTuple):
    span: Position | None
    """None for a field of TilingData."""
    kind: Literal["parameter", "variable", "result", "cast", "field", "counter"]
    name: str
    type_name: str
    meant: int
    held: int

    @property
    def bits(self) -> int:
        """The width of the type, in bits."""
        return int("".join(filter(str.isdigit, self.type_name)) or 32)


class CutUse(NamedTuple):
    """A use whose outcome differs from the one that the whole value would give."""

    cut: Cut
    span: Position
    doubt: Doubt
    effect: str
    """What goes wrong there, as a clause."""
    is_data: bool = False
    """Whether only a computed value changes, and no address, size or branch."""
