"""Count a program that was read into the traffic that the cost model prices."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.isa import apis
from cost_model.pricing import Sharing, Step, Stream, Traffic, repeat_cycles
from cost_model.program import Position, Slot, full
from tilewright.linter.analysis import patterns
from tilewright.reader import CoreRun, Launch, Reach, Read, ReadCompute, ReadCopy, ReadSync, Site

_MOST_PLACEMENTS = 8
"""Of a call's operands. They are averaged, as the sets of a queue are."""
_MINOR_SHARE = 0.1


class Counted(NamedTuple):
    """Traffic, with the place in the source of each of its loads, stores and steps."""

    traffic: Traffic
    load_sites: tuple[Site, ...]
    store_sites: tuple[Site, ...]
    step_positions: tuple[Position, ...]


class _Share(NamedTuple):
    """What each core of one group copies at one site."""

    cores: int
    copies: list[ReadCopy]
    is_busiest: bool


def count(launch: Launch) -> Counted:
    """Calls of unknown size, and those in a branch that may not be taken, are left out."""
    groups, busiest = launch.program.groups, patterns.busiest(launch)
    shares: dict[tuple[Site, object], list[_Share]] = {}
    calls: dict[tuple[Position, object], list[tuple[int, bool, ReadCompute]]] = {}
    for run, group in zip(launch.runs, groups, strict=True):
        own: dict[tuple[Site, object], list[ReadCopy]] = {}
        for call in _priced_calls(run):
            if isinstance(call, ReadCopy):
                own.setdefault((patterns.site_of(call), call.footprint), []).append(call)
            elif isinstance(call, ReadCompute):
                entry = (int(group.cores), run is busiest, call)
                calls.setdefault((call.position, call.api), []).append(entry)
        for key, copies in own.items():
            shares.setdefault(key, []).append(_Share(int(group.cores), copies, run is busiest))
    streams = [(site, _stream(launch.chip, each)) for (site, _), each in shares.items()]
    loads = [each for each in streams if each[1].src == "gm"]
    stores = [each for each in streams if each[1].src != "gm"]
    filled, drained = (
        {c.local.buffer for c in busiest.copies if c.gm_side == side} for side in ("src", "dst")
    )
    rounds = _rounds(busiest)
    sets = _sets(launch)
    traffic = Traffic(
        cores=sum(group.cores for group in groups),
        loads=tuple(stream for _, stream in loads),
        stores=tuple(stream for _, stream in stores),
        steps=tuple(_step_of_all(launch.chip, each) for each in calls.values()),
        load_rounds=max(rounds["src"], 1),
        store_rounds=rounds["dst"],
        barriers=sum(
            call.times
            for call in busiest.calls
            if isinstance(call, ReadSync) and call.api.syncs == "all cores"
        ),
        sets={"ub": sets, "l1": sets},
        one_buffer_both_ways=not filled.isdisjoint(drained),
        on_cube=launch.program.on_cube,
        waits_for_loads=bool(stores or calls),
        address_table=False,
        warm=False,
        l2_bypass=any(call.api.needs == "l2_hint" for call in busiest.computes),
    )
    sites = (tuple(site for site, _ in each) for each in (loads, stores))
    return Counted(traffic, next(sites), next(sites), tuple(position for position, _ in calls))


def _priced_calls(run: CoreRun) -> Iterator[Read]:
    for call in run.calls:
        is_copy = isinstance(call, ReadCopy) and call.gm_side and call.moved_bytes > 0
        is_compute = isinstance(call, ReadCompute) and call.api.pipe in ("V", "S")
        if (is_copy or is_compute) and call.doubt.reach <= Reach.LIKELY:
            yield call


def _sets(launch: Launch) -> int:
    """The model has one count for a memory. A small result in one buffer does not decide it."""
    single = patterns.single_buffered(launch).values()
    single_bytes = sum(copy.moved_bytes * copy.times for copies in single for copy in copies)
    all_bytes = patterns.moved_bytes(patterns.busiest(launch))
    return 1 if single_bytes > _MINOR_SHARE * all_bytes else 2


def _rounds(run: CoreRun) -> dict[str | None, int]:
    """By GM side. Copies that follow each other are waited for together."""
    rounds: dict[str | None, int] = {"src": 0, "dst": 0, None: 0}
    work = (c for c in _priced_calls(run) if not isinstance(c, ReadCompute) or c.api.pipe == "V")
    for side, calls in itertools.groupby(work, lambda call: getattr(call, "gm_side", None)):
        rounds[side] += min(call.times for call in calls)
    return rounds


