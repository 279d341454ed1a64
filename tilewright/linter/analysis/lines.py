"""Copies against the lines of GM: bursts that start inside one, and cores that queue on one."""

from __future__ import annotations

import math
from collections.abc import Iterator

from cost_model.copies import sweeps_of
from tilewright.linter.analysis import patterns
from tilewright.linter.analysis.causes import causes
from tilewright.linter.analysis.problems import Problem
from tilewright.reader import Copy, Launch, Reach

_LEAST_SHARE = 0.25
"""Of a site's bytes. Below this it is only a tail that is misaligned."""
_LONG_ROW_LINES = 16
"""One line more is at most 6% of such a burst."""


def misaligned_sites(launch: Launch) -> Iterator[Problem]:
    chip, line = launch.chip, launch.chip.arch.line_bytes
    if chip.arch.id not in ("2201", "3510"):
        return
    for (site, _), copies in launch.by_site.items():
        if site in causes(launch):
            continue
        placed = [
            c
            for c in copies
            if c.gm.offset is not None and c.gm.region.is_anchored and c.doubt.reach <= Reach.LIKELY
        ]
        shares = [(copy, _share_off_line(copy, line)) for copy in placed]
        off = sum(copy.moved_bytes * copy.times * share for copy, share in shares)
        total = sum(copy.moved_bytes * copy.times for copy in placed)
        if not off or off < _LEAST_SHARE * total:
            continue
        copy = next(copy for copy, share in shares if share)
        bursts = sum(c.footprint.bursts * c.times * share for c, share in shares if c.footprint)
        start = copy.gm.offset or 0
        why = (
            f"one starts at byte {start}"
            if start % line
            else f"its rows are {_steps(copy, line)[0]} B apart"
        )
        message = (
            f"{off / total:.0%} of this copy of `{copy.gm.name}` is off the {line} B grid: {why}"
        )
        advice = f"Make each core's share, each tile and the row pitch a multiple of {line} B."
        saving = bursts / len(launch.runs) * chip.costs.extra_line_cycles / chip.cycles_per_us
        problem = Problem(copy.span, copy.doubt, message, advice, float(saving))
        if off / bursts >= _LONG_ROW_LINES * line and _reduces_rows(launch):
            advice = f"Rows this long lose little. Padding them in GM to {line} B would avoid it."
            problem = problem._replace(help=advice, severity="note")
        yield problem


def _reduces_rows(launch: Launch) -> bool:
    """Then the shape decides where bursts start. A flat split can be moved onto the grid freely."""
    return any(word in v.api for v in launch.vectors for word in ("Reduce", "Norm", "SoftMax"))


def _steps(copy: Copy, line: int) -> list[int]:
    """The steps between bursts, and between the iterations stood for, that leave the grid."""
    assert copy.descriptor
    sweep = sweeps_of(copy.descriptor.call)[0]
    grid = getattr(sweep, copy.gm_side or "src")
    apart = [(count, step) for count, step in grid.steps if step != sweep.length] if grid else []
    return [step for count, step in (*apart, *copy.gm_repeats) if count > 1 and step % line]


def _share_off_line(copy: Copy, line: int) -> float:
    if not copy.footprint or copy.moved_bytes < line:
        return 0.0
    grain, start = math.gcd(line, *_steps(copy, line)), copy.gm.offset or 0
    return 1.0 if start % grain else 1 - grain / line


def shared_lines(launch: Launch) -> Iterator[Problem]:
    """Sites at which the first two cores go through the same lines in the same order."""
    window, cores = launch.chip.arch.conflict_window_bytes, launch.cores or 0
    if (
        cores < patterns.FEWEST_REPEATS
        or len(launch.runs) < 2
        or launch.chip.arch.id not in ("2201", "3510")
    ):
        return
    for key, copies in launch.runs[0].by_site.items():
        first, others = copies[0], launch.runs[1].by_site.get(key, [])
        if patterns.calls_in(copies) < patterns.FEWEST_REPEATS or not patterns.advances(copies):
            continue
        ours, theirs = ([(c.gm.offset or 0) // window for c in each] for each in (copies, others))
        if first.gm.region.is_anchored and first.doubt.reach <= Reach.DATA and ours == theirs:
            message = f"cores queue on the same {window} B lines of `{first.gm.name}`, in step"
            advice = "Start each core at another tile: (step + GetBlockIdx()) % tiles."
            yield Problem(first.span, first.doubt, message, advice)


def uneven_cores(launch: Launch) -> Iterator[Problem]:
    """When the busiest core moves far more than an even share, by more than one of its tiles."""
    if launch.cores != len(launch.runs) or not all(run.exact for run in launch.runs):
        return
    busiest = patterns.busiest(launch)
    most = patterns.moved_bytes(busiest)
    mean = sum(map(patterns.moved_bytes, launch.runs)) // len(launch.runs)
    copies = max(busiest.by_site.values(), key=patterns.calls_in, default=[])
    tiles = patterns.calls_in(copies)
    if tiles > 1 and most - mean > max(most // tiles, most // 4):
        message = f"core {busiest.core} moves {most} B, and the average core {mean} B"
        advice = "Deal the remainder out, one more tile to each of the first cores."
        saving = patterns.time_us(launch.chip, copies[0], 1, 1, most - mean)
        yield Problem(copies[0].span, copies[0].doubt, message, advice, saving)
