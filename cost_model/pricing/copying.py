"""The time of a kernel's copies. It does not depend on the sets or the addresses of buffers."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Num, maximum, minimum, plus, scaled, smooth_max
from cost_model.passes import cores_of
from cost_model.pricing.effects import ALL_REAL, Effects
from cost_model.pricing.streams import Stream
from cost_model.pricing.terms import address_conflicts, alignment, gm_bandwidth, l2, overlap
from cost_model.pricing.traffic import Traffic
from cost_model.program import WORKSPACE


class Copies(NamedTuple):
    """The demand of a stream, or of all in one direction, on the busiest core and the memory."""

    core_us: Num
    queue_us: Num
    moved_bytes: Num
    first_bytes: Num
    floor_bytes: Num
    """The bytes that are first read. They count for less if they load faster than into UB."""
    missed_bytes: Num
    hbm_bytes: Num
    """The bytes that miss L2, and the unused bytes that are fetched with them."""
    partial_writes_us: Num

    def hit_rate(self) -> Num:
        return 1 - self.missed_bytes / maximum(self.moved_bytes, 1)


_NO_COPIES = Copies(*[0.0] * len(Copies._fields))


class GroupCopies(NamedTuple):
    """The copies of one group of cores. The times are those of its busiest core."""

    loads: Copies
    stores: Copies
    load_us: Num
    store_us: Num
    latency_us: Num
    fetch_us: Num
    """Partial results are fetched after a barrier, into one buffer, so nothing overlaps that."""
    streams_us: tuple[Num, ...]


class Copying(NamedTuple):
    """The copies of all groups."""

    groups: tuple[GroupCopies, ...]
    loads: Copies
    stores: Copies
    written_bytes: Num
    deferred_bytes: Num
    shared: overlap.Shared
    own_shared: tuple[overlap.Shared, ...]
    """With several groups, what each one alone asks of the shared memory."""


def copying_of(
    chip: Chip, traffic: Traffic, real: Effects = ALL_REAL, *, defers_writes: bool = True
) -> Copying:
    resident = l2.resident_share(chip, traffic)
    groups = tuple([_group(chip, each, resident, real) for each in traffic.groups])
    loads = _total([each.loads for each in groups])
    stores = _total([each.stores for each in groups])
    written = sum([stream.unique_bytes for stream in traffic.all_stores])
    cached = loads.missed_bytes
    if traffic.l2_bypass:
        cached = sum([stream.unique_bytes for stream in traffic.all_loads if stream.keeps_l2])
    deferred = l2.deferred_bytes(chip, written, cached) if defers_writes else 0.0
    shared = _shared(chip, loads, stores, written - deferred)
    own_shared = []
    for group, own in zip(traffic.groups, groups, strict=True) if traffic.partners else ():
        # Each group pays for its own share of the output that leaves L2.
        evicted = sum(each.unique_bytes for each in group.stores)
        evicted = scaled(evicted, 1 - deferred / maximum(written, 1))
        own_shared.append(_shared(chip, own.loads, own.stores, evicted))
    return Copying(groups, loads, stores, written, deferred, shared, tuple(own_shared))


def _total(parts: Sequence[Copies]) -> Copies:
    if len(parts) <= 1:
        return parts[0] if parts else _NO_COPIES
    return Copies(*[reduce(plus, values) for values in zip(*parts, strict=True)])


def _group(chip: Chip, traffic: Traffic, resident: Num, real: Effects) -> GroupCopies:
    costs = chip.costs
    each_load = list(_loads(chip, traffic, resident, real))
    each_store = [_store(chip, each, resident, real) for each in traffic.stores]
    loads, stores = _total(each_load), _total(each_store)
    fetch_us: Num = 0.0
    if not (traffic.partners or traffic.hand_over):
        pairs = zip(traffic.loads, each_load, strict=True)
        fetch_us = sum([copies.core_us for each, copies in pairs if each.operand == WORKSPACE])
    return GroupCopies(
        loads=loads,
        stores=stores,
        load_us=smooth_max(plus(loads.core_us, -fetch_us), loads.queue_us, costs.queue_sharpness),
        store_us=maximum(stores.core_us, stores.queue_us),
        latency_us=costs.latency_us + (1 - loads.hit_rate()) * costs.miss_latency_us,
        fetch_us=fetch_us,
        streams_us=tuple([each.core_us for each in (*each_load, *each_store)]),
    )


def _shared(chip: Chip, loads: Copies, stores: Copies, evicted_bytes: Num) -> overlap.Shared:
    hbm = gm_bandwidth.hbm_us(chip, plus(loads.hbm_bytes, stores.hbm_bytes), evicted_bytes)
    hits = gm_bandwidth.l2_us(chip, loads.moved_bytes - loads.missed_bytes)
    through_l2 = gm_bandwidth.l2_us(chip, loads.moved_bytes + stores.moved_bytes)
    return overlap.Shared(hbm, plus(maximum(hbm + hits, through_l2), stores.partial_writes_us))


def _loads(chip: Chip, traffic: Traffic, resident: Num, real: Effects) -> Iterator[Copies]:
    """Operands that are read in the same way are priced once."""
    written = {WORKSPACE, *[each.operand for each in traffic.stores]}
    at_work = traffic.cores / cores_of(chip, on_cube=traffic.on_cube)
    known: dict[Hashable, Copies] = {}
    read = set()
    for stream in traffic.loads:
        operand = stream.operand
        bypass = traffic.l2_bypass and not (operand in written or stream.keeps_l2)
        read_before = operand in read
        key = (operand == WORKSPACE, bypass, read_before, stream.key())
        if key not in known:
            misses = l2.misses(
                chip, stream, resident=resident, bypass=bypass, read_before=read_before
            )
            known[key] = _load(chip, stream, misses, at_work, real, bypass=bypass)
        read.add(operand)
        yield known[key]


def _load(
    chip: Chip, stream: Stream, misses: l2.Misses, at_work: Num, real: Effects, *, bypass: bool
) -> Copies:
    first, again = misses
    missed = plus(first, scaled(again, real.l2))
    skew = _skew(chip, stream, real)
    crowding = missed / stream.moved_bytes * at_work
    cycles = gm_bandwidth.engine_cycles(chip, stream, crowding=crowding, bypass=bypass)
    queue_us = address_conflicts.queue_us(chip, stream, skew.extra_lines)
    read_cost = gm_bandwidth.read_cost(chip, stream)
    return Copies(
        core_us=_core_us(chip, stream, plus(cycles, skew.core_cycles)),
        queue_us=scaled(queue_us, real.address_conflicts),
        moved_bytes=stream.moved_bytes,
        first_bytes=first,
        floor_bytes=scaled(first, minimum(read_cost, 1.0)),
        missed_bytes=missed,
        hbm_bytes=scaled(scaled(missed, _fetched_per_byte(chip, stream, skew, real)), read_cost),
        partial_writes_us=0.0,
    )


def _store(chip: Chip, stream: Stream, resident: Num, real: Effects) -> Copies:
    """An atomic store must first read what it adds to."""
    if stream.is_direct:
        core_us = _core_us(chip, stream, gm_bandwidth.engine_cycles(chip, stream))
        return _NO_COPIES._replace(core_us=core_us)
    skew = _skew(chip, stream, real)
    read = stream.unique_bytes * (1 - resident) if stream.atomic else 0.0
    return Copies(
        core_us=_core_us(chip, stream, gm_bandwidth.engine_cycles(chip, stream) + skew.core_cycles),
        queue_us=scaled(address_conflicts.atomic_queue_us(chip, stream), real.address_conflicts),
        moved_bytes=stream.moved_bytes,
        first_bytes=read,
        floor_bytes=read,
        missed_bytes=read,
        hbm_bytes=read * _fetched_per_byte(chip, stream, skew, real) if stream.atomic else 0.0,
        partial_writes_us=gm_bandwidth.partial_writes_us(chip, stream, skew.extra_lines),
    )


def _skew(chip: Chip, stream: Stream, real: Effects) -> alignment.Skew:
    skew = alignment.skew(chip, stream)
    return skew if real is ALL_REAL else alignment.Skew(*[scaled(n, real.alignment) for n in skew])


def _core_us(chip: Chip, stream: Stream, cycles: Num) -> Num:
    return cycles * stream.core_share / chip.cycles_per_us


def _fetched_per_byte(chip: Chip, stream: Stream, skew: alignment.Skew, real: Effects) -> Num:
    fetched = 1 + skew.wasted_share
    indexing = stream.indexing
    if indexing and indexing.scattered:
        return fetched + alignment.lone_burst_waste(chip, stream) * real.irregularity
    return fetched
