"""The bytes that a vector call touches, from its `forms` in `instructions.toml`.

A set of bytes is an integer: bit i stands for byte i, counted from the start of the tensor.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from cost_model.dtypes import BLOCK_BYTES, in_whole_blocks
from cost_model.isa.instructions import BLOCKS_PER_REPEAT, REPEAT_BYTES, Instruction

MAX_LOCAL_BYTES = 2**20
"""More than any local memory holds. Sets of bytes stop here."""

WRITTEN_WORDS = frozenset({"dst", "acc", "flags", "scattered", "out", "tmp"})
READ_WORDS = frozenset({"src", "acc", "choice", "offsets", "table", "in", "tmp"})
TENSOR_WORDS = WRITTEN_WORDS | READ_WORDS
_DATA_WORDS = ("dst", "acc", "src")
_INDEX_BITS = 32


def first_set(count: int) -> int:
    """Return the set of the first bytes, up to this count."""
    return (1 << min(max(count, 0), MAX_LOCAL_BYTES)) - 1


def repeated(members: int, count: int, step: int) -> int:
    """The union of `count` copies of a set, each `step` after the one before."""
    if count <= 0 or not step:
        return members if count > 0 else 0
    count, done = min(count, MAX_LOCAL_BYTES // step + 1), 1
    while done < count:
        more = min(done, count - done)
        members |= members << more * step
        done += more
    return members


@lru_cache(1024)
def ranges_of(members: int) -> tuple[tuple[int, int], ...]:
    """The start and the end of each run of neighbours in a set."""
    return tuple(run.span() for run in re.finditer("1+", f"{members:b}"[::-1]))


class Lanes(NamedTuple):
    """The elements that a call works on, as a set for each repeat."""

    size: int
    """Elements in a whole repeat."""
    repeats: int
    active: int
    last_active: int

    @classmethod
    def masked(cls, size: int, repeats: int, mask: int) -> Lanes:
        return cls(size, repeats, mask & first_set(size), mask & first_set(size))

    @classmethod
    def counted(cls, size: int, count: int) -> Lanes:
        return cls(size, -(-count // size), first_set(size), first_set((count - 1) % size + 1))

    def grouped(self, size: int, *, fills: bool = False) -> Lanes:
        """Those of a result that has `size` elements for each repeat."""
        group = self.size // size
        active, last = (
            sum(1 << i for i in range(size) if fills or each >> i * group & first_set(group))
            for each in (self.active, self.last_active)
        )
        return Lanes(size, self.repeats, active, last)


class Walk(NamedTuple):
    """Where the lanes of a call lie in one of its tensors. Steps are in bytes."""

    lanes: Lanes
    element_bits: int
    repeat_step: int
    block_step: int = BLOCK_BYTES

    @classmethod
    def dense(cls, lanes: Lanes, element_bits: int) -> Walk:
        return cls(lanes, element_bits, lanes.size * element_bits // 8)

    @property
    def members(self) -> int:
        return _extent_of(self)[0]

    @property
    def end(self) -> int:
        """The end of the last lane, even if it is beyond `MAX_LOCAL_BYTES`."""
        return _extent_of(self)[1]


@lru_cache(2048)
def _extent_of(walk: Walk) -> tuple[int, int]:
    repeats, step = walk.lanes.repeats, walk.repeat_step
    if repeats <= 0:
        return 0, 0
    each, last = (
        _in_one_repeat(active, walk.element_bits, walk.block_step) for active in walk.lanes[2:]
    )
    members, start = repeated(each, repeats - 1, step), (repeats - 1) * step
    end = max(
        start - step + each.bit_length() if each and repeats > 1 else 0,
        last and start + last.bit_length(),
    )
    return members | last << start if start < MAX_LOCAL_BYTES else members, end


def _in_one_repeat(active: int, element_bits: int, block_step: int) -> int:
    dense = 0
    for start, end in ranges_of(active):
        dense |= first_set(-(-end * element_bits // 8)) ^ first_set(start * element_bits // 8)
    if block_step == BLOCK_BYTES:
        return dense
    spread = 0
    for block in range(-(-dense.bit_length() // BLOCK_BYTES)):
        in_block = dense >> block * BLOCK_BYTES & first_set(BLOCK_BYTES)
        spread |= in_block << min(block * block_step, MAX_LOCAL_BYTES)
    return spread


class Touch(NamedTuple):
    """What a call does with one tensor."""

    walk: Walk | None = None
    """None if it may touch any part."""
    is_exact: bool = False
    alignment_bytes: int = 1


def lanes_per_repeat(api: Instruction, tensors: Sequence[tuple[str, int]]) -> int:
    """`tensors` has the word of each in its form, and the bits of an element."""
    widths = [bits for word, bits in tensors if word in _DATA_WORDS]
    return api.lanes or REPEAT_BYTES * 8 // max(widths, default=tensors[0][1])


def touches(
    api: Instruction,
    tensors: Sequence[tuple[str, int]],
    lanes: Lanes,
    numbers: Mapping[str, int],
    order: str = "",
) -> list[Touch]:
    """`numbers` are its other arguments by their words. A stride that is absent is the usual one.

    `order` is the `ReduceOrder` of a call that can give an index beside each value.
    """
    found, sources = [], 0
    for word, bits in tensors:
        if word in ("dst", "acc") and api.results not in ("each", "moved"):
            found.append(_result(api, bits, lanes, numbers, order))
        elif word == "src" and api.results == "spread":
            eight = Lanes.counted(BLOCKS_PER_REPEAT, lanes.repeats * BLOCKS_PER_REPEAT)
            found.append(Touch(Walk.dense(eight, bits), True, BLOCK_BYTES))
        elif word in _DATA_WORDS:
            name = f"src{sources}" if word == "src" else "dst"
            sources += word == "src"
            found.append(Touch(_strided(lanes, bits, numbers, name), True, BLOCK_BYTES))
        elif word in ("flags", "choice", "offsets"):
            walk = Walk.dense(lanes, _INDEX_BITS if word == "offsets" else 1)
            if word == "choice" and api.reuses_choice:
                walk = walk._replace(repeat_step=0)
            found.append(Touch(walk, True, BLOCK_BYTES))
        elif word == "tmp" and api.results == "all" and not numbers.get("index"):
            # The first pass leaves a value and an index for each repeat.
            size = in_whole_blocks(lanes.repeats * 2 * bits // 8)
            found.append(Touch(Walk.dense(Lanes.counted(REPEAT_BYTES, size), 8)))
        else:
            found.append(Touch())
    return found


def _strided(lanes: Lanes, bits: int, numbers: Mapping[str, int], name: str) -> Walk:
    dense, repeat = Walk.dense(lanes, bits), numbers.get(f"{name}RepStride")
    return dense._replace(
        repeat_step=dense.repeat_step if repeat is None else repeat * BLOCK_BYTES,
        block_step=numbers.get(f"{name}BlkStride", 1) * BLOCK_BYTES,
    )


def _result(
    api: Instruction, bits: int, lanes: Lanes, numbers: Mapping[str, int], order: str
) -> Touch:
    if api.results == "spread":
        return Touch(_strided(lanes, bits, numbers, "dst"), True, BLOCK_BYTES)
    if api.results == "sorted":  # A score and an index for each element, in 8 B.
        return Touch(Walk.dense(lanes, 64), True, BLOCK_BYTES)
    if api.results == "all":
        one = Lanes.counted(1, int(lanes.repeats > 0 and lanes.last_active != 0))
        return Touch(Walk.dense(one, bits * (2 if numbers.get("index") else 1)), True, bits // 8)
    if api.gives_index:
        bits = {"ORDER_ONLY_VALUE": bits, "ORDER_ONLY_INDEX": _INDEX_BITS}.get(order, 2 * bits)
    size = {"repeat": 1, "block": BLOCKS_PER_REPEAT, "pair": lanes.size // 2}[api.results]
    dense = Walk.dense(lanes.grouped(size, fills=api.fills_results), bits)
    walk = dense._replace(repeat_step=dense.repeat_step * numbers.get("dstRepStride", 1))
    return Touch(walk, True, min(dense.repeat_step, BLOCK_BYTES))
