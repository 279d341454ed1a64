"""List the bytes that a call moves, and carry a plan out on arrays of bytes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cost_model.chips import Chip
from cost_model.copies.byte_maps import fill_value, sweeps_of
from cost_model.copies.call import Call, read_call
from cost_model.copies.plan import CopyPlan, PlannedCall
from cost_model.copies.rules import validate
from cost_model.copies.sweeps import Axis, ByteSweep, Grid
from cost_model.dtypes import bytes_of
from cost_model.errors import InputError
from cost_model.limits import MAX_TRACE_PIECES

Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]
_MAX_ADDRESS = 2**62
DUMMY_BYTE = 0xDD
"""What `execute` writes where the chip writes an undefined value."""


class Pieces(NamedTuple):
    """Sorted by destination, with neighbours merged where both sides are contiguous."""

    moves: Integers
    """Rows of source, destination and length."""
    fills: Integers
    """Rows of destination and length."""

    @property
    def first_overlap(self) -> int | None:
        """The first destination byte that is written twice."""
        written = np.concatenate([self.moves[:, 1:], self.fills])
        starts, lengths = written[np.argsort(written[:, 0])].T
        clashes = starts[1:][starts[1:] < np.maximum.accumulate(starts + lengths)[:-1]]
        return int(clashes[0]) if len(clashes) else None


def _addresses(grid: Grid) -> Integers:
    addresses = np.array([grid.start], dtype=np.int64)
    for count, step in grid.steps:
        if count > 1:
            addresses = np.add.outer(addresses, step * np.arange(count)).ravel()
    return addresses


def _listed(sweeps: Iterable[ByteSweep]) -> Integers:
    """A fill is listed as a move onto itself, so that both merge by one rule."""
    rows = [np.empty((0, 3), dtype=np.int64)]
    for sweep in sweeps:
        dst = _addresses(sweep.dst)
        src = _addresses(sweep.src) if sweep.src else dst
        rows.append(np.column_stack([src, dst, np.full_like(dst, sweep.length)]))
    pieces = np.concatenate(rows)
    if not len(pieces):
        return pieces
    pieces = pieces[np.argsort(pieces[:, 1], kind="stable")]
    follows = (pieces[1:, :2] == pieces[:-1, :2] + pieces[:-1, 2:]).all(axis=1)
    firsts = np.flatnonzero(np.concatenate([[True], ~follows]))
    return np.column_stack([pieces[firsts, :2], np.add.reduceat(pieces[:, 2], firsts)])


def trace(call: Call, limit: int = MAX_TRACE_PIECES) -> Pieces:
    """Return the pieces of a valid call.

    If there would be more than `limit`, refuse before any work.
    """
    sweeps = sweeps_of(call)
    if (count := sum(sweep.dst.size for sweep in sweeps)) > limit:
        moved = sum(sweep.dst.size * sweep.length for sweep in sweeps if sweep.src)
        raise InputError(
            "params",
            f"the call moves {moved} B in {count} pieces, and a trace lists at most {limit}; "
            "trace it with smaller counts",
        )
    grids = [grid for sweep in sweeps for grid in (sweep.src, sweep.dst) if grid]
    if (reach := max((grid.span(0).end for grid in grids), default=0)) > _MAX_ADDRESS:
        raise InputError("params", f"the call reaches byte {reach}, and no memory is that large")
    moves = _listed(sweep for sweep in sweeps if sweep.src)
    return Pieces(moves, _listed(sweep for sweep in sweeps if not sweep.src)[:, 1:])


def _each_byte(grid: Grid, length: int, memory: Bytes) -> Integers:
    start, end = grid.span(length)
    if start < 0 or end > len(memory):
        raise IndexError(f"bytes {start} to {end} are outside a memory of {len(memory)} B")
    return _addresses(Grid(grid.start, (*grid.steps, (length, 1))))


def _element(value: float | str, dtype: str) -> Bytes:
    pattern = bytes([DUMMY_BYTE]) if isinstance(value, str) else bytes_of(value, dtype)
    return np.frombuffer(pattern, dtype=np.uint8)


def _execute_call(call: Call, planned: PlannedCall, src: Bytes, dst: Bytes) -> None:
    loops = [Axis(loop.count, loop.src_step_bytes, loop.dst_step_bytes) for loop in planned.loops]
    src_offset, dst_offset = planned.src_offset_bytes, planned.dst_offset_bytes
    for step in (Axis(1, 0, 0), *loops):
        src_at, dst_at = src_offset + step.src_step, dst_offset + step.dst_step
        for violation in validate(call, src_offset_bytes=src_at, dst_offset_bytes=dst_at):
            raise InputError(f"params.{violation.field}", violation.message)
    for once in sweeps_of(call):
        sweep = once.repeated(*loops, src_offset=src_offset, dst_offset=dst_offset)
        written = _each_byte(sweep.dst, sweep.length, dst)
        if sweep.src:
            dst[written] = src[_each_byte(sweep.src, sweep.length, src)]
        else:
            element = _element(fill_value(call), str(call.dtype))
            dst[written] = element[written % len(element)]


def execute(chip: Chip, plan: CopyPlan, gm: Bytes, local: Bytes) -> None:
    """Carry out `plan` in place.

    An illegal call, or a byte outside either array, raises an error.
    """
    if plan.prefill_value is not None:
        element = _element(plan.prefill_value, plan.dtype)
        local[: plan.local_bytes] = np.resize(element, plan.local_bytes)
    src, dst = (gm, local) if plan.src == "gm" else (local, gm)
    for planned in plan.calls:
        call = read_call(chip, planned.api, plan.dtype, plan.src, plan.dst, planned.params)
        _execute_call(call, planned, src, dst)
