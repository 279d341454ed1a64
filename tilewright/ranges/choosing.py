"""Choose the few shapes for which the kernel is evaluated.

One evaluation takes as long as many runs of the host.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest

from tilewright.ranges.samples import Sample, Samples
from tilewright.ranges.traits import fields_of, sizes_of

_GROUPS_SHARE = 0.75
"""The fraction of the budget for the smallest shape of each group, if there are too many groups to
evaluate all.
"""


def choose(samples: Samples, traits: Mapping[Sample, int], budget: int) -> list[Sample]:
    """Choose up to `budget` shapes.

    `traits` has every accepted shape, smallest first, and the result is in the same order.
    """
    accepted = list(traits)
    if len(accepted) <= budget:
        return accepted
    outcomes = _split(accepted, lambda each: each.group.outcome)
    groups = [
        group
        for turn in zip_longest(*(_split(part, lambda each: each.group) for part in outcomes))
        for group in filter(None, turn)
    ]
    room = budget if len(groups) <= budget else int(budget * _GROUPS_SHARE)
    chosen = dict.fromkeys(group[0] for group in groups[:room])
    decided = [part for part in outcomes if part[0].fields]
    queues = [
        (part[-1] for part in (*outcomes, *groups)),
        (each for each in samples.boundaries if each in traits),
        _round_robin([_extremes(samples, part) for part in decided]),
        _round_robin([_with_new_traits(part, traits, chosen) for part in _split(accepted, _kind)]),
    ]
    fresh = [(each for each in queue if each not in chosen) for queue in queues]
    spread = (each for each in accepted[:: len(accepted) // budget] if each not in chosen)
    for each in islice(chain(_round_robin([*fresh, fresh[-1]]), spread), budget - len(chosen)):
        chosen[each] = None
    return sorted(chosen, key=lambda each: each.size)


def _split(samples: Sequence[Sample], key: Callable[[Sample], object]) -> list[list[Sample]]:
    parts: dict[object, list[Sample]] = defaultdict(list)
    for each in samples:
        parts[key(each)].append(each)
    return list(parts.values())


def _round_robin(queues: list[Iterator[Sample]]) -> Iterator[Sample]:
    """Yield one item from each queue in turn. A queue is read only when its item is needed."""
    while queues:
        queue, *queues = queues
        if each := next(queue, None):
            queues.append(queue)
            yield each


def _extremes(samples: Samples, part: list[Sample]) -> Iterator[Sample]:
    """For each number, such as the tile size, yield the smallest shape at which it has its greatest
    value.
    """
    return (part[int(column.argmax())] for column in sizes_of(samples, part) + fields_of(part))


def _kind(each: Sample) -> object:
    """Return the class of shapes within which traits are compared.

    On one core, the tail blocks of a kernel are those of the whole tensor.
    """
    return each.group.outcome, each.group.cores == "1"


def _with_new_traits(
    part: list[Sample], traits: Mapping[Sample, int], chosen: Mapping[Sample, None]
) -> Iterator[Sample]:
    """Repeatedly yield the shape with the most traits that no chosen shape of its kind has."""
    while True:
        unseen = -1
        for each in chosen:
            if _kind(each) == _kind(part[0]):
                unseen &= ~traits[each]
        gains = [(traits[each] & unseen).bit_count() for each in part]
        if not any(gains):
            return
        yield part[gains.index(max(gains))]
