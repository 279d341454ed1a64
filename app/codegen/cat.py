"""The tiles of `cat`, each of which first finds the input that it comes from."""

from __future__ import annotations

import math
from itertools import accumulate

from app.codegen import copies
from app.codegen.buffers import Local
from app.codegen.expr import Expr, named, of, smaller
from app.codegen.literals import c_type
from app.codegen.nest import Walk, Window
from app.codegen.source import Lines, Scope, dot
from app.codegen.stages import Stages
from app.codegen.sync import Step
from cost_model.loops import LoopNest
from cost_model.plan import Access
from cost_model.workloads import layout
from cost_model.workloads.views import dense_strides


class CatWalk(Walk):
    """Along the shared axis, tiles start afresh in each input."""

    def __init__(self, nest: LoopNest, constants: Scope, variables: Scope) -> None:
        super().__init__(nest, constants, variables)
        lengths, tile = nest.segments, nest.tile[nest.segment_axis]
        self.inputs = constants.constant("INPUTS", len(lengths))
        self.input = self.input_start = self.input_length = Expr()
        tiles = [-(-length // tile) for length in lengths]
        tables = {
            "lengths": lengths,
            "starts": (0, *accumulate(lengths[:-1])),
            "firstTiles": (0, *accumulate(tiles[:-1])),
        }
        for name, values in tables.items():
            kind = "int32_t" if max(values) < 2**31 else "int64_t"
            variables.declare(name, f"const {kind} {name}[] = {{{', '.join(map(str, values))}}};")

    def place(self, scope: Scope, axis: int, index: Expr) -> tuple[Expr, Expr]:
        """The start counts from the start of the input."""
        if axis != self.nest.segment_axis:
            return super().place(scope, axis, index)
        lengths, tile, names = self.nest.segments, self.tile[axis], self.names[axis]
        pieces = -(-max(lengths) // tile.most)
        if len(set(lengths)) == 1:
            self.input = scope.define("input", (index // pieces).within(0, len(lengths) - 1))
            self.input_start, self.input_length = self.input * lengths[0], of(lengths[0])
            piece = index % pieces
        else:
            piece = self._searched(scope, scope.define(names.counter, index)).within(0, pieces - 1)
        start = scope.define(names.start, piece * tile)
        if self.input_length.is_multiple_of(tile.most):
            return start, tile
        shortest = min((length - 1) % tile.most + 1 for length in lengths)
        extent = smaller(tile, self.input_length - start).within(shortest, tile.most)
        return start, scope.define(names.extent, extent)

    def _searched(self, scope: Scope, index: Expr) -> Expr:
        lengths = self.nest.segments
        grain = math.gcd(*lengths)
        scope.declare(
            "input", f"const int64_t input = InputOf(firstTiles, {self.inputs}, {index});"
        )
        self.input = named("input", 0, len(lengths) - 1)
        start = named("starts[input]", 0, sum(lengths[:-1]), grain)
        self.input_start = scope.define("inputStart", start)
        length = named("lengths[input]", min(lengths), max(lengths), grain)
        self.input_length = scope.define("inputLength", length)
        return index - named("firstTiles[input]", 0, index.most)


def cat_tile(stages: Stages, walk: CatWalk, scope: Scope, window: Window) -> Lines:
    nest, stage = stages.plan.nest, stages.plan.stages[0]
    local, axis = Local.of(stages.plan.buffers[0]), nest.segment_axis
    pitches = layout.padded(nest.tile, layout.block_elements(local.dtype)).strides
    target = [of(stride) for stride in dense_strides(nest.view)]
    source = [
        walk.input_length * (stride // nest.view[axis]) if outer < axis else stride
        for outer, stride in enumerate(target)
    ]

    def moved(access: Access, pipe: str, strides: list[Expr], offset: Expr) -> Step:
        axes = tuple(map(copies.Axis, window.extents, strides, pitches))
        transfer = copies.Transfer(access, offset + dot(window.starts, strides), local, axes)
        return Step(copies.copy(stages.chip, transfer), ((pipe, access.buffer),))

    kind = c_type(local.dtype)
    elements = walk.input_length * (math.prod(nest.view) // nest.view[axis])
    address = f"reinterpret_cast<__gm__ uint64_t*>(addressesPtr)[{walk.input}]"
    scope.declare(
        "xGm",
        f"GlobalTensor<{kind}> xGm;",
        f"xGm.SetGlobalBuffer(reinterpret_cast<__gm__ {kind}*>({address}), {elements});",
        *["xGm.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);"] * stages.plan.l2_bypass,
    )
    load, store = stage.loads[0]._replace(operand="x"), stage.stores[0]._replace(operand="out")
    steps = [
        moved(load, "MTE2", source, Expr()),
        moved(store, "MTE3", target, walk.input_start * target[axis]),
    ]
    return stages.queued(scope, steps)
