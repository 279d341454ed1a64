"""The nodes of a program that was read, with the facts that only source code has.

Each is a node of `cost_model.program`, so whatever reads a lowered program can read these
too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cost_model.copies import ByteRange, ByteSweep, Call, Footprint, Grid, Violation
from cost_model.isa import REGISTER_LOADS, REGISTER_STORES, Walk, first_set, ranges_of
from cost_model.program import (
    Allocate,
    Buffer,
    Compute,
    Copy,
    Node,
    Piece,
    Place,
    Position,
    Sync,
    full,
    nodes_of,
)
from tilewright.reader.cuts import Cut
from tilewright.reader.doubt import Doubt
from tilewright.reader.gaps import NO_CAUSES

FILLS = frozenset({"InitOutput", "InitGlobalMemory", "Fill"})


class Argument(NamedTuple):
    """A size or stride as the code computed it, before any cast removed its high bits."""

    exact: int
    held: int
    origin: Position | None
    in_bytes: bool
    """Whether it comes from `sizeof`, or from a given value that has "byte" in its name."""
    scale: int
    """How it was last converted: 4 after `n * 4` or `n * ITEM_SIZE`, -32 after `n / 32`, or 0."""
    cut: Cut | None = None


class Access(NamedTuple):
    """What a compute call does with one tensor."""

    place: Place
    reads: bool
    writes: bool
    bits: int | None = None
    """Bit i is set if it touches byte i, counted from `place`. None if that is unknown."""
    end: int = 0
    """The offset after the last byte that it touches. 0 if unknown."""
    is_exact: bool = False
    """If this is false, the call may touch fewer bytes than `bits` has."""
    word: str = ""
    """The tensor's word in the call's form; see `Instruction.forms`."""
    alignment_bytes: int = 1
    walk: Walk | None = None
    """Which bytes belong to which lane."""

    @property
    def is_scratch(self) -> bool:
        return self.word == "tmp"

    @property
    def ranges(self) -> tuple[tuple[int, int], ...] | None:
        return None if self.bits is None else ranges_of(self.bits)


class Descriptor(NamedTuple):
    """A copy's parameters, read against the vendor's limits."""

    call: Call
    violations: tuple[Violation, ...]
    footprint: Footprint | None
    sweeps: Sequence[ByteSweep]
    """Empty where there is no footprint."""


@dataclass(eq=False, kw_only=True)
class Read(Node):
    position: Position = field()
    doubt: Doubt
    times: int = 1
    """The iterations of the enclosing loops. Only iterations that were skipped make a `Loop`."""
    unknowns: frozenset[str] = NO_CAUSES
    """The causes of whatever was not evaluated in its tensors, sizes or flag."""


@dataclass(eq=False, kw_only=True)
class ReadAllocate(Read, Allocate):
    count: int | None
    """The sets of the buffer, if the source decides that."""
    end: int
    """The smallest size that the memory needs to hold this allocation."""
    live: tuple[ReadAllocate, ...] = field(default=(), repr=False)
    """All allocations that its pipe or pool holds at this point. This one is the last."""
    by_hand: bool = False
    pool: Buffer | None = None
    count_origin: Position | None = None

    @property
    def total_bytes(self) -> int:
        """The size of all its buffers together. 0 if unknown."""
        return (self.count or 0) * int(self.buffer.size_bytes)

    @property
    def is_sized(self) -> bool:
        return self.count is not None and self.buffer.is_sized


@dataclass(eq=False, kw_only=True)
class ReadCopy(Read, Copy):
    """A copy. Its GM offset advances with the enclosing loops.

    Its local offset is that of their first iteration.
    """

    site: Position
    """The position of the function's name."""
    descriptor: Descriptor | None
    written: dict[str, Argument]
    """How the code computed `params`."""
    unwrapped_address: int | None
    """The GM address that it would have if its 32-bit arithmetic had not wrapped."""
    atomic: bool
    batch: int
    """Copies of one batch were issued with no wait or computation between them."""
    counts_for_coverage: bool
    pads_with_value: bool = True
    """False for a DataCopyPad whose `isPad` is known to be false."""
    gm_repeats: tuple[tuple[int, int], ...] = ()
    """The trips and the step in bytes of each loop that moves its GM address."""
    base: object = None
    """The GM tensor that its tensor is a slice of, if `recall.py` has marked one."""

    def __post_init__(self) -> None:
        self.footprint: Footprint | None = self.descriptor.footprint if self.descriptor else None
        self.moved_bytes: int = self.footprint.moved_bytes if self.footprint else 0
        """The bytes that one call moves. 0 if unknown."""
        self.gm_side = {self.dst.buffer.memory: "dst", self.src.buffer.memory: "src"}.get("gm")

    @property
    def function(self) -> str:
        return self.api.partition("(")[0]

    @property
    def gm(self) -> Place:
        return self.src if self.gm_side == "src" else self.dst

    @property
    def local(self) -> Place:
        return self.dst if self.gm_side == "src" else self.src

    @property
    def gm_reach(self) -> ByteRange:
        """The GM bytes that it spans in all iterations of the enclosing loops.

        They are counted from `gm`. The copy must have a footprint.
        """
        start, end = getattr(self.footprint, self.gm_side or "")
        return Grid(start, self.gm_repeats).span(end - start)

    def repeat(self, loop: Piece, step_bytes: int) -> None:
        """Make the GM address advance with each iteration of an enclosing loop."""
        self.gm_repeats += ((int(full(loop.total)), step_bytes),)
        step = step_bytes // self.gm.element_bytes
        setattr(self, self.gm_side or "", self.gm.at(loop.start * step))

    @property
    def checked(self) -> bool:
        local = [side for side in (self.src, self.dst) if side.buffer.memory != "gm"]
        return self.footprint is not None and all(side.room_bytes is not None for side in local)


