"""Which axes of a transfer one copy call covers. Pricing counts the calls that this gives.

From the innermost axis outward, axes that are contiguous on both sides merge into one level.
Level 0 is the burst and level 1 the call's rows. Loop mode takes two more, and software loops
take the rest.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, size_of
from cost_model.isa import LOOP_MODE_LEVELS, apis
from cost_model.numeric import Int, Truth, either, never, pick, plain_if_same
from cost_model.program import Dim, Expr, Size, Transfer, bounds_of, full


class DimRole(NamedTuple):
    level: Int
    in_call: Truth
    in_run: Truth
    """Whether it continues the range that is contiguous in GM."""


class Grouping(NamedTuple):
    roles: tuple[DimRole, ...]
    """For each of the transfer's dims."""
    most_rows: int
    element_bytes: int
    line_bytes: int

    def alignment_bytes(self, dims: Sequence[Dim]) -> Int:
        """Bursts start at multiples of this, plus the operand's offset. It is at most a line."""
        starts: Int = self.line_bytes
        for dim, role in zip(dims, self.roles, strict=True):
            steps: Int = 1
            if not never(in_burst := role.level == 0):
                grain = dim.tile if dim.grain is None else dim.grain
                steps = pick(in_burst, pick(dim.tile_count != 1, _multiple(grain), 0), 1)
            starts = starts | _multiple(dim.gm_stride) * self.element_bytes * steps
        return starts & -starts


def grouping_of(chip: Chip, transfer: Transfer) -> Grouping:
    dims, size = transfer.dims, size_of(transfer.dtype)
    is_matrix = transfer.engine in ("nd2nz", "fixpipe")
    roles: list[DimRole] = []
    level: Int = 0
    in_run: Truth = True
    fits: Truth = True
    next_gm: Int = 1
    next_local: Int = 1
    burst: Int = 1
    for depth, dim in enumerate(reversed(dims)):
        single = dim.indexed_at is None and not is_matrix and plain_if_same(dim.tile == 1)
        stride = _multiple(dim.gm_stride)
        joins: Truth = False
        if not (
            isinstance(dim.gm_stride, Expr) or dim.indexed_at is not None or (is_matrix and depth)
        ):
            joins = plain_if_same(stride == next_gm)
        in_run = in_run & either(single, joins)
        joins = joins is not False and joins & (dim.local_stride == next_local)
        level = level + pick(either(single, joins), 0, 1)
        if depth < len(dims) - 1:
            # Only an axis that is moved whole has the same length in every tile.
            next_gm = pick(single, next_gm, pick(dim.tile_count == 1, stride * dim.tile, -1))
            next_local = pick(single, next_local, dim.local_stride * dim.tile)
        in_burst = level == 0
        if depth or not never(level):
            has_no_stride = plain_if_same(single | in_burst)
            if has_no_stride is not True:
                has_room = plain_if_same(_fits_fields(chip, transfer, dim, level, burst))
                fits = fits & either(has_no_stride, has_room)
        if depth < len(dims) - 1:
            burst = burst * pick(in_burst, full(dim.tile), 1)
        roles.insert(0, DimRole(level, fits, in_run))
    grouping = Grouping(tuple(roles), _most_rows(chip, transfer), size, chip.arch.line_bytes)
    deepest = _deepest_level(chip, transfer, grouping)
    covered = [DimRole(level, fits & (level <= deepest), in_run) for level, fits, in_run in roles]
    return Grouping(tuple(covered), *grouping[1:])


def _multiple(size: Size) -> Int:
    return bounds_of(size).multiple if isinstance(size, Expr) else size


def _fits_fields(chip: Chip, transfer: Transfer, dim: Dim, level: Int, burst: Int) -> Truth:
    """False where the call's fields cannot express the stride, so that a loop must."""
    if dim.indexed_at is not None:
        return False
    if transfer.engine in ("nddma", "fixpipe"):
        return True
    stride = dim.gm_stride
    least, most = bounds_of(stride)[:2] if isinstance(stride, Expr) else (stride, stride)
    if transfer.engine == "nd2nz":
        low, high = _range(chip, transfer, apis.ND2NZ, "srcDValue")
        return (low <= least) & (most <= high)
    low, high = _range(chip, transfer, apis.PAD, "srcStride" if transfer.is_load else "dstStride")
    gaps_fit = ((most - burst) * size_of(transfer.dtype) <= high) & either(most >= burst, low < 0)
    return (level > 1) | gaps_fit


def _deepest_level(chip: Chip, transfer: Transfer, grouping: Grouping) -> Int:
    if transfer.engine == "nddma":
        return len(transfer.dims)
    has_loops = chip.has("loop_mode") and "ub" in (transfer.src, transfer.dst)
    if transfer.engine != "dma" or not has_loops or len(transfer.dims) <= 2:
        return 1
    # Loop mode needs every call to start on a block boundary in GM too.
    start_bytes = _multiple(transfer.start) * size_of(transfer.dtype)
    starts = grouping.alignment_bytes(transfer.dims)
    on_blocks = (starts | _multiple(transfer.offset_bytes) | start_bytes) % BLOCK_BYTES == 0
    return 1 + LOOP_MODE_LEVELS * on_blocks


def _most_rows(chip: Chip, transfer: Transfer) -> int:
    api, field = {
        "dma": (apis.BLOCKS, "blockCount"),
        "nd2nz": (apis.ND2NZ, "nValue"),
        "nddma": (apis.NDDMA, "loopSize"),
        "fixpipe": (apis.FIXPIPE, "mSize"),
    }[transfer.engine]
    return _range(chip, transfer, api, field)[1]


def _range(chip: Chip, transfer: Transfer, api: str, field: str) -> tuple[int, int]:
    return apis.field_range(chip.arch.id, api, field, transfer.src, transfer.dst)
