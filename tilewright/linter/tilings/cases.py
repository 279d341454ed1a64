"""One chip, one shape and one tiling: what the limits are checked on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from cost_model.chips import Chip
from cost_model.errors import InputError, TilingError
from cost_model.program import Program, Purpose
from cost_model.schema import Model
from cost_model.search import resolve_tiling
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads import AnyOperator, Matmul, Workload
from tilewright.linter.tilings.copies import WrittenCopy, copy_issues
from tilewright.linter.tilings.cube import (
    CHECKED_NAMES,
    AnyTiling,
    CubeTiling,
    cube_issues,
    cube_program,
)
from tilewright.linter.tilings.issue import Issue, Key

_TILING: TypeAdapter[Tiling | CubeTiling] = TypeAdapter(AnyTiling)


class Parts(Model):
    """What an entry says at one point of its ranges."""

    workload: Workload
    tiling: AnyTiling
    copies: tuple[WrittenCopy, ...] = ()


@dataclass(frozen=True)
class TilingCase:
    """Its properties raise InputError if the parts do not belong together."""

    chip: Chip
    workload: AnyOperator
    written: Tiling | CubeTiling
    copies: tuple[WrittenCopy, ...] = ()

    @classmethod
    def read(cls, chip: Chip, keys: Mapping[str, Any]) -> TilingCase:
        parts = Parts.model_validate(keys)
        return cls(chip, parts.workload, parts.tiling, parts.copies)

    @cached_property
    def tiling(self) -> Tiling:
        return self.written.plain() if isinstance(self.written, CubeTiling) else self.written

    @cached_property
    def resolved(self) -> tuple[Candidates, Program]:
        """The tiling with its defaults filled in, and its program."""
        return resolve_tiling(self.chip, self.workload, self.tiling)

    @cached_property
    def broken(self) -> list[Issue]:
        """The limits that the tiling breaks.

        A limit that does not stop the kernel gives a warning.
        """
        written, workload = self.written, self.workload
        try:
            if not isinstance(written, CubeTiling):
                return self._issues_of(self.resolved[1], Purpose.ESTIMATE)
            if not isinstance(workload, Matmul):
                raise InputError("tiling", f"TCubeTiling is for matmul, not {workload.op}")
            program = cube_program(self.chip, workload, written)
        except TilingError as error:
            key = self.key(error.field.removeprefix("tiling."))
            return [Issue(error.rule, "error", key, error.message)]
        # A TCubeTiling goes to the Matmul API, as the tiling of a generated kernel does.
        issues = self._issues_of(program, Purpose.GENERATE)
        return [*issues, *cube_issues(self.chip, workload, written, program)]

    def _issues_of(self, program: Program, purpose: Purpose) -> list[Issue]:
        """Return the issues of a program. A failed check that prevents `purpose` is an error."""
        issues = [
            Issue(
                check.rule,
                "error" if purpose in check.binds else "warning",
                self.key(check.field, check.entry),
                check.message(),
            )
            for check in program.checks
            if check.is_reported or (purpose in check.binds and not check.ok)
        ]
        overflows = any((i.rule, i.severity) == ("buffer-overflow", "error") for i in issues)
        return [issue for issue in issues if not (overflows and issue.rule == "reserved-memory")]

    @property
    def runs(self) -> bool:
        return all(issue.severity != "error" for issue in self.broken)

    @property
    def can_be_priced(self) -> bool:
        """A TCubeTiling for a part of the workload has no time, because it does not say how the
        parts are assigned to cores.
        """
        written, workload = self.written, self.workload
        if isinstance(written, CubeTiling) and isinstance(workload, Matmul):
            return self.runs and written.part_of(workload) == workload
        return self.runs

    def issues(self) -> list[Issue]:
        """Return the issues that can be found without predicting a time."""
        program = self.resolved[1] if self.copies and self.runs else None
        return [*self.broken, *copy_issues(self.chip, self.workload.dtype, program, self.copies)]

    def key(self, name: str, entry: int = 0) -> Key:
        """Where the user wrote this key of a Tiling, or this path that starts with `workload`."""
        if name.startswith("workload"):
            return tuple(name.split("."))
        is_renamed = isinstance(self.written, CubeTiling) and name in CHECKED_NAMES
        return "tiling", CHECKED_NAMES[name][entry] if is_renamed else name

    def keys_for(self, tiling: Tiling) -> dict[str, Any]:
        """`tiling` under the names that the user wrote."""
        if isinstance(self.written, CubeTiling):
            return self.written.following(tiling)
        return tiling.model_dump(mode="json")

    def rewritten(self, keys: Mapping[str, Any]) -> TilingCase:
        """This case with other keys under `tiling`."""
        return replace(self, written=_TILING.validate_python(keys))