def _stream(chip: Chip, shares: Sequence[_Share]) -> Stream:
    """The copies of one site that all have one size."""
    first = shares[0].copies[0]
    assert first.descriptor and first.footprint
    call, bursts = first.descriptor.call, first.footprint.bursts
    calls = sum(share.cores * patterns.calls_in(share.copies) for share in shares)
    busiest_calls = sum(patterns.calls_in(share.copies) for share in shares if share.is_busiest)
    grain = _alignment_bytes(chip, [copy for share in shares for copy in share.copies])
    sharing = _sharing(chip, shares)
    distinct = sum(share.cores * _distinct_calls(share.copies) for share in shares)
    return Stream(
        operand=f"{first.gm.buffer.name} from {first.gm.address}",
        src=call.src,
        dst=call.dst,
        calls=calls,
        bursts=calls * bursts,
        runs=calls * math.prod(count for count, _ in gaps_of(first)),
        moved_bytes=calls * first.moved_bytes,
        unique_bytes=distinct * first.moved_bytes / sharing.cores,
        burst_bytes=max(first.moved_bytes // bursts, 1),
        alignment_bytes=grain,
        offset_bytes=(first.gm.address or 0) % grain if first.gm.buffer.start is not None else 0,
        core_share=busiest_calls / calls,
        engine="nddma" if call.api.name == apis.NDDMA else "dma",
        atomic=first.atomic and first.gm_side == "dst",
        sharing=sharing,
    )


def gaps_of(copy: ReadCopy) -> list[tuple[int, int]]:
    """The count and the byte step of each axis of a copy that is not contiguous in GM."""
    assert copy.descriptor
    sweep = copy.descriptor.sweeps[0]
    grid, length, gaps = getattr(sweep, copy.gm_side or "src"), sweep.length, []
    for count, step in sorted(grid.steps if grid else (), key=lambda axis: abs(axis[1])):
        if step == length:
            length *= count
        elif count > 1:
            gaps.append((count, step))
    return gaps


def _alignment_bytes(chip: Chip, copies: Sequence[ReadCopy]) -> int:
    """An address that is not known is taken to be aligned."""
    starts = [address for copy in copies if (address := copy.gm.address) is not None]
    steps = [step for copy in copies for _, step in copy.gm_repeats]
    steps += [step for _, step in gaps_of(copies[0])]
    return math.gcd(chip.arch.line_bytes, *steps, *(start - starts[0] for start in starts))


def _distinct_calls(copies: Sequence[ReadCopy]) -> int:
    known = {copy.gm.address: math.prod(count for count, _ in copy.gm_repeats) for copy in copies}
    return patterns.calls_in(list(copies)) if None in known else sum(known.values())


def _sharing(chip: Chip, shares: Sequence[_Share]) -> Sharing:
    """What holds of the first two cores is taken to hold of all."""
    if len(shares) < 2 or not are_in_step(chip, shares[0].copies, shares[1].copies):
        return Sharing()
    cores = sum(share.cores for share in shares)
    is_same = shares[0].copies[0].gm.address == shares[1].copies[0].gm.address
    return Sharing(cores if is_same else 1, cores)


def are_in_step(chip: Chip, ours: Sequence[ReadCopy], theirs: Sequence[ReadCopy]) -> bool:
    """Whether two cores go through the same windows of GM in the same order."""
    if any(copy.gm.address is None or copy.gm.buffer.start is None for copy in ours):
        return False
    window = chip.arch.conflict_window_bytes
    first, second = ([(c.gm.address or 0) // window for c in each] for each in (ours, theirs))
    return first == second


def _step_of_all(chip: Chip, calls: Sequence[tuple[int, bool, ReadCompute]]) -> Step:
    """From one site's calls, each with its group's cores and whether that is the busiest."""
    total = sum(cores * call.times for cores, _, call in calls)
    busiest = [call for _, is_busiest, call in calls if is_busiest]
    return step_of(chip, busiest or [calls[0][2]])._replace(
        calls=total,
        repeats=sum(cores * _repeats(call) for cores, _, call in calls),
        core_share=sum(call.times for call in busiest) / total,
    )


def step_of(chip: Chip, calls: Sequence[ReadCompute]) -> Step:
    """The calls of one site on one core."""
    first = calls[0]
    distinct = {call.operands: call for call in calls[:_MOST_PLACEMENTS]}
    placements = tuple(map(_slots, distinct.values()))
    strides = [operand.block_stride for operand in first.operands]
    return Step(
        name=first.api.name,
        pipe=first.api.pipe,
        calls=sum(call.times for call in calls),
        repeats=sum(_repeats(call) for call in calls),
        core_share=1.0,
        repeat_cycles=repeat_cycles(chip, first),
        buffers=tuple(slot.buffer.name for slot in placements[0]),
        block_strides=(strides[0] or 1, *strides[1:]),
        slots=placements,
    )


def _repeats(call: ReadCompute) -> int:
    return call.times * max(int(full(call.repeat_count)), 0)


def _slots(call: ReadCompute) -> tuple[Slot, ...]:
    """Banks matter only for operands that have known addresses and move on together."""
    pace = call.operands[-1].repeat_stride
    slots = []
    for place, block_stride, repeat_stride in call.operands:
        is_placed = call.has_strides and None not in (place.buffer.start, place.address)
        is_swept = is_placed and block_stride == 1 and repeat_stride == pace != 0
        buffer = place.buffer._replace(
            name=f"{place.buffer.name} from {place.address}",
            dtype=place.dtype,
            form="tile" if is_swept else "raw",
        )
        slots.append(Slot(buffer, 0, place.address or 0))
    return tuple(slots)
