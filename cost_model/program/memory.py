"""Where a program keeps data: buffers, their addresses, and places in them."""

from __future__ import annotations

from typing import Literal, NamedTuple

from cost_model.dtypes import size_of
from cost_model.limits import MAX_BUFFERS
from cost_model.numeric import Int, Truth
from cost_model.program.position import Position
from cost_model.program.sizes import Size, Variable, at_start

WORKSPACE = "workspace"
"""The GM tensor through which cores exchange partial results."""

SET = Variable("set", 0, MAX_BUFFERS - 1)
"""Which buffer of each queue the current tile uses."""

Form = Literal[
    "tile", "row", "column", "scalar", "blocks", "block", "lanes", "mask", "strip", "raw"
]
"""How a buffer's elements relate to a tile of rows x pitch.

tile: one each. row: one per column. column: one per row, dense. scalar: one for all.
blocks, block: a column or a scalar with each value repeated to fill a 32 B block.
lanes: up to one repeat per row. mask: one bit each. strip: part of a tile. raw: its own layout.
"""

Role = Literal["input", "output", "temporary"]


class Buffer(NamedTuple):
    """A local buffer or a GM tensor. A queue has several `sets`, which tiles use in turn."""

    name: str
    role: Role
    dtype: str
    size_bytes: Int
    sets: Int = 1
    form: Form = "tile"
    memory: str = "ub"
    strides: tuple[Int, ...] = ()
    """The stride of each axis of the view, in elements."""
    position: Position | None = None
    """Where the user's source declares it.

    Fields that the source does not decide are empty or None.
    """
    start: int | None = None
    """Its address, if the source gives one. In GM it counts from the kernel's argument `name`."""
    is_sized: bool = True
    """False if the source does not decide its size. `size_bytes` is then 0."""
    holds: str = ""
    """A name for the value that a temporary holds in one call, if it holds several values
    in turn.
    """

    @property
    def is_swept(self) -> bool:
        """Whether vector calls read it block after block, so that its banks matter."""
        return self.form in ("tile", "row")


class Slot(NamedTuple):
    """The address of one set of a local buffer."""

    buffer: Buffer
    set: int
    address: Int

    @property
    def end(self) -> Int:
        return self.address + self.buffer.size_bytes

    def is_apart_from(self, other: Slot) -> Truth:
        return (self.end <= other.address) | (other.end <= self.address)


class Place(NamedTuple):
    """A place in a buffer, seen as elements of `dtype`. In a queue, it is in the current `SET`."""

    buffer: Buffer
    dtype: str
    offset: Size = 0

    @classmethod
    def of(cls, buffer: Buffer) -> Place:
        return cls(buffer, stored_dtype(buffer))

    @property
    def element_bytes(self) -> int:
        return size_of(self.dtype)

    @property
    def offset_bytes(self) -> int | None:
        """The offset in the first iteration of each loop.

        It is None if it is known only at run time.
        """
        offset = self.offset
        first = offset if type(offset) is int else at_start(offset)
        return None if first is None else first * size_of(self.dtype)

    @property
    def address(self) -> int | None:
        """The same as `offset_bytes`, plus the buffer's `start` if it has one."""
        start, offset = self.buffer.start, self.offset_bytes
        return None if offset is None else offset + (0 if start is None else start)

    @property
    def room_bytes(self) -> int | None:
        """The bytes from here to the end of the buffer."""
        offset = self.offset_bytes if self.buffer.is_sized else None
        return None if offset is None else int(self.buffer.size_bytes) - offset

    def at(self, offset: Size) -> Place:
        return Place(self.buffer, self.dtype, self.offset + offset)

    def seen_as(self, dtype: str) -> Place:
        return Place(self.buffer, dtype, self.offset * self.element_bytes // size_of(dtype))


def stored_dtype(buffer: Buffer) -> str:
    """A mask holds bits, whatever the type of the values that were compared."""
    return "uint8" if buffer.form == "mask" else buffer.dtype
