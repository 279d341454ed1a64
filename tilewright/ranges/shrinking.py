"""From a shape that fails, find the smallest one that fails in the same way."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from functools import reduce
from operator import and_, or_

from tilewright.ranges.samples import Sample, Samples, moved

_MAX_SUSPECTS_TRIED = 12


def smallest_failing(
    samples: Samples,
    traits: Mapping[Sample, int],
    verdicts: Mapping[Sample, bool],
    fails: Callable[[Sample], bool],
) -> Sample:
    """`verdicts` says which of the evaluated shapes fail. `fails` evaluates another."""
    least = min((each for each, failed in verdicts.items() if failed), key=lambda each: each.size)
    least = _among_samples(least, traits, dict(verdicts), fails)
    for axis, size in samples.sizes.items():
        for value in (size.edges[0], size.at_least(1)):
            least = _lower(samples, least, axis, value, fails)
    lowered = _bisected(samples, _folded(samples, least, fails), fails)
    return min(lowered, least, key=lambda each: each.size)


def _folded(samples: Samples, start: Sample, fails: Callable[[Sample], bool]) -> Sample:
    """Where only the product of two sizes matters, move all of it into one of them."""
    for (axis, size), (other, wider) in itertools.combinations(samples.sizes.items(), 2):
        one = size.at_least(1)
        if 0 < one < start.point[axis]:
            product = wider.at_least(start.point[other] * start.point[axis] // one)
            folded = samples.at(moved(moved(start.point, axis, one), other, product))
            start = folded if folded and not folded.is_refused and fails(folded) else start
    return start


def _bisected(samples: Samples, least: Sample, fails: Callable[[Sample], bool]) -> Sample:
    """Subtracting falling powers of two is a bisection that keeps the alignment of a size."""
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
    """Try smaller shapes with a trait that every failing shape has, and no passing one has.

    This finds a fault that needs two sizes to agree, which lowering one size would lose.
    """
    for _ in range(_MAX_SUSPECTS_TRIED):
        alike = [it for it in verdicts if it in traits and it.group.outcome == least.group.outcome]
        failing = reduce(and_, (traits[each] for each in alike if verdicts[each]), -1)
        passing = reduce(or_, (traits[each] for each in alike if not verdicts[each]), 0)
        suspects = (
            each
            for each, bits in traits.items()
            if bits & failing & ~passing and each.group.outcome == least.group.outcome
        )
        first = next((each for each in suspects if each not in verdicts), None)
        if first is None or first.size >= least.size:
            break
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
