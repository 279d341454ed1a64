"""The program of attention: the two sides, their hand-over, and the merge of a split.

One unit of work is a block of queries with all its keys. Its blocks of keys are the tiles.
"""

from __future__ import annotations

from dataclasses import replace

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.errors import InputError
from cost_model.numeric import Int, always
from cost_model.program import WORKSPACE, AxisNames, Buffer, CoreGroup, HandOver, Program, Stalls
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.attention.blocks import FLOAT_BYTES, Blocks
from cost_model.workloads.attention.cube_side import CubeSide
from cost_model.workloads.attention.definition import HEAD, KEY, QUERY, AttentionDefinition
from cost_model.workloads.attention.vector_side import VectorSide

_AXIS_NAMES = (
    AxisNames("BATCH", "ONE_SEQUENCE", "sequence", "sequences"),
    AxisNames("KV_HEADS", "ONE_KV_HEAD", "kvHead", "kvHeads"),
    AxisNames("GROUP", "BLOCK_HEADS", "head", "heads"),
    AxisNames("Q_LEN", "BLOCK_QUERIES", "query", "queries"),
    AxisNames("KV_LEN", "BLOCK_KV", "key", "keys"),
)
_ROW_STATISTICS = 2
"""A partial output also has the largest score and the sum of each row."""


def blocks_of(attention: AttentionDefinition, chip: Chip, candidates: Candidates) -> Blocks:
    staggered = candidates.core_order == "staggered"
    nest = layout.nest_of(candidates, (KEY,), staggered=staggered, axis_names=_AXIS_NAMES)
    if attention.is_masked:
        nest = replace(nest, triangle=(QUERY, KEY))
    return Blocks(attention, chip, nest, candidates.pipeline_depth)


def lower(attention: AttentionDefinition, chip: Chip, candidates: Candidates) -> Program:
    if attention.dtype not in chip.arch.cube_macs:
        known = ", ".join(chip.arch.cube_macs)
        raise InputError(
            "workload.dtype",
            f"the cube unit of {chip.title} supports {known}, not {attention.dtype}",
        )
    blocks = blocks_of(attention, chip, candidates)
    cube, vector, nest = CubeSide(blocks), VectorSide(blocks), blocks.nest
    cores = nest.cores * blocks.vector_cores
    turns = HandOver("round trip", blocks.depth)
    groups = [
        CoreGroup("cube", nest.cores, cube.body(), nest, stalls=_stalls(blocks)),
        CoreGroup("vector", cores, vector.body(), nest, turns, vector_work="softmax"),
    ]
    if blocks.is_split:
        rows, body = vector.merge(cores)
        groups.append(CoreGroup("vector", cores, body, rows, HandOver("after barrier")))
    by_keys = ("ub", "l1") if blocks.is_direct else ("ub",)
    return Program(
        groups=tuple(groups),
        buffers=(*cube.buffers, *vector.buffers),
        tensors=(Buffer(WORKSPACE, "temporary", "uint8", workspace_bytes(blocks), memory="gm"),),
        setups=("attention",),
        splits_reduction=blocks.is_split,
        sized_by=tuple(
            (memory, "block_kv" if memory in by_keys else "block_q")
            for memory in ("ub", "l1", "l0a", "l0b", "l0c")
        ),
    )


def _stalls(blocks: Blocks) -> Stalls:
    """The work for which the vendor's kernels need more time than their calls take.

    See `costs.toml`.
    """
    attention, nest = blocks.attention, blocks.nest
    tasks, tiles = nest.busiest_units.tiles, nest.busiest.tiles
    rows = attention.batch * attention.heads * attention.q_len * nest.busiest_units.share
    padding = blocks.rows / (nest.tile[HEAD] * nest.tile[QUERY])
    scores = attention.batch * attention.heads * attention.q_len * float(attention.kv_len)
    own = scores * padding * nest.live_share * nest.busiest.share
    products = own * (attention.head_dim + attention.value_dim)
    return Stalls(
        tasks=tasks,
        rows=rows,
        masked_queries=rows / nest.tile[HEAD] * attention.is_masked,
        blocks=tiles,
        wide_products=products / 1e6 * attention.is_wide,
    )


def workspace_bytes(blocks: Blocks) -> Int:
    """The slots of every core, if the hand-over needs GM, and the partial outputs of a split."""
    attention, nest = blocks.attention, blocks.nest
    total: Int = 0
    if not blocks.is_direct:
        scores = blocks.keys * (FLOAT_BYTES + size_of(attention.dtype))
        output = blocks.values * FLOAT_BYTES
        row = blocks.depth * (scores + output) + output * always(blocks.spills)
        total = nest.cores * blocks.rows * row
    if blocks.is_split:
        rows = attention.batch * attention.heads * attention.q_len * nest.reduce_splits
        total = total + rows * (blocks.values + _ROW_STATISTICS) * FLOAT_BYTES
    return total
