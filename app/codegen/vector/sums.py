"""Add one tile of a `sum` to the totals. Its instructions share loops, so they come as one."""

from __future__ import annotations

from functools import partial

from app.codegen.buffers import Local
from app.codegen.expr import Expr, of
from app.codegen.source import Lines, dot, in_pieces, nested
from app.codegen.vector.context import Context
from app.codegen.vector.formula import cast, fill
from app.codegen.vector.sweep import Rows, fold, reduce_rows, sweep
from cost_model.dtypes import BLOCK_BYTES
from cost_model.errors import InputError
from cost_model.plan import KernelPlan, Stage


def accumulates(plan: KernelPlan, stage: Stage) -> bool:
    """Whether this is the tile stage of a `sum`, which adds to totals in a layout of their own."""
    totals = {buffer.name for buffer in plan.buffers if buffer.form == "raw"}
    return stage.each == "tile" and any(
        each.name in ("add", "add_rows") and each.dst in totals for each in stage.instructions
    )


class Accumulation:
    """Takes the tile one matrix of its last two axes at a time, and that by the strip-full."""

    def __init__(self, context: Context, stage: Stage) -> None:
        self.context = context
        self.x = context.local(stage.loads[0].buffer)
        self.total = context.local(stage.instructions[-1].dst)
        self.strip = context.local("strip") if self.x.dtype != self.total.dtype else None
        *self.outer, self.rows, self.columns = (Expr(1), *context.window.extents)
        *self.x_strides, self.pitch, spacing = (0, *self.x.buffer.strides)
        *self.total_strides, self.total_pitch, last = (0, *self.total.buffer.strides)
        self.keeps_columns = last != 0
        if spacing != 1:
            raise InputError(
                "workload.strides", "must end in 1; copy the window to a dense tensor first"
            )
        room = (self.strip or self.x).buffer.size_bytes // self.total.size
        whole = self.strip is None
        self.band_rows = self.rows.most if whole or not self.pitch else max(room // self.pitch, 1)
        self.band_columns = self.columns.most if whole else room

    def lines(self) -> Lines:
        def matrix(indices: list[Expr]) -> Lines:
            x, at = self.x.at(dot(indices, self.x_strides)), dot(indices, self.total_strides)
            return in_pieces(
                "left", self.columns, self.band_columns, partial(self._columns, x, at), "width"
            )

        return nested(self.outer, matrix)

    def _columns(self, x: Local, at: Expr, column: Expr, columns: Expr) -> Lines:
        def band(row: Expr, rows: Expr) -> Lines:
            wide, lines = self._widened(x.at(row * self.pitch + column), rows, columns)
            if not self.keeps_columns:
                return [*lines, *self._row_sums(wide, row, rows, columns)]
            total = self.total.at(at + row * self.total_pitch + column)
            totals = Rows.at_pitch(total, self.total_pitch)
            return self.context.settled(
                [*lines, *sweep(self.context, "Add", (totals, wide, totals), rows, columns)]
            )

        lines = in_pieces("top", self.rows, self.band_rows, band, "height")
        return lines if self.keeps_columns else [*lines, *self._add_row_sums(at)]

    def _widened(self, x: Local, rows: Expr, columns: Expr) -> tuple[Rows, Lines]:
        if self.strip is None:
            return Rows.at_pitch(x, self.pitch), []
        count = rows * self.pitch if rows.most > 1 else columns
        return Rows.at_pitch(self.strip, self.pitch), self.context.settled(
            [cast(self.strip, x, count)]
        )

    def _row_sums(self, wide: Rows, row: Expr, rows: Expr, columns: Expr) -> Lines:
        sums = self.context.local("row_sums").at(row)
        return [
            *self.context.settled(fold(self.context, "sum", wide, wide, rows, columns)),
            *self.context.settled(reduce_rows(self.context, "sum", sums, wide, rows, columns)),
        ]

    def _add_row_sums(self, at: Expr) -> Lines:
        sums = self.context.local("row_sums")
        if self.total_pitch:
            return self.context.settled(
                [f"AscendC::Add({self.total.at(at)}, {self.total.at(at)}, {sums}, {self.rows});"]
            )
        # The rows are summed too. Their one total may lie anywhere in its block, so it is added
        # as a block of zeros round it, built where the tile is no longer needed.
        per_block = BLOCK_BYTES // sums.size
        spare, lane = self.strip or self.x, at % per_block
        total, one = self.total.at(at - lane), Rows(sums, 0)
        steps = (
            fold(self.context, "sum", one, one, Expr(1), self.rows),
            [fill(spare, 0, of(per_block))],
            reduce_rows(self.context, "sum", spare.at(lane), one, Expr(1), self.rows),
            [f"AscendC::Add({total}, {total}, {spare}, {per_block});"],
        )
        return [line for step in steps for line in self.context.settled(step)]
