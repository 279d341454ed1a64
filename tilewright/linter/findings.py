"""What lint reports. Lines and columns count from 1, columns in characters; ends are exclusive."""

from __future__ import annotations

from typing import Literal

from cost_model.schema import Model, omitted

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
"""The most severe is first."""
MOST_GAPS = 50


class TextEdit(Model):
    """Replace a span of a file."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


class Fix(Model):
    """Edits that remove a finding. An unsafe fix changes what the code does: review it."""

    title: str
    safety: Literal["safe", "unsafe"]
    edits: tuple[TextEdit, ...]


class CallStep(Model):
    """A function, and the line that calls it. For the entry, the line that defines it."""

    function: str
    path: str
    line: int


class Finding(Model):
    """One problem. An error means that the kernel will not run, or gives wrong data."""

    rule: str
    severity: Severity
    message: str
    help: str = ""
    path: str | None = None
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    saving_us: float | None = None
    saving_percent: float | None = None
    entry: str | None = None
    """The entry of a tiling file, and the chip, that it is about."""
    fix: Fix | None = None
    calls: tuple[CallStep, ...] = omitted(
        "The chain of function calls from the kernel's entry.", default=()
    )

    @property
    def cause(self) -> tuple[object, ...]:
        """A key that is equal for findings that differ only in their case.

        Unused values all have the same place, so their message is used.
        """
        what = self.message if self.rule == "unused-value" else self.column
        return self.rule, self.path, self.line, what


class Gap(Model):
    """Code that runs, or may run, and was not evaluated."""

    path: str
    line: int
    reason: str
    """Names the value or the construct at fault."""


class Coverage(Model):
    """How much of the source was checked, so that a report with no findings is not mistaken for a
    pass.
    """

    copies_seen: int
    copies_checked: int
    missing_values: tuple[str, ...]
    summary: str
    complete: bool = False
    """Every copy, vector call and wait that runs was evaluated."""
    gaps: tuple[Gap, ...] = ()
    """In the order in which they were met, up to `MOST_GAPS`."""

    @classmethod
    def of(
        cls,
        seen: int,
        checked: int,
        missing: tuple[str, ...],
        gaps: tuple[Gap, ...] = (),
    ) -> Coverage:
        """The coverage with its sentence. `missing` has the most useful value first."""
        summary = f"checked {checked} of {seen} {'copy' if seen == 1 else 'copies'}"
        if missing and checked < seen:
            summary += f"; give {_listed(missing)} to check the rest"
        elif gaps and checked == seen:
            places = "1 place was" if len(gaps) == 1 else f"{len(gaps)} places were"
            summary += f"; {places} not evaluated completely"
        return cls(
            copies_seen=seen,
            copies_checked=checked,
            missing_values=missing,
            summary=summary,
            complete=not gaps,
            gaps=gaps[:MOST_GAPS],
        )

    @classmethod
    def of_nothing(cls, reason: str) -> Coverage:
        return cls(copies_seen=0, copies_checked=0, missing_values=(), summary=reason)


def _listed(names: tuple[str, ...], most: int = 6) -> str:
    words = [f"`{name}`" for name in names[:most]]
    if len(names) > most:
        words.append(f"{len(names) - most} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


class RangeCoverage(Model):
    """How one entry of a ranges file was sampled, on one chip."""

    path: str
    entry: str
    shapes: int
    refused: int
    groups: int
    groups_evaluated: int
    evaluations: int

    @property
    def summary(self) -> str:
        return (
            f"{self.path}, {self.entry}: ran the host for {self.shapes} shapes, of which it "
            f"refused {self.refused}; evaluated the kernel for {self.evaluations} shapes, from "
            f"{self.groups_evaluated} of {self.groups} groups"
        )


class BudgetItem(Model):
    """One queue, buffer or tensor at a fixed address. A size or address that is unknown is null."""

    name: str
    path: str
    line: int
    address: int | None
    buffers: int | None
    buffer_bytes: int | None


class UbBudget(Model):
    """The peak use of UB by a kernel. Unless `complete` is true, `used_bytes` is a lower bound.

    `reserved_bytes` is the size of the reserved part, which lies above `usable_bytes`.
    """

    kernel: str
    path: str
    line: int
    used_bytes: int
    usable_bytes: int
    complete: bool
    buffers: tuple[BudgetItem, ...]
    reserved_bytes: int = 0

    @property
    def excess(self) -> str:
        """Words to put after the two sizes, if the buffers end in the reserved part."""
        over = self.used_bytes - self.usable_bytes
        return (
            f"; the last {over} B are in the reserved part"
            if 0 < over <= self.reserved_bytes
            else ""
        )


class CopyField(Model):
    name: str
    value: int | tuple[int | None, ...] | None
    unit: str


class CopyCall(Model):
    """A copy as it was first evaluated, for an editor to show. What is unknown is null."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    api: str
    src: str | None
    dst: str | None
    fields: tuple[CopyField, ...]
    moved_bytes: int | None
    checked: bool


class LintReport(Model):
    """The findings, and for kernel source what was evaluated to reach them."""

    findings: tuple[Finding, ...] = ()
    coverage: Coverage | None = None
    budgets: tuple[UbBudget, ...] = ()
    copies: tuple[CopyCall, ...] = ()
    assumptions: tuple[str, ...] = ()
    ranges: tuple[RangeCoverage, ...] = omitted(
        "How the shapes were sampled. It is present only if host code was run.", default=()
    )
