"""What a card can do: the suite's headline figures, measured where a run gives them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from cost_model import Tiling, estimate
from cost_model.answers import Throughput, best_tiling
from cost_model.calibration import Run, is_on
from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.pricing import derive, footprint_bytes, l2_us
from cost_model.schema import Model
from cost_model.search import resolve_tiling
from cost_model.tiling import defaults
from cost_model.workloads import Workload
from tilewright.hardware.suite import BY_SIZE, FAMILIES, Benchmark

_CUBE_PIPES = ("mte1", "cube", "fixpipe")
_FLOAT16_PER_REPEAT = 128


class Figure(Model):
    name: str
    source: Literal["measured", "predicted"]
    time_us: float
    throughput: Throughput
    operand_bytes: float
    gbps: float
    """The bytes of the operands divided by the time."""
    work_per_byte: float
    pipes_us: dict[str, float]
    """For a measured matmul, the times of L1 to L0, Mmad and write-back."""
    workload: Workload
    tiling: Tiling


class Roofs(Model):
    """The limits of the roofline, predicted from the chip's constants."""

    hbm_gbps: float
    l2_gbps: float
    vector_elements_per_s: float
    """For a float16 instruction that takes one cycle per repeat."""
    cube_tflops: float


class Capability(Model):
    chip: str
    title: str
    figures: tuple[Figure, ...]
    bandwidth_by_size: tuple[Figure, ...]
    roofs: Roofs
    notes: tuple[str, ...]


def capability_of(chip: Chip, runs: Sequence[Run] = ()) -> Capability:
    own = [run for run in runs if run.tiling and is_on(chip, run)]
    figures, notes = [], list(chip.assumptions)
    for benchmark in (each for family in FAMILIES.values() for each in family(chip) if each.figure):
        try:
            figures.append(_figure(chip, benchmark, own))
        except InputError as error:
            notes.append(f"There is no figure for {benchmark.figure}: {error.message}")
    if len(own) < len(runs):
        notes.append(
            f"{len(runs) - len(own)} run(s) of other chips or with no tiling were not used."
        )
    if not chip.evidence.architecture_measured:
        notes.append(
            "No run on this architecture supports the predictions, so they are only a rough guide."
        )
    return Capability(
        chip=chip.name,
        title=chip.title,
        figures=tuple(figure for figure in figures if figure.name != BY_SIZE),
        bandwidth_by_size=tuple(figure for figure in figures if figure.name == BY_SIZE),
        roofs=_roofs(chip),
        notes=tuple(notes),
    )


def _figure(chip: Chip, benchmark: Benchmark, runs: Sequence[Run]) -> Figure:
    """A measured figure is the fastest run of the benchmark's workload and pinned settings."""
    workload, fixed, name = benchmark
    matching = (run for run in runs if _is_of(run, benchmark))
    run = min(matching, key=lambda run: run.measured.time_us, default=None)
    tiling = run.tiling if run and run.tiling else best_tiling(chip, workload, fixed)
    predicted = estimate(chip, workload, tiling)
    time_us = run.measured.time_us if run else predicted.time_us
    speed = predicted.throughput
    traffic = derive(chip, resolve_tiling(chip, workload, tiling)[1])
    operand_bytes = float(footprint_bytes(traffic))
    stated = (run.measured.model_extra or {}) if run and workload.op == "matmul" else {}
    return Figure(
        name=name,
        source="measured" if run else "predicted",
        time_us=time_us,
        throughput=Throughput(value=speed.value * predicted.time_us / time_us, unit=speed.unit),
        operand_bytes=round(operand_bytes),
        gbps=operand_bytes / time_us / 1e3,
        work_per_byte=predicted.roofline.work_per_byte,
        pipes_us={pipe: us for pipe in _CUBE_PIPES if (us := stated.get(f"{pipe}_us"))},
        workload=workload,
        tiling=tiling,
    )


def _is_of(run: Run, benchmark: Benchmark) -> bool:
    if run.tiling is None or run.workload.model_dump() != benchmark.workload.model_dump():
        return False
    settings = defaults("l2_bypass", "buffers") | run.tiling.model_dump()
    return all(settings.get(key) == value for key, value in benchmark.fixed.model_dump().items())


def _roofs(chip: Chip) -> Roofs:
    cycles_per_s = chip.cycles_per_us * 1e6
    return Roofs(
        hbm_gbps=chip.hbm_peak_gbps * chip.costs.hbm_efficiency,
        l2_gbps=1e6 / l2_us(chip, 1e9),
        vector_elements_per_s=chip.vector_cores * _FLOAT16_PER_REPEAT * cycles_per_s,
        cube_tflops=chip.cube_cores * 2 * chip.arch.cube_macs["float16"] * cycles_per_s / 1e12,
    )
