"""The calls of a core that move data to or from GM, or into another core."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.isa import apis
from cost_model.program import Buffer, Loop, Node, Position, full
from tilewright.reader import Read, ReadCompute, ReadCopy

_BETWEEN_CORES = (("l0c", "ub"), ("ub", "l1"))
_ROW_COUNTS = {
    apis.ND2NZ: ("ndNum", "nValue"),
    apis.DN2NZ: ("dnNum", "dValue"),
    apis.NZ2ND: ("ndNum", "nValue"),
}


class Shape(NamedTuple):
    """What one call moves."""

    src: str
    dst: str
    moved_bytes: int
    bursts: int = 1
    gaps: tuple[tuple[int, int], ...] = ()
    engine: str = "dma"
    atomic: bool = False

    @property
    def reach_bytes(self) -> int:
        """The distance from its first byte in GM to its last."""
        runs = math.prod(count for count, _ in self.gaps)
        return self.moved_bytes // runs + sum((count - 1) * abs(step) for count, step in self.gaps)


class StreamKey(NamedTuple):
    site: Position
    tensor: str
    shape: Shape


class Move(NamedTuple):
    call: Read
    key: StreamKey
    tensor: Buffer
    address: int | None
    """The address in the first iteration of the enclosing loops.

    None if it cannot be compared with other addresses.
    """
    repeats: tuple[tuple[int, int], ...]
    times: int

    @property
    def is_load(self) -> bool:
        return self.key.shape.src == "gm"

    @property
    def moved_bytes(self) -> int:
        return self.times * self.key.shape.moved_bytes


def trips_of(loop: Loop) -> int:
    return int(full(loop.piece.total))


def calls_in(body: Sequence[Node], times: int = 1) -> Iterator[tuple[Read, int]]:
    """Each call with how often it is made, including the calls inside the vendor's library."""
    for node in body:
        if isinstance(node, Loop):
            yield from calls_in(node.body, times * trips_of(node))
        elif isinstance(node, Read):
            yield node, times
            if isinstance(node, ReadCompute) and node.inside:
                yield from calls_in(node.inside, times)


class MoveReader:
    """Makes moves from calls, and caches the shape of each descriptor."""

    def __init__(self) -> None:
        self._shapes: dict[tuple[int, bool], Shape] = {}

    def move_of(self, call: Read, times: int) -> Move | None:
        """The move that a call makes.

        None for any other call, and for one that moves nothing or an unknown amount.
        """
        if isinstance(call, ReadCopy):
            path = (call.src.buffer.memory, call.dst.buffer.memory)
            if not (call.moved_bytes > 0 and (call.gm_side or path in _BETWEEN_CORES)):
                return None
            site, place, shape, repeats = call.site, call.gm, self._shape(call), call.gm_repeats
        elif isinstance(call, ReadCompute) and call.count and call.is_fill:
            site, place, repeats = call.position, call.operands[0].place, ()
            shape = Shape("ub", "gm", call.count * place.element_bytes)
        else:
            return None
        tensor = place.buffer
        is_anchored = tensor.start is not None and "?" not in tensor.name
        address = place.address if is_anchored else None
        return Move(call, StreamKey(site, tensor.name, shape), tensor, address, repeats, times)

    def _shape(self, copy: ReadCopy) -> Shape:
        assert copy.descriptor and copy.footprint
        key = (id(copy.descriptor), copy.atomic)
        if key not in self._shapes:
            call = copy.descriptor.call
            self._shapes[key] = Shape(
                call.src,
                call.dst,
                copy.moved_bytes,
                max(_rows(copy) or copy.footprint.bursts, 1),
                tuple(_cube_rows(copy) or gaps_of(copy)) if copy.gm_side else (),
                _engine(copy),
                copy.atomic and copy.gm_side == "dst",
            )
        return self._shapes[key]


def _rows(copy: ReadCopy) -> int:
    """The rows of GM that a copy with a change of layout moves. 0 for other copies.

    Such a copy moves whole rows, however it divides them.
    """
    assert copy.descriptor
    call = copy.descriptor.call
    counts = _ROW_COUNTS.get(call.api.name)
    return math.prod(int(call.values[name]) for name in counts) if counts else 0


def _engine(copy: ReadCopy) -> str:
    if copy.api == apis.ND2NZ and copy.dst.buffer.memory == "l1":
        return "nd2nz"
    return "nddma" if copy.api == apis.NDDMA else "dma"


def _cube_rows(copy: ReadCopy) -> list[tuple[int, int]]:
    """The count and the byte step of the rows of ND2NZ into L1, or of Fixpipe.

    These copies move each row separately, even if the rows are adjacent in GM.
    """
    assert copy.descriptor
    call, sweeps = copy.descriptor.call, copy.descriptor.sweeps
    steps = sweeps[0].dst.steps if call.src == "l0c" and sweeps else ()
    if call.dst == "l1" and call.api.name == apis.ND2NZ:
        axes = (("ndNum", "srcNdMatrixStride"), ("nValue", "srcDValue"))
        steps = tuple((call[count], call[step] * call.element_bytes) for count, step in axes)
    return [(count, step) for count, step in steps if count > 1]


def gaps_of(copy: ReadCopy) -> list[tuple[int, int]]:
    """The count and the byte step of each axis of a copy that is not contiguous in GM."""
    assert copy.descriptor
    if not copy.descriptor.sweeps:
        return []
    sweep = copy.descriptor.sweeps[0]
    grid, length, gaps = getattr(sweep, copy.gm_side or "src"), sweep.length, []
    for count, step in sorted(grid.steps if grid else (), key=lambda axis: abs(axis[1])):
        if step == length:
            length *= count
        elif count > 1:
            gaps.append((count, step))
    return gaps


def are_in_step(chip: Chip, ours: Sequence[ReadCopy], theirs: Sequence[ReadCopy]) -> bool:
    """Whether two cores go through the same windows of GM in the same order."""
    if any(copy.gm.address is None or copy.gm.buffer.start is None for copy in ours):
        return False
    window = chip.arch.conflict_window_bytes
    first, second = ([(c.gm.address or 0) // window for c in each] for each in (ours, theirs))
    return first == second
