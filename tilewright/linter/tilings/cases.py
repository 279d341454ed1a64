"""One chip, one shape and one tiling: what the limits are checked on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from cost_model.chips import Chip
from cost_model.errors import InputError, TilingError
from cost_model.program import Program
from cost_model.schema import Model
from cost_model.search import resolve_tiling
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads import AnyOperator, Matmul, Workload
from tilewright.linter.tilings.copies import WrittenCopy, copy_issues
from tilewright.linter.tilings.cube import NAMES, AnyTiling, CubeTiling, cube_issues
from tilewright.linter.tilings.issue import Issue, Key

_TILING: TypeAdapter[Tiling | CubeTiling] = TypeAdapter(AnyTiling)


class Parts(Model):
    """What an entry says at one point of its ranges."""

    workload: Workload
    tiling: AnyTiling
    copies: tuple[WrittenCopy, ...] = ()


@dataclass(frozen=True)
class Case:
    """Its properties raise InputError if the parts do not belong together."""

    chip: Chip
    workload: AnyOperator
    written: Tiling | CubeTiling
    copies: tuple[WrittenCopy, ...] = ()

    @classmethod
    def read(cls, chip: Chip, keys: Mapping[str, Any]) -> Case:
        parts = Parts.model_validate(keys)
        return cls(chip, parts.workload, parts.tiling, parts.copies)

    @cached_property
    def tiling(self) -> Tiling:
        return self.written.plain() if isinstance(self.written, CubeTiling) else self.written

    @cached_property
    def settled(self) -> tuple[Candidates, Program]:
        """The tiling with its defaults filled in, and its plan."""
        return resolve_tiling(self.chip, self.workload, self.tiling)

    @cached_property
    def broken(self) -> list[Issue]:
        """The limits that the tiling breaks. One that a kernel can live with is a warning."""
        issues = list(self._cube_issues())
        try:
            checks = [check for check in self.settled[1].checks if check.is_reported]
        except TilingError as error:
            key = self.key(error.field.removeprefix("tiling."))
            return [Issue(error.rule, "error", key, error.message), *issues]
        overflows = any(check.is_error and check.rule == "buffer-overflow" for check in checks)
        return [
            Issue(c.rule, "error" if c.is_error else "warning", self.key(c.field), c.message())
            for c in checks
            if not (overflows and c.rule == "reserved-memory")
        ] + issues

    @property
    def runs(self) -> bool:
        return all(issue.severity != "error" for issue in self.broken)

    @property
    def can_be_priced(self) -> bool:
        """A TCubeTiling for a part of the workload does not say how the parts are dealt."""
        written, workload = self.written, self.workload
        if isinstance(written, CubeTiling) and isinstance(workload, Matmul):
            return self.runs and written.part_of(workload) == workload
        return self.runs

    def issues(self) -> list[Issue]:
        """Everything that can be said without pricing."""
        plan = self.settled[1] if self.copies and self.runs else None
        return [*self.broken, *copy_issues(self.chip, self.workload.dtype, plan, self.copies)]

    def key(self, name: str) -> Key:
        """Where the user wrote this key of a Tiling."""
        is_cube = isinstance(self.written, CubeTiling)
        return "tiling", NAMES[name][0] if is_cube and name in NAMES else name

    def keys_for(self, tiling: Tiling) -> dict[str, Any]:
        """`tiling` under the names that the user wrote."""
        if isinstance(self.written, CubeTiling):
            return self.written.following(tiling)
        return tiling.model_dump(mode="json")

    def rewritten(self, keys: Mapping[str, Any]) -> Case:
        """This case with other keys under `tiling`."""
        return replace(self, written=_TILING.validate_python(keys))

    def _cube_issues(self) -> list[Issue]:
        if not isinstance(self.written, CubeTiling):
            return []
        if not isinstance(self.workload, Matmul):
            raise InputError("tiling", f"TCubeTiling is for matmul, not {self.workload.op}")
        return list(cube_issues(self.chip, self.workload, self.written))
