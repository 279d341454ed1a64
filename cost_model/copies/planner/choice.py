"""Pick a window's local layout, and the cheapest legal calls for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cost_model.copies.plan import totals_of
from cost_model.copies.planner import refusals
from cost_model.copies.planner.layouts import layouts, local_bytes
from cost_model.copies.planner.nz import nz_bytes, nz_candidates
from cost_model.copies.planner.route import CopyOption, Route
from cost_model.copies.planner.strided import strided_candidates
from cost_model.isa import capacity_bytes
from cost_model.pricing import copy_time_us

_NEAR_TIE = 1.02


@dataclass(frozen=True)
class ChosenCopy:
    route: Route
    local_strides: tuple[int, ...] | None
    local_bytes: int
    candidate: CopyOption


def choose(route: Route) -> ChosenCopy:
    """Raises InputError with the reason when the chip cannot move the window."""
    refusals.check_window(route)
    window, too_large = route.window, []
    for strides, size, candidates in _options(route):
        if size > capacity_bytes(route.chip, window.local):
            too_large.append(size)
        elif plainest := next(candidates, None):
            # A caller that fixes the layout has predicted the time of the plain form, and must get
            # that form.
            is_pinned = (window.local_strides or window.nz_c0_stride) and not window.is_padded
            best = plainest if is_pinned else _cheapest(route, [plainest, *candidates], size)
            return ChosenCopy(route, strides, size, best)
    if too_large:
        raise refusals.too_large(route.chip, window, min(too_large))
    raise refusals.no_legal_call(route)


def _options(route: Route) -> Iterator[tuple[tuple[int, ...] | None, int, Iterator[CopyOption]]]:
    if route.window.layout == "nz":
        yield None, nz_bytes(route.window), nz_candidates(route)
    else:
        for strides in layouts(route):
            yield strides, local_bytes(route.window, strides), strided_candidates(route, strides)


def _cheapest(route: Route, candidates: list[CopyOption], buffer_bytes: int) -> CopyOption:
    if len(candidates) == 1:
        return candidates[0]
    times_us = [_time_us(route, candidate, buffer_bytes) for candidate in candidates]
    # Among equally fast plans, take the one with the fewest calls, and then the first.
    tied = [i for i, time_us in enumerate(times_us) if time_us <= _NEAR_TIE * min(times_us)]
    best = min(tied, key=lambda i: sum(call.issues for call in candidates[i].calls))
    others = ", ".join(
        f"{time_us:.3g} us with {candidate.calls[0].api}"
        for index, (candidate, time_us) in enumerate(zip(candidates, times_us, strict=True))
        if index != best
    )
    verdict = f"The model predicts {times_us[best]:.3g} us for it, against {others}."
    return replace(candidates[best], why=f"{candidates[best].why} {verdict}")


def _time_us(route: Route, candidate: CopyOption, buffer_bytes: int) -> float:
    """A prefill is priced as one more copy of the whole buffer, which the rest must wait for."""
    chip, window = route.chip, route.window
    stages = [tuple(totals_of(chip, window.dtype, window.src, window.dst, candidate.calls))]
    stages += [(1, 1, buffer_bytes)] * candidate.needs_prefill
    return sum(
        copy_time_us(
            chip, src=window.src, dst=window.dst, calls=calls, bursts=bursts, moved_bytes=moved
        )
        for calls, bursts, moved in stages
    )
