"""The code of each stage of a plan: its loads, instructions and stores, with the waits between."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from app.codegen import copies
from app.codegen.buffers import choose_set
from app.codegen.expr import Expr
from app.codegen.nest import Walk, Window
from app.codegen.source import Lines, Scope, block
from app.codegen.sync import Flags, Step
from app.codegen.vector import formula, shuffles, sums
from app.codegen.vector.context import Context
from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.plan import WORKSPACE, Access, Instruction, KernelPlan, Stage


def workspace_elements(plan: KernelPlan) -> list[int]:
    """For each exchange of partial results, the room that it takes: its own for every reduction."""
    shares = [each for stage in plan.stages for each in stage.stores if each.operand == WORKSPACE]
    return [each.dims[0].size * plan.nest.reduce_splits * plan.nest.units for each in shares]


class Stages:
    def __init__(self, chip: Chip, plan: KernelPlan, walk: Walk) -> None:
        self.chip, self.plan, self.walk = chip, plan, walk
        self.flags = Flags(plan)
        self._exchanges = {"gm": 0, "ub": 0}

    def once_per_core(self, scope: Scope) -> Lines:
        context = Context(self.chip, self.plan, self.walk.first_window, scope)
        stages = [stage for stage in self.plan.stages if stage.each == "core"]
        lines = [line for stage in stages for line in self._outside_tiles(context, stage)]
        busy = self.plan.nest.useful_cores
        return (
            block(f"if (core < {busy})", lines) if lines and busy < self.plan.nest.cores else lines
        )

    def per_unit(self, scope: Scope, window: Window) -> Lines:
        context = Context(self.chip, self.plan, window, scope)
        lines: Lines = []
        passes = [stage for stage in self.plan.stages if stage.each == "tile"]
        for stage in self.plan.stages:
            if stage.each == "tile":
                tiles = self.walk.tiles(window, partial(self._tile, stage))
                if len(passes) > 1:
                    number = next(n for n, each in enumerate(passes, 1) if each is stage)
                    tiles = tiles if tiles[0].endswith("{") else block("", tiles)
                    tiles = ["", f"// Pass {number} of {len(passes)} over the rows.", *tiles]
                lines += tiles
            elif stage.each == "reduction":
                lines += self._outside_tiles(context, stage)
            elif stage.each == "leader":
                lines += self._on_leader(self._outside_tiles(context, stage))
        return lines

    def queued(self, scope: Scope, steps: list[Step]) -> Lines:
        """The steps of one tile, on the next set of buffers."""
        if self.flags.sets > 1:
            scope.declare("set", f"const int32_t set = turn++ % {self.flags.sets};")
            choose_set(scope, self.plan)
        return self.flags.per_tile(steps)

    def _tile(self, stage: Stage, scope: Scope, window: Window) -> Lines:
        context = Context(self.chip, self.plan, window, scope)
        vector = [each for each in stage.instructions if each.pipe == "vector"]
        touched = [name for each in vector for name in (*each.sources, each.dst)]
        compute = [Step(self._compute(context, stage), tuple(("V", name) for name in touched))]
        loads = list(self._copy_steps(context, stage.loads, "MTE2"))
        stores = list(self._copy_steps(context, stage.stores, "MTE3"))
        fills_first = any(each.name == "prefill" for each in vector)
        return self.queued(
            scope, [*compute, *loads, *stores] if fills_first else [*loads, *compute, *stores]
        )

    def _copy_steps(
        self, context: Context, accesses: tuple[Access, ...], pipe: str
    ) -> Iterator[Step]:
        """Copies by index come after the others, and need the indices on the scalar pipe."""
        for indexed, grouped in groupby(accesses, lambda access: bool(access.indexing)):
            group = list(grouped)
            lines = [line for access in group for line in self._copy(context, access)]
            uses = [("S", "indices")] * indexed + [(pipe, access.buffer) for access in group]
            yield Step(lines, tuple(uses))

    def _outside_tiles(self, context: Context, stage: Stage) -> Lines:
        def copied(accesses: list[Access]) -> Lines:
            return [line for access in accesses for line in self._copy(context, access)]

        shared = [each for each in stage.stores if each.operand == WORKSPACE]
        results = self.flags.lent(
            "MTE3", copied([each for each in stage.stores if each not in shared])
        )
        after_barrier = all(each.operand == WORKSPACE for each in stage.loads)
        lines = [
            *self.flags.lent(
                "MTE2", copied(list(stage.loads)), is_free=stage.each == "core" or after_barrier
            ),
            *self._compute(context, stage),
            *(results if stage.each == "leader" else self._on_leader(results)),
        ]
        if stage.barrier:
            lines += [self.flags.fence("V_MTE3"), *copied(shared), "AscendC::SyncAll();"]
        return lines

    def _on_leader(self, lines: Lines) -> Lines:
        member = self.walk.member
        return block(f"if ({member} == 0)", lines) if lines and member.most else lines

    def _copy(self, context: Context, access: Access) -> Lines:
        local, window = context.local(access.buffer), context.window
        if any(each.name == "prefill" for each in self.plan.instructions) and access.src == "gm":
            return copies.padded_load(self.chip, access, local, window)
        _check_broadcast(access, local.buffer.strides, self.plan.nest.tile)
        transfer = copies.transfer_of(access, local, window)
        if access.operand == WORKSPACE:
            transfer = transfer._replace(gm_offset=self._workspace_offset(access, window))
        return copies.copy(self.chip, transfer)

    def _workspace_offset(self, access: Access, window: Window) -> Expr:
        """Exchanges are fetched in the order in which they were stored."""
        earlier = workspace_elements(self.plan)[: self._exchanges[access.src]]
        self._exchanges[access.src] += 1
        place = (
            window.unit if access.src == "gm" else window.unit * self.walk.splits + self.walk.member
        )
        return place * access.dims[0].size + sum(earlier)

    def _compute(self, context: Context, stage: Stage) -> Lines:
        if sums.accumulates(self.plan, stage):
            return sums.Accumulation(context, stage).lines()
        lines: Lines = []
        read: set[str] = set()
        written: set[str] = set()
        for each in stage.instructions:
            if each.pipe != "vector":
                continue
            if written & {each.dst, *each.sources} or each.dst in read:
                lines, read, written = context.settled(lines), set(), set()
            lines += self._instruction(context, stage, each)
            read, written = read | set(each.sources), written | {each.dst}
        # A queued buffer passes through a copy before the vector pipe sees it again.
        rewritten = {each.dst for each in self.plan.instructions} - self.flags.queued
        return context.settled(lines) if (read | written) & rewritten else lines

    def _instruction(self, context: Context, stage: Stage, instruction: Instruction) -> Lines:
        match instruction.name:
            case "transpose":
                return shuffles.transpose(context, instruction)
            case "offset_table":
                return shuffles.offset_table(context, instruction)
            case "gather":
                return shuffles.gather(context, instruction)
            case "nd2nz" | "nz2nd":
                return shuffles.fractals(context, stage, instruction)
            case "prefill":
                dst = context.local(instruction.dst)
                return [
                    formula.fill(dst, instruction.scalar or 0, context.span(dst.buffer.strides))
                ]
        return formula.lines_of(context, instruction)


def _check_broadcast(access: Access, strides: tuple[int, ...], tile: tuple[int, ...]) -> None:
    """An operand that is shared along an axis can be shared by a tile only along its last two."""
    if access.operand == WORKSPACE or access.dst == "gm" or len(access.dims) != len(strides):
        return
    for dim, stride, extent in list(zip(access.dims, strides, tile, strict=True))[:-1]:
        repeated = dim.gm_stride == dim.local_stride == 0 and stride != 0
        if extent > 1 and (repeated or (dim.gm_stride != 0 and dim.local_stride == 0)):
            raise InputError(
                "tiling.tile",
                f"is {extent} on axis {dim.axis}, but {access.operand} is broadcast in a way "
                "that needs 1 there",
            )
