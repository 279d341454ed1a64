"""Copy rows whose length is not a multiple of 32 B, on a path that can copy only whole blocks."""

from __future__ import annotations

from dataclasses import replace

from cost_model.copies.planner.bursts import Bursts, plan_bursts
from cost_model.copies.planner.route import CopyOption, Route
from cost_model.copies.sweeps import Grid
from cost_model.dtypes import BLOCK_BYTES, in_whole_blocks
from cost_model.errors import InputError


def plan_ragged_bursts(route: Route, bursts: Bursts) -> CopyOption | None:
    window = route.window
    lacks = f"{route.chip.title} has no DataCopyPad from {window.src} to {window.dst}"
    # A tail has its own block at the end of each local row, so merged rows cannot have one.
    row_bytes = window.extent[-1] * window.element_bytes
    if bursts.length == row_bytes > BLOCK_BYTES:
        return _roll_back(route, bursts, lacks)
    if window.is_load:
        return _round_up(route, bursts, lacks)
    if bursts.length > row_bytes > BLOCK_BYTES:
        return None
    raise InputError(
        "extent",
        f"{lacks}, so it stores at least 32 B, and a row of {min(bursts.length, row_bytes)} B "
        "would overwrite its neighbours. Store dense rows of at least "
        f"{BLOCK_BYTES // window.element_bytes} elements: merge contiguous axes into one, or "
        "load the neighbours too and store them back",
    )


def _roll_back(route: Route, bursts: Bursts, lacks: str) -> CopyOption | None:
    whole = bursts.length // BLOCK_BYTES * BLOCK_BYTES
    last_block = replace(
        bursts,
        gm_start=bursts.gm_start + bursts.length - BLOCK_BYTES,
        local_start=bursts.local_start + whole,
        length=BLOCK_BYTES,
    )
    body, tail = plan_bursts(route, replace(bursts, length=whole)), plan_bursts(route, last_block)
    if not (body and tail):
        return None
    is_store = not route.window.is_load
    first = tail.calls[0].model_copy(update={"barrier_before": is_store})
    why = (
        f"{lacks}, so the tail is copied as a whole block that starts earlier: the last 32 B of "
        f"each {bursts.length} B row are at byte {whole} of its local row, and repeat the "
        f"previous {whole + BLOCK_BYTES - bursts.length} "
        f"B.{' The two stores overlap, so there is a barrier between them.' * is_store}"
    )
    return CopyOption((*body.calls, first, *tail.calls[1:]), f"{body.why} {why}", whole)


def _round_up(route: Route, bursts: Bursts, lacks: str) -> CopyOption | None:
    length = in_whole_blocks(bursts.length)
    if not (found := plan_bursts(route, replace(bursts, length=length))):
        return None
    why = f"{lacks}, so each burst also reads the {length - bursts.length} B that follow it."
    steps = tuple((axis.count, axis.src_step) for axis in (*route.chunk_loops, *bursts.axes))
    end, tensor_bytes = Grid(bursts.gm_start, steps).span(length).end, route.window.tensor_bytes
    if tensor_bytes is not None and end > tensor_bytes:
        why += (
            f" The last burst reads {end - tensor_bytes} B past the end of the tensor: allocate "
            f"{end} B for the tensor."
        )
    return replace(found, why=f"{found.why} {why}")
