"""Whether the rest of a kernel agrees with a copy as it is written, or with its correction."""

from __future__ import annotations

import itertools
import math

from cost_model.copies import Call, Footprint
from cost_model.dtypes import in_whole_blocks
from cost_model.program import Place, Position
from tilewright.linter.analysis.bounds import SIDES
from tilewright.linter.analysis.corrections import (
    LENGTHS,
    Correction,
    counts_bytes,
    fills,
    is_regular,
    is_written_in,
    local_end,
    local_side,
    pitch_of,
)
from tilewright.reader import Launch, ReadCopy

_CLEAR_FACTOR = 4
"""A length that is this many times too large is not an off-by-one error."""


class Evidence:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._uses: dict[tuple[str, int | None], set[tuple[Position, int]]] = {}
        self._gm_sites: dict[tuple[str, str | None], set[Position]] = {}
        for vector in launch.vectors:
            for operand, extent in zip(vector.operands, vector.extents, strict=True):
                self._use(operand.place, vector.position, extent)
        for copy in launch.copies_of_kinds:
            self._use(copy.local, copy.site, copy.moved_bytes)
            self._gm_sites.setdefault((copy.gm.buffer.name, copy.gm_side), set()).add(copy.site)

    def _use(self, place: Place, where: Position, extent: int | None) -> None:
        if extent:
            self._uses.setdefault((place.buffer.name, place.address), set()).add((where, extent))

    def _gm_steps(self, copy: ReadCopy) -> set[int]:
        """The distances between this site's neighbouring tiles, on any cores."""
        others = self._launch.by_site.get((copy.site, copy.gm.buffer.name), [])
        offsets = sorted({each.gm.address for each in others if each.gm.address is not None})
        return (
            {b - a for a, b in itertools.pairwise(offsets)}
            if copy.gm.buffer.start is not None
            else set()
        )

    def local_uses(self, copy: ReadCopy) -> set[int]:
        uses = self._uses.get((copy.local.buffer.name, copy.local.address), set())
        return {extent for where, extent in uses if where != copy.site}

    def reach_agrees(self, copy: ReadCopy, call: Call, touched: Footprint) -> bool:
        """Whether this call would fit how the kernel steps through GM, or the tensor's size."""
        side = copy.gm_side
        if not side:
            return False
        pitch = pitch_of(call, side)
        reach = call["blockCount"] * pitch if pitch else getattr(touched, side).end
        return reach in self._gm_steps(copy) or fills(copy.gm, call, touched, side)

    def overshoots(self, copy: ReadCopy, call: Call, correction: Correction) -> bool:
        """For a call that is in bounds only when corrected: whether that is more than a
        coincidence.
        """
        assert copy.footprint
        touched = correction.footprint
        lengths = correction.values.keys() & LENGTHS
        for side in SIDES:
            place = getattr(copy, side)
            moved = pitch_of(call, side) != pitch_of(correction.call, side)
            if moved and not is_regular(place, correction.call, touched, side):
                return False
            if f"{side}Stride" in correction.values and not lengths:
                was_regular = is_regular(place, call, copy.footprint, side)
                if was_regular and not fills(place, correction.call, touched, side):
                    return False
        for name in lengths:
            if correction.mistaken_unit == "bytes" and counts_bytes(copy.written[name], call):
                continue
            if name == "count" or call[name] < _CLEAR_FACTOR * correction.values[name]:
                return False
            return (
                local_end(copy, copy.footprint) >= 2 * (copy.local.room_bytes or math.inf)
                or touched.moved_bytes in self.local_uses(copy)
                or fills(copy.local, correction.call, touched, local_side(copy))
                or self.reach_agrees(copy, correction.call, touched)
            )
        return True

    def drifts(self, copy: ReadCopy, call: Call, correction: Correction) -> bool:
        """Whether each tile ends inside the next one, which starts where the corrected rows would
        end. The call is in bounds.
        """
        side = copy.gm_side
        if not side or correction.values.keys() != {f"{side}Stride"} or call["blockCount"] < 3:
            return False
        if not correction.values[f"{side}Stride"]:
            return False  # A gap that is as long as the burst selects every second row.
        reach = call["blockCount"] * (pitch_of(correction.call, side) or 0)
        pitch, size = pitch_of(call, side) or 1, copy.gm.buffer.size_bytes
        return self._gm_steps(copy) == {reach} and bool(reach % pitch and (size or reach) % pitch)

    def falls_short(self, copy: ReadCopy, call: Call, correction: Correction) -> bool:
        """Whether the call moves too little, and both sides have the layout of the corrected call.

        The call is in bounds.
        """
        side, touched = copy.gm_side, correction.footprint
        if not side or copy.doubt.reach or not is_written_in(copy, call, correction):
            return False
        assert copy.footprint
        gm_agrees = self.reach_agrees(copy, correction.call, touched)
        is_alone = len(self._gm_sites[copy.gm.buffer.name, side]) == 1
        if not correction.values.keys() & LENGTHS:
            return correction.values.keys() == {f"{side}Stride"} and is_alone and gm_agrees
        if fills(copy.local, call, copy.footprint, local_side(copy)) or self._is_continued(copy):
            return False
        is_used = touched.moved_bytes in self.local_uses(copy)
        if not is_alone:  # This may be a tail block that has its own call.
            return is_used and getattr(touched, side).end == copy.gm.room_bytes
        if not is_used:
            fills_buffer = fills(copy.local, correction.call, touched, local_side(copy))
            return gm_agrees and fills_buffer and not self._is_counted_as_written(copy)
        size, pitch = copy.gm.buffer.size_bytes, pitch_of(correction.call, side)
        if pitch and size:
            return size % pitch == 0
        gm_is_silent = not (size or self._gm_steps(copy))
        return gm_agrees or (gm_is_silent and side == "src" and not self._is_prefilled(copy))

    def _is_continued(self, copy: ReadCopy) -> bool:
        """Whether a copy in the same direction continues, on either side, where this one stops."""
        for side in SIDES:
            place, end = getattr(copy, side), getattr(copy.footprint, side).end
            stop = (place.address or 0) + (end if side == copy.gm_side else in_whole_blocks(end))
            for other in self._launch.copies:
                start = getattr(other, side)
                if (start.buffer.name, start.address) == (place.buffer.name, stop):
                    return True
        return False

    def _is_prefilled(self, copy: ReadCopy) -> bool:
        root = copy.local.buffer.name
        return any(
            v.api.name == "Duplicate" and v.operands[0].place.buffer.name == root
            for v in self._launch.vectors
        )

    def _is_counted_as_written(self, copy: ReadCopy) -> bool:
        """Whether a call that certainly counts elements uses exactly the data that this
        copy moves.
        """
        in_doubt = {
            other.site
            for other in self._launch.copies
            if "blockLen" in other.written and not other.written["blockLen"].in_bytes
        }
        uses = self._uses.get((copy.local.buffer.name, copy.local.address), set())
        return any(extent == copy.moved_bytes and where not in in_doubt for where, extent in uses)

    def has_strided_user(self, copy: ReadCopy) -> bool:
        """Whether anything else may go through the buffer row by row."""
        root = copy.local.buffer.name
        if any(root in run.untracked_roots for run in self._launch.runs):
            return True
        return any(
            other.site != copy.site
            and root in (other.src.buffer.name, other.dst.buffer.name)
            and not (
                other.footprint
                and other.footprint.bursts == 1
                and other.local.address == copy.local.address
            )
            for other in self._launch.copies
        ) or any(
            operand.place.buffer.name == root
            and (
                vector.written_repeats or not extent or operand.place.address != copy.local.address
            )
            for vector in self._launch.vectors
            for operand, extent in zip(vector.operands, vector.extents, strict=True)
        )
