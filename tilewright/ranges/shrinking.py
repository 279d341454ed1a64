"""From a shape that fails, find the smallest one that fails in the same way."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from functools import reduce
from operator import and_, or_

from tilewright.ranges.samples import Sample, Samples, moved

_MAX_SUSPECTS_TRIED = 16
_MAX_UNITS_TRIED = 4
_MAX_TRIED_IN_FULL = 32


def smallest_failing(
    samples: Samples,
    traits: Mapping[Sample, int],
    verdicts: Mapping[Sample, bool],
    fails: Callable[[Sample], bool],
) -> Sample:
    """Return the smallest failing shape that is found.

    `verdicts` says which evaluated shapes fail, and `fails` evaluates another shape.
    """
    least = min((each for each, failed in verdicts.items() if failed), key=lambda each: each.size)
    least = _among_samples(least, traits, dict(verdicts), fails)
    for axis, size in samples.sizes.items():
        for value in (size.edges[0], size.at_least(1)):
            least = _lower(samples, least, axis, value, fails)
    lowered = least
    for step in (_folded, _with_fewer_tiles, _bisected):
        lowered = step(samples, lowered, fails)
    least = min(lowered, least, key=lambda each: each.size)
    smaller = list(itertools.takewhile(lambda each: each.size < least.size, traits))
    return next(filter(fails, smaller), least) if len(smaller) <= _MAX_TRIED_IN_FULL else least


def _folded(samples: Samples, start: Sample, fails: Callable[[Sample], bool]) -> Sample:
    """If only the product of two sizes matters, move the whole product into one of them."""
    for (axis, size), (other, wider) in itertools.combinations(samples.sizes.items(), 2):
        one = size.at_least(1)
        if 0 < one < start.point[axis]:
            product = wider.at_least(start.point[other] * start.point[axis] // one)
            folded = samples.at(moved(moved(start.point, axis, one), other, product))
            start = folded if folded and not folded.is_refused and fails(folded) else start
    return start


def _with_fewer_tiles(samples: Samples, least: Sample, fails: Callable[[Sample], bool]) -> Sample:
    """Reduce a size but keep its remainder modulo a number that the host chose, so that the tail
    block stays the same.
    """
    for axis, size in samples.sizes.items():
        units = {unit for unit in least.fields.values() if 1 < unit < least.point[axis]}
        for unit in sorted(units, reverse=True)[:_MAX_UNITS_TRIED]:
            value = size.at_least(least.point[axis] % unit + unit)
            least = _lower(samples, least, axis, value, fails)
    return least


def _bisected(samples: Samples, least: Sample, fails: Callable[[Sample], bool]) -> Sample:
    """Reduce each size by decreasing powers of two.

    This is a bisection that keeps the alignment of the size.
    """
    for axis, size in samples.sizes.items():
        for power in reversed(range((least.point[axis] - size.edges[0]).bit_length())):
            least = _lower(samples, least, axis, size.at_most(least.point[axis] - 2**power), fails)
    return least


def _among_samples(
    least: Sample,
    traits: Mapping[Sample, int],
    verdicts: dict[Sample, bool],
    fails: Callable[[Sample], bool],
) -> Sample:
    """Try smaller shapes with a trait that every failing shape has, and no passing shape has.

    This finds a fault that needs a relation between two sizes, which reducing only one size would
    break.
    """
    outcome = least.group.outcome
    alike = {each: bits for each, bits in traits.items() if each.group.outcome == outcome}
    for attempt in range(_MAX_SUSPECTS_TRIED):
        known = [each for each in verdicts if each in alike]
        suspects = reduce(and_, (alike[each] for each in known if verdicts[each]), -1)
        suspects &= ~reduce(or_, (alike[each] for each in known if not verdicts[each]), 0)
        likeness = {
            each: (bits & suspects).bit_count()
            for each, bits in alike.items()
            if bits & suspects and each.size < least.size and each not in verdicts
        }
        if not likeness:
            break
        # The most likely shape excludes many traits, and the smallest shape gives the largest
        # reduction.
        first = next(iter(likeness)) if attempt % 2 else max(likeness, key=likeness.__getitem__)
        verdicts[first] = fails(first)
        least = first if verdicts[first] else least
    return least


def _lower(
    samples: Samples, least: Sample, axis: int, value: int, fails: Callable[[Sample], bool]
) -> Sample:
    if value >= least.point[axis]:
        return least
    other = samples.at(moved(least.point, axis, value))
    is_smaller = other and not other.is_refused and other.size < least.size
    return other if other and is_smaller and fails(other) else least
