"""Whether everything that a case runs was evaluated, and what was not."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from cost_model.program import Position
from tilewright.inspection.reply import CaseCoverage, Gap
from tilewright.linter import Coverage
from tilewright.reader import Launch, Project, ReadCopy

_MOST_GAPS = 50


def nothing_evaluated(reason: str) -> CaseCoverage:
    return CaseCoverage(
        copies_seen=0, copies_checked=0, missing_values=(), summary=reason, complete=False
    )


def case_coverage(copies: Coverage, project: Project, launches: Sequence[Launch]) -> CaseCoverage:
    """`copies` counts the copies that the case reaches."""
    gaps = {Position(path, 1, 1, 1, 1): "this file is too large" for path in project.too_large}
    gaps |= project.notes
    for launch in launches:
        for span, reason in _gaps(launch):
            gaps.setdefault(span, reason)
    listed = dict.fromkeys(
        Gap(path=span.path, line=span.line, reason=reason) for span, reason in sorted(gaps.items())
    )
    summary = copies.summary
    if listed:
        summary += (
            f"; {len(listed)} {'place was' if len(listed) == 1 else 'places were'} not evaluated"
        )
    return CaseCoverage(
        **(dict(copies) | {"summary": summary}),
        complete=not gaps and any(launch.is_entry for launch in launches),
        gaps=tuple(listed)[:_MOST_GAPS],
    )


def _gaps(launch: Launch) -> Iterator[tuple[Position, str]]:
    if launch.block_dim is None and any(run.reads_core for run in launch.runs):
        yield launch.span, "only core 0 was evaluated, because `blockDim` is unknown"
    reached = {copy.site for copy in launch.copies}
    for run in launch.runs:
        for copy in run.copies:
            if not copy.checked:
                yield copy.position, f"{copy.function} {_why(copy)}"
        for site in run.possible_sites - reached:
            yield site, "only the middle of a long loop can reach this copy"


def _why(copy: ReadCopy) -> str:
    return _needs(copy.missing) or "has a size or a local tensor that the source does not decide"


def _needs(names: Iterable[str]) -> str:
    listed = ", ".join(f"`{name}`" for name in sorted(set(names) - {"_"})[:4])
    return listed and f"needs {listed}"
