"""The text report of the predicted time of a kernel's source."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath

from app.cli.model_views import settings_text, term_rows
from app.cli.tables import notes, say, section
from cost_model.answers import duration
from tilewright.inspection import CaseReport
from tilewright.timing import KernelEstimate, LineTime

_SHOWN_LINES = 5
_UNEVEN = 1.05
_VISIBLE_SHARE = 0.01


def show_time(case: CaseReport) -> None:
    estimate = case.estimate
    if estimate is None:
        if case.tensors or case.budgets:
            say(f"\nNo time is predicted for this case: {case.reason}.")
        return
    section(f"Time: {duration(estimate.time_us)} predicted", _summary_rows(estimate))
    least_us = _VISIBLE_SHARE * estimate.time_us
    shown = {"launch", *(name for name, term in estimate.terms if term.us >= least_us)}
    section("Where the time goes", (row for row in term_rows(estimate) if row[0] in shown))
    is_mixed = len(estimate.slowest_cores) > 1
    rows = (
        (
            f"{each.core} core: {each.pipe}" if is_mixed else each.pipe,
            *map(duration, (each.busy_us, each.memory_wait_us, each.waiting_us)),
        )
        for each in estimate.pipes
    )
    section("Pipes of the slowest core", rows, ("pipe", "busy", "waits for memory", "waiting"))
    section("Lines that take the most time", map(_line_row, estimate.lines[:_SHOWN_LINES]))
    section(
        "Calls whose time is a guess",
        ((*_line_row(each), each.reason) for each in estimate.unpriced),
    )
    notes(estimate.notes, "About this time")


def _summary_rows(estimate: KernelEstimate) -> Iterator[tuple[str, str]]:
    low, high = estimate.interval_us
    yield "range", f"{duration(low)} to {duration(high)} (80%); evidence: {estimate.evidence}"
    yield "bottleneck", estimate.bottleneck
    yield "floor", f"{duration(estimate.floor_us)} to launch the kernel and move its bytes"
    if best := estimate.best:
        ratio = f"this kernel takes {estimate.time_us / best.time_us:.2f} times as long"
        yield "best tiling", f"{duration(best.time_us)}; {ratio}"
        yield "", settings_text(best.tiling)
    for core in estimate.slowest_cores:
        more = f", which copies {core.bytes_over_mean - 1:.0%} more than the mean"
        named = f"{core.kind} core {core.number} of {core.cores}"
        yield "slowest core", named + more * (core.bytes_over_mean >= _UNEVEN)


def _line_row(line: LineTime) -> tuple[str, ...]:
    place = f"{PurePath(line.path).name}:{line.line}"
    return place, f"{line.calls:,} x {line.call}", line.pipe, duration(line.us)
