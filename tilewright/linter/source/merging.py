"""Places with one cause are one finding."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import PurePath

from cost_model.program import Position
from tilewright.linter.findings import Finding

_MOST_NAMED = 6


def one_for_each_cause(findings: Iterable[tuple[Finding, Position | None]]) -> tuple[Finding, ...]:
    """Merge findings with the same cause, and keep their order.

    Each finding comes with the `joint` of its problem.
    """
    groups: dict[object, list[Finding]] = {}
    for index, (finding, joint) in enumerate(findings):
        key = (finding.rule, finding.severity, joint) if joint else index
        groups.setdefault(key, []).append(finding)
    return tuple(map(_as_one, groups.values()))


def _as_one(group: Sequence[Finding]) -> Finding:
    first, *others = group
    if not others:
        return first
    places = list(dict.fromkeys(_place(each, first) for each in others))
    if more := places[_MOST_NAMED:]:
        places[_MOST_NAMED:] = [f"{len(more)} more"]
    fixes = [each.fix for each in group if each.fix]
    edits = tuple(dict.fromkeys(edit for fix in fixes for edit in fix.edits))
    return first.model_copy(
        update={
            "message": f"{first.message} (also at {', '.join(places)})",
            "fix": fixes[0].model_copy(update={"edits": edits}) if fixes else None,
        }
    )


def _place(finding: Finding, first: Finding) -> str:
    if finding.path == first.path:
        return f"line {finding.line}"
    return f"{PurePath(finding.path or '').name}:{finding.line}"
