"""The steps from a shape to a tiling. They are evaluated here, and printed for the host."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cost_model.numeric import Int
from cost_model.passes import BUFFER_COUNT
from cost_model.program import Expr, Given, Size, Variable, divide_up, full, larger, smaller
from cost_model.tiling import Tiling
from tilewright.emitter.operator.vector.structures import Cut, Structure, View, evaluated


def _variable(name: str) -> Variable:
    return Variable(name, 0, 2**62)


CORE_COST = _variable("CORE_COST_ELEMENTS")
TILES_PER_CORE = _variable("TILES_PER_CORE")
LEAST_TILE = _variable("MIN_TILE_ELEMENTS")
LEAST_BUFFERS = _variable("MIN_BUFFER_NUM")
LEAST_SHARED = _variable("MIN_SHARED_ELEMENTS")
CONSTANTS = {
    CORE_COST: "Starting one more core takes as long as processing this many elements on one core.",
    TILES_PER_CORE: "A core gets at least this many tiles, so that its copies overlap its "
    "computation.",
    LEAST_TILE: "Tiles are not made smaller than this only to give a core more tiles.",
    LEAST_BUFFERS: "If fewer buffers than this fit in each queue, the next tiling key is faster.",
    LEAST_SHARED: "Cores share a reduction only if it is at least this long, because they must "
    "wait for each other.",
}
CORE_COUNT, UB_BYTES = _variable("coreNum"), _variable("budget.ubBytes")
CORES, TILE_ELEMENTS = _variable("budget.cores"), _variable("budget.tileElements")
BLOCK_DIM = _variable("launch.blockDim")


class Assign(NamedTuple):
    target: Variable
    value: Size
    comment: str = ""


class Root(NamedTuple):
    """The square root, rounded up."""

    target: Variable
    value: Size
    comment: str = ""


class Grow(NamedTuple):
    """Increase a field in steps of its multiple, as long as the buffers fit in UB."""

    target: Given
    most: int
    comment: str = ""


class Require(NamedTuple):
    """A condition of a tiling key: `less` must be at most `more`, or the next key is tried.

    With no `less`, the condition is that the buffers fit in UB.
    """

    less: Size | None = None
    more: Size = UB_BYTES
    comment: str = ""


Step = Assign | Root | Grow | Require


def budget_steps(view: View, fixed: Tiling) -> Iterator[Step]:
    elements, wanted, share = map(_variable, ("elements", "wantedCores", "elementsPerCore"))
    yield Assign(elements, math.prod(view.sizes))
    if fixed.cores:
        yield Assign(CORES, smaller(fixed.cores, CORE_COUNT))
    else:
        why = (
            "The time is the work divided by the cores, plus the start-up of each core. This "
            "square root minimises it."
        )
        yield Root(wanted, divide_up(elements, CORE_COST), why)
        yield Assign(CORES, smaller(wanted, CORE_COUNT))
    if not fixed.tile:
        yield Assign(share, divide_up(elements, CORES))
        least = smaller(share, LEAST_TILE)
        yield Assign(TILE_ELEMENTS, larger(divide_up(share, TILES_PER_CORE), least))


def key_steps(structure: Structure, later: Sequence[Structure], fixed: Tiling) -> Iterator[Step]:
    """Yield the steps of one key.

    `later` are the keys that the host tries if this one is not suitable.
    """
    view, team, chosen = structure.view, structure.team_size, structure.chosen_axes
    yield from _conditions(structure, later)
    lengths = {axis: n for axis in chosen if isinstance(n := structure.tile[axis], Given)}
    yield from (Assign(length, length.least) for length in lengths.values())
    if isinstance(team, Given):
        yield Assign(team, smaller(CORES // _most_units(structure), full(team)))
    may_double = not fixed.buffers and structure.most_buffers > 1
    yield Assign(BUFFER_COUNT, LEAST_BUFFERS if later and may_double else fixed.buffers or 1)
    yield Require()
    if may_double:
        yield Grow(BUFFER_COUNT, structure.most_buffers)
    for axis, length in reversed(lengths.items()):
        yield Grow(length, int(length.most))
        yield from (_reduced_axis_steps if axis in view.reduced else _parallel_axis_steps)(
            structure, axis, length
        )
    in_pieces = any(structure.cuts[axis] is not Cut.WHOLE for axis in view.reduced)
    name = "reductions" if in_pieces else "tiles"
    yield Assign(units := _variable(name), _count(structure, _kept(view)))
    if structure.splits_reductions:
        yield Assign(BLOCK_DIM, units * team)
    elif fixed.cores:
        yield Assign(BLOCK_DIM, CORES)
    else:
        why = "The fewest cores that finish in the same number of rounds."
        yield Assign(BLOCK_DIM, divide_up(units, divide_up(units, CORES)), why)


def _conditions(structure: Structure, later: Sequence[Structure]) -> Iterator[Step]:
    view, units = structure.view, _most_units(structure)
    if structure.splits_reductions:
        yield Require(2 * units, CORES, "Each reduction gets two cores or more.")
        yield Require(LEAST_SHARED, math.prod(view.sizes[axis] for axis in view.reduced))
        return
    if structure.last_axis and structure.last_axis[1] < full(view.sizes[-1]):
        yield Require(view.sizes[-1], structure.last_axis[1])
    if any(_whole_kept(each) < _whole_kept(structure) for each in later):
        yield Require(CORES, units, "Smaller tiles would give work to more cores.")


def _parallel_axis_steps(structure: Structure, axis: int, length: Given) -> Iterator[Step]:
    """Yield the steps for an axis whose tiles go to different cores."""
    view, size = structure.view, structure.view.sizes[axis]
    if structure.splits_reductions:
        # It has few tiles, and the cores for each reduction are chosen for the shortest tiles.
        return
    others = [each for each in _kept(view) if each != axis]
    lines = _count(structure, [each for each in others if structure.cuts[each] is not Cut.WHOLE])
    inner = [a for a, cut in enumerate(structure.cuts) if cut is Cut.WHOLE or a in view.reduced]
    wanted = _aligned(
        divide_up(TILE_ELEMENTS, math.prod(view.sizes[a] for a in inner)), length.multiple
    )
    longest, rounds = _variable(f"max{view.nouns[axis].title()}s"), _variable("rounds")
    yield Assign(longest, smaller(length, wanted))
    yield Assign(rounds, divide_up(lines * divide_up(size, longest), CORES))
    even = _aligned(divide_up(size, rounds * CORES // lines), length.multiple)
    yield Assign(
        length, even, "The shortest tile with which the cores finish in the same number of rounds."
    )


def _reduced_axis_steps(structure: Structure, axis: int, length: Given) -> Iterator[Step]:
    """Yield the steps for an axis whose tiles are parts of one reduction."""
    view, size, pieces = structure.view, structure.view.sizes[axis], _variable("pieces")
    others = _count(structure, [each for each in view.reduced if each != axis])
    members = divide_up(structure.team_size, others) if structure.splits_reductions else 1
    yield Assign(pieces, _aligned(divide_up(size, length), members))
    yield Assign(
        length,
        _aligned(divide_up(size, pieces), length.multiple),
        "Split the axis into pieces of equal length.",
    )


def _aligned(value: Size, step: Size) -> Size:
    return value if step == 1 else Expr("align_up", value, step)


def _kept(view: View) -> list[int]:
    return [axis for axis in range(len(view.sizes)) if axis not in view.reduced]


def _whole_kept(structure: Structure) -> int:
    return sum(structure.cuts[axis] is Cut.WHOLE for axis in _kept(structure.view))


def _count(structure: Structure, axes: Sequence[int]) -> Size:
    """Return the number of tiles along these axes."""
    cut = (axis for axis in axes if structure.cuts[axis] is not Cut.WHOLE)
    return math.prod(divide_up(structure.view.sizes[a], structure.tile[a]) for a in cut)


def _most_units(structure: Structure) -> Size:
    """Return the number of pieces of work for the cores, if the tiles are as short as possible."""
    view = structure.view
    cut = (axis for axis in _kept(view) if structure.cuts[axis] is not Cut.WHOLE)
    return math.prod(divide_up(view.sizes[axis], view.granules[axis]) for axis in cut)


def run(steps: Sequence[Step], values: dict[str, Int], ub_bytes: Size = 0) -> Int:
    """Change `values` as the host would. They may be arrays. Return where the key is suitable."""
    suits: Int = True
    for step in steps:
        match step:
            case Assign():
                values[step.target.name] = evaluated(step.value, values)
            case Root():
                root = np.ceil(np.sqrt(evaluated(step.value, values)))
                values[step.target.name] = root.astype(np.int64)
            case Require():
                less = evaluated(ub_bytes if step.less is None else step.less, values)
                suits = suits & (less <= evaluated(step.more, values))
            case Grow():
                _grow(step, values, ub_bytes)
    return suits


def _grow(step: Grow, values: dict[str, Int], ub_bytes: Size) -> None:
    name, unit = step.target.name, step.target.multiple
    for power in reversed(range((step.most // unit).bit_length())):
        tried = values[name] + (unit << power)
        fits = evaluated(ub_bytes, values | {name: tried}) <= values[UB_BYTES.name]
        values[name] = np.where(fits & (tried <= step.most), tried, values[name])
