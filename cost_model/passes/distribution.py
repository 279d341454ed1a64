"""Replace `Each` by the loops in which a core finds its own tiles, for one candidate.

A team is the set of cores that share one reduction. A taker is a core or a team that gets work.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import accumulate

from cost_model.numeric import ceil_div
from cost_model.program import (
    CORE,
    Block,
    Body,
    Compute,
    Copy,
    CoreGroup,
    Each,
    Let,
    Loop,
    LoopNest,
    NamedSize,
    Node,
    Piece,
    Program,
    Size,
    Symbol,
    Sync,
    Table,
    When,
    bounds_of,
    divide_up,
    entry,
    full,
    larger,
    last_at_most,
    loop,
    named,
    nodes_of,
    rewritten,
    smaller,
    within,
)


def distribute(program: Program) -> Program:
    def body(group: CoreGroup) -> Body:
        if group.nest is None:
            return group.body
        return _Dealer(group.nest, group.cores_per_tile).body(group.body)

    return program.with_bodies(body)


class _Dealer:
    def __init__(self, nest: LoopNest, cores_per_tile: int) -> None:
        self.nest = nest
        self.core = within(CORE // cores_per_tile, 0, full(nest.cores) - 1)
        if cores_per_tile > 1:
            self.core = named("cubeCore", self.core)
        self.splits = NamedSize("TEAM_SIZE", nest.reduce_splits)
        self.has_teams = bool(nest.reduce_splits != 1)
        self.team = named("team", self.core // self.splits) if self.has_teams else self.core

    def body(self, body: Body) -> Body:
        """The work before the loop over units is left out on cores that have no unit."""
        done: list[Node] = []
        for node in body:
            if isinstance(node, Each):
                done.append(Let(self.nest.member, self.core % self.splits))
                done += self._units(rewritten(node.body, self._inside_unit))
            elif isinstance(node, Block) and _has_calls(node) and not self.nest.is_dynamic:
                done.append(When(self.nest.useful_cores - self.core, (node,)))
            else:
                done.append(node)
        return tuple(done)

    def _inside_unit(self, node: Node) -> Body:
        if not isinstance(node, Each):
            return (node,)
        nest = self.nest
        if node.over == "leader":
            return (When(1 - nest.member, node.body),)
        counts = [nest.counts[axis] for axis in nest.reduced]

        def one_tile(index: Size) -> Body:
            places = dict(zip(nest.reduced, _digits(index, counts), strict=True))
            return (Block((*self._placed(places), *node.body), is_round=True),)

        steps = _constant_or_named("steps", "STEPS", math.prod(counts))
        return _share("step", steps, self.splits, nest.member, one_tile)

    def _units(self, body: Body) -> Body:
        nest = self.nest
        if nest.slices == 1 or nest.slice_axis not in nest.kept:
            return self._dealt(list(nest.counts), 0, body)
        tiles = Piece("sliceTiles", "sliceStart", nest.counts[nest.slice_axis], nest.slice_tiles)
        counts: list[Size] = list(nest.counts)
        counts[nest.slice_axis] = tiles
        slices = Loop(tiles, self._dealt(counts, tiles.start, body))
        return (Block((slices,), "Each L2 slice is finished before the next."),)

    def _dealt(self, counts: list[Size], slice_start: Size, body: Body) -> Body:
        nest = self.nest
        kept = [counts[axis] for axis in nest.kept]
        is_tile = nest.is_dynamic and all(nest.counts[axis] == 1 for axis in nest.reduced)
        name = "reduction" if nest.reduced and not is_tile else "tile"
        total = math.prod(kept)
        if bounds_of(total).is_fixed:
            total = NamedSize(f"{name.upper()}S", bounds_of(total).most)
        elif nest.is_dynamic:
            total = named(f"{name}s", total)

        def one_unit(unit: Size) -> Body:
            if nest.shared and nest.staggered:
                unit = named("staggered", (unit + self.core) % total)
            places = dict(zip(nest.kept, _digits(unit, kept), strict=True))
            if nest.slice_axis in places:
                places[nest.slice_axis] = places[nest.slice_axis] + slice_start
            number: Size = 0
            for axis, place in places.items():
                number = number * nest.counts[axis] + place
            number = unit if bounds_of(slice_start).most == 0 else number
            return (Let(nest.unit_number, number), *self._placed(places), *body)

        if nest.shared:
            units = loop(name, total, one_unit)
        elif nest.is_dynamic and self.has_teams:
            units = one_unit(self.team)  # The host launches one team for each reduction.
        else:
            teams = NamedSize(
                "TEAMS" if self.has_teams else "CORES", nest.cores // nest.reduce_splits
            )
            units = (_in_turn if nest.grouped else _share)(name, total, teams, self.team, one_unit)
            units += _idle_barriers(name, total, teams, self.team, body)
        return loop("pass", nest.passes, lambda _: units)

    def _placed(self, places: dict[int, Size]) -> Body:
        """The start and the length of the tile that has these indices on these axes."""
        nest = self.nest
        lets: list[Node] = []
        for axis, index in places.items():
            piece, names = nest.pieces[axis], nest.names(axis)
            tile, total = NamedSize(names.tile, nest.tile[axis]), piece.total
            if nest.segments and axis == nest.segment_axis:
                index = self._in_segment(index, lets)
            else:
                total = NamedSize(names.size, nest.view[axis])
            lets += [Let(piece.start, index * tile), Let(piece, smaller(tile, total - piece.start))]
        return tuple(lets)

    def _in_segment(self, index: Size, lets: list[Node]) -> Size:
        """Find the segment of a tile, and give the tile's index within it."""
        nest = self.nest
        lengths, (number, start, length) = nest.segments, nest.segment
        tiles = [ceil_div(each, int(nest.tile[nest.segment_axis])) for each in lengths]
        if not isinstance(length, Symbol):
            lets += [Let(number, index // tiles[0]), Let(start, number * length)]
            return index % tiles[0]
        index = named("tileOnAxis", index)
        first_tiles = Table("firstTiles", (0, *accumulate(tiles[:-1])))
        lets += [
            Let(number, last_at_most(first_tiles, index)),
            Let(start, entry(Table("starts", (0, *accumulate(lengths[:-1]))), number)),
            Let(length, entry(Table("lengths", lengths), number)),
        ]
        return index - entry(first_tiles, number)


def _digits(index: Size, counts: Sequence[Size]) -> list[Size]:
    """A row-major index, as one index per axis."""
    digits = []
    for axis, count in enumerate(counts):
        digit = index // math.prod(counts[axis + 1 :])
        is_first = all(bounds_of(outer).most == 1 for outer in counts[:axis])
        digits.append(within(digit, 0, bounds_of(count).most - 1) if is_first else digit % count)
    return digits


def _constant_or_named(name: str, constant_name: str, value: Size) -> Size:
    bounds = bounds_of(value)
    return NamedSize(constant_name, bounds.most) if bounds.is_fixed else named(name, value)


def _is_below(index: Size, limit: Size) -> Size:
    """1 or 0."""
    return smaller(larger(limit - index, 0), 1)


def _run(name: str, total: Size, takers: Size, taker: Size) -> tuple[Size, Size]:
    """Return the start and the length of a taker's consecutive items.

    The first takers get one more item than the others. A core that is in no team gets nothing.
    """
    base = _constant_or_named(f"{name}sEach", f"{name.upper()}S_EACH", total // takers)
    extra = _constant_or_named(f"extra{name.title()}s", f"EXTRA_{name.upper()}S", total % takers)
    length = base + _is_below(taker, extra)
    if bounds_of(takers).is_fixed:  # A host launches no core that is in no team.
        length = length * _is_below(taker, takers)
    return taker * base + smaller(taker, extra), length


def _share(name: str, total: Size, takers: Size, taker: Size, body: Callable[[Size], Body]) -> Body:
    """Divide `total` items among the takers, in nearly equal consecutive ranges."""
    most, least_takers = bounds_of(total).most, bounds_of(takers).least
    if bounds_of(taker).most == 0:
        return loop(name, total, body)
    if most <= least_takers:
        return (When(total - taker, body(within(taker, 0, most - 1))),)
    start, length = _run(name, total, takers, taker)
    length = within(length, 0, ceil_div(most, least_takers))
    turns = Piece("one", f"{name}Index", named(f"{name}Count", length), 1)
    index = named(f"first{name.title()}", start) + turns.start
    return (Loop(turns, body(named(name, within(index, 0, most - 1)))),)


def _in_turn(
    name: str, total: Size, takers: Size, taker: Size, body: Callable[[Size], Body]
) -> Body:
    """Give `total` items to the takers in turn, one at a time."""
    turns = Piece(
        "one", f"{name}Index", named(f"{name}Count", divide_up(larger(total - taker, 0), takers)), 1
    )
    index = within(turns.start * takers + taker, 0, bounds_of(total).most - 1)
    return (Loop(turns, body(named(name, index))),)


def _idle_barriers(name: str, total: Size, teams: Size, team: Size, body: Body) -> Body:
    barriers = tuple(each for each in nodes_of(body, Sync) if each.api.syncs == "all cores")
    if not barriers:
        return ()
    missed = divide_up(total, teams) - _run(name, total, teams, team)[1]
    waiting = Loop(Piece("one", "round", named("missedRounds", missed), 1), barriers)
    return (Block((waiting,), "A core with less work must still reach every barrier."),)


def _has_calls(block: Block) -> bool:
    return any(isinstance(node, Copy | Compute) for node in nodes_of(block.body, Node))
