"""What tells shapes of one group apart: how their numbers align, and divide one another."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tilewright.ranges.samples import Sample, Samples

_MAX_COLUMNS = 48
_MAX_PAIRED_COLUMNS = 20
_ALIGNMENTS = (2, 8, 16, 32, 64, 256)

Column = NDArray[np.int64]


def columns_of(samples: Samples, chosen: Sequence[Sample]) -> list[Column]:
    """The sizes and the host's numbers, each with one item for each shape. None is repeated."""
    rows = [[each.point[axis] for each in chosen] for axis in samples.sizes]
    rows.append([each.size[0] for each in chosen])
    names = dict.fromkeys(name for each in chosen for name in each.fields)
    rows += ([each.fields.get(name, 0) for each in chosen] for name in names)
    distinct = dict.fromkeys(tuple(min(abs(value), 2**62) for value in row) for row in rows)
    return [np.array(row, np.int64) for row in distinct if max(row) > 0][:_MAX_COLUMNS]


def traits_of(samples: Samples, chosen: Sequence[Sample]) -> dict[Sample, int]:
    """For each shape, one bit for each trait that it has."""
    tests = list(_tests(columns_of(samples, chosen)))
    for axis in set(range(len(samples.family.symbols))) - samples.sizes.keys():
        values = [each.point[axis] for each in chosen]
        tests += (np.array([it == value for it in values]) for value in dict.fromkeys(values))
    bits = np.packbits(np.array([np.ones(len(chosen), bool), *tests]).T, axis=1)
    return {each: int.from_bytes(row.tobytes()) for each, row in zip(chosen, bits, strict=True)}


def _tests(columns: list[Column]) -> Iterator[NDArray[np.bool_]]:
    for column in columns:
        yield from (column == 0, column == 1, column > 1)
        for unit in _ALIGNMENTS:
            rest = column % unit
            yield from ((rest == 0) & (column > 0), rest == 1, rest == unit - 1)
            yield from ((rest > 1) & (rest <= unit // 2), rest > unit // 2)
    for whole, part in itertools.permutations(columns[:_MAX_PAIRED_COLUMNS], 2):
        is_split = (whole > part) & (part > 1)
        rest = whole % np.maximum(part, 1)
        yield (whole == part) & (part > 1)
        yield from (is_split & (rest == 0), is_split & (rest == 1), is_split & (rest > 1))
