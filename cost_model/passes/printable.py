"""The limits that apply only to a kernel that is generated, for one candidate."""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of, why_not_held
from cost_model.limits import MAX_GENERATED_BUFFERS
from cost_model.numeric import plain
from cost_model.passes.grouping import grouping_of
from cost_model.passes.legality import scratch_start_bytes
from cost_model.passes.placement import buffers_in_place
from cost_model.program import (
    Check,
    Compute,
    Each,
    Expr,
    Program,
    Purpose,
    Transfer,
    bounds_of,
    nodes_of,
)


def printing_checks(chip: Chip, program: Program) -> Iterator[Check]:
    """Return only the checks that fail."""
    for rule, field, message in _faults(chip, program):
        yield Check(False, rule, field, message.__str__, Purpose.GENERATE)


def _faults(chip: Chip, program: Program) -> Iterator[tuple[str, str, str]]:
    calls = [call for call in nodes_of(program.body, Compute, inside=False) if call.api.pipe == "V"]
    for usable in {scratch_start_bytes(chip, call.api) for call in calls}:
        if usable and (end := max((slot.end for slot in program.ub_slots), default=0)) > usable:
            where = f"at byte {end}, in reserved UB that this kernel's vector calls use"
            yield "reserved-memory", "tile", f"the buffers end {where}; keep them within {usable} B"
    sets = max((slot.set + 1 for slot in program.ub_slots), default=1)
    if sets > MAX_GENERATED_BUFFERS and program.waits_for_loads:
        message = (
            f"{sets} buffers in each queue need too many event IDs; use at most "
            f"{MAX_GENERATED_BUFFERS}"
        )
        yield "buffer-overflow", "buffers", message
    for output, source in buffers_in_place(program).items():
        if not _can_share(program, source, output):
            reason = f"{output} overlaps {source}, which is still needed when {output} is written"
            yield "buffer-overflow", "ub_offsets", f"{reason}; give it its own address"
    for call in calls:
        yield from (("api-unsupported", *each) for each in _call_faults(chip, call))
    for transfer in nodes_of(program.body, Transfer, inside=False):
        yield from (("api-unsupported", *each) for each in _transfer_faults(chip, transfer))


def _can_share(program: Program, source: str, output: str) -> bool:
    """Whether every set of `output` lies on `source`, which is not read after it is written."""
    places = {
        name: [slot.address for slot in program.slots if slot.buffer.name == name]
        for name in (source, output)
    }
    inputs = {slot.address for slot in program.ub_slots if slot.buffer.role == "input"}
    passes = [each for each in nodes_of(program.body, Each) if each.over == "tile"]
    steps = [
        [
            [operand.place.buffer.name for operand in call.operands]
            for call in nodes_of([n], Compute)
        ]
        for n in passes[0].body
    ]
    written = next((i for i, step in enumerate(steps) if any(c[0] == output for c in step)), -1)
    is_read_later = any(source in call[1:] for step in steps[written + 1 :] for call in step)
    on_one_input = inputs.intersection(places[output]) <= set(places[source])
    return len(passes) == 1 and on_one_input and not is_read_later


def _call_faults(chip: Chip, call: Compute) -> Iterator[tuple[str, str]]:
    api = call.api
    dtype = next(each.place.dtype for each in call.operands if each.place.buffer.form != "mask")
    if not api.takes(dtype):
        advice = "use a signed type" if dtype.startswith("u") else "use another type"
        yield "workload.dtype", f"{chip.title} has no {api.name} for {dtype}; {advice}"
    if call.mask is not None and call.element_bytes == 8:
        message = f"{chip.title} cannot broadcast a value along a row in {dtype}; use a 4-byte type"
        yield "workload.dtype", message
    if not (call.scalar is None or isinstance(call.scalar, Expr)):
        why = why_not_held(plain(call.scalar), dtype)
        yield from [("workload", why)] if why else []


def _transfer_faults(chip: Chip, transfer: Transfer) -> Iterator[tuple[str, str]]:
    if transfer.fill and size_of(transfer.dtype) == 8:
        yield "workload.value", f"is {transfer.fill:g}, but copies pad 8-byte types only with 0"
    if transfer.engine != "dma":
        return
    roles = grouping_of(chip, transfer).roles
    outer = [dim for dim, role in zip(transfer.dims, roles, strict=True) if role.level > 0]
    strides = (bounds_of(dim.local_stride) for dim in outer if dim.tile != 1)
    if not all(stride.is_multiple_of(block_elements(transfer.dtype)) for stride in strides):
        yield (
            "workload.strides",
            f"the elements of {transfer.operand} are not contiguous in GM, and no copy can pack "
            "them into UB; copy the window to a dense tensor first",
        )
