"""Why an attention tiling is as it is, in sentences."""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.numeric import always
from cost_model.workloads.attention.blocks import Blocks
from cost_model.workloads.attention.definition import HEAD, KEY, QUERY
from cost_model.workloads.attention.lowering import workspace_bytes

LIBRARY_NOTE = (
    "The time includes the fixed costs and the waits of the vendor's attention kernels, to which "
    "it is fitted. A kernel of your own may have smaller or larger ones."
)


def _counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (round(count) != 1)}"


def tiling_notes(blocks: Blocks) -> Iterator[str]:
    """For a single candidate."""
    attention, nest = blocks.attention, blocks.nest
    heads, queries = int(nest.tile[HEAD]), int(nest.tile[QUERY])
    reads = int(nest.counts[HEAD] * nest.counts[QUERY])
    yield (
        f"A block has {_counted(heads * queries, 'row')}: {_counted(queries, 'token')} of "
        f"{_counted(heads, 'head')}. K and V of each KV head are read by "
        f"{_counted(reads, 'block')}, and the busiest core "
        f"takes {float(nest.busiest_units.tiles):,.0f} of all {int(nest.units):,} blocks."
    )
    if blocks.is_split:
        yield (
            f"The keys of each block are split across {nest.reduce_splits} cores, so that more "
            "cores have work. The vector cores merge the partial outputs after a barrier."
        )
    if nest.triangle and nest.live_share < 1:
        yield (
            f"The causal mask skips {1 - nest.live_share:.0%} of the tiles. Deal long and short "
            "blocks of queries to each core in turn; the time assumes this."
        )
    yield _hand_over(blocks)
    if attention.shares_kv:
        yield f"V is the first {attention.value_dim} columns of K, and is read again from L2."
    if rope := attention.parts.get("_rope"):
        yield (
            f"The last {rope} columns of Q and of K are tensors of their own, q_rope and k_rope, "
            "as in the vendor's operators. That keeps the rows of K on the grid of L2 lines."
        )
    if page := attention.page_size:
        yield (
            f"K and V are copied a page of {page} keys at a time, or less. Add the page's address "
            "from the block table to the offset of each listed copy."
        )
        if nest.counts[KEY] > 1 and nest.tile[KEY] % page and page % nest.tile[KEY]:
            yield f"block_kv is no multiple of the page size {page}, so some copies are cut in two."
    if heads > 1 and queries > 1:
        yield "If a listed copy of Q has only some of a block's rows, repeat it for the rest."


def _hand_over(blocks: Blocks) -> str:
    size = int(workspace_bytes(blocks))
    needs = f" The workspace takes {size:,} B." if size else ""
    if blocks.is_direct:
        return f"The scores go directly from L0C to UB, and the weights from UB to L1.{needs}"
    spilled = " The running output is too large for UB, and stays there too." * always(
        blocks.spills
    )
    return (
        "Scores, weights and products go through a workspace in GM, which stays in L2. A vector "
        f"core takes {_counted(int(blocks.strip_rows(blocks.keys)), 'row')} of scores at a time."
        f"{spilled}{needs}"
    )
