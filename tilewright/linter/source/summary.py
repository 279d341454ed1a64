"""What a report says besides findings: coverage, the copies as evaluated, and UB budgets."""

from __future__ import annotations

from dataclasses import dataclass

from cost_model.isa import capacity_bytes
from cost_model.passes import usable_bytes
from cost_model.program import Position
from tilewright.linter.analysis.budget import fullest_ub
from tilewright.linter.findings import (
    BudgetItem,
    CopyCall,
    CopyField,
    Coverage,
    UbBudget,
)
from tilewright.linter.source.results import Budget, Reached, Site, coverage_of
from tilewright.reader import CoreRun, Launch, Project, ReadAllocate, ReadCopy, ReadGap


@dataclass
class _Site:
    example: ReadCopy
    checked: bool = True
    checked_in_kernels: bool = True


class SourceTotals:
    def __init__(self) -> None:
        self._sites: dict[Position, _Site] = {}
        self._matmuls: dict[Position, bool] = {}
        """Whether each call of the Matmul library was evaluated. It counts as one copy."""
        self._gaps: dict[Position, ReadGap] = {}
        self._in_kernels: set[Position] = set()
        """The gaps that a kernel met, and not only a function alone."""
        self._registers: set[Position] = set()
        self._budgets: dict[Position, Budget] = {}

    def add(self, launch: Launch) -> None:
        # A function that is evaluated alone adds nothing for a copy that was also reached with its
        # real arguments.
        settled = set() if launch.is_entry else set(self._sites)
        for copy in launch.copies_of_kinds:
            if copy.site in settled or (copy.site in self._sites and not copy.counts_for_coverage):
                continue
            site = self._sites.setdefault(copy.site, _Site(copy))
            site.checked &= copy.checked
            if launch.is_entry and copy.counts_for_coverage:
                site.checked_in_kernels &= copy.checked
        for gap in [] if launch.is_spare else launch.gaps:
            if not any(map(gap.covers, settled)):
                earlier = self._gaps.get(gap.span, gap)
                self._gaps[gap.span] = earlier._replace(missing=earlier.missing | gap.missing)
                if launch.is_entry:
                    self._in_kernels.add(gap.span)
        for run in launch.kinds:
            for call in (call for call in run.matmuls if call.operands):
                self._matmuls[call.site] = self._matmuls.get(call.site, True) and not call.unknowns
            self._registers |= run.register_sites
            budget = _budget(launch, run) if not launch.is_spare else None
            fullest = self._budgets.get(launch.span)
            if budget and (fullest is None or budget.used_bytes > fullest.budget.used_bytes):
                self._budgets[launch.span] = Budget(launch.span, budget, alone_at(launch))

    def reached(self, project: Project) -> Reached:
        too_large = [Position(path, 1, 1, 1, 1) for path in sorted(project.too_large)]
        notes = project.notes | dict.fromkeys(too_large, "this file is too large to be read")
        return Reached(
            counted=tuple(project.copy_sites),
            registers=tuple(self._registers),
            sites=tuple(
                Site(span, self._sites[span].checked, self._sites[span].checked_in_kernels)
                for span in sorted(self._sites)
            ),
            matmuls=tuple(self._matmuls.items()),
            unread=tuple(ReadGap(span, note) for span, note in notes.items()),
            hidden=tuple(project.hidden.values()),
            gaps=tuple((gap, span in self._in_kernels) for span, gap in self._gaps.items()),
        )

    def coverage(self, project: Project, given: set[str]) -> Coverage:
        return coverage_of([self.reached(project)], given)

    def copies(self) -> tuple[CopyCall, ...]:
        return tuple(_copy_call(self._sites[span]) for span in sorted(self._sites))

    def budgets(self) -> tuple[UbBudget, ...]:
        return tuple(each.budget for each in self.placed_budgets())

    def placed_budgets(self) -> tuple[Budget, ...]:
        return tuple(self._budgets[span] for span in sorted(self._budgets))


def alone_at(launch: Launch) -> tuple[Position, ...]:
    """The copies of a function that is evaluated alone. A kernel gives none."""
    return () if launch.is_entry else tuple(dict.fromkeys(copy.site for copy in launch.copies))


def _copy_call(site: _Site) -> CopyCall:
    copy = site.example
    call = copy.descriptor.call if copy.descriptor else None
    fields = [
        CopyField(name=name, value=value, unit=call.fields[name].meaning)
        for name, value in (call.values.items() if call else ())
        if call and call.fields[name].c_range and call.fields[name].unit not in ("", "reserved")
    ]
    return CopyCall(
        **{key: value for key, value in copy.position._asdict().items() if key != "editable"},
        api=call.api.name if call else copy.function,
        src=copy.src.buffer.memory or None,
        dst=copy.dst.buffer.memory or None,
        fields=tuple(fields),
        moved_bytes=copy.footprint.moved_bytes if copy.footprint else None,
        checked=site.checked,
    )


def _covered_bytes(items: list[ReadAllocate]) -> int:
    """Count the used bytes.

    Gaps between tensors at fixed addresses do not count, and shared bytes count once.
    """
    covered = reached = 0
    placed = [item for item in items if item.buffer.start is not None or not item.by_hand]
    for start, end in sorted((i.end - i.total_bytes, i.end) for i in placed):
        covered += max(0, end - max(start, reached))
        reached = max(reached, end)
    return covered


def _budget(launch: Launch, run: CoreRun) -> UbBudget | None:
    _, items = fullest_ub(run)
    if not items:
        return None
    return UbBudget(
        kernel=launch.kernel,
        path=launch.span.path,
        line=launch.span.line,
        used_bytes=_covered_bytes(items),
        usable_bytes=usable_bytes(launch.chip, "ub"),
        reserved_bytes=capacity_bytes(launch.chip, "ub") - usable_bytes(launch.chip, "ub"),
        complete=all(i.is_sized and i.buffer.start is not None for i in items),
        buffers=tuple(
            BudgetItem(
                name=item.buffer.name,
                path=item.position.path,
                line=item.position.line,
                address=item.buffer.start,
                buffers=item.count,
                buffer_bytes=item.buffer.size_bytes if item.buffer.is_sized else None,
            )
            for item in items
        ),
    )
