"""What a vector core does: the online softmax of its rows, and their running output."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from cost_model.dtypes import BLOCK_BYTES, size_of
from cost_model.isa import BLOCKS_PER_REPEAT, REPEAT_BYTES, instruction
from cost_model.numeric import Int, always, ceil_div, maximum, minimum, pick, round_up
from cost_model.program import (
    WORKSPACE,
    Block,
    Body,
    Buffer,
    Compute,
    Dim,
    Each,
    LoopNest,
    Operand,
    Place,
    Rows,
    Size,
    Transfer,
    divide_up,
    for_each_tile,
    in_pieces,
    loop,
    smaller,
)
from cost_model.workloads.attention import flags
from cost_model.workloads.attention.blocks import FLOAT_BYTES, Blocks, columns_dim
from cost_model.workloads.attention.definition import KEY
from cost_model.workloads.vector import Vectors, at_pitch

_LANES = REPEAT_BYTES // FLOAT_BYTES
_PRODUCT_BYTES = 64 * 1024
"""The buffer for P x V has room for two blocks, if they take no more than this."""
_HIDDEN = -3e38


class VectorSide:
    def __init__(self, blocks: Blocks) -> None:
        self.blocks, self.attention, self.chip = blocks, blocks.attention, blocks.chip
        self.buffers = tuple(self._buffers())
        self._at = {each.name: Place.of(each) for each in self.buffers}
        self._vectors = Vectors(self.chip)
        self._columns = columns_dim(self.attention.value_dim)
        self._product = "product" if blocks.is_direct else "scores"
        """The buffer for P x V."""

    def body(self) -> Body:
        blocks, chip = self.blocks, self.chip
        score_rows = blocks.strip_rows(blocks.keys)
        tile = (
            flags.wait(chip, flags.SCORES),
            Block(self._strips(score_rows, self._softmax), "P = exp(S - the largest S so far)"),
            flags.ready(chip, flags.WEIGHTS, "MTE3"),
            flags.wait(chip, flags.OUTPUT),
            Block(self._strips(blocks.strip_rows(blocks.values), self._update), "The output."),
        )
        unit: Body = (Each("tile", tile), *self._strips(blocks.held_rows, self._finish))
        if self.attention.is_masked:
            why = "Once for each block of queries, in the tile that the diagonal crosses."
            unit = (Block(self._strips(score_rows, self._mask), why), *unit)
        return (Each("unit", unit),)

    def _strips(self, most: Int, body: Callable[[Size], Body]) -> Body:
        return in_pieces("row", self.blocks.current_own_rows, most, lambda _, rows: body(rows))

    def _mask(self, rows: Size) -> Body:
        return self._vectors.fill(self._at["scores"], _HIDDEN, rows * self.blocks.keys)

    def _softmax(self, rows: Size) -> Body:
        blocks, at, call = self.blocks, self._at, self._vectors.call
        scores, keys, count = at["scores"], blocks.extents[KEY], rows * blocks.keys
        dims = blocks.slot_dims(blocks.dim(KEY, 1), blocks.keys)
        load = Transfer(WORKSPACE, "float32", "gm", "ub", "scores", dims)
        target = "l1" if blocks.is_direct else "gm"
        scale = 1 / math.sqrt(self.attention.head_dim)
        return (
            *(() if blocks.is_direct else (load,)),
            call("Muls", scores, scores, count=count, scalar=scale),
            *self._reduced("max", rows, keys),
            call("Max", at["new"], at["new"], at["max"], count=rows),
            call("Sub", at["scale"], at["max"], at["new"], count=rows),
            call("Exp", at["scale"], at["scale"], count=rows),
            call("Adds", at["max"], at["new"], count=rows, scalar=0),
            *self._by_row("Sub", "scores", "max", rows, keys, blocks.keys),
            call("Exp", scores, scores, count=count),
            self._vectors.cast(at["weights"], scores, count),
            *self._reduced("sum", rows, keys),
            call("Mul", at["sum"], at["sum"], at["scale"], count=rows),
            call("Add", at["sum"], at["sum"], at["new"], count=rows),
            Transfer(WORKSPACE, self.attention.dtype, "ub", target, "weights", dims),
        )

    def _reduced(self, kind: str, rows: Size, keys: Size) -> Body:
        """Reduce each row of the scores to one value in `new`."""
        vectors, scores = self._vectors, at_pitch(self._at["scores"], self.blocks.keys)
        lanes = Rows(self._at["lanes"], BLOCKS_PER_REPEAT)
        return (
            vectors.copy_rows(lanes, scores, rows, smaller(keys, _LANES)),
            *vectors.fold(kind, lanes, scores, rows, keys),
            *vectors.reduce_rows(kind, self._at["new"], lanes, rows, keys),
        )

    def _by_row(
        self, name: str, target: str, factor: str, rows: Size, columns: Size, pitch: Int
    ) -> Body:
        """Apply one value of `factor` to each row of `target`."""
        lanes, data = self._at["lanes"], at_pitch(self._at[target], pitch)
        operands = Operand(lanes), Operand(self._at[factor])
        repeats = divide_up(rows, BLOCKS_PER_REPEAT)
        spread = Compute(instruction(self.chip, "Brcb"), operands, repeats=repeats)
        repeated = Rows(lanes, 1, 0, advances=False)
        return spread, self._vectors.sweep(name, (data, data, repeated), rows, columns)

    def _accumulated(self, name: str, target: str, rows: Size) -> Body:
        """Scale the rows of `target`, and add the new product to the running output."""
        pitch, total = self.blocks.values, self._at["total"]
        return (
            *self._by_row("Mul", target, name, rows, self.attention.value_dim, pitch),
            self._vectors.call("Add", total, total, self._at[self._product], count=rows * pitch),
        )

    def _update(self, rows: Size) -> Body:
        work = self._accumulated("scale", "total", rows)
        if self.blocks.is_direct:
            return work
        load = self._slot("gm", "ub", self._product)
        if not always(self.blocks.spills):
            return load, *work
        fetch, spill = self._slot("gm", "ub", "total"), self._slot("ub", "gm", "total")
        # The first tile has nothing to fetch, and the last one writes the result instead.
        fetch.times_per_tile = spill.times_per_tile = 1 - 1 / self.blocks.nest.counts[KEY]
        return load, fetch, *work, spill

    def _slot(self, src: str, dst: str, buffer: str) -> Transfer:
        dims = self.blocks.slot_dims(self._columns, self.blocks.values)
        return Transfer(WORKSPACE, "float32", src, dst, buffer, dims)

    def _finish(self, rows: Size) -> Body:
        """Write the output. A core that had only some of the keys stores its rows for the merge."""
        blocks = self.blocks
        if blocks.is_split:
            return (self._slot("ub", "gm", "total"),)
        return self._written(rows, blocks.query_dims("out", self._columns, blocks.values))

    def _written(self, rows: Size, dims: tuple[Dim, ...]) -> Body:
        total, pitch, dtype = self._at["total"], self.blocks.values, self.attention.result_dtype
        cast = self._vectors.cast(total.seen_as(dtype), total, rows * pitch)
        return (
            *self._by_row("Div", "total", "sum", rows, self.attention.value_dim, pitch),
            *(() if dtype == total.dtype else (cast,)),
            Transfer("out", dtype, "ub", "gm", "total", dims),
        )

    def merge(self, cores: Int) -> tuple[LoopNest, Body]:
        """After a barrier, all vector cores add up the partial outputs of a split."""
        blocks, attention = self.blocks, self.attention
        count, width = attention.batch * attention.heads * attention.q_len, attention.value_dim
        tile = minimum(blocks.strip_rows(blocks.values), ceil_div(count, cores))
        nest = LoopNest((count,), (tile,), cores)
        (rows,), splits = nest.window().extents, blocks.nest.reduce_splits
        along = Dim(0, count, tile, nest.counts[0], width, blocks.values, nest.pieces[0])
        dims = (along, self._columns)
        load = Transfer(WORKSPACE, "float32", "gm", "ub", self._product, dims)
        load.times_per_tile = splits
        weight = self._vectors.call("Exp", self._at["scale"], self._at["max"], count=rows)
        part = (load, weight, *self._accumulated("scale", self._product, rows))
        parts = loop("split", splits, lambda _: part)
        return nest, (for_each_tile(*parts, *self._written(rows, dims)),)

    def _buffers(self) -> Iterator[Buffer]:
        blocks, dtype, sets = self.blocks, self.attention.dtype, self.blocks.sets
        rows = blocks.strip_rows(blocks.keys)
        scores = rows * blocks.keys
        product = blocks.strip_rows(blocks.values) * blocks.values
        if blocks.is_direct:
            yield Buffer("scores", "input", "float32", scores * FLOAT_BYTES, sets)
            size = product * FLOAT_BYTES
            size = size * pick(size * sets <= _PRODUCT_BYTES, sets, 1)
            yield Buffer("product", "temporary", "float32", size)
        else:
            yield Buffer("scores", "input", "float32", maximum(scores, product) * FLOAT_BYTES, sets)
        yield Buffer(
            "weights", "output", dtype, round_up(scores * size_of(dtype), BLOCK_BYTES), sets
        )
        total = blocks.held_rows * blocks.values * FLOAT_BYTES
        yield Buffer("total", "temporary", "float32", total)
        column = round_up(blocks.own_rows * FLOAT_BYTES, BLOCK_BYTES)
        lanes = maximum(rows * REPEAT_BYTES, column * BLOCKS_PER_REPEAT)
        yield Buffer("lanes", "temporary", "float32", lanes, form="lanes")
        for name in ("max", "sum", "new"):
            yield Buffer(name, "temporary", "float32", column, form="column")
        # Each block that is in progress has its own factor for the running output.
        yield Buffer("scale", "temporary", "float32", column * blocks.depth, form="column")
