"""The evaluation of an operator's cases, as tasks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.schema import Model
from tilewright.cases import Case
from tilewright.inputs import SourceFile
from tilewright.inspection import CaseReport, Inspector, Signature, TensorBytes
from tilewright.linter import CopyCall, Coverage, Finding, Given, UbBudget
from tilewright.ranges.sources import case_seconds
from tilewright.tasks import Runner, Task, key_of


class _CaseResult(Model):
    """What a report adds to its case."""

    findings: tuple[Finding, ...]
    coverage: Coverage
    tensors: tuple[TensorBytes, ...]
    budgets: tuple[UbBudget, ...]
    copies: tuple[CopyCall, ...]
    data_assumptions: tuple[str, ...]
    stand_ins: tuple[str, ...]


@dataclass
class Kernel:
    """An operator's kernel on one chip. Each process reads its source once."""

    chip: Chip
    files: Sequence[SourceFile]
    values: Mapping[str, Given]
    folder: str
    signature: Signature | None
    min_saving_percent: float

    def __post_init__(self) -> None:
        """Raises InputError for a fault in the files or the values."""
        self.inspector = Inspector(
            self.chip,
            self.files,
            self.values,
            folder=self.folder,
            signature=self.signature,
            min_saving_percent=self.min_saving_percent,
        )
        self.case_seconds = case_seconds(self.files)

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, self._inputs

    @property
    def _inputs(self) -> tuple[object, ...]:
        return tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def key(self) -> str:
        return key_of(*self._inputs)

    def reports(self, cases: Sequence[Case], runner: Runner) -> list[CaseReport | InputError]:
        """They have no estimate."""
        outcomes = runner.outcomes([_CaseTask(self, case) for case in cases])
        return [
            each if isinstance(each, InputError) else CaseReport(**dict(case), **dict(each))
            for case, each in zip(cases, outcomes, strict=True)
        ]


@dataclass
class _CaseTask(Task[_CaseResult]):
    kernel: Kernel
    case: Case
    stored_as = _CaseResult

    @property
    def name(self) -> str:
        return self.kernel.folder

    @property
    def seconds(self) -> float:
        return self.kernel.case_seconds

    def key(self) -> object:
        return self.kernel.key, self.case

    def run(self, runner: Runner) -> _CaseResult:
        report = self.kernel.inspector.report(self.case, with_estimate=False)
        return _CaseResult(**{name: getattr(report, name) for name in _CaseResult.model_fields})
