"""What a matmul copies: the blocks of A and B that go to L1, and the tiles of its vector cores."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence

from cost_model.chips import Chip
from cost_model.limits import MAX_LISTED_GROUPS
from cost_model.numeric import ceil_div
from cost_model.program import WORKSPACE, CoreGroup, Program, Transfer, nodes_of
from cost_model.tiling import Candidates
from cost_model.workloads.matmul.definition import Product
from cost_model.workloads.matmul.sides import K, M
from cost_model.workloads.windows import TileWindow, tile_windows, window_at

_Span = tuple[int, int]
"""A start and an extent."""
_Cut = Callable[[int], int]
"""A function from a length to the length of its pieces."""


def matmul_windows(
    matmul: Product, chip: Chip, candidates: Candidates, program: Program
) -> Iterator[TileWindow]:
    """The windows of the copies, in the view [batch, m, n, k]. Blocks that pass between
    cores are not listed.
    """
    if not chip.has("nd2nz"):
        return
    for group in program.groups:
        copies = {each.operand: each for each in nodes_of(group.body, Transfer)}
        for name, transfer in copies.items():
            if name == WORKSPACE or (group.kind == "cube" and name not in ("a", "b")):
                continue
            if group.nest is program.nest:
                yield from _of_blocks(matmul, chip, candidates, group, transfer)
            elif group.nest:
                for tile in tile_windows(chip, group.nest, transfer):
                    batch, row = divmod(tile.start[0], matmul.m)
                    start, extent = (batch, row, tile.start[1], 0), (1, *tile.extent, matmul.k)
                    yield tile._replace(start=start, extent=extent)


def _of_blocks(
    matmul: Product,
    chip: Chip,
    candidates: Candidates,
    group: CoreGroup,
    transfer: Transfer,
) -> Iterator[TileWindow]:
    """The full block or tile, and those at the edges."""
    tiles = {dim.axis: int(dim.tile) * dim.per for dim in transfer.dims if dim.piece is not None}
    blocks = (1, *candidates.base[:K], candidates.step_k[1] * candidates.base[K - 1])
    shared_axis = M if transfer.operand not in ("b", "b_scale") else K - matmul.transpose_b
    spans = []
    for axis, (size, item) in enumerate(zip(candidates.view, candidates.tile, strict=True)):
        if axis not in tiles:
            spans.append([(0, int(min(blocks[axis], item)))])
            continue
        cuts = [_every(int(item)), _every(tiles[axis])]
        if group.kind == "vector":
            parts = group.cores_per_tile if axis == shared_axis else 1
            cuts[1:1] = [_every(int(blocks[axis])), _in(parts)]
        groups = listed_groups(matmul) if axis == M else []
        spans.append(_spans(groups or [(0, size)], cuts))
    for corner in itertools.product(*spans):
        start, extent = zip(*corner, strict=True)
        yield TileWindow(transfer, start, extent, window_at(chip, transfer, start, extent))


def _every(step: int) -> _Cut:
    return lambda _: step


def _in(parts: int) -> _Cut:
    return lambda length: ceil_div(length, parts)


def listed_groups(matmul: Product) -> list[_Span]:
    """The first group of the largest size, and the first group of a few other sizes."""
    sizes, starts = matmul.groups(), dict[int, int]()
    for start, size in zip(itertools.accumulate(sizes, initial=0), sizes, strict=False):
        starts.setdefault(size, start)
    chosen = dict.fromkeys([*sorted(starts)[-1:], *starts])
    return [(starts[size], size) for size in chosen][:MAX_LISTED_GROUPS]


def _spans(spans: list[_Span], cuts: Sequence[_Cut]) -> list[_Span]:
    """Split the spans with each of `cuts` in turn, and return the first piece of each extent."""
    for cut in cuts:
        starts: dict[int, int] = {}
        for origin, length in spans:
            step = cut(length)
            for start in (0, (length - 1) // step * step):
                starts.setdefault(min(step, length - start), origin + start)
        spans = [(start, extent) for extent, start in starts.items()]
    return spans
