"""The nodes of a program.

A program that is ready to print holds only `Loop`, `When`, `Block`, `Let`, `Copy`, `Compute` and
`Sync`. A lowering may also write `Each`, `Sweep` and `Transfer`, which passes replace.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from cost_model.isa import BLOCKS_PER_REPEAT, REPEAT_BYTES, Instruction, Pipe
from cost_model.numeric import Int, Num
from cost_model.program.memory import Buffer, Place
from cost_model.program.position import Position
from cost_model.program.sizes import NamedSize, Piece, Size, Symbol, Table, Variable, divide_up

CORE = Variable("core", 0, 2**16 - 1)
"""What `GetBlockIdx` returns."""
TURN = Variable("turn", 0, 2**31 - 1)
"""A counter from 0, which rises by one each time that a `Let` reads it."""
BLOCK_TURN = Variable("blockTurn", 0, 2**31 - 1)
"""Another such counter, for the blocks that cube and vector cores hand over."""
COUNTERS = (TURN, BLOCK_TURN)


@dataclass(eq=False, slots=True)
class Node:
    position: Position | None = field(default=None, kw_only=True)
    """Its position in the user's source, if it was read from there."""


Body: TypeAlias = tuple[Node, ...]


@dataclass(eq=False, slots=True)
class Loop(Node):
    """Runs its body once for each piece of `piece.total`."""

    piece: Piece
    body: Body


@dataclass(eq=False, slots=True)
class When(Node):
    """A loop of zero or one trips: it runs its body if `condition` is above 0."""

    condition: Size
    body: Body


@dataclass(eq=False, slots=True)
class Block(Node):
    body: Body
    comment: str = ""
    independent: bool = False
    """Whether its calls write different bytes and read none of them, so that they need no order."""
    is_round: bool = False
    """Whether it fills the next set of buffers. A timeline numbers such blocks."""


@dataclass(eq=False, slots=True)
class Stage(Block):
    """A method of the kernel's class, such as CopyIn. Its `comment` is its name."""


@dataclass(eq=False, slots=True)
class Let(Node):
    """Gives a symbol, a named value or a table its value for the rest of the body."""

    name: Symbol | NamedSize | Table
    value: Size


@dataclass(eq=False, slots=True)
class Allocate(Node):
    """The user's kernel allocates a local buffer.

    The buffers of a lowering exist from the start.
    """

    buffer: Buffer


@dataclass(eq=False, slots=True)
class Each(Node):
    """A loop over the work that the loop nest gives this core.

    A `unit` is a whole reduction, or one tile where nothing is reduced. Inside it, `tile` runs for
    each of this core's tiles of the unit, and `leader` runs only on the first core that shares it.
    """

    over: Literal["unit", "tile", "leader"]
    body: Body


class Operand(NamedTuple):
    """A tensor of a compute call. Strides are in blocks, and 0 repeats the same data."""

    place: Place
    block_stride: Int = 1
    repeat_stride: Int = BLOCKS_PER_REPEAT


