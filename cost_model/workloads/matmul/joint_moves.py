"""Change several parts of a good matmul tiling at once.

A new base block often gains only with a work item that it divides, and with loads that fill L1
again. There are too many such combinations to list, so a seeded sample of them is drawn.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from cost_model.isa import FRACTAL_ROWS
from cost_model.numeric import Int, ceil_div, round_up
from cost_model.workloads.matmul.blockings import Blockings, Loads

_DRAWS = 4000


class JointMoves:
    """Makes changed columns, each with a deal and a blocking (see `MatmulSpace`).

    A pinned key keeps the value that the parents have.
    """

    def __init__(self, blockings: Blockings, most_cores: int, seed: int) -> None:
        self.blockings, self.matmul, self.fixed = blockings, blockings.matmul, blockings.fixed
        self.most_cores = most_cores
        self.size = np.array([[self.matmul.m], [self.matmul.n]])
        # The sequence is the same in every version of numpy.
        self._random = np.random.RandomState(seed).random_sample

    def of(self, parents: np.ndarray) -> np.ndarray:
        """Draw changed columns that fit the cube's memories.

        The first parents are drawn most often.
        """
        own, other = (
            parents[:, (self._random(_DRAWS) ** power * parents.shape[1]).astype(int)]
            for power in (2, 1)
        )
        blocks = self._blocks(own[4:6], other[4:6])
        items = own[:2] if self.fixed.single_core else self._items(own, other, blocks)
        blocks = self._one_of((3, blocks), (1, _evened(items, blocks)))
        blocks = self.blockings.snug(items, blocks)
        slices = own[2] if self.fixed.l2_slices else self._slices(own, items[0])
        cores = self._one_of((6, self.most_cores), (2, own[3]), (1, self._scaled(own[3])))
        loads = self._loads(Loads(*self._one_of((5, own[6:]), (1, other[6:]))), blocks)
        columns = np.vstack([items, slices, np.minimum(cores, self.most_cores), blocks, *loads])
        return columns[:, self.blockings.are_legal(columns[4:])]

    def _one_of(self, *options: tuple[int, ArrayLike]) -> np.ndarray:
        """For each draw, one of the options, as often as their weights say."""
        weights, values = zip(*options, strict=True)
        chosen = np.repeat(np.arange(len(weights)), weights)
        chosen = chosen[(self._random(_DRAWS) * len(chosen)).astype(int)]
        result = values[0]
        for index, value in enumerate(values[1:], 1):
            result = np.where(chosen == index, value, result)
        return np.asarray(result)

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        """Multiply or divide each value by a random factor of up to 4, which is usually near 1."""
        spread = 2 * self._random(values.shape) - 1
        scaled = np.rint(values * 4 ** (spread * np.abs(spread)))
        return np.asarray(np.maximum(scaled, 1), dtype=np.int64)

    def _blocks(self, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        if self.fixed.base:
            return own
        m, n = np.minimum(self._scaled(own // FRACTAL_ROWS) * FRACTAL_ROWS, self.size)
        m, n = round_up(m, FRACTAL_ROWS), round_up(n, FRACTAL_ROWS)
        beside = self.blockings.widest_beside
        return self._one_of(
            (5, own),
            (1, other),
            (1, [m, np.minimum(own[1], beside(m))]),
            (1, [np.minimum(own[0], beside(n)), n]),
            (1, [m, np.minimum(n, beside(m))]),
            (1, [m, beside(m)]),
            (1, [beside(n), n]),
        )

    def _items(self, own: np.ndarray, other: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        sides = []
        for axis, (size, block) in enumerate(zip(self.size[:, 0], blocks, strict=True)):
            item, held = own[axis], ceil_div(own[axis], own[4 + axis])
            item = self._one_of(
                (5, item),
                (2, other[axis]),
                (2, held * block),
                (1, self._scaled(held) * block),
                (1, np.rint(8 ** self._random(_DRAWS)).astype(np.int64) * block),
                (2, ceil_div(size, self._scaled(ceil_div(size, item)))),
            )
            even = _evened(size, item)
            rounded = round_up(even, FRACTAL_ROWS), round_up(even, block)
            sides.append(self._one_of((3, item), (2, even), (1, rounded[0]), (1, rounded[1])))
        return np.asarray(np.minimum(sides, self.size))

    def _slices(self, own: np.ndarray, height: np.ndarray) -> np.ndarray:
        rows = ceil_div(self.matmul.m, height)
        any_count = np.rint(rows ** self._random(_DRAWS)).astype(np.int64)
        slices = self._one_of((4, own[2]), (1, 1), (1, self._scaled(own[2])), (2, any_count))
        return _evened(rows, slices)

    def _loads(self, loads: Loads, blocks: np.ndarray) -> Loads:
        """Draw loads that are as long as the parent's, or longer or shorter, and fit them to L1."""
        blockings, fixed, k = self.blockings, self.fixed, self.matmul.k
        base_k = loads.base_k
        if not fixed.base:
            deepest = blockings.deepest_base_k(*blocks)
            scaled = round_up(np.minimum(self._scaled(base_k), k), blockings.granule)
            base_k = self._one_of(
                (4, np.minimum(base_k, deepest)), (1, base_k), (1, deepest), (2, scaled)
            )
        if fixed.step_k or fixed.l1_depth:
            return loads._replace(base_k=base_k)
        steps, sets = [], []
        for step, depth in ((loads.step_a, loads.depth_a), (loads.step_b, loads.depth_b)):
            length = step * loads.base_k
            length = self._one_of((10, length), (1, 2 * length), (2, ceil_div(length, 2)), (1, k))
            steps.append(ceil_div(np.minimum(length, k), base_k))
            sets.append(self._one_of((9, depth // step), (1, 3 - depth // step)))
        may_grow = self._one_of((1, True), (1, False))
        return blockings.fitted(blocks, base_k, np.array(steps), np.array(sets), may_grow)


def _evened(whole: Int, part: np.ndarray) -> np.ndarray:
    """The smallest part that covers `whole` in the same number of steps."""
    return np.asarray(ceil_div(whole, ceil_div(whole, part)))
