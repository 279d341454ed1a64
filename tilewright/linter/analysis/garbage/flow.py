"""Apply one core's calls, in order, to the marks of its UB."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from cost_model.copies import ByteSweep
from cost_model.dtypes import BLOCK_BYTES
from cost_model.program import Place, Position
from tilewright.linter.analysis.garbage import lanes
from tilewright.linter.analysis.garbage.gm import Gm
from tilewright.linter.analysis.garbage.marks import Marks, Ub, grid_offsets, selection
from tilewright.linter.analysis.garbage.origins import Garbage, Kind, Leak, NamedCall, Origins
from tilewright.linter.analysis.sharing import once_per_launch
from tilewright.reader import (
    CoreRun,
    Launch,
    Reach,
    Read,
    ReadCompute,
    ReadCopy,
    ReadRegisters,
    ReadSync,
)

_MOST_CORES = 4
"""The largest number of cores to check, among those whose copies differ."""
_MOST_COPY_BYTES = 2**19


@once_per_launch
def leaks(launch: Launch) -> list[Leak]:
    """Return one leak for each call that must be corrected.

    A core with code that was not read is skipped, because it may have written anything.
    """
    runs = launch.kinds if launch.is_entry and launch.kind == "vector" else []
    distinct = {tuple(copy.footprint for copy in run.copies): run for run in reversed(runs)}
    gm, found = Gm(launch), dict[NamedCall, Leak]()
    for run in list(distinct.values())[:_MOST_CORES]:
        if not (run.unread or run.possible_sites - run.sites):
            found = {leak.call: leak for leak in _Flow(launch, run, gm).leaks()} | found
    return list(found.values())


def _written(call: Read) -> Iterator[tuple[Place, int]]:
    """Yield each local tensor that a call may write, with the end of the write, or 0 if that is
    unknown.
    """
    if isinstance(call, ReadCopy):
        yield call.dst, call.footprint.dst.end if call.footprint else 0
    elif isinstance(call, ReadCompute):
        for access in call.accesses:
            if (access.writes or (access.word == "in" and not access.walk)) and access.bits != 0:
                yield access.place, access.end
        if not call.api.pipe:
            yield from ((each.place, 0) for each in call.operands)


class _Flow:
    def __init__(self, launch: Launch, run: CoreRun, gm: Gm) -> None:
        self._run, self._gm, self._origins = run, gm, Origins()
        # In a mixed kernel, the cube core may write UB.
        self._ub = Ub(0 if launch.fused else self._origins.mark(Garbage("unset")))
        self._sets_pad_value = any(call.api.name == "SetPadValue" for call in run.computes)
        self._tiles: dict[tuple[str, int | None], tuple[int, str]] = {}
        """For each address at which a load starts: the end of the last load there, and its GM
        tensor.
        """
        self._hulls: dict[tuple[Position, str], set[tuple[int | None, int]]] = {}
        self._last = {call.position: call for call in run.calls}
        for call in run.calls:
            for place, end in _written(call):
                key = call.position, place.buffer.name
                self._hulls.setdefault(key, set()).add((place.offset_bytes, end))

    def leaks(self) -> Iterator[Leak]:
        for call in self._run.trace:
            if isinstance(call, ReadSync):
                self._ub.follow(call)
            elif isinstance(call, ReadCopy | ReadCompute):
                if call.doubt.reach > Reach.SURE:
                    self._clear(call)
                elif isinstance(call, ReadCopy):
                    yield from self._copy(call)
                elif isinstance(call, ReadRegisters):
                    self._registers(call)
                else:
                    yield from self._compute(call)
                if call.times > 1:
                    self._clear_skipped(call)

    def _clear(self, call: Read) -> None:
        for place, end in _written(call):
            start = place.offset_bytes
            self._ub.clear(place, start, start + end if end and start is not None else None)
            self._forget_tiles(place)

    def _clear_skipped(self, call: Read) -> None:
        """Clear the marks that skipped iterations may have overwritten, between those that were
        evaluated.
        """
        for place, _ in _written(call):
            writes = self._hulls[call.position, place.buffer.name]
            known = [(start, start + end) for start, end in writes if start is not None and end]
            if len(known) < len(writes):
                self._ub.clear(place)
            elif len({start for start, _ in known}) > 1:
                is_last = self._last[call.position].times > 1
                span = () if is_last else (min(known)[0], max(end for _, end in known))
                self._ub.clear(place, *span)

    def _tile_key(self, place: Place) -> tuple[str, int | None]:
        return place.buffer.name, self._ub.start_of(place)

    def _forget_tiles(self, place: Place) -> None:
        """Forget the earlier tiles of a buffer that got other values.

        A shorter load may keep those values on purpose.
        """
        name, start = self._tile_key(place)
        base = None if start is None else start - (place.offset_bytes or 0)
        for key in [key for key in self._tiles if key[0] == name]:
            if base is None or 0 <= (key[1] or 0) - base < place.buffer.size_bytes:
                del self._tiles[key]

    def _compute(self, call: ReadCompute) -> Iterator[Leak]:
        if not call.accesses:
            self._clear(call)
            return
        first = call.accesses[0]
        view = self._ub.at(first.place)
        if call.api.pipe == "S" and first.reads:
            is_outside = view is not None and (first.place.room_bytes or 0) <= 0
            if view is not None and (is_outside or view[: first.end].all()):
                garbage = Garbage("outside") if is_outside else self._origins[view[0]]
                garbage = garbage._replace(buffer=garbage.buffer or first.place.buffer.name)
                yield Leak(garbage, NamedCall(call.api.name, call.position), call.doubt, "")
            return
        marks = lanes.result_marks(self._ub, self._origins, call)
        is_plain = first.writes and first.is_exact and view is not None and first.end <= view.size
        if view is None or not is_plain:
            self._clear(call)
            return
        for place, end in list(_written(call))[1:]:
            start = place.offset_bytes
            self._ub.clear(place, start, start + end if end and start is not None else None)
        may_clear = call.scalar_is_zero or call.api.computes == "sub"
        if may_clear or not any(each.reads and each.place == first.place for each in call.accesses):
            self._forget_tiles(first.place)
        if marks is None:
            view[selection(first.bits or 0)] = 0
        else:
            lanes.write(view, first, marks)

    def _registers(self, call: ReadRegisters) -> None:
        """Check register code.

        Only garbage that goes directly from a load into a reduction is followed.
        """
        results = []
        written = {each.place.buffer for each in call.accesses if each.writes}
        for move in call.moves:
            place, store = move.access.place, move.reduced_into
            view = self._ub.at(place)
            if store and view is not None and place.buffer not in written:
                marks, reader = view[: move.used_bytes], NamedCall(move.name, move.position)
                garbage = self._origins[marks.max()] if marks.any() else None
                if garbage and not garbage.repeats_data and move.doubt.reach == Reach.SURE:
                    garbage = garbage._replace(reader=reader, buffer=place.buffer.name)
                    results.append((store, garbage._replace(reduction=reader)))
        self._clear(call)
        for store, garbage in results:
            if (view := self._ub.at(store.access.place)) is not None:
                view[: store.access.place.element_bytes] = self._origins.mark(garbage)

    def _copy(self, copy: ReadCopy) -> Iterator[Leak]:
        source, target = self._ub.at(copy.src), self._ub.at(copy.dst)
        touched = copy.footprint
        if not (copy.descriptor and touched) or copy.descriptor.violations:
            self._clear(copy)
            return
        if touched.moved_bytes > _MOST_COPY_BYTES or min(touched.src.start, touched.dst.start) < 0:
            self._clear(copy)
            return
        sweeps = copy.descriptor.sweeps
        if source is not None and (
            touched.src.end > source.size or not source[: touched.src.end].any()
        ):
            source = None
        if copy.gm_side == "dst":
            if source is not None:
                yield from self._store(copy, source)
        elif target is None or touched.dst.end > target.size:
            self._clear(copy)
        else:
            moved = [self._moved(copy, sweep, source) for sweep in sweeps]
            if copy.gm_side:
                self._mark_stale(copy, target, touched.dst.end)
            else:
                self._forget_tiles(copy.dst)
            for sweep, marks in zip(sweeps, moved, strict=True):
                if touched.bursts == 1 and isinstance(marks, int) and sweep.dst.size == 1:
                    target[sweep.dst.start : sweep.dst.start + sweep.length] = marks
                else:
                    target[grid_offsets(sweep.dst.start, sweep.dst.steps, sweep.length)] = marks

    def _moved(self, copy: ReadCopy, sweep: ByteSweep, source: Marks | None) -> Marks | int:
        if sweep.src is None:
            kind = self._padding(copy)
            return self._origins.mark(kind and Garbage(kind, copy.position))
        if source is not None:
            return source[grid_offsets(sweep.src.start, sweep.src.steps, sweep.length)]
        span = self._gm.defined_span(copy.src.buffer.name) if copy.gm_side else None
        if span is None or copy.src.address is None or copy.src.buffer.start is None:
            return 0
        addresses = grid_offsets(copy.src.address + sweep.src.start, sweep.src.steps, sweep.length)
        mark = self._origins.mark(Garbage("workspace", copy.position))
        return np.where((addresses < span[0]) | (addresses >= span[1]), mark, 0).astype(np.uint8)

    def _padding(self, copy: ReadCopy) -> Kind | None:
        if copy.function != "DataCopyPad" or copy.pads_with_value or self._sets_pad_value:
            return None
        return (
            "random"
            if copy.params.get("leftPadding") or copy.params.get("rightPadding")
            else "dummy"
        )

    def _mark_stale(self, load: ReadCopy, target: Marks, end: int) -> None:
        """Mark the end of the previous tile, which remains if a load is shorter than the load
        before it.
        """
        key = self._tile_key(load.dst)
        earlier_end, tensor = self._tiles.get(key, (0, ""))
        if not load.dst.offset_bytes and earlier_end > end and tensor == load.src.buffer.name:
            target[end:earlier_end] = self._origins.mark(Garbage("stale", load.position))
        is_dense = (
            load.footprint and end == load.footprint.moved_bytes + load.footprint.filled_bytes
        )
        self._forget_tiles(load.dst)
        self._tiles[key] = (end if is_dense else 0, load.src.buffer.name)

    def _store(self, store: ReadCopy, source: Marks) -> Iterator[Leak]:
        assert store.descriptor
        name, sink = store.dst.buffer.name, NamedCall(store.function, store.position)
        for sweep in (each for each in store.descriptor.sweeps if each.src):
            assert sweep.src
            offsets = grid_offsets(sweep.src.start, sweep.src.steps, sweep.length)
            marks = np.where(offsets < (store.src.room_bytes or 0), source[offsets], 0)
            if self._gm.is_workspace(name):
                # Padding often passes through a workspace, but a result never starts with padding.
                first = self._origins[marks[0, 0]] if marks[0, 0] else None
                if first and first.reduction:
                    yield Leak(first, sink, store.doubt, name)
                continue
            if store.function == "DataCopy" and not store.atomic:
                # A result that is shorter than a block is stored with the rest of that block.
                marks[marks[:, -min(BLOCK_BYTES, sweep.length)] == 0, -BLOCK_BYTES:] = 0
            targets = grid_offsets(sweep.dst.start, sweep.dst.steps, sweep.length)[marks > 0]
            if targets.size and self._gm.stays(store, targets):
                garbage = self._origins[marks[marks > 0][0]]
                garbage = garbage._replace(buffer=garbage.buffer or store.src.buffer.name)
                yield Leak(garbage, sink, store.doubt, name)
