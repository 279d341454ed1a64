"""Check the use of the local memories, with the same limits as for a tiling."""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.isa import ALIGNMENT_BYTES, capacity_bytes
from cost_model.passes import scratch_start_bytes, usable_bytes
from tilewright.linter.analysis.problems import Problem
from tilewright.reader import CoreRun, Launch, Reach, ReadAllocate, ReadCompute

_MOST_ITEMS = 8


def fullest_ub(run: CoreRun) -> tuple[int, list[ReadAllocate]]:
    """Return the peak use of UB, and its allocations: the buffers of the TPipe, and tensors at
    fixed addresses.
    """
    in_ub = [each for each in run.allocations if each.buffer.memory == "ub" and not each.pool]
    piped = [each for each in in_ub if not each.by_hand]
    peak = max(piped, key=lambda each: (each.end, len(each.live)), default=None)
    placed = {(each.position, each.buffer.start): each for each in in_ub if each.by_hand}
    items = [*(peak.live if peak else ()), *placed.values()]
    return max((each.end for each in in_ub), default=0), items


def overflows(launch: Launch) -> Iterator[Problem]:
    """Report the first allocation that crosses a limit, with all buffers that are live at
    the peak.
    """
    for run in launch.kinds:
        allocations = [each for each in run.allocations if each.buffer.memory in ALIGNMENT_BYTES]
        crossed: set[ReadAllocate] = set()
        for each in allocations:
            limit, holder = _limit(launch, run, each)
            if limit is None or each.end <= limit:
                continue
            if crossed.isdisjoint(each.live):
                yield _too_much(each, _worst(each, allocations), limit, holder)
            crossed.add(each)


def in_reserve(launch: Launch) -> Iterator[Problem]:
    usable = usable_bytes(launch.chip, "ub")
    for run in launch.kinds:
        used, items = fullest_ub(run)
        first = next((item for item in items if item.end > usable), None)
        if first and used <= (_limit(launch, run, first)[0] or 0):
            worst = max(items, key=lambda item: item.end)
            problem = _too_much(first, worst, usable, "UB without its reserved part")
            if user := _user_of_reserve(launch, run):
                yield problem._replace(message=f"{problem.message}; {user} may use that part")
            else:
                advice = (
                    "No call in this kernel is known to use the reserved part, so no change is "
                    "needed."
                )
                yield problem._replace(severity="note", help=advice)


def _user_of_reserve(launch: Launch, run: CoreRun) -> str | None:
    """The name of a call that may write where the buffers are."""
    used, _ = fullest_ub(run)
    for call in run.vectors:
        if (scratch_start_bytes(launch.chip, call.api) or used) < used:
            return call.api.name
    arch = launch.chip.arch
    if "nd2nz_uses_reserved_ub" in arch.copies.traits and used > arch.ub_scratch_start_bytes:
        return next((copy.api for copy in run.copies if "Nd2Nz" in copy.api), None)
    return None


def _writes_scratch(call: ReadCompute) -> bool:
    """Whether the vendor's headers show that this form of the call writes to reserved UB."""
    words = {"", *(each.word for each in call.accesses)}
    return call.api.reserved_ub == "written" and call.api.reserved_ub_word in words


def _limit(launch: Launch, run: CoreRun, allocation: ReadAllocate) -> tuple[int | None, str]:
    arch, buffer = launch.chip.arch, allocation.buffer
    if pool := allocation.pool:
        return int(pool.size_bytes) if pool.is_sized else None, f"the pool `{pool.name}`"
    limit = capacity_bytes(launch.chip, buffer.memory)
    if buffer.memory != "ub" or not arch.ub_scratch_start_bytes < allocation.end <= limit:
        return limit, buffer.memory.upper()
    # One large buffer, or a tensor at a fixed address, is often declared over all free UB but not
    # filled.
    is_arena = not allocation.count_origin and buffer.size_bytes * 4 > limit * 3
    if allocation.by_hand or is_arena or launch.chip.has("vector_stack"):
        return limit, "UB"
    start = arch.ub_scratch_start_bytes
    for call in run.vectors:
        if _writes_scratch(call) and call.doubt.reach <= Reach.LIKELY:
            if launch.binding and not _touches_from(run, start):
                break
            return start, f"the part of UB below the scratch area of {call.api.name}"
    return (arch.ub_fused_bytes, "UB in a fused kernel") if launch.fused else (limit, "UB")


def _touches_from(run: CoreRun, address: int) -> bool:
    """Whether a call is seen to use UB at or above this address, in any buffer of a queue."""
    uses = [
        (place, getattr(copy.footprint, side).end)
        for copy in run.copies
        for side, place in (("src", copy.src), ("dst", copy.dst))
        if copy.footprint
    ]
    for call in run.vectors:
        uses += (
            (each.place, end or 1) for each, end in zip(call.operands, call.extents, strict=True)
        )
    return any(
        (place.address or 0) + (place.buffer.sets - 1) * int(place.buffer.size_bytes) + end
        > address
        for place, end in uses
        if place.buffer.memory == "ub"
    )


def _worst(first: ReadAllocate, allocations: list[ReadAllocate]) -> ReadAllocate:
    later = (each for each in allocations if first in each.live)
    return max(later, key=lambda each: each.end, default=first)


def _too_much(first: ReadAllocate, worst: ReadAllocate, limit: int, holder: str) -> Problem:
    if worst.by_hand:
        sums = f"`{worst.buffer.name}` of {worst.total_bytes} B ends at byte {worst.end}"
    else:
        sized = sorted((e for e in worst.live if e.total_bytes), key=lambda e: -e.total_bytes)
        terms = [f"{each.buffer.name} {each.count} x {each.buffer.size_bytes}" for each in sized]
        terms[_MOST_ITEMS:] = [f"{len(terms) - _MOST_ITEMS} more"] if terms[_MOST_ITEMS:] else []
        sums = f"the buffers take {worst.end} B ({' + '.join(terms)})"
    advice = (
        f"Free {worst.end - limit} B, or reduce every buffer to {limit * 100 // worst.end}% of "
        "its size."
    )
    return Problem(first.position, first.doubt, f"{sums}, and {holder} has {limit} B", advice)
