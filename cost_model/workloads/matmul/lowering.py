"""A matmul's program: GM to L1, on to L0A and L0B, Mmad into L0C, and Fixpipe back to GM.

A work item loops over its base blocks of C. For each block it loops over its part of k, one
L1 load at a time. An operand whose step covers that part stays in L1 during the loop over
the other operand's blocks. Vector cores may convert B before the cube uses it, and may
finish C afterwards.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of
from cost_model.errors import InputError
from cost_model.isa import FRACTAL_ROWS, instruction
from cost_model.numeric import Int, ceil_div, minimum, pick, round_up
from cost_model.program import (
    CORE,
    WORKSPACE,
    Block,
    Body,
    Buffer,
    Compute,
    CoreGroup,
    Dim,
    Loop,
    Node,
    Operand,
    Piece,
    Place,
    Program,
    Setup,
    Size,
    Transfer,
    When,
    divide_up,
    dot,
    for_each_tile,
    smaller,
)
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.matmul.definition import ACCUMULATOR_BYTES, PACKED_SCALE_BYTES, Product
from cost_model.workloads.matmul.hand_overs import Channel
from cost_model.workloads.matmul.last_stage import last_stage
from cost_model.workloads.matmul.limits import matmul_checks, require_vector_cores
from cost_model.workloads.matmul.sides import BATCH, K, M
from cost_model.workloads.matmul.vector_stages import Stage, output_stage, weight_stage
from cost_model.workloads.matmul.walk import BlockWalk


def lower(matmul: Product, chip: Chip, candidates: Candidates) -> Program:
    if matmul.dtype not in chip.arch.cube_macs:
        known = ", ".join(chip.arch.cube_macs)
        raise InputError(
            "workload.dtype", f"the cube unit of {chip.title} supports {known}, not {matmul.dtype}"
        )
    walk = BlockWalk(matmul, chip, candidates)
    require_vector_cores(matmul, chip, is_split=walk.is_split)
    weights, output = _vector_stages(walk)
    stages = [stage for stage in (weights, output) if stage]
    size = sum(stage.workspace_bytes for stage in stages)
    workspace = layout.workspace(matmul.accumulator_dtype(), ceil_div(size, ACCUMULATOR_BYTES))
    buffers = tuple(_buffers(walk))
    body = _Cube(walk, buffers, workspace, weights, output).body()
    return Program(
        groups=(
            CoreGroup("cube", walk.nest.cores, body, walk.nest),
            *(stage.group for stage in stages),
        ),
        buffers=(*buffers, *(buffer for stage in stages for buffer in stage.buffers)),
        tensors=(workspace,) * any(not (s.channel and s.channel.is_direct) for s in stages),
        checks=tuple(matmul_checks(matmul, chip, candidates, walk.sides)),
        setups=_setups(matmul, is_mixed=bool(stages)),
        splits_reduction=walk.is_split,
    )


def _vector_stages(walk: BlockWalk) -> tuple[Stage | None, Stage | None]:
    """The vector stages before and after the cube.

    If there are both, the weights get a quarter of UB.
    """
    matmul, room = walk.matmul, walk.chip.arch.ub_usable_bytes
    has_output = walk.is_split or matmul.has_vector_output()
    weights = None
    if matmul.converts_b():
        own = room // 4 if has_output else room
        weights, room = weight_stage(walk, own), room - own
    if not has_output:
        return weights, None
    is_last = walk.is_split or matmul.output_formula().graph().reduces
    return weights, (last_stage if is_last else output_stage)(walk, room)


def _setups(matmul: Product, *, is_mixed: bool) -> tuple[Setup, ...]:
    kinds: dict[Setup, bool] = {
        "groups": matmul.op != "matmul",
        "weight conversion": matmul.converts_b(),
        "dequantisation": matmul.dequant is not None and not matmul.converts_b(),
        "mixed cores": is_mixed,
    }
    return tuple(name for name, applies in kinds.items() if applies)


class _Cube:
    """The calls of the vendor's Matmul API, and what the library does inside them."""

    def __init__(
        self,
        walk: BlockWalk,
        buffers: tuple[Buffer, ...],
        workspace: Buffer,
        weights: Stage | None,
        output: Stage | None,
    ) -> None:
        self.walk, self.matmul, self.chip, self.nest = walk, walk.matmul, walk.chip, walk.nest
        self.workspace, self.output = workspace, output
        self.weights = weights.channel if weights else None
        self.tensors = {each.name: each for each in self.matmul.tensors()}
        self.places = {each.name: Operand(Place.of(each)) for each in buffers}
        shorter_step = minimum(*(side.step for side in walk.sides))
        self.chunk = Piece("chunk", "kStart", walk.k_extent, shorter_step * walk.base_k)

    def body(self) -> Body:
        channel = self.output.channel if self.output else None
        per_tensor = self.matmul.fixpipe_scales() == "per_tensor" and not self.output
        return (
            *(self.weights.opening() if self.weights else ()),
            *([self._call("SetQuantScalar", "scale", 0)] if per_tensor else ()),
            for_each_tile(*self._operands(), *self._blocks(channel)),
            *(channel.closing() if channel else ()),
        )

    def _call(self, name: str, operand: str, *indices: Size, mode: bool | str = "") -> Compute:
        tensor = self.tensors[operand]
        place = Place.of(tensor.buffer).at(dot(indices, tensor.strides))
        return Compute(instruction(self.chip, name, str(mode).lower()), (Operand(place),))

    def _operands(self) -> Iterator[Compute]:
        matmul, nest = self.matmul, self.nest
        batch, row, column, depth = (piece.start for piece in nest.pieces)
        first_k = depth if self.walk.is_split else 0
        first_row = row + nest.segment.start if nest.segments else row
        in_a = (first_k, first_row) if matmul.transpose_a else (first_row, first_k)
        in_b: tuple[Size, ...] = (column, first_k) if matmul.transpose_b else (first_k, column)
        if matmul.b_layout == "nz":
            in_b = (in_b[1] // self.tensors["b"].shape[-1], in_b[0], 0)
        shape = (*nest.pieces[M:K], self.walk.k_extent)
        yield Compute(instruction(self.chip, "SetSingleShape"), arguments=shape)
        yield self._call("SetTensorA", "a", batch, *in_a, mode=matmul.transpose_a)
        matrix = nest.segment.number if nest.segments else batch
        yield self._call("SetTensorB", "b", matrix, *in_b, mode=matmul.transpose_b)
        if matmul.bias:
            yield self._call("SetBias", "bias", column)
        if self._scales_by_channel():
            yield self._call("SetQuantVector", "scale", column)

    def _scales_by_channel(self) -> bool:
        return self.matmul.fixpipe_scales() == "per_channel" and not self.output

    def _blocks(self, channel: Channel | None) -> Body:
        """Compute all blocks in one call, or one at a time if each is passed to the vector
        cores.
        """
        walk, matmul = self.walk, self.matmul
        loads = [*map(self._load, (0, 1)), *self._per_column()]
        along_k = Loop(self.chunk, (Block((*loads, self._products()), is_round=True),))
        dims = self._matrices(walk.block_dim(0), walk.block_dim(1))
        store = Transfer("c", matmul.result_dtype(), "l0c", "gm", "c0", dims, engine="fixpipe")
        if self.output:
            store = replace(store, operand=WORKSPACE, dtype=matmul.accumulator_dtype())
        if channel is None:
            target = self._call("IterateAll", "c", *(each.start for each in self.nest.pieces[:K]))
            if self.output:
                target.operands = (Operand(Place.of(self.workspace)),)
            return (replace(target, inside=walk.over_blocks((along_k, store))),)
        batch, rows, columns = dims
        packed = (
            batch._replace(gm_stride=0),
            rows._replace(gm_stride=columns.tile),
            columns._replace(grain=0),
        )
        store = replace(store, dst="ub" if channel.is_direct else "gm", dims=packed)
        slot = () if channel.is_direct else (Place.of(self.workspace).at(channel.start(CORE)),)
        take = instruction(self.chip, "GetTensorC")
        return walk.over_blocks(
            (
                Compute(instruction(self.chip, "Iterate"), inside=(along_k,)),
                *channel.sending((Compute(take, tuple(map(Operand, slot)), inside=(store,)),)),
            )
        )

    def _products(self) -> Loop:
        """The calls for one load's products.

        Sizes are padded to whole fractals, and each fractal is one repeat.
        """
        depth = Piece("depth", "kOffset", self.chunk, self.walk.base_k)
        deep = divide_up(depth, block_elements(self.matmul.dtype))
        m, n = (divide_up(block, FRACTAL_ROWS) for block in self.walk.blocks)

        def call(name: str, buffers: str, repeats: Size) -> Compute:
            operands = tuple(self.places[each] for each in buffers.split())
            return Compute(instruction(self.chip, name), operands, repeats=repeats)

        to_l0 = (call("LoadData", "a0 a1", m * deep), call("LoadData", "b0 b1", n * deep))
        return Loop(depth, (*to_l0, call("Mmad", "c0 a0 b0", m * n * deep)))

    def _matrices(self, rows: Dim, columns: Dim, count: int = 0) -> tuple[Dim, ...]:
        """Row-major matrices in GM, whose local layout is NZ."""
        count = count or self.nest.view[BATCH]
        batch = Dim(BATCH, count, 1, count, rows.size * columns.size, 0, self.nest.pieces[BATCH])
        rows = rows._replace(gm_stride=columns.size)
        return batch, rows, columns._replace(gm_stride=1, local_stride=1)

    def _load(self, index: int) -> When:
        walk, matmul = self.walk, self.matmul
        side, other, stays = walk.sides[index], walk.sides[1 - index], walk.stays[index]
        along_k = walk.k_dim(index, self.chunk.start.name)
        rows, columns = (walk.block_dim(index), along_k)[:: 1 if side.k_is_inner else -1]
        groups = len(matmul.groups()) if side.name == "b" else 0
        dims = self._matrices(rows, columns, groups)
        load = Transfer(side.name, matmul.dtype, "gm", "l1", f"{side.name}1", dims, engine="nd2nz")
        times = pick(stays, 1, other.all_blocks / self.nest.counts[other.axis])
        load.times_per_tile = times / groups if groups else times
        body: Body = (load,)
        if side.name == "b" and self.weights:
            packed = (dims[0], dims[1]._replace(gm_stride=columns.tile), dims[2]._replace(grain=0))
            converted = replace(load, operand=WORKSPACE, dims=packed)
            body = self.weights.receiving(() if self.weights.is_direct else (converted,))
        elif side.name == "b" and matmul.b_layout == "nz":
            pitch = round_up(rows.tile, FRACTAL_ROWS)
            fractals = layout.nz_dims(rows, columns, matmul.dtype, pitch)
            batch = dims[0]._replace(gm_stride=fractals[0].size * fractals[0].gm_stride)
            load.dims, load.engine = (batch, *fractals), "dma"
        begins_step = self.chunk.step - self.chunk.start % along_k.tile
        is_needed = 1 - walk.blocks[1 - index].start * stays
        return When(smaller(begins_step, is_needed), body)

    def _per_column(self) -> Iterator[Node]:
        """The bias and Fixpipe's scales, which are loaded for each block."""
        dims = (self.walk.block_dim(1)._replace(gm_stride=1, local_stride=1),)
        times = self.walk.sides[0].all_blocks / self.nest.counts[M]
        for name in ["bias"] * self.matmul.bias + ["scale"] * self._scales_by_channel():
            dtype = self.tensors[name].dtype
            load = Transfer(name, dtype, "gm", "l1", f"{name}1", dims, times_per_tile=times)
            yield When(1 - self.chunk.start, (load,))


def block_bytes(matmul: Product, base: Int, base_k: Int, *, k_is_inner: bool) -> Int:
    """The room that one base block of A or B takes in L1 and in L0.

    They hold k in whole groups of 32 B, so a base k of 48 takes 64 elements of int8.
    """
    group = block_elements(matmul.dtype)
    width = base if k_is_inner else round_up(base, group)
    return width * (round_up(base_k, group) * size_of(matmul.dtype))


def _buffers(walk: BlockWalk) -> Iterator[Buffer]:
    matmul, arch, (a, b) = walk.matmul, walk.chip.arch, walk.sides
    dtype, wide = matmul.dtype, matmul.accumulator_dtype()
    for side, l0_bytes in ((a, arch.l0a_bytes), (b, arch.l0b_bytes)):
        block = block_bytes(matmul, side.base, walk.base_k, k_is_inner=side.k_is_inner)
        yield Buffer(f"{side.name}1", "input", dtype, block * side.step, side.sets, "raw", "l1")
        sets = pick(2 * block <= l0_bytes, 2, 1)
        yield Buffer(f"{side.name}0", "input", dtype, block, sets, "raw", f"l0{side.name}")
    block = a.base * b.base * ACCUMULATOR_BYTES
    yield Buffer("c0", "output", wide, block, pick(2 * block <= arch.l0c_bytes, 2, 1), "raw", "l0c")
    if matmul.bias:
        size = b.base * ACCUMULATOR_BYTES
        yield Buffer("bias1", "temporary", wide, size, 1, "raw", "l1")
        if arch.bias_table_bytes:
            yield Buffer("bias0", "temporary", wide, size, 1, "raw", "bias_table")
    if matmul.fixpipe_scales() == "per_channel":
        yield Buffer("scale1", "temporary", "uint64", b.base * PACKED_SCALE_BYTES, 1, "raw", "l1")
