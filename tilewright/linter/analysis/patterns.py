"""Patterns of copies that cost time. Each looks at one core, as the cores run side by side."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.isa import apis
from cost_model.pricing import copy_time_us
from tilewright.reader import Copy, CoreRun, Launch, Reach, Region

FEWEST_REPEATS = 4
"""Fewer calls than this make no pattern."""


class Series(NamedTuple):
    """Copies from one call site that follow each other at fixed steps."""

    first: Copy
    calls: int
    gm_step: int
    local_step: int


def busiest(launch: Launch) -> CoreRun:
    return max(launch.runs, key=moved_bytes)


def moved_bytes(run: CoreRun) -> int:
    return sum(copy.moved_bytes * copy.times for copy in run.copies if copy.gm_side)


def sites(launch: Launch) -> Iterator[list[Copy]]:
    """The busiest core's well-formed GM copies, by call site."""
    for copies in busiest(launch).by_site.values():
        sound = [c for c in copies if c.descriptor and not c.descriptor.violations]
        if sound := [copy for copy in sound if copy.doubt.reach <= Reach.DATA]:
            yield sound


def calls_in(copies: list[Copy]) -> int:
    return sum(copy.times for copy in copies)


def time_us(chip: Chip, like: Copy, calls: int, bursts: int, total_bytes: int) -> float:
    assert like.descriptor
    call = like.descriptor.call
    return copy_time_us(
        chip, src=call.src, dst=call.dst, calls=calls, bursts=bursts, moved_bytes=total_bytes
    )


def mergeable(copies: list[Copy]) -> Series | None:
    """Single bursts into or out of one buffer, back to back, that one strided call could make."""
    for _, group in itertools.groupby(copies, lambda c: (c.batch, c.local.region, c.descriptor)):
        batch = list(group)
        first = batch[0]
        if calls_in(batch) < FEWEST_REPEATS or len(batch) < 3 or not _is_one_burst(first):
            continue
        steps = {_step(a, b) for a, b in itertools.pairwise(batch[:FEWEST_REPEATS]) if a.times == 1}
        step = steps.pop() if len(steps) == 1 else None
        if step and min(step) >= first.moved_bytes and step[1] % 32 == 0:
            return Series(first, calls_in(batch), *step)
    return None


def _is_one_burst(copy: Copy) -> bool:
    plain = (apis.COUNT, apis.BLOCKS, apis.PAD, apis.PAD_NARROW)
    return bool(
        copy.descriptor
        and copy.footprint
        and copy.footprint.bursts == 1
        and copy.descriptor.call.api.name in plain
    )


def _step(a: Copy, b: Copy) -> tuple[int, int] | None:
    if (
        a.gm.offset is None
        or b.gm.offset is None
        or a.local.offset is None
        or b.local.offset is None
    ):
        return None
    return b.gm.offset - a.gm.offset, b.local.offset - a.local.offset


def advances(copies: list[Copy]) -> bool:
    """Whether the site walks through GM, rather than gathering or reading one place again."""
    return len({copy.gm.offset for copy in copies} - {None}) > 1


def single_buffered(launch: Launch) -> dict[Region, list[Copy]]:
    """By buffer: the copies of a site that refills, or drains, one place tile after tile."""
    places: dict[object, set[object]] = {}
    for copy in busiest(launch).copies:
        places.setdefault((copy.gm.region.root, copy.gm_side), set()).add(copy.local.region)
    found: dict[Region, list[Copy]] = {}
    for copies in sites(launch):
        first = copies[0]
        region = first.local.region
        if region.memory != "ub" or region.buffers > 1 or not region.size or not region.origin:
            continue
        if len(places[first.gm.region.root, first.gm_side]) > 1:
            continue  # Ping-pong by hand.
        refills = [copy for copy in copies if copy.local.offset == first.local.offset]
        is_split = len({(c.local.offset) for c in copies}) > len(
            {c.local.offset for c in copies if c.batch == first.batch}
        )
        if len(refills) > 1 and not is_split and (advances(refills) or first.gm.offset is None):
            found.setdefault(region, []).extend(refills)
    return found
