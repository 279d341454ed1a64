"""A matmul's plan: GM to L1, on to L0A and L0B, Mmad into L0C, and Fixpipe back to GM.

A work item walks its base blocks of C, and for each the whole of k, one L1 load at a time. An
operand whose step covers k stays in L1 while the other's blocks go by.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.errors import InputError
from cost_model.loops import LoopNest
from cost_model.numeric import Num, ceil_div, maximum, minimum, pick, round_up
from cost_model.plan import Access, Buffer, Check, Dim, Instruction, KernelPlan, Stage
from cost_model.tiling import Candidates
from cost_model.workloads import layout

if TYPE_CHECKING:
    from cost_model.workloads.matmul.operator import Matmul

ACCUMULATOR_BYTES = 4
BATCH, M, N, K = range(4)


class Side(NamedTuple):
    """A with m, or B with n."""

    name: str
    axis: int
    k_is_inner: bool
    item: Num
    base: Num
    step: Num
    depth: Num
    blocks: Num
    """Base blocks in a full work item."""
    all_blocks: Num
    """Base blocks along the whole axis."""


def sides(matmul: Matmul, candidates: Candidates) -> list[Side]:
    found = []
    inner = (not matmul.transpose_a, matmul.transpose_b)
    for index, (name, axis) in enumerate((("a", M), ("b", N))):
        size, item, base = candidates.view[axis], candidates.tile[axis], candidates.base[index]
        blocks = ceil_div(item, base)
        every = size // item * blocks + ceil_div(size % item, base)
        step, depth = candidates.step_k[index], candidates.l1_depth[index]
        found.append(Side(name, axis, inner[index], item, base, step, depth, blocks, every))
    return found


def stays_in_l1(matmul: Matmul, candidates: Candidates) -> tuple[Num, Num]:
    """Whether A, and whether B, is loaded once per work item. Only one loop can be outermost."""
    a, b = sides(matmul, candidates)
    whole_a, whole_b = (side.step * candidates.base[2] >= matmul.k for side in (a, b))
    a_gains_more = a.item * (b.blocks - 1) >= b.item * (a.blocks - 1)
    a_outer = whole_a & pick(whole_b, a_gains_more, True)
    b_outer = whole_b & pick(a_outer, False, True)
    return a_outer | (whole_a & (a.blocks == 1)), b_outer | (whole_b & (b.blocks == 1))


def lower(matmul: Matmul, chip: Chip, candidates: Candidates) -> KernelPlan:
    if matmul.dtype not in chip.arch.cube_macs:
        known = ", ".join(chip.arch.cube_macs)
        raise InputError(
            "workload.dtype", f"the cube of {chip.title} takes {known}, not {matmul.dtype}"
        )
    staggered = candidates.core_order == "staggered"
    nest = layout.nest_of(candidates, slice_axis=M, staggered=staggered)
    a, b = sides(matmul, candidates)
    base_k = candidates.base[2]
    stays = stays_in_l1(matmul, candidates)
    sharing = _sharing(matmul, nest, a, b)
    # A and B must start at the same k, so a staggered core can start only where both begin a load.
    starts = ceil_div(matmul.k, maximum(a.step, b.step) * base_k) if staggered else 1
    loads = [
        _load(matmul, nest, side, other, base_k, stay, share, starts)
        for side, other, stay, share in zip((a, b), (b, a), stays, sharing, strict=True)
    ]
    if matmul.bias:
        loads.append(_bias(matmul, nest, a, b))
    blocks = a.blocks * b.blocks
    refills = ceil_div(matmul.k, minimum(a.step, b.step) * base_k)
    stage = Stage(
        "tile",
        tuple(loads),
        _instructions(matmul, chip, a, b, base_k),
        (_store(matmul, nest, a, b),),
        load_rounds=blocks * refills,
        store_rounds=blocks,
    )
    buffers = tuple(_buffers(matmul, chip, a, b, base_k))
    return KernelPlan(nest, buffers, (stage,), checks=tuple(_checks(matmul, a, b, base_k)))


def _dim(nest: LoopNest, side: Side) -> Dim:
    tile = minimum(side.base, side.item)
    grain = tile * (side.blocks > 1) | side.item * (nest.counts[side.axis] > 1)
    return Dim(side.axis, nest.view[side.axis], tile, side.all_blocks, 0, 0, grain=grain)


def _matrices(nest: LoopNest, rows: Dim, columns: Dim) -> tuple[Dim, ...]:
    """Row-major matrices in GM, whose local layout is NZ."""
    batch = Dim(BATCH, nest.view[BATCH], 1, nest.view[BATCH], rows.size * columns.size, 0)
    return (
        batch,
        rows._replace(gm_stride=columns.size),
        columns._replace(gm_stride=1, local_stride=1),
    )


class _Sharing(NamedTuple):
    cores: Num
    """That read one panel of the operand in the same step."""
    step_bytes: Num
    """The panels that all cores read for one base block each."""
    sweep_bytes: Num
    """What the chip reads before it returns to a panel."""


def _sharing(matmul: Matmul, nest: LoopNest, a: Side, b: Side) -> tuple[_Sharing, _Sharing]:
    """A wave of cores takes a near-square patch of work items, and walks each with n outermost."""
    rows, columns = nest.slice_tiles, nest.counts[N]
    cores = nest.useful_cores
    patch = minimum(cores, rows * columns)
    with_b = minimum(maximum(patch**0.5, patch / columns), rows)
    with_a = patch / with_b
    panel = matmul.k * size_of(matmul.dtype)
    a_panels, b_panels = cores / with_a, cores / with_b
    step_bytes = (a_panels * minimum(a.base, a.item) + b_panels * minimum(b.base, b.item)) * panel
    a_sweep = (a_panels * a.item + b_panels * minimum(b.base, b.item)) * panel
    returns_to_b = nest.counts[M] > with_b
    b_sweep = pick(returns_to_b & (a.blocks == 1), a_sweep + matmul.n * panel, step_bytes)
    return _Sharing(with_a, step_bytes, a_sweep), _Sharing(with_b, step_bytes, b_sweep)


def _load(
    matmul: Matmul,
    nest: LoopNest,
    side: Side,
    other: Side,
    base_k: Num,
    stays: Num,
    share: _Sharing,
    starts: Num,
) -> Access:
    """`starts` is the number of different places along k at which cores start."""
    chunk = minimum(side.step * base_k, matmul.k)
    along_k = Dim(K, matmul.k, chunk, ceil_div(matmul.k, chunk), 0, 0)
    rows, columns = (_dim(nest, side), along_k)[:: 1 if side.k_is_inner else -1]
    dims = _matrices(nest, rows, columns)
    nz = side.name == "b" and matmul.b_layout == "nz"
    if nz:
        fractals = layout.nz_dims(
            rows, columns, matmul.dtype, round_up(rows.tile, layout.FRACTAL_ROWS)
        )
        dims = (dims[0]._replace(gm_stride=fractals[0].size * fractals[0].gm_stride), *fractals)
    return Access(
        side.name,
        matmul.dtype,
        "gm",
        "l1",
        f"{side.name}1",
        dims,
        visits=pick(stays, nest.counts[other.axis], other.all_blocks),
        engine="dma" if nz else "nd2nz",
        sharers=share.cores,
        in_step=maximum(share.cores / starts, 1.0),
        shared_bytes=pick(starts > 1, share.step_bytes, 0),
        reuse_bytes=share.sweep_bytes,
    )


def _bias(matmul: Matmul, nest: LoopNest, a: Side, b: Side) -> Access:
    dims = (_dim(nest, b)._replace(gm_stride=1, local_stride=1),)
    visits = a.all_blocks * matmul.batch
    return Access("bias", matmul.accumulator_dtype(), "gm", "l1", "bias1", dims, visits=visits)


def _store(matmul: Matmul, nest: LoopNest, a: Side, b: Side) -> Access:
    dims = _matrices(nest, _dim(nest, a), _dim(nest, b))
    return Access("c", matmul.result_dtype(), "l0c", "gm", "c0", dims, engine="fixpipe")


def _instructions(
    matmul: Matmul, chip: Chip, a: Side, b: Side, base_k: Num
) -> tuple[Instruction, ...]:
    """Of one work item, padded to whole fractals."""
    arch, dtype = chip.arch, matmul.dtype
    m, n = (round_up(side.item, layout.FRACTAL_ROWS) * 1.0 for side in (a, b))
    full, rest = divmod(matmul.k, base_k)
    k = full * padded_k(matmul, base_k) + padded_k(matmul, rest)
    calls = a.blocks * b.blocks * 1.0 * ceil_div(matmul.k, base_k)
    to_l0a = m * k * size_of(dtype) * b.blocks / arch.l1_to_l0a_bytes_per_cycle
    to_l0b = n * k * size_of(dtype) * a.blocks / arch.l1_to_l0b_bytes_per_cycle
    macs = m * n * k / arch.cube_macs[dtype]
    return (
        Instruction("load_data", dtype, "a0", ("a1",), calls, to_l0a, pipe="mte1"),
        Instruction("load_data", dtype, "b0", ("b1",), calls, to_l0b, pipe="mte1"),
        Instruction("mmad", dtype, "c0", ("a0", "b0"), calls, macs, pipe="cube"),
    )


def padded_k(matmul: Matmul, k: Num) -> Num:
    """L1 and L0 hold k in whole groups of 32 B, so a base k of 48 takes 64 elements of int8."""
    return round_up(k, layout.block_elements(matmul.dtype))


def block_bytes(matmul: Matmul, base: Num, base_k: Num, *, k_is_inner: bool) -> Num:
    """The room that one base block of A or B takes in L1 and in L0."""
    width = base if k_is_inner else round_up(base, layout.block_elements(matmul.dtype))
    return width * padded_k(matmul, base_k) * size_of(matmul.dtype)


def _buffers(matmul: Matmul, chip: Chip, a: Side, b: Side, base_k: Num) -> Iterator[Buffer]:
    arch, dtype, wide = chip.arch, matmul.dtype, matmul.accumulator_dtype()
    for side, l0_bytes in ((a, arch.l0a_bytes), (b, arch.l0b_bytes)):
        block = block_bytes(matmul, side.base, base_k, k_is_inner=side.k_is_inner)
        sets = maximum(side.depth // side.step, 1)
        yield Buffer(f"{side.name}1", "input", dtype, block * side.step, sets, "raw", "l1")
        sets = pick(2 * block <= l0_bytes, 2, 1)
        yield Buffer(f"{side.name}0", "input", dtype, block, sets, "raw", f"l0{side.name}")
    block = a.base * b.base * ACCUMULATOR_BYTES
    yield Buffer("c0", "output", wide, block, pick(2 * block <= arch.l0c_bytes, 2, 1), "raw", "l0c")
    if matmul.bias:
        size = b.base * ACCUMULATOR_BYTES
        yield Buffer("bias1", "temporary", wide, size, 1, "raw", "l1")
        if arch.bias_table_bytes:
            yield Buffer("bias0", "temporary", wide, size, 1, "raw", "bias_table")


def base_k_granule(matmul: Matmul) -> int:
    c0 = layout.block_elements(matmul.dtype)
    return c0 if matmul.transpose_b and not matmul.transpose_a else layout.FRACTAL_ROWS


def _checks(matmul: Matmul, a: Side, b: Side, base_k: Num) -> Iterator[Check]:
    def multiple(field: str, name: str, value: Num, step: Num, unless: Num = False) -> Check:
        return Check(
            (value % step == 0) | unless,
            "matmul-constraint",
            field,
            lambda: (
                f"{name} is {value}, which is no multiple of {step}; use {round_up(value, step)}"
            ),
        )

    yield multiple("base", "base m", a.base, layout.FRACTAL_ROWS)
    yield multiple("base", "base n", b.base, layout.FRACTAL_ROWS)
    yield multiple("base", "base k", base_k, base_k_granule(matmul))
    for side in (a, b):
        yield multiple("l1_depth", f"the depth of {side.name.upper()}", side.depth, side.step)
    if matmul.b_layout == "nz":
        # Untransposed, n runs along B's column groups, and no work item may split one.
        step = max(
            layout.FRACTAL_ROWS, 1 if matmul.transpose_b else layout.block_elements(matmul.dtype)
        )
        yield multiple("single_core", "n", b.item, step, unless=b.item == matmul.n)
