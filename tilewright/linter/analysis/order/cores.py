"""Order between cores: GM that one core writes and another reads, and waits for flags that no core
sets.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from cost_model.dtypes import BLOCK_BYTES
from tilewright.linter.analysis.order.clocks import INDEX
from tilewright.linter.analysis.order.faults import Fault, name_of, where
from tilewright.linter.analysis.order.races import bytes_of
from tilewright.linter.analysis.order.touches import PlacedUse
from tilewright.linter.analysis.order.walk import Meeting, TraceWalk
from tilewright.reader import Reach

_MOST_COMPARED = 20_000
"""The largest number of pairs of accesses that are compared in one kernel."""
_FLAG_IDS = 16
"""A cube core adds this to the ID of a flag of its second vector core."""


class WalkedCore(NamedTuple):
    name: str
    walk: TraceWalk
    """It may be that of another core of its kind."""
    in_gm: list[PlacedUse]


class _Access(NamedTuple):
    core: WalkedCore
    touch: PlacedUse
    has_waited: bool
    """Since the last SyncAll, its core has waited for another."""
    is_signalled: bool
    """Before the next SyncAll, its core signals that it has finished."""


def races_between(cores: Sequence[WalkedCore], *, is_mixed: bool) -> Iterator[Fault]:
    """Find bytes that one core reads or adds to and another writes, with no SyncAll or flag between
    them.
    """
    if not all(core.walk.sees_other_cores for core in cores):
        return
    groups: dict[tuple[str, int], list[_Access]] = {}
    for core in cores:
        for phase, access in _accesses(core, is_mixed=is_mixed):
            groups.setdefault((access.touch.use.place.buffer.name, phase), []).append(access)
    pairs = (pair for accesses in groups.values() for pair in _overlapping(accesses))
    seen = set()
    for writer, reader in islice(pairs, _MOST_COMPARED):
        key = writer.touch.call.position, reader.touch.call.position
        if key not in seen and (fault := _race(writer, reader)):
            seen.add(key)
            yield fault


def _accesses(core: WalkedCore, *, is_mixed: bool) -> Iterator[tuple[int, _Access]]:
    """Yield each access with the number of SyncAll calls before it, as long as that is known."""
    barriers = [each for each in core.walk.meetings if _is_barrier(each) and not is_mixed]
    others = [each for each in core.walk.meetings if is_mixed or not _is_barrier(each)]
    times = [each.time for each in barriers]
    horizon = next((each.time for each in barriers if each.guards or each.call.times > 1), None)
    waits = [each.time for each in others if each.call.api.flag_use != "set"]
    signals = [each for each in others if each.call.api.flag_use != "wait"]
    signal_times = [each.time for each in signals]
    for touch in core.in_gm:
        if horizon and touch.time > horizon:
            return
        phase = bisect_left(times, touch.time)
        start = times[phase - 1] if phase else 0
        has_waited = bisect_left(waits, touch.time) > bisect_left(waits, start)
        last = bisect_left(signal_times, times[phase]) if phase < len(times) else len(signals)
        is_signalled = bool(last) and signals[last - 1].clock[INDEX[touch.pipe]] >= touch.time
        if touch.pipe == "S":  # It has finished before the next call is issued.
            is_signalled = bool(last) and signal_times[last - 1] > touch.time
        yield phase, _Access(core, touch, has_waited, is_signalled)


def _is_barrier(meeting: Meeting) -> bool:
    return meeting.call.api.syncs == "all cores" and not meeting.call.is_among_some


def _overlapping(accesses: list[_Access]) -> Iterator[tuple[_Access, _Access]]:
    """Yield each plain write with each read or atomic write that overlaps it."""
    open_ones: dict[bool, list[_Access]] = {False: [], True: []}
    kinds = [each.touch.use.writes and not each.touch.is_atomic for each in accesses]
    if len(set(kinds)) < 2:
        return
    for writes, access in sorted(zip(kinds, accesses, strict=True), key=lambda e: e[1].touch.start):
        others = [each for each in open_ones[not writes] if each.touch.end > access.touch.start]
        open_ones[not writes] = others
        open_ones[writes].append(access)
        yield from ((access, each) if writes else (each, access) for each in others)


def _race(writer: _Access, reader: _Access) -> Fault | None:
    written, read = writer.touch, reader.touch
    is_ordered = (writer.is_signalled and reader.has_waited) or (
        reader.is_signalled and writer.has_waited
    )
    if writer.core is reader.core or is_ordered or (written.guards and read.guards):
        return None
    shared = read.shared_with(written)
    if not shared or (not read.is_atomic and _is_over_read(reader, written, shared)):
        return None
    verb = "adds to" if read.is_atomic else "reads"
    message = (
        f"{name_of(read.call)} on {read.pipe} of {reader.core.name} {verb} "
        f"{bytes_of(read, written, shared)}, which the {name_of(written.call)} "
        f"{where(written.call, read.call)} writes on {written.pipe} of {writer.core.name}; there "
        "is no SyncAll or cross-core flag between them"
    )
    advice = (
        f"Call SyncAll between them, or CrossCoreSetFlag on PIPE_{written.pipe} after the write "
        "and CrossCoreWaitFlag before the read."
    )
    return Fault("race", read.call, message, advice, "error", written.call, read.guards)


def _is_over_read(reader: _Access, written: PlacedUse, shared: tuple[int, int]) -> bool:
    """Whether the bytes may be unused, because the read is rounded up or is a part of an update in
    place.
    """
    read = reader.touch
    if shared[1] - shared[0] < BLOCK_BYTES and not (read.covers(written) or written.covers(read)):
        return True
    buffer = read.use.place.buffer.name
    own = [t for t in reader.core.in_gm if t.use.writes and t.use.place.buffer.name == buffer]
    updates = [each for each in own if each.shared_with(read)]
    return bool(updates) and all(each.time > read.time for each in updates)


def unequal_barriers(cores: Sequence[WalkedCore]) -> Iterator[Fault]:
    """Find cores that call SyncAll different numbers of times. `cores` are all of one kind."""
    counts = [(_count(core, list(filter(_is_barrier, core.walk.meetings))), core) for core in cores]
    known = [(count, core) for count, core in counts if count is not None]
    if not known:
        return
    (most, busy), (fewest, idle) = (pick(known, key=lambda each: each[0]) for pick in (max, min))
    if fewest < most:
        message = (
            f"{busy.name} calls SyncAll {_times(most)} and {idle.name} calls it "
            f"{_times(fewest)}, so {busy.name} hangs"
        )
        advice = "Make every launched core call each SyncAll, including cores that have no work."
        call = [each.call for each in busy.walk.meetings if _is_barrier(each)][-1]
        yield Fault("flag", call, message, advice)


def unanswered_waits(cores: Sequence[WalkedCore]) -> Iterator[Fault]:
    """A core waits for a cross-core flag more often than any core sets it."""
    most = Counter[int]()
    waits: list[tuple[WalkedCore, int, list[Meeting]]] = []
    for core in cores:
        flags = [each for each in core.walk.meetings if each.call.api.flag_use]
        if _count(core, flags) is None or any(each.call.unknowns for each in flags):
            return
        by_id: dict[tuple[str, int], list[Meeting]] = {}
        for each in flags:
            if isinstance(number := each.call.flag, int):
                by_id.setdefault((each.call.api.flag_use, number), []).append(each)
        for (use, number), meetings in by_id.items():
            if use == "wait":
                waits.append((core, number, meetings))
            else:
                most[number % _FLAG_IDS] = max(
                    most[number % _FLAG_IDS], _count(core, meetings) or 0
                )
    for core, number, meetings in waits:
        if (count := _count(core, meetings) or 0) > (sets := most[number % _FLAG_IDS]):
            message = (
                f"{core.name} waits {_times(count)} for cross-core flag {number}, but no core "
                f"sets it{f' more than {_times(sets)}' if sets else ''}, so the core hangs"
            )
            advice = "Give each CrossCoreWaitFlag a CrossCoreSetFlag with the same ID."
            yield Fault("flag", meetings[-1].call, message, advice)


def _count(core: WalkedCore, meetings: list[Meeting]) -> int | None:
    """Return how many times the calls run, if that is certain."""
    is_sure = all(not each.guards and each.call.doubt.reach == Reach.SURE for each in meetings)
    if not (is_sure and core.walk.sees_other_cores and core.walk.is_regular):
        return None
    return sum(each.call.times for each in meetings)


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"
