"""The blocks of A and B that a matmul loads into L1: the full one, and those at the edges."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from cost_model.chips import Chip
from cost_model.program import Program
from cost_model.tiling import Candidates
from cost_model.workloads.matmul.definition import MatmulDefinition
from cost_model.workloads.matmul.sides import K
from cost_model.workloads.windows import TileWindow, window_at


def l1_windows(
    matmul: MatmulDefinition, chip: Chip, candidates: Candidates, program: Program
) -> Iterator[TileWindow]:
    """Their view is [batch, m, n, k]."""
    if not chip.has("nd2nz"):
        return
    for transfer in program.transfers[:2]:
        blocks = {dim.axis: int(dim.tile) * dim.per for dim in transfer.dims}
        spans = [
            _spans(size, int(item), blocks[axis]) if axis in blocks else [(0, min(base, item))]
            for axis, (size, item, base) in enumerate(
                zip(candidates.view, candidates.tile, (1, *candidates.base[:K]), strict=True)
            )
        ]
        for corner in itertools.product(*spans):
            start, extent = zip(*corner, strict=True)
            yield TileWindow(transfer, start, extent, window_at(chip, transfer, start, extent))


def _spans(size: int, item: int, block: int) -> list[tuple[int, int]]:
    """The first block of each extent: in the first work item, and in the last."""
    starts: dict[int, int] = {}
    for origin in (0, (size - 1) // item * item):
        length = min(item, size - origin)
        for start in (0, (length - 1) // block * block):
            starts.setdefault(min(block, length - start), origin + start)
    return [(start, extent) for extent, start in starts.items()]
