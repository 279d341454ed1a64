"""How full the local memories get."""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.isa import ALIGNMENT_BYTES, capacity_bytes
from tilewright.linter.analysis.problems import Problem
from tilewright.reader import Allocation, CoreRun, Launch, Reach, Vector

_SCRATCH_USERS = frozenset(
    {"Select", "AddDeqRelu", "Digamma", "Lgamma", "Power", "Sign", "LayerNorm", "DropOut"}
    | {"SelectWithBytesMask"}
)
"""On 2201, the calls that keep data in the reserved top of UB."""
_MOST_ITEMS = 8


def fullest_ub(run: CoreRun) -> tuple[int, list[Allocation]]:
    """The most UB in use at once, and what holds it: the pipe's buffers and hand-placed tensors."""
    in_ub = [
        e for e in run.events if isinstance(e, Allocation) and e.memory == "ub" and not e.in_pool
    ]
    piped = [each for each in in_ub if not each.by_hand]
    peak = max(piped, key=lambda each: (each.end, len(each.live)), default=None)
    placed = {(each.span, each.address): each for each in in_ub if each.by_hand}
    items = [*(peak.live if peak else ()), *placed.values()]
    return max((each.end for each in in_ub), default=0), items


def overflows(launch: Launch) -> Iterator[Problem]:
    """At the allocation that first crosses the limit, with all that is live at the worst."""
    for run in launch.runs:
        allocations = [
            e for e in run.events if isinstance(e, Allocation) and e.memory in ALIGNMENT_BYTES
        ]
        crossed: set[Allocation] = set()
        for each in allocations:
            limit, holder = _limit(launch, run, each)
            if limit is None or each.end <= limit:
                continue
            if crossed.isdisjoint(each.live):
                yield _too_much(each, _worst(each, allocations), limit, holder)
            crossed.add(each)


def in_reserve(launch: Launch) -> Iterator[Problem]:
    usable = launch.chip.arch.ub_usable_bytes
    for run in launch.runs:
        used, items = fullest_ub(run)
        first = next((item for item in items if item.end > usable), None)
        if first and used <= (_limit(launch, run, first)[0] or 0):
            worst = max(items, key=lambda item: item.end)
            yield _too_much(first, worst, usable, "UB, less its reserve,")


def _limit(launch: Launch, run: CoreRun, allocation: Allocation) -> tuple[int | None, str]:
    arch = launch.chip.arch
    if allocation.in_pool:
        return allocation.in_pool.size, f"the pool `{allocation.in_pool.root}`"
    limit = capacity_bytes(launch.chip, allocation.memory)
    if allocation.memory != "ub" or not arch.ub_scratch_start_bytes < allocation.end <= limit:
        return limit, allocation.memory.upper()
    # An arena, or a tensor placed by hand, is often declared over all that is left and not filled.
    is_arena = not allocation.buffers_origin and (allocation.buffer_bytes or 0) * 4 > limit * 3
    if arch.id == "2201" and not (allocation.by_hand or is_arena):
        for event in run.events:
            if (
                isinstance(event, Vector)
                and event.api in _SCRATCH_USERS
                and event.doubt.reach <= Reach.LIKELY
            ):
                return arch.ub_scratch_start_bytes, f"UB, below the scratch area of {event.api},"
        if launch.fused:
            return arch.ub_fused_bytes, "UB, in a fused kernel,"
    return limit, "UB"


def _worst(first: Allocation, allocations: list[Allocation]) -> Allocation:
    return max(
        (each for each in allocations if first in each.live),
        key=lambda each: each.end,
        default=first,
    )


def _too_much(first: Allocation, worst: Allocation, limit: int, holder: str) -> Problem:
    if worst.by_hand:
        sums = f"`{worst.name or 'a tensor'}` of {worst.buffer_bytes} B ends at byte {worst.end}"
    else:
        sized = [each for each in worst.live if each.buffers and each.buffer_bytes]
        sized.sort(key=lambda each: -(each.buffers or 0) * (each.buffer_bytes or 0))
        terms = [f"{each.name} {each.buffers} x {each.buffer_bytes}" for each in sized]
        terms[_MOST_ITEMS:] = [f"{len(terms) - _MOST_ITEMS} more"] if terms[_MOST_ITEMS:] else []
        sums = f"the buffers take {worst.end} B ({' + '.join(terms)})"
    advice = f"Free {worst.end - limit} B, or scale every buffer to {limit * 100 // worst.end}%."
    return Problem(first.span, first.doubt, f"{sums}, and {holder} has {limit} B", advice)
