"""Traits distinguish the shapes of one group: how their numbers are aligned, and which of them
divide others.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tilewright.ranges.samples import Sample, Samples

_MAX_FIELDS = 40
_MAX_PAIRED_FIELDS = 12
_MAX_PAIRED_SIZES = 4
_ALIGNMENTS = (2, 8, 16, 32, 64, 256)
_LARGEST = 2**62

Column = NDArray[np.int64]
"""One number for each shape."""


def sizes_of(samples: Samples, chosen: Sequence[Sample]) -> list[Column]:
    """The elements of the largest input, and each size."""
    elements = [each.size[0] for each in chosen]
    return _distinct([elements, *([each.point[axis] for each in chosen] for axis in samples.sizes)])


def fields_of(chosen: Sequence[Sample]) -> list[Column]:
    """The numbers that the host decided."""
    names = dict.fromkeys(name for each in chosen for name in each.fields)
    return _distinct([each.fields.get(name, 0) for each in chosen] for name in names)[:_MAX_FIELDS]


def traits_of(samples: Samples, chosen: Sequence[Sample]) -> dict[Sample, int]:
    """For each shape, one bit for each trait that it has."""
    sizes, fields = sizes_of(samples, chosen), fields_of(chosen)
    tests = [np.ones(len(chosen), bool), *_alignments(_distinct(sizes + fields))]
    tests += _remainders(sizes[: _MAX_PAIRED_SIZES + 1], fields)
    for axis in sorted(set(range(len(samples.family.symbols))) - samples.sizes.keys()):
        values = [each.point[axis] for each in chosen]
        tests += (np.array([it == value for it in values]) for value in dict.fromkeys(values))
    distinct = {test.tobytes(): test for test in tests}
    bits = np.packbits(np.array(list(distinct.values())).T, axis=1)
    return {each: int.from_bytes(row.tobytes()) for each, row in zip(chosen, bits, strict=True)}


def _distinct(rows: Iterable[Column | list[int]]) -> list[Column]:
    columns = (np.abs(np.array(row, object)).clip(0, _LARGEST).astype(np.int64) for row in rows)
    return list({column.tobytes(): column for column in columns if column.any()}.values())


def _alignments(columns: list[Column]) -> Iterator[NDArray[np.bool_]]:
    for column in columns:
        yield from (column == 0, column == 1, column > 1)
        for unit in _ALIGNMENTS:
            rest = column % unit
            yield from ((rest == 0) & (column > 0), rest == 1, rest == unit - 1)
            yield from ((rest > 1) & (rest <= unit // 2), rest > unit // 2)


def _remainders(sizes: list[Column], fields: list[Column]) -> Iterator[NDArray[np.bool_]]:
    """Yield the remainders from which a kernel may compute tail blocks.

    The dividend may be a product, such as a core's rows times their length.
    """
    own = [each for each in fields if not any(np.array_equal(each, size) for size in sizes)]
    parts = own[:_MAX_PAIRED_FIELDS]
    products = [size * part for size, part in itertools.product(sizes[1:], parts) if np.ptp(part)]
    for whole, part in itertools.product(sizes + parts + products, parts):
        is_split = (whole > part) & (part > 1)
        rest = whole % np.maximum(part, 1)
        yield (whole == part) & (part > 1)
        yield from (is_split & (rest == 0), is_split & (rest == 1), is_split & (rest > 1))