@dataclass(eq=False, slots=True)
class Compute(Node):
    """One call on a compute pipe. The first operand is written.

    It has a `count` of elements, or `repeats` of `mask` elements each.
    """

    api: Instruction
    operands: tuple[Operand, ...] = ()
    count: Size | None = None
    mask: Size | None = None
    repeats: Size | None = None
    scalar: Size | float | None = None
    arguments: tuple[Size, ...] = ()
    """Further numbers, in the order of the call's spelling."""
    result: Symbol | None = None
    inside: Body = ()
    """What the vendor's library does in this call. It is priced, and not printed."""

    @property
    def element_bytes(self) -> int:
        """The element size of the widest tensor that holds data.

        A repeat covers 256 B of that tensor.
        """
        return max(each.place.element_bytes for each in self.operands[: self.api.data_tensors])

    @property
    def repeat_count(self) -> Size:
        if self.repeats is not None:
            return self.repeats
        return (
            0 if self.count is None else divide_up(self.count, REPEAT_BYTES // self.element_bytes)
        )


class Rows(NamedTuple):
    """An operand of a sweep. Strides are in blocks, and 0 repeats the same data."""

    place: Place
    row_stride: Int
    block_stride: Int = 1
    advances: bool = True
    """False if every repeat of a row uses the same repeat of this operand."""


@dataclass(eq=False, slots=True)
class Sweep(Node):
    """One instruction over `rows` x `columns` elements, in rows that are not contiguous."""

    api: Instruction
    operands: tuple[Rows, ...]
    rows: Size
    columns: Size


Parameter: TypeAlias = "Size | float | str | tuple[Size, ...]"


@dataclass(eq=False, slots=True)
class Copy(Node):
    """One copy call. `api` and `params` have the names of the vendor's descriptors."""

    api: str
    dst: Place
    src: Place
    params: Mapping[str, Parameter]
    elements: Size
    """The number of elements that it moves, without padding."""

    @property
    def is_load(self) -> bool:
        return self.src.buffer.memory == "gm"

    @property
    def operand(self) -> str:
        return (self.src if self.is_load else self.dst).buffer.name

    @property
    def pipe(self) -> Pipe:
        return _copy_pipe(self.src.buffer.memory)


def _copy_pipe(src: str) -> Pipe:
    return "MTE2" if src == "gm" else "FIX" if src == "l0c" else "MTE3"


class Dim(NamedTuple):
    """One axis of a GM operand, cut into `tile_count` pieces of `tile` elements.

    It follows `piece`, which lies on view axis `axis`. With no piece it is moved whole. Strides
    are in elements.
    """

    axis: int | None
    size: Int
    tile: Int
    tile_count: Int
    gm_stride: Size
    local_stride: Int
    piece: Piece | None = None
    per: int = 1
    """View elements per element of this axis, as for the column groups of NZ."""
    step: int = 1
    """Elements of this axis per view element. A piece spans from the first to the last."""
    shift: int = 0
    """The view position of this axis's first element; the view around it is padding."""
    indexed_at: Symbol | None = None
    """The position in GM, if it was read from an index tensor. Each element is then a call."""
    grain: Int | None = None
    """A number as aligned as the starts of the pieces, if they are not multiples of `tile`."""
    exact_stride: Size | None = None
    """What the copy calls use, if a tail has another GM stride than the one that is priced."""


class Indexing(NamedTuple):
    """What the index values do to the rows that they select."""

    scattered: bool
    distinct_share: float
    hottest_count: float
    """How often the most frequently selected row is selected."""


@dataclass(eq=False, slots=True)
class Transfer(Node):
    """The current window of a GM operand, to or from a local buffer. `dims` are in copy order."""

    operand: str
    dtype: str
    src: str
    dst: str
    buffer: str
    dims: tuple[Dim, ...]
    offset_bytes: int = 0
    start: Size = 0
    """Elements that are added to the GM address, where it depends on more than the window."""
    engine: Literal["dma", "nd2nz", "nddma", "fixpipe"] = "dma"
    fill: float | None = None
    """The value of the padding around an operand that is smaller than the view."""
    fills_blocks: bool = False
    """Whether an unaligned row is filled with zeros to the end of its last block."""
    indexing: Indexing | None = None
    atomic: bool = False
    times_per_tile: Num | None = None
    """How often a library call moves the same bytes within one tile, on average, if not once."""
    part_of: str = ""
    """The kernel's tensor, if the operand is only a part of one, such as a half of each row."""

    @property
    def tensor(self) -> str:
        return self.part_of or self.operand

    @property
    def is_load(self) -> bool:
        return self.src == "gm"

    @property
    def pipe(self) -> Pipe:
        return _copy_pipe(self.src)


@dataclass(eq=False, slots=True)
class Sync(Node):
    """A flag, a barrier or a call of a queue.

    `pipes` are the source and the target of a flag or a queue, or the one pipe of a barrier.
    """

    api: Instruction
    pipes: tuple[str, ...] = ()
    flag: Size | None = None
    queue: Buffer | None = None
