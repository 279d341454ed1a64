"""The time in which all pipes of a core stand still. It is part of the term `overlap`."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.numeric import Num
from cost_model.program import Stalls


def stall_us(chip: Chip, stalls: Stalls) -> Num:
    costs = chip.costs
    return (
        stalls.tasks * costs.attention_task_us
        + stalls.rows * costs.attention_row_us
        + stalls.masked_queries * costs.attention_mask_us
        + stalls.blocks * costs.attention_block_us
        + stalls.wide_products * costs.attention_wide_head_us
    )
