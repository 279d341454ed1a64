"""The bytes of GM that each core writes: those that two cores write, and those that no
core writes.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilewright.linter.analysis.bounds import overruns
from tilewright.linter.analysis.causes import causes
from tilewright.linter.analysis.sharing import once_per_launch
from tilewright.reader import Division, Launch, Reach, ReadCopy, ReadSync

_MOST_PIECES = 500_000
_SCRATCH = re.compile(r"(?i)work|scratch|te?mp|sync|flag|^ws")


class Write(NamedTuple):
    core: int
    copy: ReadCopy
    barriers: int
    """How many times its core has waited for all other cores before this write."""


class Overlap(NamedTuple):
    first: Write
    second: Write
    start: int
    end: int


class Tail(NamedTuple):
    """Bytes of a declared output that no core writes.

    `start` is relative to the kernel argument.
    """

    copy: ReadCopy
    start: int
    missing_bytes: int
    declared_bytes: int
    division: Division | None
    may_be_meant: bool = False
    """Whether this may be on purpose: most of the tensor is not written, or the holes have many
    sizes, as in a triangular matrix.
    """


def _grids(copy: ReadCopy) -> Iterator[tuple[int, int, list[tuple[int, int]]]]:
    """The address of each first piece, its length, and the count and step of each axis."""
    assert copy.descriptor and copy.dst.address is not None
    for sweep in copy.descriptor.sweeps:
        length, steps = sweep.length, []
        for count, step in sorted(sweep.dst.steps + copy.gm_repeats, key=lambda axis: abs(axis[1])):
            if step == length:
                length *= count
            elif count != 1:
                steps.append((count, step))
        yield copy.dst.address + sweep.dst.start, length, steps


def _table(writes: list[Write]) -> np.ndarray | None:
    """Return rows of start, end and the index of the write, sorted by start."""
    single, tables, total = [], [], 0
    for index, write in enumerate(writes):
        for start, length, steps in _grids(write.copy):
            pieces, reach = 1, abs(start) + length
            for count, step in steps:
                pieces, reach = pieces * count, reach + count * abs(step)
            total += pieces
            if total > _MOST_PIECES or reach >> 60:
                return None
            if not steps:
                single.append((start, start + length, index))
                continue
            starts = np.array([start])
            for count, step in steps:
                starts = np.add.outer(starts, np.arange(count) * step).ravel()
            tables.append(np.column_stack((starts, starts + length, np.full(len(starts), index))))
    table = np.concatenate([np.array(single, np.int64).reshape(-1, 3), *tables])
    return table[np.lexsort((table[:, 2], table[:, 0]))]


@once_per_launch
def _writes_by_root(launch: Launch) -> dict[str, list[Write]]:
    by_root: dict[str, list[Write]] = {}
    for run in launch.runs:
        barriers = 0
        for call in run.calls:
            if type(call) is ReadSync:
                barriers += call.api.syncs == "all cores"
            elif isinstance(call, ReadCopy) and call.moved_bytes > 0:
                tensor = call.dst.buffer
                if tensor.memory == "gm" and None not in (tensor.start, call.dst.address):
                    by_root.setdefault(tensor.name, []).append(Write(run.core, call, barriers))
    return by_root


def overlaps(launch: Launch) -> Iterator[Overlap]:
    """Bytes that two cores write with no barrier between them, once for each tensor and phase."""
    if not launch.cores or len(launch.runs) < 2 or any(run.takes_turns for run in launch.runs):
        return
    for writes in _writes_by_root(launch).values():
        phases: dict[int, list[Write]] = {}
        for write in writes:
            copy = write.copy
            if (
                copy.doubt.reach == Reach.SURE
                and not copy.atomic
                and copy.site not in causes(launch)
            ):
                phases.setdefault(write.barriers, []).append(write)
        for racing in phases.values():
            table = _table(racing) if racing[0].core != racing[-1].core else None
            if table is not None:
                yield from _first_overlap(racing, table)


def _first_overlap(writes: list[Write], table: np.ndarray) -> Iterator[Overlap]:
    reach = np.maximum.accumulate(table[:, 1])
    holder = np.maximum.accumulate(np.where(table[:, 1] == reach, np.arange(len(table)), 0))
    cores = np.array([write.core for write in writes])[table[:, 2]]
    meets = (table[1:, 0] < reach[:-1]) & (cores[1:] != cores[holder[:-1]])
    found = [
        Overlap(
            writes[table[holder[row], 2]],
            writes[table[row + 1, 2]],
            int(table[row + 1, 0]),
            int(min(reach[row], table[row + 1, 1])),
        )
        for row in np.flatnonzero(meets)[:64]
    ]
    yield from [overlap for overlap in found if not _is_rolled_back(overlap, writes)][:1]


def _is_rolled_back(overlap: Overlap, writes: list[Write]) -> bool:
    """Whether a last piece starts earlier so that it ends with the tensor.

    It then writes the same values as its neighbour.
    """
    copy, earlier = overlap.second.copy, overlap.first.copy
    ends_tensor = copy.footprint and copy.footprint.dst.end == copy.dst.room_bytes
    is_partial = earlier.dst.address != copy.dst.address
    is_shared = copy.dst.buffer == earlier.dst.buffer
    return bool(ends_tensor and is_partial and is_shared and overlap.second.core == writes[-1].core)


def repeats_its_input(launch: Launch, overlap: Overlap) -> bool:
    """Whether the last core loads a tile that starts earlier so that it ends with its input.

    It then computes some results of its neighbour again, wherever they lie in the output.
    """
    earlier, last = sorted((overlap.first.core, overlap.second.core))
    writes = _writes_by_root(launch)[overlap.second.copy.dst.buffer.name]
    if last != max(write.core for write in writes if write.copy.site == overlap.second.copy.site):
        return False
    if overlap.first.copy.dst.address == overlap.second.copy.dst.address:
        return False
    loads = {
        run.core: [
            (copy, copy.src.address + copy.gm_reach.start, copy.src.address + copy.gm_reach.end)
            for copy in run.copies
            if copy.gm_side == "src" and copy.footprint and copy.src.address is not None
        ]
        for run in launch.runs
        if run.core in (earlier, last)
    }
    return any(
        other.site == copy.site and low < start < high < end
        for copy, start, end in loads[last]
        if copy.gm_reach.end == copy.src.room_bytes
        for other, low, high in loads[earlier]
    )


def is_only_repeated(launch: Launch, root: str) -> bool:
    """Whether every core writes the same bytes, and they are all that the host allocated.

    If the allocated size is unknown, this cannot be distinguished from a kernel that forgot the
    offset of each core.
    """
    size, run = launch.allocated_bytes.get(root), launch.runs[0]
    if not size or run.reads_core or not run.exact or root in run.untracked_roots:
        return False
    read = {copy.src.buffer.name for copy in run.copies if copy.gm_side == "src"}
    stores = [copy for copy in run.copies if copy.gm_side == "dst"]
    if any(copy.atomic or copy.dst.buffer.name in read for copy in stores):
        return False
    table = _table([write for write in _writes_by_root(launch)[root] if write.core == run.core])
    if table is None:
        return False
    ends = np.maximum.accumulate(table[:, 1])
    return bool(table[0, 0] == 0 and ends[-1] == size and (table[1:, 0] <= ends[:-1]).all())


def has_every_write(launch: Launch) -> bool:
    return launch.cores == len(launch.runs) and all(run.exact for run in launch.runs)


def dropped_tails(launch: Launch) -> Iterator[Tail]:
    if not has_every_write(launch):
        return
    untracked = set().union(*(run.untracked_roots for run in launch.runs))
    divisions = sorted(
        {each for run in launch.runs for each in run.divisions if each.drops_remainder}
    )
    for root, writes in _writes_by_root(launch).items():
        if (
            root in untracked
            or not _may_need_filling(launch, root)
            or any(_is_suspect(launch, w.copy) for w in writes)
        ):
            continue
        table, is_output = _table(writes), _must_be_filled(launch, root, writes)
        windows = {(c.dst.buffer.start, int(c.dst.buffer.size_bytes)): c for _, c, _ in writes}
        for (start, size), copy in windows.items():
            if table is not None and start is not None and size:
                tail = _tail(copy, table, start, size, divisions, is_whole=is_output)
                if tail and (is_output or tail.division or _is_whole_tiles(launch, writes, tail)):
                    yield tail
                    break


def _may_need_filling(launch: Launch, root: str) -> bool:
    """Whether a tensor may have to be written completely.

    In a case, the other kind of core may write the rest.
    """
    argument = launch.binding.arguments.get(root) if launch.binding else None
    return argument.is_output and not launch.fused if argument else not _SCRATCH.search(root)


def _must_be_filled(launch: Launch, root: str, writes: list[Write]) -> bool:
    """Whether the true size of the tensor is known, and it is not updated in place."""
    is_read = any(copy.gm_side == "src" and copy.gm.buffer.name == root for copy in launch.copies)
    is_sized = any(root in run.true_bytes for run in launch.runs)
    return is_sized and not is_read and not any(write.copy.atomic for write in writes)


def _is_suspect(launch: Launch, copy: ReadCopy) -> bool:
    """Whether a write may not happen, or another rule explains the bytes that it misses."""
    faulty = (copy.descriptor and copy.descriptor.violations) or copy in overruns(launch)
    return bool(copy.doubt.reach or faulty or copy.site in causes(launch))


def _tail(
    copy: ReadCopy,
    table: np.ndarray,
    start: int,
    size: int,
    divisions: list[Division],
    *,
    is_whole: bool,
) -> Tail | None:
    """Find unwritten bytes.

    Unless the tensor `is_whole`, only a hole that looks like a dropped remainder counts.
    """
    inside = table[(table[:, 1] > start) & (table[:, 0] < start + size)]
    if not len(inside) or (inside[0, 0] > start and not is_whole):
        return None
    inside = np.vstack(([start, start, 0], inside))
    ends = np.maximum.accumulate(inside[:, 1])
    gaps = np.append(inside[1:, 0], start + size) - ends
    holes = np.flatnonzero(gaps > 0)
    if not len(holes):
        return None
    missing, at = int(gaps[holes].sum()), int(ends[holes[0]])
    # A division of n that drops a remainder r leaves the fraction r / n of the bytes unwritten.
    for division in divisions:
        if missing * division.dividend == size * (division.dividend % division.divisor):
            return Tail(copy, at, missing, size, division)
    if not is_whole and list(holes) != [len(inside) - 1]:
        return None
    may_be_meant = is_whole and (missing * 2 > size or len(np.unique(gaps[holes])) > 2)
    return Tail(copy, at, missing, size, None, may_be_meant)


def _is_whole_tiles(launch: Launch, writes: list[Write], tail: Tail) -> bool:
    """Whether the writes are consecutive equal tiles that stop just before the end, like the reads
    of an input.
    """
    own = [write.copy for write in writes if write.copy.dst.buffer == tail.copy.dst.buffer]
    tiles = sum(copy.times for copy in own)
    if tiles < 2 or tail.missing_bytes * 2 > tail.declared_bytes:
        return False
    if len({copy.moved_bytes for copy in own}) > 1 and len(own) < len(writes):
        return False  # It has a tail block, so the rest of its part is padding.
    read: dict[object, int] = {}
    for copy in launch.copies:
        if copy.gm_side == "src" and copy.gm.room_bytes is not None and copy.footprint:
            left = copy.gm.room_bytes - copy.footprint.src.end
            read[copy.gm.buffer] = min(left, read.get(copy.gm.buffer, left))
    return not read or any(left > 0 for left in read.values())