@dataclass(eq=False, kw_only=True)
class ReadCompute(Read, Compute):
    """A `count`, `mask` or `repeats` that the source does not decide is None."""

    count: int | None = None
    mask: int | None = None
    repeats: int | None = None
    has_strides: bool = False
    """Whether the strides of its operands are known."""
    written_repeats: Argument | None = None
    """The repeats as the code computed them. Set only if they must fit in 8 bits."""
    written_strides: dict[str, Argument] = field(default_factory=dict)
    accesses: tuple[Access, ...] = ()
    """One access for each operand, in order, and then for the tensors that it is given in lists.

    If none are given, it writes its first operand and reads the others.
    """
    scalar_is_zero: bool = False

    def __post_init__(self) -> None:
        if self.operands and not self.accesses:
            self.access_whole_operands()

    def access_whole_operands(self) -> None:
        """Add accesses to any part of each operand, or to one element for a call of the
        scalar unit.
        """
        for index, (place, *_) in enumerate(self.operands if self.api.pipe else ()):
            writes = self.api.writes and not index
            size = place.element_bytes if self.api.pipe == "S" else 0
            bits = first_set(size) or None
            self.accesses += (Access(place, not writes, writes, bits, size, bool(size)),)

    @property
    def is_fill(self) -> bool:
        """Whether the vendor's library fills GM, as `InitOutput` does."""
        operands = self.operands
        return self.api.name in FILLS and bool(operands) and operands[0].place.buffer.memory == "gm"

    @property
    def extents(self) -> tuple[int | None, ...]:
        """The bytes that an element-wise call touches from the start of each operand."""
        if not self.has_strides:
            return (None,) * len(self.operands)
        return tuple(each.end or None for each in self.accesses[: len(self.operands)])


@dataclass(eq=False)
class RegisterMove:
    """One load or store of register code."""

    name: str
    position: Position
    doubt: Doubt
    access: Access
    """The access includes the iterations that were skipped after this one."""
    size_bytes: int = 0
    """The bytes that it moves in one iteration. 0 if unknown."""
    used_bytes: int = 0
    """The bytes that are certainly used.

    A load fills a whole register, even if only a part is used.
    """
    reduced_into: RegisterMove | None = None
    """The store that writes a reduction of all the used bytes."""


@dataclass(eq=False, kw_only=True)
class ReadRegisters(ReadCompute):
    """One function of register code. Its `accesses` are its `moves`, merged for each buffer.

    `repeats` counts the instructions that are neither loads nor stores.
    """

    moves: tuple[RegisterMove, ...] = ()
    instructions: dict[str, int] = field(default_factory=dict)
    """How often each instruction runs. The keys are the vendor's current names."""

    @property
    def loads(self) -> int:
        return sum(self.instructions.get(name, 0) for name in REGISTER_LOADS)

    @property
    def stores(self) -> int:
        return sum(self.instructions.get(name, 0) for name in REGISTER_STORES)


@dataclass(eq=False, kw_only=True)
class ReadMmad(ReadCompute):
    """A Mmad. Its `repeats` count the products of two fractals."""

    unit_flag: bool = False
    """Whether the hardware orders it with the Fixpipe of its result, block by block."""


@dataclass(eq=False, kw_only=True)
class ReadMatmul(ReadCompute):
    """A call of the vendor's Matmul library. Its first operand is C, if it writes one.

    `inside` holds the library's copies and cube calls, which the library orders itself.
    """

    site: Position
    is_served: bool = False
    """Whether a vector core makes the call, and the cube core of its block does the work."""
    is_asynchronous: bool = False
    is_staggered: bool = False
    """Whether the cores start at different places along k."""
    rows_read: tuple[str, int] | None = None
    """The GM argument of A, and the bytes in one of its rows. Set only if the sizes are unknown."""

    @property
    def copies(self) -> list[ReadCopy]:
        return nodes_of(self.inside, ReadCopy)


@dataclass(eq=False, kw_only=True)
class ReadSync(Read, Sync):
    """The `pipes` of a queue are the one that fills its buffers and the one that reads them."""

    allocation: Read | None = None
    """The `InitBuffer` of its queue, if that is known."""
    depth: int | None = None
    """How many tensors its queue holds. A queue of depth 0 works in place."""
    tensor: Read | None = None
    """The call that gave the tensor that it is passed: `AllocTensor`, `DeQue`, or an allocation."""
    is_among_some: bool = False
    """True for a `SyncAll` that is given a workspace, and so may leave some cores out."""


class HeldPlace(Place):
    """A place in a local tensor. In a queue, the call that gave the tensor decides the set."""

    given_by: Read | None = None
