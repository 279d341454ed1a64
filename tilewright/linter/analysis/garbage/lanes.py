"""Which results of a vector call depend on garbage."""

from __future__ import annotations

import numpy as np

from tilewright.linter.analysis.garbage.marks import Marks, Ub, lanes_of, selection
from tilewright.linter.analysis.garbage.origins import Garbage, NamedCall, Origins
from tilewright.reader import Access, ReadCompute

_MOST_LANES = 2**18
_MASKING = ("add", "mul", "minimum", "maximum")
"""Calls that can hide a finite value, if their other tensor holds 0 or infinity."""


def result_marks(ub: Ub, origins: Origins, call: ReadCompute) -> Marks | None:
    """Return the mark for each lane of the first tensor, or None if all lanes are initialised."""
    result = call.accesses[0]
    if call.api.results in ("sorted", "moved") or not (result.walk and result.is_exact):
        return None
    sources = [each for each in call.accesses if each.reads and each.walk and not each.is_scratch]
    read = [_read(ub, origins, call, each) for each in sources]
    found = [each for each in read if each is not None]
    if not found:
        return None
    pairs = zip(sources, read, strict=True)
    lanes = [(source, np.zeros_like(found[0]) if own is None else own) for source, own in pairs]
    marks = _combined(origins, call, lanes)
    wanted = result.walk.lanes.size * result.walk.lanes.repeats
    if call.api.results == "spread":
        return np.repeat(marks, wanted // marks.size)
    if call.api.results == "each":
        return marks
    reduction = NamedCall(call.api.name, call.position)
    finds_extreme = any(word in (call.api.name + call.api.mode).upper() for word in ("MAX", "MIN"))

    def reduced(garbage: Garbage) -> Garbage | None:
        if finds_extreme and garbage.repeats_data:
            return None
        return garbage._replace(reduction=garbage.reduction or reduction)

    return origins.changed(marks, reduced).reshape(wanted, -1).max(axis=1) if wanted else None


def _read(ub: Ub, origins: Origins, call: ReadCompute, access: Access) -> Marks | None:
    view, walk, room = ub.at(access.place), access.walk, access.place.room_bytes or 0
    if view is None or not (walk and access.is_exact and access.bits) or access.end > view.size:
        return None
    if access.end <= room and not view[selection(access.bits)].any():
        return None
    if walk.lanes.size * walk.lanes.repeats > _MOST_LANES:
        return None
    offsets, is_active = lanes_of(walk)
    last = offsets + max(walk.element_bits // 8 - 1, 0)
    marks = np.minimum(view[offsets], view[last])
    if access.end > room:
        marks[offsets >= room] = origins.mark(Garbage("outside"))
    marks[~is_active] = 0
    reader, is_whole = NamedCall(call.api.name, call.position), bool(marks[is_active].all())
    return origins.read(marks, reader, access.place.buffer.name, is_whole=is_whole)


def _combined(origins: Origins, call: ReadCompute, lanes: list[tuple[Access, Marks]]) -> Marks:
    api, result = call.api, call.accesses[0].place
    data = [marks for source, marks in lanes if source.word != "choice"]
    most: Marks = np.maximum.reduce([marks for _, marks in lanes])
    is_integer = "int" in result.dtype
    in_all: Marks = np.where(np.minimum.reduce(data) > 0, most, 0).astype(np.uint8)
    if api.can_discard:
        choices = [marks for source, marks in lanes if source.word == "choice"]
        return np.asarray(np.maximum.reduce([in_all * (len(data) > 1), *choices]), np.uint8)
    is_cancelled = api.computes == "sub" and len({source.place for source, _ in lanes}) == 1
    if is_cancelled or (api.computes == "muls" and call.scalar_is_zero):
        kept = np.zeros_like(most)
    elif api.computes in _MASKING and any(_may_be_a_mask(call, *each) for each in lanes):
        kept = in_all
    else:
        return most
    if is_integer and api.computes != "add":
        return kept
    # A float that nothing wrote may be a NaN, which no arithmetic hides.
    return np.maximum(kept, origins.changed(most, lambda old: None if old.repeats_data else old))


def _may_be_a_mask(call: ReadCompute, source: Access, marks: Marks) -> bool:
    """Whether an initialised tensor may be a mask: it is not an accumulator, and not one value for
    each row.
    """
    is_broadcast = source.walk is not None and not source.walk.block_step
    is_accumulator = source.place == call.accesses[0].place and call.api.computes != "mul"
    return not (marks.any() or is_broadcast or is_accumulator)


def write(view: Marks, access: Access, marks: Marks) -> None:
    """Give each active lane of a result its mark."""
    assert access.walk
    offsets, is_active = lanes_of(access.walk)
    if (per_byte := 8 // access.walk.element_bits) > 1:
        # A byte with one well-defined lane counts as well defined.
        offsets, is_active = offsets[::per_byte], is_active[::per_byte]
        marks = marks.reshape(-1, per_byte).min(axis=1)
    for byte in range(max(access.walk.element_bits // 8, 1)):
        view[offsets[is_active] + byte] = marks[is_active]
