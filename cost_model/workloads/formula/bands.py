"""A tile whose temporaries do not fit in UB, computed in bands of a few rows.

A kernel that is written by hand can run such a tiling, so it gets a time. The search never
chooses one, because a smaller tile makes the same vector calls.
"""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import replace

from cost_model.numeric import ceil_div
from cost_model.program import (
    Body,
    Buffer,
    Check,
    CurrentTile,
    Form,
    Program,
    Purpose,
    Role,
    Size,
    in_pieces,
)
from cost_model.workloads.formula.calls import Calls
from cost_model.workloads.formula.lowering import Lowering
from cost_model.workloads.formula.schedule import Phase


def in_bands_if_needed(whole: Lowering) -> Program:
    """Lower one candidate, in bands if it does not fit.

    The bands are the longest that fit, in the usable UB if possible.
    """
    program, arch, nest = whole.program(), whole.chip.arch, whole.nest
    takes_whole_rows = nest.reduced == (len(nest.view) - 1,) and nest.tile[-1] == nest.view[-1]
    # The values of a per-row operand would have to start on a block in every band.
    if not takes_whole_rows or "column" in whole.forms.values() or _bytes(program) <= arch.ub_bytes:
        return program
    rows = int(whole.rows)
    for limit in (arch.ub_usable_bytes, arch.ub_bytes):
        if most := _longest_band(whole, limit):
            return _Banded(whole, ceil_div(rows, ceil_div(rows, most))).program()
    return program


def _longest_band(whole: Lowering, limit_bytes: int) -> int:
    def overflows(band: int) -> bool:
        return _bytes(_Banded(whole, band).program()) > limit_bytes

    return bisect_left(range(1, int(whole.rows)), True, key=overflows)


def _bytes(program: Program) -> int:
    return int(sum(buffer.size_bytes * buffer.sets for buffer in program.buffers))


class _Banded(Lowering):
    def __init__(self, whole: Lowering, band: int) -> None:
        nest, formula = whole.nest, (whole.chip, whole.graph, list(whole.tensors.values()))
        super().__init__(*formula, nest, whole.sets)
        tile = (*[1] * (len(nest.view) - 2), band, nest.tile[-1])
        self._band = Lowering(*formula, replace(nest, tile=tile), whole.sets)

    def _buffer(self, name: str, role: Role, form: Form, dtype: str, sets: int = 1) -> Buffer:
        if role == "temporary":
            return self._band._buffer(name, role, form, dtype, sets)
        return super()._buffer(name, role, form, dtype, sets)

    def _calls(self, phase: Phase) -> Body:
        tile = self._band.nest.tile

        def band(first: Size, rows: Size) -> Body:
            window = CurrentTile((*tile[:-2], rows, tile[-1]), tile)
            calls = Calls(self.chip, self.buffers, window, 1, first_row=first)
            return tuple(node for operation in phase.operations for node in calls.of(operation))

        if phase.each != "tile":
            return band(0, tile[-2])
        return in_pieces("top", self.nest.window().rows(), tile[-2], band, "height")

    def _checks(self) -> tuple[Check, ...]:
        message = (
            f"the temporaries for its {self.rows} rows do not fit in UB, so the kernel must "
            f"compute {self._band.rows} at a time; use a tile of fewer rows"
        )
        binds = Purpose.RECOMMEND
        return *super()._checks(), Check(False, "buffer-overflow", "tile", lambda: message, binds)
