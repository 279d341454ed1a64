"""The planner's entry: a window goes in, and a plan with its source text comes out."""

from __future__ import annotations

from collections.abc import Sequence

from cost_model.chips import Chip
from cost_model.copies.plan import CopyPlan, Source
from cost_model.copies.planner.choice import ChosenCopy, choose
from cost_model.copies.planner.route import Route
from cost_model.copies.source.asc_stl import asc_stl_source
from cost_model.copies.source.ascend_c import ascend_c_source
from cost_model.copies.source.tik import tik_source
from cost_model.copies.window import Window


def plan_window(chip: Chip, window: Window) -> CopyPlan:
    """Legal calls that move exactly `window`. Raises InputError if the chip has none."""
    return plan_of([choose(Route(chip, window))])


def plan_of(chunks: Sequence[ChosenCopy]) -> CopyPlan:
    """The plan of the first chunk, with source text for them all."""
    first = chunks[0]
    window, candidate = first.route.window, first.candidate
    return CopyPlan(
        src=window.src,
        dst=window.dst,
        dtype=window.dtype,
        local_strides=first.local_strides,
        local_bytes=max(chunk.local_bytes for chunk in chunks),
        local_tail_offset_bytes=candidate.tail_offset_bytes,
        prefill_value=window.pad_value if candidate.needs_prefill else None,
        calls=candidate.calls,
        why=candidate.why,
        source=Source(
            ascend_c=ascend_c_source(chunks), tik=tik_source(chunks), asc_stl=asc_stl_source(chunks)
        ),
    )
