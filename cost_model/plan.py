"""The kernel plan: what a core does. It is what is priced, what is emitted and what is linted.

A core runs the stages in order: those for `core` once, and the others for each unit that the loop
nest deals to it. A `tile` stage loops over the unit's tiles; without a reduction that is one tile.
Each run of a stage does its loads, then its instructions, then its stores.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

from cost_model.loops import LoopNest
from cost_model.numeric import Num

REPEAT_BYTES = 256
"""What one repeat of a vector instruction reads from each source."""
MAX_REPEATS = 255
MAX_BURSTS = 4095
"""Of one copy call."""
WORKSPACE = "workspace"
"""The operand through which the cores of a team exchange partial results."""

Form = Literal[
    "tile", "row", "column", "scalar", "blocks", "block", "lanes", "mask", "strip", "raw"
]
"""How a buffer's elements relate to a tile of rows x pitch.

tile: one each. row: one per column. column: one per row, dense. scalar: one for all.
blocks, block: a column or a scalar with each value repeated to fill a 32 B block.
lanes: up to one repeat per row. mask: one bit each.
strip: part of a tile; instructions that touch it run once per strip-full. raw: its own layout.
"""


class Buffer(NamedTuple):
    """A local buffer. One that is queued has several `sets`, which tiles use in turn."""

    name: str
    role: Literal["input", "output", "temporary"]
    dtype: str
    size_bytes: Num
    sets: Num = 1
    form: Form = "tile"
    memory: str = "ub"
    strides: tuple[Num, ...] = ()
    """Elements between neighbours on each axis of the view, for the form `tile`."""


class Slot(NamedTuple):
    """Where one set of a UB buffer lies."""

    buffer: Buffer
    set: int
    address: Num


class Dim(NamedTuple):
    """One axis of a GM operand, cut into `count` pieces of `tile` elements. Strides are elements.

    A piece follows the tile's position on view axis `axis`, or is the whole `size` if that is None.
    """

    axis: int | None
    size: Num
    tile: Num
    count: Num
    gm_stride: int
    local_stride: Num
    per: int = 1
    """View elements per element of this axis, as for the column groups of NZ."""
    step: int = 1
    """Elements of this axis per view element. A piece spans from the first to the last."""
    shift: int = 0
    """The view position of this axis's first element; the view around it is padding."""
    indexed: bool = False
    """The position comes from the index tensor, so each element of the axis is its own call."""
    grain: Num | None = None
    """A number as aligned as the starts of the pieces, if they are not multiples of `tile`."""


class Indexing(NamedTuple):
    """What the index values do to the rows that they select."""

    scattered: bool
    distinct_share: float
    hottest_count: float
    """How often the most wanted row is selected."""


class Access(NamedTuple):
    """How an operand moves between GM and a local buffer. `dims` are in copy order."""

    operand: str
    dtype: str
    src: str
    dst: str
    buffer: str
    dims: tuple[Dim, ...]
    offset_bytes: int = 0
    visits: Num = 1
    """How often the whole operand is moved, over all cores."""
    engine: Literal["dma", "nd2nz", "nddma", "fixpipe"] = "dma"
    fill: float | None = None
    """The value of the padding round an operand that is smaller than the view."""
    fills_blocks: bool = False
    """A ragged row is filled with zeros to the end of its last block."""
    sharers: Num = 1
    """Cores that want the same bytes during the same step of their loops."""
    in_step: Num = 1
    """How many of those want them at the very same moment."""
    shared_bytes: Num = 0
    """What the chip touches between the first and the last sharer's visit."""
    reuse_bytes: Num = 0
    """What the chip touches between any other two visits to the same bytes."""
    indexing: Indexing | None = None
    atomic: bool = False
    stands_for: int = 1
    """How many like operands this one is priced for."""


class Instruction(NamedTuple):
    """One operation on a full tile: `calls` issues that add up to `repeats` repeats.

    `dtype` is the type that it works in; for a cast, the wider of the two. The forms of its
    buffers say how they pair up. `prefill` alone runs before its stage's loads. On the cube's
    pipes a repeat is one cycle's work.
    """

    name: str
    dtype: str
    dst: str
    sources: tuple[str, ...]
    calls: Num
    repeats: Num
    scalar: float | None = None
    pipe: Literal["vector", "scalar", "mte1", "cube"] = "vector"
    src_block_stride: Num = 1
    dst_block_stride: Num = 1


class Stage(NamedTuple):
    """`each` says when it runs. `leader` is per reduction, on the team's first core alone."""

    each: Literal["core", "reduction", "leader", "tile"]
    loads: tuple[Access, ...] = ()
    instructions: tuple[Instruction, ...] = ()
    stores: tuple[Access, ...] = ()
    barrier: bool = False
    """All cores wait for each other when it ends."""
    load_rounds: Num = 1
    """How often one run refills its buffers."""
    store_rounds: Num = 1


class Check(NamedTuple):
    """A limit. One that is not `binding` holds only for recommendations."""

    ok: Num
    rule: str
    field: str
    message: Callable[[], str]
    """Why it is broken, for a single candidate."""
    binding: bool = True


class KernelPlan(NamedTuple):
    nest: LoopNest
    buffers: tuple[Buffer, ...]
    stages: tuple[Stage, ...]
    on_cube: bool = False
    warm: bool = False
    l2_bypass: bool = False
    waits_for_loads: bool = True
    address_table: bool = False
    """The kernel first reads where its inputs are from GM."""
    nz_c0_stride: Num | None = None
    slots: tuple[Slot, ...] = ()
    """In the order of `Tiling.ub_offsets`."""
    checks: tuple[Check, ...] = ()

    @property
    def accesses(self) -> list[Access]:
        return [access for stage in self.stages for access in (*stage.loads, *stage.stores)]

    @property
    def instructions(self) -> list[Instruction]:
        return [instruction for stage in self.stages for instruction in stage.instructions]
