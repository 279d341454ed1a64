"""Split the range into a few boxes. Each uses the recipe that has the smallest loss in it."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cost_model.workloads import Axes
from tilewright.tables.recipe import Recipe

_WORTH_A_BUCKET = 0.0005
"""Another bucket is added only if it reduces the mean loss by this much."""
_ROUND_NUMBERS = [(steps << power) // 2 for power in range(61) for steps in (2, 3)]


class Bucket(NamedTuple):
    """A shape belongs to the first bucket whose limits it does not exceed."""

    most_view: Axes
    most_elements: int
    recipe: Recipe

    def holds(self, view: Axes) -> bool:
        within = all(size <= most for size, most in zip(view, self.most_view, strict=True))
        return within and math.prod(view) <= self.most_elements


class _Box(NamedTuple):
    """Bounds on a view's axes and, last, on their product."""

    least: Axes
    most: Axes
    members: np.ndarray
    recipe: int
    cost: float


class Splitter:
    """Grows a decision tree. Its leaves, low side first, need only their upper bounds."""

    def __init__(self, views: Sequence[Axes], recipes: Sequence[Recipe], costs: np.ndarray) -> None:
        """`costs[view, recipe]` matters only where the recipe accepts the view."""
        self.recipes, self.costs = recipes, costs
        self.features = np.array([_features(view) for view in views])
        self.least_views = np.array([recipe.least_view for recipe in recipes])
        self.most_views = np.array([recipe.most_view for recipe in recipes])
        limits: list[list[int]] = [*self.most_views.T.tolist(), []]
        self.edges = [sorted({*_ROUND_NUMBERS, *own}) for own in limits]

    def buckets(self, lows: Axes, highs: Axes, most_buckets: int) -> list[Bucket]:
        everything = np.arange(len(self.features))
        boxes = [self._box(_features(lows), _features(highs), everything)]
        splits = [self._best_split(boxes[0])]
        while len(boxes) < most_buckets:
            gains = [box.cost - _cost(split) for box, split in zip(boxes, splits, strict=True)]
            at = int(np.argmax(gains))
            if gains[at] < _WORTH_A_BUCKET * len(everything):
                break
            boxes[at : at + 1] = splits[at]
            splits[at : at + 1] = map(self._best_split, splits[at])
        return [Bucket(box.most[:-1], box.most[-1], self.recipes[box.recipe]) for box in boxes]

    def _box(self, least: Axes, most: Axes, members: np.ndarray) -> _Box:
        """Make a box. It may only use a recipe that is legal for all its shapes, including those
        that were not sampled.
        """
        covers = ((self.least_views <= least[:-1]) & (self.most_views >= most[:-1])).all(axis=1)
        costs = np.where(covers, self.costs[members].sum(axis=0), np.inf)
        return _Box(least, most, members, int(costs.argmin()), float(costs.min()))

    def _best_split(self, box: _Box) -> Sequence[_Box]:
        return min(self._splits(box), key=_cost, default=[box])

    def _splits(self, box: _Box) -> Iterator[Sequence[_Box]]:
        for feature, values in enumerate(self.features[box.members].T):
            edges = self.edges[feature]
            for edge in edges[bisect_left(edges, values.min()) : bisect_left(edges, values.max())]:
                most = (*box.most[:feature], edge, *box.most[feature + 1 :])
                least = (*box.least[:feature], edge + 1, *box.least[feature + 1 :])
                yield (
                    self._box(box.least, most, box.members[values <= edge]),
                    self._box(least, box.most, box.members[values > edge]),
                )


def _features(view: Axes) -> Axes:
    return (*view, math.prod(view))


def _cost(boxes: Sequence[_Box]) -> float:
    return sum(box.cost for box in boxes)
