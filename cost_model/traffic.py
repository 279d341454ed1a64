"""Traffic: the streams of transfers and the compute steps that a kernel plan amounts to."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, size_of
from cost_model.numeric import Num, ceil_div, either, maximum, minimum, pick, scaled
from cost_model.plan import MAX_BURSTS, WORKSPACE, Access, Dim, Instruction, KernelPlan, Slot, Stage

_MAX_ND2NZ_ROWS = 16384
_MAX_ND2NZ_PITCH = 65535
_LOOP_MODE_AXES = 2
_NDDMA_AXES = 5


class Stream(NamedTuple):
    """All the copies of one access, over all cores. `core_share` of them fall to the busiest."""

    access: Access
    calls: Num
    bursts: Num
    runs: Num
    """Stretches that are contiguous in GM. Padding in the local buffer cuts them into bursts."""
    moved_bytes: Num
    unique_bytes: Num
    burst_bytes: Num
    """Of a full tile."""
    alignment_bytes: Num
    """Bursts start at multiples of this, plus the operand's offset."""
    core_share: Num


class Step(NamedTuple):
    """What one instruction amounts to on the busiest core."""

    instruction: Instruction
    calls: Num
    repeats: Num
    operands: tuple[tuple[Slot, ...], ...]
    """For each buffer set: the destination, then the sources."""


@dataclass(frozen=True)
class Traffic:
    cores: Num
    loads: tuple[Stream, ...]
    stores: tuple[Stream, ...]
    steps: tuple[Step, ...]
    load_rounds: Num
    """How often the busiest core waits for a load."""
    store_rounds: Num
    barriers: Num
    sets: dict[str, Num]
    """Buffer sets in each local memory."""
    one_buffer_both_ways: bool
    on_cube: bool
    waits_for_loads: bool
    address_table: bool
    warm: bool
    l2_bypass: bool

    @property
    def load_sets(self) -> Num:
        """Buffer sets in the memory that the loads fill."""
        return self.sets["l1" if self.on_cube else "ub"]


def derive(chip: Chip, plan: KernelPlan) -> Traffic:
    loads, stores, steps = [], [], []
    load_rounds = store_rounds = barriers = 0
    slots: dict[str, list[Slot]] = {}
    for slot in plan.slots:
        slots.setdefault(slot.buffer.name, []).append(slot)
    for stage in plan.stages:
        runs, full_runs, share = _busiest(plan, stage)
        loads += [stream_of(chip, access, share) for access in stage.loads]
        stores += [stream_of(chip, access, share) for access in stage.stores]
        steps += [
            Step(each, each.calls * runs, each.repeats * full_runs, _operands(each, slots))
            for each in stage.instructions
        ]
        load_rounds = load_rounds + (runs * stage.load_rounds if stage.loads else 0)
        store_rounds = store_rounds + (runs * stage.store_rounds if stage.stores else 0)
        barriers = barriers + (runs if stage.barrier else 0)
    return Traffic(
        cores=plan.nest.cores,
        loads=tuple(loads),
        stores=tuple(stores),
        steps=tuple(steps),
        load_rounds=load_rounds,
        store_rounds=store_rounds,
        barriers=barriers,
        sets=_sets(plan),
        one_buffer_both_ways=any(
            load.access.buffer == store.access.buffer for load in loads for store in stores
        ),
        on_cube=plan.on_cube,
        waits_for_loads=plan.waits_for_loads,
        address_table=plan.address_table,
        warm=plan.warm,
        l2_bypass=plan.l2_bypass,
    )


def _sets(plan: KernelPlan) -> dict[str, Num]:
    """In UB, some buffers are never queued. On the cube's path the shallowest one stalls all."""
    sets: dict[str, Num] = {}
    for buffer in plan.buffers:
        if buffer.role != "temporary":
            combine = maximum if buffer.memory == "ub" else minimum
            sets[buffer.memory] = combine(sets.get(buffer.memory, buffer.sets), buffer.sets)
    return sets


def _busiest(plan: KernelPlan, stage: Stage) -> tuple[Num, Num, Num]:
    """The busiest core's runs of a stage, the full tiles that they add up to, and its share."""
    nest = plan.nest
    if stage.each == "core":
        return 1, 1, 1 / nest.useful_cores
    if stage.each == "tile":
        tiles, share = nest.busiest
        covered = 1.0 if nest.shared else share
        full = covered * math.prod(size / t for size, t in zip(nest.view, nest.tile, strict=True))
        return tiles * float(nest.passes), full * nest.passes, share
    units, share = nest.busiest_units
    return units, units, share if stage.each == "leader" else share / nest.reduce_splits


