"""Estimate one tiling: its time, what each effect costs, and its memory."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from cost_model.answers import explanations
from cost_model.answers.evidence import trust
from cost_model.answers.replies import (
    BufferUse,
    Estimate,
    IndexedCosts,
    MemoryUse,
    Roofline,
    Term,
    Terms,
    Throughput,
)
from cost_model.chips import Chip
from cost_model.numeric import Num
from cost_model.passes import cores_of, usable_bytes
from cost_model.pricing import (
    Effects,
    Price,
    Traffic,
    derive,
    gm_bandwidth,
    instructions,
    l2,
    price,
    sustained_us,
)
from cost_model.program import Program, Purpose, Slot

if TYPE_CHECKING:
    from cost_model.workloads import Operator

# The real kernel, and then the kernel with each effect made ideal. All are predicted in one batch.
WHAT_IFS = Effects(*(1 - np.eye(len(Effects._fields), len(Effects._fields) + 1, k=1)))
_UNITS: dict[str, tuple[Any, float]] = {
    "bytes": ("GB/s", 1e9),
    "elements": ("elements/s", 1),
    "updates": ("updates/s", 1),
    "flops": ("TFLOPS", 1e12),
}
_CLEARLY_LONGER = 1.25


def estimate_program(chip: Chip, workload: Operator, program: Program) -> Estimate:
    traffic = derive(chip, program)
    priced = price(chip, traffic, WHAT_IFS)
    time_us, savings = _real(priced.time_us), savings_of(priced)
    trusted = trust(chip, workload.kind(), float(l2.footprint_bytes(traffic)), time_us)
    deferred_us = _real(priced.deferred_us)
    notes = [*chip.assumptions, *filter(None, [trusted.note]), *workload.notes(chip)]
    notes += workload.tiling_notes(chip, program)
    notes += [
        f"No kernel can be generated for this {check.field}: {check.message()}."
        for check in program.checks
        if check.is_reported and Purpose.GENERATE in check.binds
    ]
    notes += deferred_notes(priced)
    throughput, roofline = _roofline(
        chip, workload, program, traffic, time_us, _real(priced.floor_us)
    )
    return Estimate(
        workload=workload.as_request(),
        time_us=time_us,
        deferred_us=deferred_us,
        sustained_us=sustained_us(chip, traffic),
        interval_us=trusted.interval_us,
        evidence=trusted.evidence,
        extrapolated=trusted.extrapolated,
        bottleneck=bottleneck_of(priced),
        l2_hit_rate=min(max(_real(priced.hit_rate), 0.0), 1.0),
        terms=terms_of(chip, traffic, priced, savings),
        memory=memory_of(chip, program),
        launch_us=_real(priced.launch_us),
        pipes_us={pipe: busy for pipe, us in priced.pipes_us.items() if (busy := _real(us))},
        tiles=program.nest.tiles,
        tiles_per_core=math.ceil(program.nest.busiest.tiles),
        throughput=throughput,
        roofline=roofline,
        indexed=_indexed(program, time_us, savings),
        notes=tuple(notes),
    )


def _real(value: Num) -> float:
    """Return the figure for the real kernel, in which no effect is ideal."""
    return float(value.flat[0] if isinstance(value, np.ndarray) else value)


def savings_of(priced: Price) -> dict[str, float]:
    """Return the saving of each effect, from a prediction for `WHAT_IFS`."""
    time_us, *ideal_us = np.asarray(priced.time_us).tolist()
    ideals = zip(Effects._fields, ideal_us, strict=True)
    return {effect: max(time_us - ideal, 0.0) for effect, ideal in ideals}


def deferred_notes(priced: Price) -> list[str]:
    deferred_us = _real(priced.deferred_us)
    if deferred_us <= 0.01 * _real(priced.time_us):
        return []
    return [explanations.deferred_note(_real(priced.deferred_bytes), deferred_us)]


def bottleneck_of(priced: Price) -> str:
    """Name the bottleneck.

    A core's chain of waits includes its other limits, so it is named only if it is clearly the
    longest.
    """
    limits = {name: _real(us) for name, us in priced.limits_us.items()}
    limits["latency"] /= _CLEARLY_LONGER
    return max(limits, key=limits.__getitem__)


def terms_of(chip: Chip, traffic: Traffic, priced: Price, savings: dict[str, float]) -> Terms:
    floor_us, vector_us = _real(priced.floor_us), _real(priced.pipes_us["vector"])
    notes = {
        "l2": explanations.l2_note(chip, traffic, _real(priced.hit_rate), savings["l2"]),
        "alignment": explanations.alignment_note(chip, traffic, savings["alignment"]),
        "address_conflicts": explanations.address_conflicts_note(
            chip, traffic, savings["address_conflicts"]
        ),
        "bank_conflicts": explanations.bank_conflicts_note(
            vector_us, _real(priced.bank_conflicts_us), savings["bank_conflicts"]
        ),
        "overlap": explanations.overlap_note(traffic, savings["overlap"]),
    }
    floor = explanations.gm_bandwidth_note(chip, traffic, _real(priced.floor_bytes), floor_us)
    return Terms(
        gm_bandwidth=Term(us=floor_us, note=floor),
        **{name: Term(us=savings[name], note=note) for name, note in notes.items()},
    )


def memory_of(chip: Chip, program: Program) -> dict[str, MemoryUse]:
    """Return the use of each local memory, with its buffers."""
    by_memory: dict[str, list[Slot]] = {}
    for slot in program.slots:
        by_memory.setdefault(slot.buffer.memory, []).append(slot)
    return {
        memory: MemoryUse(
            used_bytes=sum(slot.buffer.size_bytes for slot in slots),
            usable_bytes=usable_bytes(chip, memory),
            buffers=tuple(
                BufferUse(
                    name=buffer.name,
                    role=buffer.role,
                    set=index,
                    dtype=buffer.dtype,
                    offset_bytes=address,
                    size_bytes=buffer.size_bytes,
                )
                for buffer, index, address in slots
            ),
        )
        for memory, slots in by_memory.items()
    }


def _roofline(
    chip: Chip,
    workload: Operator,
    program: Program,
    traffic: Traffic,
    time_us: float,
    floor_us: float,
) -> tuple[Throughput, Roofline]:
    """Compute the roofline.

    Its limits assume only the necessary traffic, and repeats that are spread over all cores.
    """
    operand_bytes = float(l2.footprint_bytes(traffic))
    work = workload.work(operand_bytes)
    unit, scale = _UNITS[work.unit]
    per_second = work.amount / scale * 1e6
    memory_us = max(floor_us, gm_bandwidth.l2_us(chip, operand_bytes))
    if work.unit == "flops":
        cycles: Num = work.amount / 2 / chip.arch.cube_macs[workload.dtype]
    else:
        cycles = sum(s.repeats * instructions.repeat_cycles(chip, s) for s in traffic.steps)
    compute_us = cycles / (cores_of(chip, on_cube=program.on_cube) * chip.cycles_per_us)
    return Throughput(value=per_second / time_us, unit=unit), Roofline(
        work_per_byte=work.amount / operand_bytes,
        memory_roof=per_second / memory_us,
        compute_roof=per_second / compute_us if compute_us else None,
        bound="compute" if compute_us > memory_us else "memory",
        share_of_roof=max(memory_us, compute_us) / time_us,
    )


def _indexed(program: Program, time_us: float, savings: dict[str, float]) -> IndexedCosts | None:
    indexing = next((each.indexing for each in program.transfers if each.indexing), None)
    if indexing is None:
        return None
    return IndexedCosts(
        traffic_us=time_us - savings["irregularity"] - savings["address_conflicts"],
        irregularity_us=savings["irregularity"],
        contention_us=savings["address_conflicts"],
        collision_rate=1 - indexing.distinct_share,
    )
