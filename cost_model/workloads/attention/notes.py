"""Sentences that explain an attention tiling."""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.numeric import always
from cost_model.workloads.attention.blocks import Blocks
from cost_model.workloads.attention.definition import HEAD, KEY, QUERY
from cost_model.workloads.attention.lowering import workspace_bytes

LIBRARY_NOTE = (
    "The time includes the fixed costs and the waits of the vendor's attention kernels, to "
    "which the model is fitted. In your own kernel, they may be smaller or larger."
)


def _counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (round(count) != 1)}"


def tiling_notes(blocks: Blocks) -> Iterator[str]:
    """The notes on the tiling of a single candidate."""
    attention, nest = blocks.attention, blocks.nest
    heads, queries = int(nest.tile[HEAD]), int(nest.tile[QUERY])
    reads = int(nest.counts[HEAD] * nest.counts[QUERY])
    yield (
        f"A block has {_counted(heads * queries, 'row')}: {_counted(queries, 'token')} of "
        f"{_counted(heads, 'head')}. K and V of each KV head are read by "
        f"{_counted(reads, 'block')}, and the busiest core processes "
        f"{float(nest.busiest_units.tiles):,.0f} of all {int(nest.units):,} blocks."
    )
    if blocks.is_split:
        yield (
            f"The keys of each block are split across {nest.reduce_splits} cores, so that more "
            "cores have work. The vector cores merge the partial outputs after a barrier."
        )
    if nest.triangle and nest.live_share < 1:
        yield (
            f"The causal mask skips {1 - nest.live_share:.0%} of the tiles. Give each core long "
            "and short blocks of queries alternately; the time assumes this."
        )
    yield _hand_over(blocks)
    if attention.shares_kv:
        yield f"V is the first {attention.value_dim} columns of K, and is read again from L2."
    if rope := attention.parts.get("_rope"):
        yield (
            f"The last {rope} columns of Q and of K are separate tensors, q_rope and k_rope, as "
            "in the vendor's operators. That keeps the rows of K aligned to L2 cache lines."
        )
    if page := attention.page_size:
        yield (
            f"Each copy of K and V moves at most one page of {page} keys. Add the page's address "
            "from the block table to the offset of each listed copy."
        )
        if nest.counts[KEY] > 1 and nest.tile[KEY] % page and page % nest.tile[KEY]:
            yield (
                f"block_kv is not a multiple of the page size {page}, so some copies are split "
                "in two."
            )
    if heads > 1 and queries > 1:
        yield "If a listed copy of Q has only some of a block's rows, repeat it for the rest."


def _hand_over(blocks: Blocks) -> str:
    size = int(workspace_bytes(blocks))
    needs = f" The workspace takes {size:,} B." if size else ""
    if blocks.is_direct:
        return f"The scores go directly from L0C to UB, and the weights from UB to L1.{needs}"
    spilled = (
        " The accumulated output is too large for UB, so it is kept in the workspace too."
        * always(blocks.spills)
    )
    return (
        "Scores, weights and products go through a workspace in GM, which stays in L2. A vector "
        f"core processes {_counted(int(blocks.strip_rows(blocks.keys)), 'row')} of scores at a "
        f"time.{spilled}{needs}"
    )