def _operands(
    instruction: Instruction, slots: dict[str, list[Slot]]
) -> tuple[tuple[Slot, ...], ...]:
    if instruction.pipe != "vector":
        return ()
    used = [slots[name] for name in (instruction.dst, *instruction.sources)]
    return tuple(
        tuple(sets[index % len(sets)] for sets in used) for index in range(max(map(len, used)))
    )


def stream_of(chip: Chip, access: Access, core_share: Num = 1.0) -> Stream:
    """Count an access's calls and bursts as the copy planner forms them.

    From the innermost axis outward, axes that are contiguous on both sides merge. The first group
    (level 0) is the burst, the next the call's rows, and the rest are loops.
    """
    size = size_of(access.dtype)
    deepest, most_rows = _call_reach(chip, access)
    level = 0
    in_run: Num = True
    next_gm = next_local = burst = rows = 1
    elements = calls = looped_calls = bursts = runs = 1.0
    starts = chip.arch.line_bytes
    for dim in reversed(access.dims):
        single = dim.tile == 1
        joins = (dim.gm_stride == next_gm) & (not dim.indexed)
        if access.engine in ("nd2nz", "fixpipe") and dim is not access.dims[-1]:
            joins = False
        in_run = in_run & either(single, joins)
        level = level + pick(either(single, joins & (dim.local_stride == next_local)), 0, 1)
        if dim is not access.dims[0]:
            next_gm = pick(single, next_gm, dim.gm_stride * dim.tile)
            next_local = pick(single, next_local, dim.local_stride * dim.tile)
        in_burst = level == 0
        elements = elements * dim.size
        runs = runs * pick(in_run, dim.count, dim.size)
        bursts = bursts * pick(in_burst, dim.count, dim.size)
        fits = _fits_call(chip, access, dim)
        in_call = (level <= 1) & fits
        calls = calls * pick(in_burst | in_call, dim.count, dim.size)
        if deepest > 1:
            in_loops = in_burst | ((level <= deepest) & fits)
            looped_calls = looped_calls * pick(in_loops, dim.count, dim.size)
        burst = burst * pick(in_burst, dim.tile, 1)
        rows = rows * pick((level == 1) & in_call, dim.tile, 1)
        grain = dim.tile if dim.grain is None else dim.grain
        starts = starts | dim.gm_stride * size * pick(in_burst, grain * (dim.count > 1), 1)
    if deepest > 1:
        on_block_grid = (starts | access.offset_bytes) % BLOCK_BYTES == 0
        calls = pick(on_block_grid | (access.engine == "nddma"), looped_calls, calls)
    times = access.visits * float(access.stands_for)
    distinct = access.indexing.distinct_share if access.indexing else 1.0
    return Stream(
        access=access,
        calls=scaled(calls, ceil_div(rows, most_rows) * times),
        bursts=scaled(bursts, times),
        runs=scaled(runs, times),
        moved_bytes=elements * size * times,
        unique_bytes=0.0 if access.operand == WORKSPACE else _unique_bytes(access) * distinct,
        burst_bytes=burst * size,
        alignment_bytes=starts & -starts,
        core_share=core_share,
    )


def _unique_bytes(access: Access) -> Num:
    elements = math.prod(dim.size for dim in access.dims if dim.gm_stride)
    return elements * float(size_of(access.dtype) * access.stands_for)


def _call_reach(chip: Chip, access: Access) -> tuple[int, int]:
    """How many levels above the burst one call covers, and how many rows."""
    if access.engine == "nddma":
        return _NDDMA_AXES, 2**20 - 1
    if access.engine != "dma":
        return 1, _MAX_ND2NZ_ROWS
    loops = chip.has("loop_mode") and "ub" in (access.src, access.dst) and len(access.dims) > 2
    return 1 + _LOOP_MODE_AXES * loops, MAX_BURSTS


def _fits_call(chip: Chip, access: Access, dim: Dim) -> bool:
    """False where the copy's fields cannot express the stride, so that a loop must."""
    wide_fields = chip.arch.id == "3510"
    if access.engine == "nd2nz":
        return dim.gm_stride <= _MAX_ND2NZ_PITCH or wide_fields
    return not dim.indexed and (dim.gm_stride > 0 or wide_fields)
