"""The estimate of a kernel that was read."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cost_model.answers import (
    WHAT_IFS,
    Roofline,
    Term,
    Throughput,
    bottleneck_of,
    deferred_notes,
    duration,
    memory_of,
    savings_of,
    terms_of,
    trust_in_source,
)
from cost_model.isa import ALIGNMENT_BYTES
from cost_model.pricing import Event, footprint_bytes, l2_us, price_summary
from cost_model.program import Program
from tilewright.reader import Launch
from tilewright.timing.breakdown import Breakdown, shortened
from tilewright.timing.kernel import TimedKernel, timed, with_events
from tilewright.timing.readiness import launches_to_time
from tilewright.timing.reply import KernelEstimate, SlowestCore
from tilewright.timing.scripts import Origin
from tilewright.timing.summarising import Side

_GUESS_SPREAD = 4.0
"""The true time of a call may be this many times longer or shorter than its guess."""
_LEAST_SERIAL = 0.5


def estimate_kernel(launches: Sequence[Launch], *, warm: bool = False) -> KernelEstimate:
    """Predict the time of a kernel from all launches of one case.

    Raises `NoEstimateError` if too little is known.
    """
    kernel = timed(*launches_to_time(launches), warm=warm)
    chip, summary, priced = kernel.chip, kernel.summary, kernel.priced.price
    traffic, time_us = summary.traffic, kernel.time_us
    savings = savings_of(price_summary(chip, summary, WHAT_IFS).price)
    terms = terms_of(chip, traffic, priced, savings)
    overlap = Term(us=savings["overlap"], note=_overlap_note(kernel, savings["overlap"]))
    sustained = summary._replace(traffic=replace(traffic, warm=False))
    trusted, (least, most) = trust_in_source(chip, time_us), _guess_factors(kernel)
    breakdown, operand_bytes = Breakdown(kernel), float(footprint_bytes(traffic))
    bars = breakdown.bars()
    memory_us = max(float(priced.floor_us), float(l2_us(chip, operand_bytes)))
    compute_us = max(float(priced.pipes_us[pipe]) for pipe in ("vector", "cube"))
    notes = [*filter(None, [trusted.note]), *_notes(kernel), *deferred_notes(priced)]
    return KernelEstimate(
        time_us=time_us,
        deferred_us=float(priced.deferred_us),
        sustained_us=float(price_summary(chip, sustained, defers_writes=False).price.time_us),
        interval_us=(trusted.interval_us[0] * least, trusted.interval_us[1] * most),
        evidence=trusted.evidence,
        extrapolated=trusted.extrapolated,
        bottleneck=bottleneck_of(priced),
        l2_hit_rate=min(max(float(priced.hit_rate), 0.0), 1.0),
        terms=terms.model_copy(update={"overlap": overlap}),
        memory={
            memory: use
            for side in kernel.sides
            for memory, use in memory_of(chip, _placed(side.group.launch)).items()
        },
        launch_us=float(priced.launch_us),
        pipes_us={pipe: float(us) for pipe, us in priced.pipes_us.items() if us},
        tiles=math.ceil(traffic.load_rounds * traffic.cores),
        tiles_per_core=math.ceil(traffic.load_rounds),
        throughput=Throughput(value=operand_bytes / time_us / 1e3, unit="GB/s"),
        roofline=Roofline(
            work_per_byte=1.0,
            memory_roof=operand_bytes / memory_us / 1e3 if memory_us else 0.0,
            compute_roof=operand_bytes / compute_us / 1e3 if compute_us else None,
            bound="compute" if compute_us > memory_us else "memory",
            share_of_roof=min(max(memory_us, compute_us) / time_us, 1.0),
        ),
        notes=tuple(notes),
        floor_us=min(float(chip.costs.launch_us) + memory_us, time_us),
        pipes=tuple(breakdown.pipes()),
        lines=tuple(breakdown.lines()),
        slowest_cores=tuple(map(_slowest, kernel.sides)),
        unpriced=tuple(breakdown.unpriced()),
        timeline=tuple(shortened(bars)),
        all_bars=tuple(bars),
    )


def _placed(launch: Launch) -> Program:
    """The program of the first core, with only the buffers in memories whose size we know."""
    program = replace(launch, runs=launch.runs[:1]).program
    return program._replace(
        slots=tuple(slot for slot in program.slots if slot.buffer.memory in ALIGNMENT_BYTES)
    )


def _slowest(side: Side) -> SlowestCore:
    group = side.group
    moved = {core.number: sum(move.moved_bytes for move in core.moves) for core in group.cores}
    mean = sum(core.weight * moved[core.number] for core in group.cores) / group.size
    return SlowestCore(
        kind=group.launch.kind,
        number=group.slowest,
        cores=group.size,
        bytes_over_mean=moved[group.slowest] / mean if mean else 1.0,
    )


def _origins(kernel: TimedKernel) -> list[Origin]:
    return [origin for side in kernel.sides for origin in side.origins]


def _guess_factors(kernel: TimedKernel) -> tuple[float, float]:
    """The lowest and highest factors on the time that guesses and optional calls allow.

    For the lowest, every guess is too high and no optional call runs. For the highest,
    every guess is too low and all of them run.
    """
    if not any(each.unpriced or each.is_on_data for each in _origins(kernel)):
        return 1.0, 1.0

    def factor(on_guesses: float, on_optional: float) -> float:
        def change(event: Event, origin: Origin) -> Event:
            by = (on_guesses if origin.unpriced else 1) * (on_optional if origin.is_on_data else 1)
            sizes = ("calls", "cycles", "conflict_cycles", "unpriced_repeats", "gm_reads")
            return event._replace(**{name: getattr(event, name) * by for name in sizes})

        summary = with_events(kernel.summary, kernel.sides, change)
        return float(price_summary(kernel.chip, summary).price.time_us) / kernel.time_us

    return min(factor(1 / _GUESS_SPREAD, 0) * _share_sure(kernel), 1), max(
        factor(_GUESS_SPREAD, 1), 1
    )


def _share_sure(kernel: TimedKernel) -> float:
    """The share of the time that is left without the copies that run only for some data.

    The time after the launch is scaled by the share of bytes that are certainly copied.
    """
    moves = [move for side in kernel.sides for core in side.group.cores for move in core.moves]
    optional = {each.position for each in _origins(kernel) if each.is_on_data}
    unsure = sum(move.moved_bytes for move in moves if move.call.position in optional)
    if not unsure:
        return 1.0
    after_launch = 1 - float(kernel.priced.price.launch_us) / kernel.time_us
    return 1 - after_launch * unsure / sum(move.moved_bytes for move in moves)


def _notes(kernel: TimedKernel) -> Iterator[str]:
    origins, traffic = _origins(kernel), kernel.summary.traffic
    if names := sorted({each.name for each in origins if each.unpriced}):
        yield f"The time of {', '.join(names)} is a guess, so the interval is wider."
    if any(each.is_on_data for each in origins):
        yield (
            "Some calls run only for some data. The time includes all of them, on both sides of "
            "each branch. The low end of the interval is the time without them."
        )
    if any(stream.indexing for stream in (*traffic.all_loads, *traffic.all_stores)):
        yield (
            "Addresses that depend on data are assumed to be random, so some are used more than "
            "once. If the indices are a permutation, the time that L2 saves or costs is different."
        )
    for side, group in zip(kernel.sides, traffic.groups, strict=True):
        if side.group.size > group.cores:
            yield (
                f"The chip has {group.cores} {side.group.launch.kind} cores, so the "
                f"{side.group.size} blocks cannot all run at the same time."
            )


def _overlap_note(kernel: TimedKernel, saving_us: float) -> str:
    traffic = kernel.summary.traffic
    rounds = f"{traffic.load_rounds:,.0f} round{'s' * bool(traffic.load_rounds != 1)} of loads"
    if not traffic.waits_for_loads:
        return f"The slowest core issues its {rounds} without waiting."
    if traffic.load_rounds > 1 and kernel.priced.serial_share >= _LEAST_SERIAL:
        return (
            f"The slowest core's queues and flags make it wait for each of its {rounds}; full "
            f"overlap would save {duration(saving_us)}."
        )
    return (
        f"The slowest core has {rounds}. The start and end of the pipeline, and the waits for its "
        f"queues and flags, cost {duration(saving_us)}."
    )
