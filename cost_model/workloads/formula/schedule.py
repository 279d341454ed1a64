"""Order a formula's instructions into stages, and give their results buffers by liveness.

Values that depend on no tile are computed once for each core. If a tile holds whole rows,
everything else is done in one pass. Otherwise each level of reduction is a separate pass
over the row, which loads its inputs again. Only per-row values are kept from one pass to
the next.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from cost_model.program import Form
from cost_model.workloads.formula.selection import Selection, Value

_PER_ROW = ("column", "scalar", "blocks", "block")
MERGE = {"sum": ("add", 0.0), "max": ("maximum", -math.inf), "min": ("minimum", math.inf)}


@dataclass(eq=False)
class LocalValue:
    form: Form
    dtype: str
    phase: Phase
    buffer: str = ""
    number: int = -1
    """Which of the selection's values it holds."""


@dataclass
class Operation:
    name: str
    dst: LocalValue
    sources: tuple[LocalValue, ...]
    scalar: float | None = None


@dataclass(eq=False)
class Phase:
    """A stage, before it has sizes."""

    each: Literal["core", "reduction", "tile"]
    loads: list[str] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)
    stores: list[str] = field(default_factory=list)
    fetched: dict[LocalValue, LocalValue] = field(default_factory=dict)
    """The partial results of a whole team, to be read from the workspace first, and their total."""
    shared: list[LocalValue] = field(default_factory=list)
    """This core's partial results, to be written to the workspace last."""


class Schedule:
    def __init__(
        self, selection: Selection, resident: Collection[str], *, one_pass: bool, split: bool
    ) -> None:
        self._values, self._one_pass, self._split = selection.values, one_pass, split
        self.selection, self._graph = selection, selection.graph
        self._per_reduction = ("row",) if selection.down_columns else _PER_ROW
        self._levels: list[int] = []
        self._invariant: list[bool] = []
        for value in self._values:
            self._classify(value, resident)
        self._core = Phase("core")
        passes = range(max(self._levels) + 1)
        self._passes = [(Phase("reduction"), Phase("tile"), Phase("reduction")) for _ in passes]
        self._known: dict[tuple[int, Phase], LocalValue] = {}
        for name, index in selection.outputs.items():
            self._store(name, index)
        phases = [self._core, *(phase for each in self._passes for phase in each)]
        self.phases = [phase for phase in phases if phase.loads or phase.operations or phase.shared]
        self.temporaries = _allocate(self.phases)

    def _classify(self, value: Value, resident: Collection[str]) -> None:
        ends_pass = value.op.startswith("reduce_") and not self._one_pass
        self._levels.append(max((self._levels[s] for s in value.sources), default=0) + ends_pass)
        from_tile = value.op == "input" and value.name not in resident
        # Keeping a broadcast tile would use a buffer for the whole kernel, to save one instruction.
        bulky = value.form in ("tile", "mask") and value.op != "fill"
        self._invariant.append(
            not (from_tile or ends_pass or bulky) and all(self._invariant[s] for s in value.sources)
        )

    def _home(self, index: int, current: Phase) -> Phase:
        if self._invariant[index]:
            return self._core
        if not self._one_pass and self._values[index].form in self._per_reduction:
            return self._passes[self._levels[index]][0]
        return current

    def _store(self, name: str, index: int) -> None:
        in_tiles = [value.form not in self._per_reduction for value in self._values]
        level = self._levels[index]
        if name in self._graph.replaced:
            # Every pass loads its inputs again, so only the last one may write over them.
            level = max(itertools.compress(self._levels, in_tiles))
        before, tiles, _ = self._passes[level]
        phase = tiles if self._one_pass or in_tiles[index] else before
        result = self._need(index, phase)
        if result.buffer or result.phase is not phase or phase.each != "tile":
            copy = LocalValue(result.form, result.dtype, phase)
            phase.operations.append(Operation("expand", copy, (result,)))
            result = copy
        result.buffer = self._graph.buffer_of(name)
        phase.stores.append(name)

    def _need(self, index: int, current: Phase) -> LocalValue:
        phase = self._home(index, current)
        if (index, phase) not in self._known:
            self._known[index, phase] = self._compute(index, phase)
            self._known[index, phase].number = index
        return self._known[index, phase]

    def _compute(self, index: int, phase: Phase) -> LocalValue:
        value = self._values[index]
        if value.op == "input":
            phase.loads.append(value.name)
            return LocalValue(value.form, value.dtype, phase, value.name)
        if value.op.startswith("reduce_") and not self._one_pass:
            return self._accumulate(value, self._levels[index])
        return self._issue(value, phase)

    def _issue(self, value: Value, phase: Phase) -> LocalValue:
        sources = tuple(self._need(source, phase) for source in value.sources)
        result = LocalValue(value.form, value.dtype, phase)
        phase.operations.append(Operation(value.op, result, sources, value.scalar))
        return result

    def _accumulate(self, value: Value, level: int) -> LocalValue:
        """A reduction over all the tiles of a row, ready when pass `level` begins."""
        kind = value.op.removeprefix("reduce_")
        merge, identity = MERGE[kind]
        before, tiles, after = self._passes[level - 1]
        total = LocalValue(value.form, value.dtype, before)
        before.operations.append(Operation("fill", total, (), identity))
        partial = self._issue(value, tiles)
        tiles.operations.append(Operation(merge, total, (total, partial)))
        if self._split:
            following = self._passes[level][0]
            partials = LocalValue("raw", value.dtype, following)
            after.shared.append(total)
            following.fetched[partials] = total
            following.operations.append(Operation(f"combine_{kind}", total, (partials,)))
        return total


def _lifetimes(phases: list[Phase]) -> tuple[dict[LocalValue, Operation], set[LocalValue]]:
    """The last operation that touches each variable, and those that outlive their phase."""
    last_use: dict[LocalValue, Operation] = {}
    lasting = {variable for phase in phases for variable in phase.fetched}
    for phase in phases:
        for operation in phase.operations:
            for variable in (operation.dst, *operation.sources):
                last_use[variable] = operation
                if variable.phase is not phase:
                    lasting.add(variable)
    return last_use, lasting


def _allocate(phases: list[Phase]) -> list[LocalValue]:
    """Assign a buffer to each variable. A buffer is reused after the last read of its value."""
    last_use, lasting = _lifetimes(phases)
    unnamed = {variable for variable in last_use if not variable.buffer}
    temporaries: list[LocalValue] = []
    free: list[LocalValue] = []

    def assign(variable: LocalValue) -> None:
        kind = (variable.form, variable.dtype)
        spare = next((each for each in free if (each.form, each.dtype) == kind), None)
        if spare and variable not in lasting:
            free.remove(spare)
            variable.buffer = spare.buffer
        else:
            variable.buffer = f"_t{len(temporaries)}"
            temporaries.append(variable)

    for phase in phases:
        for variable in phase.fetched:
            assign(variable)
        for operation in phase.operations:
            for source in dict.fromkeys(operation.sources):
                if source in unnamed and source not in lasting and last_use[source] is operation:
                    free.insert(0, source)
            if not operation.dst.buffer:
                assign(operation.dst)
    return temporaries
