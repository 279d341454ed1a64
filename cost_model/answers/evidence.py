"""How far a prediction can be trusted."""

from __future__ import annotations

from typing import Literal, NamedTuple

from cost_model.chips import Chip

SHORT_RUN_US = 50.0
"""Below this, a kernel's own fixed overheads matter, and errors are larger."""
_NEAR_SIZE = 4.0
_UNMEASURED_WIDENING = 1.5
_NO_EVIDENCE_WIDENING = 2.5


class Trust(NamedTuple):
    evidence: Literal["measured", "inferred", "none"]
    extrapolated: bool
    interval_us: tuple[float, float]
    note: str | None


def duration_class(time_us: float) -> str:
    return "short" if time_us < SHORT_RUN_US else "long"


def trust(chip: Chip, kind: str, operand_bytes: float, time_us: float) -> Trust:
    """Return the evidence and the interval.

    The interval is widened, by judgement, if no cross-validated run is similar.
    """
    low, high = chip.evidence.intervals[duration_class(time_us)]
    sizes = chip.evidence.sizes.get(kind, ())
    extrapolated = not sizes and kind not in chip.evidence.published_kinds

    def interval(widening: float) -> tuple[float, float]:
        return time_us * low**widening, time_us * high**widening

    if not chip.evidence.architecture_measured:
        return Trust("none", extrapolated, interval(_NO_EVIDENCE_WIDENING), _unmeasured(chip))
    if extrapolated:
        note = (
            "The time is extrapolated: no published run with a known tiling is of this kind "
            f"({kind})."
        )
        return Trust("inferred", True, interval(_UNMEASURED_WIDENING), note)
    if any(1 / _NEAR_SIZE <= operand_bytes / size <= _NEAR_SIZE for size in sizes):
        return Trust("measured", False, interval(1), None)
    note = (
        f"No run of this kind and size on {chip.title} has a known tiling; the time is inferred "
        f"from other runs on {chip.arch.name} chips."
    )
    return Trust("inferred", False, interval(1), note)


def trust_in_source(chip: Chip, time_us: float) -> Trust:
    """Return the evidence for a kernel that was read from source.

    No run is of that kernel, so the time is inferred.
    """
    intervals, length = chip.evidence.intervals, duration_class(time_us)
    low, high = intervals.get(f"source_{length}", intervals[length])
    if chip.evidence.architecture_measured:
        return Trust("inferred", False, (time_us * low, time_us * high), None)
    interval_us = (time_us * low**_NO_EVIDENCE_WIDENING, time_us * high**_NO_EVIDENCE_WIDENING)
    return Trust("none", False, interval_us, _unmeasured(chip))


def _unmeasured(chip: Chip) -> str:
    return (
        f"There are no measurements for {chip.title} or its architecture: the constants are "
        "those of A2, scaled by clock, cores and memory. Treat the time as a rough guide."
    )
