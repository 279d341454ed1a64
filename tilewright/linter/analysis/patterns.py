"""Patterns of copies that cost time. Each looks at one core, because the cores run in parallel."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from cost_model.dtypes import BLOCK_BYTES
from cost_model.isa import apis
from cost_model.program import Buffer
from tilewright.reader import CoreRun, Launch, Reach, ReadCompute, ReadCopy, ReadSync, Site

FEWEST_REPEATS = 4
"""Fewer calls than this make no pattern."""


class Series(NamedTuple):
    """Copies from one call site that follow each other at fixed steps."""

    first: ReadCopy
    calls: int
    gm_step: int
    local_step: int


def busiest(launch: Launch) -> CoreRun:
    return max(launch.kinds, key=moved_bytes)


def moved_bytes(run: CoreRun) -> int:
    return sum(copy.moved_bytes * copy.times for copy in run.copies if copy.gm_side)


def sites(launch: Launch) -> Iterator[list[ReadCopy]]:
    """The busiest core's well-formed GM copies, by call site."""
    for copies in busiest(launch).by_site.values():
        sound = [c for c in copies if c.descriptor and not c.descriptor.violations]
        if sound := [copy for copy in sound if copy.doubt.reach <= Reach.DATA]:
            yield sound


def calls_in(copies: list[ReadCopy]) -> int:
    return sum(copy.times for copy in copies)


def mergeable(copies: list[ReadCopy]) -> Series | None:
    """Find consecutive single bursts into or out of one buffer, which one strided call could
    replace.
    """
    for _, group in itertools.groupby(copies, lambda c: (c.batch, c.local.buffer, c.descriptor)):
        batch = list(group)
        first = batch[0]
        if calls_in(batch) < FEWEST_REPEATS or len(batch) < 3 or not _is_one_burst(first):
            continue
        steps = {_step(a, b) for a, b in itertools.pairwise(batch[:FEWEST_REPEATS]) if a.times == 1}
        step = steps.pop() if len(steps) == 1 else None
        if step and min(step) >= first.moved_bytes and step[1] % BLOCK_BYTES == 0:
            return Series(first, calls_in(batch), *step)
    return None


def _is_one_burst(copy: ReadCopy) -> bool:
    return bool(
        copy.descriptor
        and copy.footprint
        and copy.footprint.bursts == 1
        and copy.descriptor.call.api.name in apis.BURSTS
    )


def _step(a: ReadCopy, b: ReadCopy) -> tuple[int, int] | None:
    gm, next_gm, local, next_local = (p.address for p in (a.gm, b.gm, a.local, b.local))
    if gm is None or next_gm is None or local is None or next_local is None:
        return None
    return next_gm - gm, next_local - local


def site_of(copy: ReadCopy) -> Site:
    return copy.site, copy.gm.buffer.name


def advances(copies: list[ReadCopy]) -> bool:
    """Whether the call site moves steadily through GM, instead of gathering or reading one place
    again.
    """
    return len({copy.gm.address for copy in copies} - {None}) > 1


def single_buffered(launch: Launch) -> dict[Buffer, list[ReadCopy]]:
    """For each buffer, return the copies of a call site that loads or stores one tile after another
    at the same place.
    """
    places: dict[object, set[object]] = {}
    for copy in busiest(launch).copies:
        places.setdefault((copy.gm.buffer.name, copy.gm_side), set()).add(copy.local.buffer)
    found: dict[Buffer, list[ReadCopy]] = {}
    for copies in sites(launch):
        first = copies[0]
        buffer = first.local.buffer
        if buffer.memory != "ub" or buffer.sets > 1 or not buffer.size_bytes or not buffer.position:
            continue
        if len(places[first.gm.buffer.name, first.gm_side]) > 1:
            continue  # The kernel implements double buffering itself.
        if first.local.address is None:
            continue  # Each copy may fill another part.
        refills = [copy for copy in copies if copy.local.address == first.local.address]
        is_split = len({(c.local.address) for c in copies}) > len(
            {c.local.address for c in copies if c.batch == first.batch}
        )
        if first.gm_side == "dst" and not _is_rewritten(busiest(launch), refills):
            continue  # It is filled once, as with zeros, and stored many times.
        if len(refills) > 1 and not is_split and (advances(refills) or first.gm.address is None):
            found.setdefault(buffer, []).extend(refills)
    return found


def _is_rewritten(run: CoreRun, stores: list[ReadCopy]) -> bool:
    """Whether anything may write the buffer between the first of these stores and the last."""
    buffer = stores[0].local.buffer
    for call in run.calls[run.calls.index(stores[0]) : run.calls.index(stores[-1])]:
        if isinstance(call, ReadCopy) and call.dst.buffer == buffer:
            return True
        if isinstance(call, ReadCompute) and any(o.place.buffer == buffer for o in call.operands):
            return True
        if isinstance(call, ReadSync) and call.queue == buffer:
            return True
    return False
