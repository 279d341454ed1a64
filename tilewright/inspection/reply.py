"""What `inspect` reports."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from cost_model.schema import Model, omitted
from tilewright.cases import Argument, Case, Host, HostRefusal
from tilewright.linter import CopyCall, Coverage, Finding, UbBudget
from tilewright.timing import KernelEstimate

Role = Literal["input", "output", "workspace"]


class TensorBytes(Model):
    """One argument of the kernel. For a tensor list, the figures are sums over its tensors."""

    name: str
    kernel: str | None = omitted(
        "The kernel that uses the tensor. It is present only for source with several kernels."
    )
    role: Role
    size_bytes: int | None = Field(
        description="It is null if the size is unknown, and 0 if the tensor is absent."
    )
    read_bytes: int = Field(description="The bytes that were read, summed over all cores.")
    written_bytes: int = Field(description="The bytes that were written, summed over all cores.")
    exact: bool = Field(
        description="If it is false, some accesses were not counted or may not happen."
    )
    library_bytes: int | None = omitted(
        "For a workspace, the part of `size_bytes` that belongs to the vendor's library."
    )


class CaseReport(Case):
    """A case with its keys filled in, and what the kernel does in it."""

    outputs: tuple[Argument, ...] | None = None
    host: Host | None = Field(None, description="It is null for kernel source with no host code.")
    cache: Literal["cold", "warm"] = "cold"
    findings: tuple[Finding, ...]
    coverage: Coverage
    tensors: tuple[TensorBytes, ...] = ()
    budgets: tuple[UbBudget, ...] = ()
    copies: tuple[CopyCall, ...] = ()
    data_assumptions: tuple[str, ...] = Field((), exclude=True)
    unknown_inputs: tuple[str, ...] = Field((), exclude=True)
    stand_ins: tuple[str, ...] = Field((), exclude=True)
    estimate: KernelEstimate | None = None
    reason: str | None = Field(None, description="Why `estimate` is null.")

    @property
    def case(self) -> Case:
        return Case(**{key: getattr(self, key) for key in Case.model_fields})

    @property
    def is_unchecked(self) -> bool:
        """Whether code that may run was not evaluated. After a certain refusal, no code runs."""
        is_refused = isinstance(self.host, HostRefusal) and not self.host.approximate
        return not (self.coverage.complete or is_refused)

    def labelled(self, label: str) -> CaseReport:
        """Return a copy in which each finding names the case, with this label and its inputs."""
        name = ": ".join(filter(None, (label, self.summary))) or None
        findings = tuple(each.model_copy(update={"entry": name}) for each in self.findings)
        return self.model_copy(update={"findings": findings})


class Inspection(Model):
    """The cases, in the order in which they were given."""

    cases: tuple[CaseReport, ...]
    notes: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
