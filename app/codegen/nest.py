"""The loops of a kernel: which tiles a core takes, and where each lies in the view."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from app.codegen.expr import Expr, Value, divide_up, named, of, smaller
from app.codegen.source import Lines, Scope, block, loop
from cost_model.loops import LoopNest


class Window(NamedTuple):
    """One tile. Along an axis that is not being walked, it is the first and full one."""

    starts: tuple[Expr, ...]
    extents: tuple[Expr, ...]
    unit: Expr = Expr()
    """Which reduction it belongs to."""


class AxisNames(NamedTuple):
    size: str
    tile: str
    counter: str
    start: str
    extent: str


def axis_names(rank: int, axis: int) -> AxisNames:
    if rank == 1:
        return AxisNames("LENGTH", "TILE_LENGTH", "tileIndex", "start", "length")
    if axis == rank - 1:
        return AxisNames("COLS", "TILE_COLS", "colTile", "col", "cols")
    if axis == rank - 2:
        return AxisNames("ROWS", "TILE_ROWS", "rowTile", "row", "rows")
    return AxisNames(f"SIZE_{axis}", f"TILE_{axis}", f"tile{axis}", f"start{axis}", f"extent{axis}")


Body = Callable[[Scope, Window], Lines]


class Walk:
    """Writes a nest's loops. Constants go to the file's scope, and variables to the kernel's."""

    def __init__(
        self, nest: LoopNest, constants: Scope, variables: Scope, names: Sequence[AxisNames] = ()
    ) -> None:
        self.nest, self.constants = nest, constants
        self.names = names or [axis_names(len(nest.view), axis) for axis in range(len(nest.view))]
        self.cores = constants.constant("CORES", nest.cores)
        self.sizes = [
            constants.constant(n.size, s) for n, s in zip(self.names, nest.view, strict=True)
        ]
        self.tile = [
            constants.constant(n.tile, t) for n, t in zip(self.names, nest.tile, strict=True)
        ]
        self.first_window = Window((Expr(),) * len(self.tile), tuple(self.tile))
        self.splits = constants.constant("TEAM_SIZE", nest.reduce_splits)
        variables.declare("core", "const int64_t core = AscendC::GetBlockIdx();")
        self.core = named("core", 0, nest.cores - 1)
        self.team = variables.define("team", self.core // self.splits)
        self.member = variables.define("member", self.core % self.splits)

    def units(self, body: Body, barriers: int = 0) -> Lines:
        """Run `body` for each tile or reduction of this core. It passes `barriers` SyncAlls."""
        nest = self.nest
        counts = [of(count) for count in nest.counts]
        if nest.slices == 1 or nest.slice_axis not in nest.kept:
            return self._dealt(counts, Expr(), body, barriers)

        def one_slice(index: Expr) -> Lines:
            scope, whole = Scope(), counts[nest.slice_axis]
            first = index * nest.slice_tiles
            own = list(counts)
            own[nest.slice_axis] = scope.define(
                "sliceTiles", _piece(whole, first, nest.slice_tiles)
            )
            return scope.around(self._dealt(own, first, body, barriers))

        slices = divide_up(counts[nest.slice_axis], nest.slice_tiles)
        return ["// Each L2 slice is finished before the next.", *loop("slice", slices, one_slice)]

    def tiles(self, reduction: Window, body: Body) -> Lines:
        """Run `body` for each tile of a reduction that falls to this member of its team."""
        counts = [of(self.nest.counts[axis]) for axis in self.nest.reduced]

        def one_tile(index: Expr) -> Lines:
            scope = Scope()
            places = dict(zip(self.nest.reduced, _digits(index, counts), strict=True))
            return scope.around(body(scope, self._moved(scope, reduction, places)))

        total = self.constants.constant("STEPS", math.prod(count.most for count in counts))
        return _share("step", total, self.splits, self.member, one_tile)

    def place(self, scope: Scope, axis: int, index: Expr) -> tuple[Expr, Expr]:
        """The start and extent of a tile along an axis."""
        names, tile = self.names[axis], self.tile[axis]
        spelled = f"{index.as_factor()} * {tile}" if tile.most > 1 else ""
        start = scope.define(names.start, index * tile, spelled)
        return start, scope.define(names.extent, _piece(self.sizes[axis], start, tile))

    def _dealt(self, counts: list[Expr], slice_start: Expr, body: Body, barriers: int) -> Lines:
        nest = self.nest
        kept = [counts[axis] for axis in nest.kept]
        total = math.prod(kept, start=Expr(1))
        name = "reduction" if nest.reduced else "tile"
        if total.is_fixed:
            total = self.constants.constant(f"{name.upper()}S", total.most)

        def one_unit(unit: Expr) -> Lines:
            scope = Scope()
            if nest.shared and nest.staggered:
                unit = scope.define("staggered", (unit + self.core) % total)
            places = dict(zip(nest.kept, _digits(unit, kept), strict=True))
            if nest.slice_axis in places:
                places[nest.slice_axis] += slice_start
            number = sum(
                (places[a] * math.prod(nest.counts[b] for b in nest.kept if b > a) for a in places),
                Expr(),
            )
            window = self._moved(scope, self.first_window, places)
            return scope.around(
                body(scope, window._replace(unit=number if slice_start.most else unit))
            )

        teams = self.cores
        if nest.reduce_splits > 1:
            teams = self.constants.constant("TEAMS", nest.cores // nest.reduce_splits)
        if nest.shared:
            lines = loop(name, total, one_unit)
        else:
            lines = _share(name, total, teams, self.team, one_unit)
            lines += _idle_barriers(total, teams, self.team, barriers)
        return loop("pass", nest.passes, lambda _: lines)

    def _moved(self, scope: Scope, window: Window, places: dict[int, Expr]) -> Window:
        starts, extents = list(window.starts), list(window.extents)
        for axis, index in places.items():
            starts[axis], extents[axis] = self.place(scope, axis, index)
        return Window(tuple(starts), tuple(extents), window.unit)


def _piece(size: Expr, start: Expr, length: Value) -> Expr:
    """How much of `length` is left at `start`, which is a multiple of it."""
    length = of(length)
    tail = size.most % length.most
    return smaller(length, size - start).within(tail, length.most) if tail else length


def _digits(index: Expr, counts: Sequence[Expr]) -> list[Expr]:
    """A row-major index, as one index per axis."""
    digits = []
    for axis, count in enumerate(counts):
        digit = index // math.prod(counts[axis + 1 :], start=Expr(1))
        is_first = all(outer.most == 1 for outer in counts[:axis])
        digits.append(digit.within(0, count.most - 1) if is_first else digit % count)
    return digits


def _share(
    name: str, total: Expr, takers: Expr, taker: Expr, body: Callable[[Expr], Lines]
) -> Lines:
    """Deal `total` things in near-equal runs. A taker past the last one gets nothing."""
    if taker.most == 0:
        return loop(name, total, body)
    if total.most <= takers.most:
        lines = body(taker.within(0, total.most - 1))
        return lines if taker.most < total.least else block(f"if ({taker} < {total})", lines)
    first, end = (f"RunStart({total}, {takers}, {each})" for each in (taker, taker + 1))
    if taker.most >= takers.most:
        end = f"Smaller({end}, {total})"
    header = f"for (int64_t {name} = {first}; {name} < {end}; ++{name})"
    return block(header, body(named(name, 0, total.most - 1)))


def _idle_barriers(total: Expr, teams: Expr, team: Expr, barriers: int) -> Lines:
    if not barriers or (total.is_multiple_of(teams.most) and team.most < teams.most):
        return []
    done = f"RunStart({total}, {teams}, {team + 1}) - RunStart({total}, {teams}, {team})"
    if team.most >= teams.most:
        done = f"{team} < {teams} ? {done} : 0"
    rounds = divide_up(total, teams.most)
    return [
        "// A core with less work must still meet the others at every barrier.",
        *block(
            f"for (int64_t done = {done}; done < {rounds}; ++done)",
            ["AscendC::SyncAll();"] * barriers,
        ),
    ]
