"""Count the distinct bytes that a cube core loads, and the distances between repeated loads.

A cube core reads its panels of A and B many times. Its loops are exact, so the windows that
it loads are listed, up to a fixed number.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from cost_model.program import Loop, Node, value_of
from tilewright.reader import ReadCompute, ReadCopy
from tilewright.timing.moves import Move, StreamKey, trips_of

_MOST_WINDOWS = 40_000


def distinct_bytes(moves: Sequence[Move]) -> int | None:
    """The bytes in all windows.

    Windows that start at one address count once. Return None if there are too many to list.
    """
    grids = {(move.address or 0, move.repeats, move.key.shape.moved_bytes) for move in moves}
    if sum(math.prod(trips for trips, _ in grid[1]) for grid in grids) > _MOST_WINDOWS:
        return None
    sizes: dict[int, int] = {}
    for address, repeats, size in sorted(grids, key=lambda grid: grid[2]):
        starts = np.array([address])
        for trips, step in repeats:
            starts = np.add.outer(starts, np.arange(trips) * step).ravel()
        sizes |= dict.fromkeys(starts.tolist(), size)
    return sum(sizes.values())


def reuse_distances(
    body: Sequence[Node], moves: Sequence[Move], scales: Mapping[tuple[str, bool], float]
) -> dict[StreamKey, float]:
    """The distinct bytes that the chip loads until one core loads the same window again.

    The first repeated load of a stream represents all the others. `scales` are the distinct
    bytes that all cores touch while this one touches a byte.
    """
    loads = [move for move in moves if move.is_load and move.address is not None]
    numbers, addresses = _listed(body, loads, {move.call: n for n, move in enumerate(loads)})
    if not len(numbers):
        return {}
    names = list(dict.fromkeys(move.key.tensor for move in loads))
    tensors = np.array([names.index(move.key.tensor) for move in loads])
    sizes = np.array([m.key.shape.moved_bytes * scales[m.key.tensor, True] for m in loads])[numbers]
    windows = addresses * len(names) + tensors[numbers]
    _, firsts, inverse = np.unique(windows, return_index=True, return_inverse=True)
    is_again = firsts[inverse] < np.arange(len(windows))
    found = {}
    for key in dict.fromkeys(move.key for move in loads):
        is_own = np.array([move.key == key for move in loads])[numbers]
        for at in np.flatnonzero(is_own & is_again)[:1]:
            between = slice(firsts[inverse[at]], at)
            _, distinct = np.unique(windows[between], return_index=True)
            found[key] = float(sizes[between][distinct].sum())
    return found


def _listed(
    body: Sequence[Node], loads: Sequence[Move], numbers: Mapping[Node, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The number and the address of each load, in order.

    For a long loop, only the first iterations are listed.
    """
    parts = [(np.empty(0, np.int64), np.empty(0, np.int64))]
    for node in body:
        if isinstance(node, Loop):
            inner, addresses = _listed(node.body, loads, numbers)
            steps = np.zeros(len(loads), np.int64)
            for number in np.unique(inner):
                steps[number] = _step_bytes(loads[number], node)
            trips = min(trips_of(node), max(_MOST_WINDOWS // max(len(inner), 1), 2))
            moved = addresses + np.outer(np.arange(trips), steps[inner])
            parts.append((np.tile(inner, trips), moved.ravel()))
        elif isinstance(node, ReadCompute) and node.inside:
            parts.append(_listed(node.inside, loads, numbers))
        elif node in numbers:
            parts.append((np.array([numbers[node]]), np.array([loads[numbers[node]].address])))
    listed = [np.concatenate(each)[: 8 * _MOST_WINDOWS] for each in zip(*parts, strict=True)]
    return listed[0], listed[1]


def _step_bytes(move: Move, loop: Loop) -> int:
    assert isinstance(move.call, ReadCopy)
    place = move.call.gm
    step = value_of(place.offset, {loop.piece.start: 1}) - value_of(place.offset, {})
    return int(step) * place.element_bytes
