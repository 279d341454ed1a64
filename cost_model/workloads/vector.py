"""Vector work that several lowerings share, written with the calls that the chip has."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, bits_of, is_float, unsigned, why_not_held
from cost_model.isa import BLOCKS_PER_REPEAT, REPEAT_BYTES, instruction
from cost_model.numeric import Int, always, pick
from cost_model.program import (
    Block,
    Body,
    Buffer,
    Compute,
    Operand,
    Place,
    Rows,
    Size,
    Sweep,
    Variable,
    When,
    divide_up,
    full,
    loop,
    smaller,
)

MERGES = {"sum": "Add", "max": "Max", "min": "Min"}


def at_pitch(place: Place, pitch: Int) -> Rows:
    """Rows that start `pitch` elements apart."""
    return Rows(place, pitch * place.element_bytes // BLOCK_BYTES)


@dataclass(frozen=True)
class Vectors:
    chip: Chip

    def call(
        self,
        name: str,
        *places: Place,
        count: Size,
        scalar: Size | float | None = None,
        mode: str = "",
    ) -> Compute:
        """The form that takes a count of contiguous elements."""
        api = instruction(self.chip, name, mode)
        return Compute(api, tuple(map(Operand, places)), count, scalar=scalar)

    def sweep(self, name: str, operands: Sequence[Rows], rows: Size, columns: Size) -> Sweep:
        return Sweep(instruction(self.chip, name), tuple(operands), rows, columns)

    def fill(self, dst: Place, value: float, count: Size) -> Body:
        """Fill with Duplicate, which takes 2- and 4-byte types on every chip.

        A value that has no literal is passed as bits.
        """
        is_plain = dst.dtype in ("float16", "float32", "int16", "int32") and math.isfinite(value)
        if is_plain or why_not_held(value, dst.dtype):
            return (self.call("Duplicate", dst, count=count, scalar=value),)
        bits = bits_of(value, dst.dtype)
        if dst.element_bytes == 1:
            dst, bits, count = dst.seen_as("uint16"), bits * 0x101, divide_up(count, 2)
        elif dst.element_bytes == 8 and bits == 0:
            dst, count = dst.seen_as("uint32"), count * 2
        call = self.call("Duplicate", dst.seen_as(unsigned(dst.dtype)), count=count, scalar=bits)
        return (Block((call,), f"The bits of {value:g}."),)

    def cast(self, dst: Place, src: Place, count: Size, mode: str = "") -> Compute:
        """A Cast. By default it rounds as numpy does: to nearest between floats, and toward
        zero for integers.
        """
        if is_float(src.dtype) and not is_float(dst.dtype):
            mode = mode or "TRUNC"
        elif is_float(dst.dtype) and src.element_bytes >= dst.element_bytes:
            mode = mode or "RINT"
        return self.call("Cast", dst, src, count=count, mode=mode or "NONE")

    def copy_rows(self, dst: Rows, src: Rows, rows: Size, columns: Size) -> Sweep:
        """Copy rows. Copy takes 2- and 4-byte types on every chip, so other types are
        copied as those.
        """
        size = dst.place.element_bytes
        if size in (1, 8):
            words = "uint16" if size == 1 else "uint32"
            dst, src = (each._replace(place=each.place.seen_as(words)) for each in (dst, src))
            columns = divide_up(columns, 2) if size == 1 else columns * 2
        return self.sweep("Copy", (dst, src), rows, columns)

    def fold(self, kind: str, lanes: Rows, src: Rows, rows: Size, columns: Size) -> Body:
        """Merge each later repeat of every row into `lanes`, which hold the first repeat."""
        width = REPEAT_BYTES // src.place.element_bytes
        if always(full(columns) <= width):
            return ()
        lanes, later = lanes._replace(advances=False), src._replace(place=src.place.at(width))
        rest = columns - width
        return (When(rest, (self.sweep(MERGES[kind], (lanes, later, lanes), rows, rest),)),)

    def reduce_rows(self, kind: str, dst: Place, src: Rows, rows: Size, columns: Size) -> Body:
        """One value per row, from at most its first repeat."""
        api = instruction(self.chip, "ReduceRepeat", kind.upper())
        mask = smaller(columns, REPEAT_BYTES // dst.element_bytes)
        if not api.takes(dst.dtype):
            sums = loop("r", rows, lambda row: self._scalar_sum(dst.at(row), src, row, mask))
            return (
                Block(
                    sums,
                    "ReduceRepeat does not support integers on this chip, so the scalar unit "
                    "does the additions.",
                ),
            )
        stride = pick(full(rows) > 1, src.row_stride, BLOCKS_PER_REPEAT)
        operands = (Operand(dst), Operand(src.place, 1, stride))
        return (Compute(api, operands, mask=mask, repeats=rows),)

    def _scalar_sum(self, dst: Place, src: Rows, row: Size, columns: Size) -> Body:
        first = src.place.at(row * src.row_stride * (BLOCK_BYTES // dst.element_bytes))
        total, value = (Variable(name, -(2**31), 2**31 - 1) for name in ("total", "value"))

        def added(column: Size) -> Body:
            reads = (self.get_value(total, dst), self.get_value(value, first.at(column)))
            return (*reads, self.set_value(dst, total + value))

        return (self.set_value(dst, 0), *loop("c", columns, added))

    def get_value(self, result: Variable, place: Place) -> Compute:
        return Compute(instruction(self.chip, "GetValue"), (Operand(place),), result=result)

    def set_value(self, place: Place, value: Size | float) -> Compute:
        return Compute(instruction(self.chip, "SetValue"), (Operand(place),), scalar=value)

    def gather(self, dst: Place, src: Place, offsets: Buffer, count: Size) -> Compute:
        """A Gather. No call gathers 8-byte elements, so each is moved as two words."""
        if dst.element_bytes == 8:
            dst, src, count = dst.seen_as("uint32"), src.seen_as("uint32"), count * 2
        return self.call("Gather", dst, src, Place.of(offsets), count=count)
