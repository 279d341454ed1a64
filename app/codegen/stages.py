"""The code of each stage of a plan: its loads, instructions and stores, with the waits between."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from app.codegen import copies
from app.codegen.buffers import choose_set
from app.codegen.expr import Expr
from app.codegen.nest import Walk, Window
from app.codegen.source import Lines, Scope, block, in_pieces
from app.codegen.sync import Flags, Step
from app.codegen.vector import formula, shuffles, sums
from app.codegen.vector.context import Context
from app.codegen.vector.sweep import Rows, sweep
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
        self._pads = any(each.name == "prefill" for each in plan.instructions)
        self._exchanges = {"gm": 0, "ub": 0}

    def once_per_core(self, scope: Scope) -> Lines:
        context = Context(self.chip, self.plan, self.walk.first_window, scope)
        stages = [stage for stage in self.plan.stages if stage.each == "core"]
        lines = [line for stage in stages for line in self._outside_tiles(context, stage)]
        busy = self.plan.nest.useful_cores
        if lines and busy < self.plan.nest.cores:
            return block(f"if (core < {busy})", lines)
        return lines

    def per_unit(self, scope: Scope, window: Window) -> Lines:
        context = Context(self.chip, self.plan, window, scope)
        lines: Lines = []
        for stage in self.plan.stages:
            if stage.each == "tile":
                lines += self._pass(stage, window)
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

    def _pass(self, stage: Stage, window: Window) -> Lines:
        tiles = self.walk.tiles(window, partial(self._tile, stage))
        passes = [each for each in self.plan.stages if each.each == "tile"]
        if len(passes) == 1:
            return tiles
        title = f"// Pass {passes.index(stage) + 1} of {len(passes)} over the rows."
        return ["", title, *(tiles if tiles[0].endswith("{") else block("", tiles))]

    def _tile(self, stage: Stage, scope: Scope, window: Window) -> Lines:
        context = Context(self.chip, self.plan, window, scope)
        vector = [each for each in stage.instructions if each.pipe == "vector"]
        touched = [name for each in vector for name in (*each.sources, each.dst)]
        steps = list(self._copy_steps(context, stage.loads, "MTE2"))
        compute = Step(self._compute(context, stage), tuple(("V", name) for name in touched))
        steps.insert(0 if self._pads else len(steps), compute)
        return self.queued(scope, [*steps, *self._copy_steps(context, stage.stores, "MTE3")])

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
        def copied(accesses: Sequence[Access]) -> Lines:
            return [line for access in accesses for line in self._copy(context, access)]

        lines = []
        if stage.load_rounds > 1:
            lines = self._combine_in_rounds(context, stage)
            stage = stage._replace(loads=(), instructions=stage.instructions[1:])
        is_free = stage.each == "core" or all(each.operand == WORKSPACE for each in stage.loads)
        lines += self.flags.lent("MTE2", copied(stage.loads), is_free=is_free)
        lines += self._compute(context, stage)
        shared = [each for each in stage.stores if each.operand == WORKSPACE]
        results = self.flags.lent("MTE3", copied([s for s in stage.stores if s not in shared]))
        lines += results if stage.each == "leader" else self._on_leader(results)
        if stage.barrier:
            lines += [self.flags.fence("V_MTE3"), *copied(shared), "AscendC::SyncAll();"]
        return lines

    def _combine_in_rounds(self, context: Context, stage: Stage) -> Lines:
        """A team's partial sums, where they do not all fit their buffer."""
        fetch, members = stage.loads[0], self.walk.splits
        total, partials = context.local(stage.instructions[0].dst), context.local(fetch.buffer)
        pitch = fetch.dims[0].size // members.most
        start = self._workspace_offset(fetch, context.window)

        def one_round(first: Expr, count: Expr) -> Lines:
            axes = (copies.Axis(count * pitch, Expr(1), 1),)
            load = copies.Transfer(fetch, start + first * pitch, partials, axes)
            rows = (Rows(total, 0), Rows.at_pitch(partials, pitch), Rows(total, 0))
            return [
                *self.flags.lent("MTE2", copies.copy(self.chip, load)),
                *sweep(context, "Add", rows, count, Expr(pitch)),
            ]

        rounds = in_pieces("first", members, fetch.dims[0].tile // pitch, one_round, "held")
        return [formula.fill(total, 0, Expr(pitch)), *context.settled(rounds)]

    def _on_leader(self, lines: Lines) -> Lines:
        member = self.walk.member
        return block(f"if ({member} == 0)", lines) if lines and member.most else lines

    def _copy(self, context: Context, access: Access) -> Lines:
        local, window = context.local(access.buffer), context.window
        if self._pads and access.src == "gm":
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
        place = window.unit
        if access.dst == "gm":
            place = place * self.walk.splits + self.walk.member
        return place * int(access.dims[0].size) + sum(earlier)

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
                count = context.span(dst.buffer.strides)
                return [formula.fill(dst, instruction.scalar or 0, count)]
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
