"""One call of an operator: what its host decided, and what its kernel then did."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cost_model.program import Position
from tilewright.cases import Case, HostDecision
from tilewright.reader import Binding, CoreRun, Launch


class CaseRun(NamedTuple):
    case: Case
    span: Position
    """The kernel's entry, or the start of a file if there is none."""
    binding: Binding | None = None
    launches: Sequence[Launch] = ()
    """One launch for each kind of core. There is none if the host refused the case or failed."""
    written_bytes: Mapping[str, int] = {}
    """The bytes written to each argument by all cores, if every write to it is known."""
    host_texts: Mapping[str, str] = {}

    @property
    def decision(self) -> HostDecision | None:
        return self.case.host if isinstance(self.case.host, HostDecision) else None

    @property
    def runs(self) -> list[CoreRun]:
        return [run for launch in self.launches for run in launch.runs]

    @property
    def tested_keys(self) -> dict[int | None, Position]:
        return {key: span for run in self.runs for key, span in run.tested_keys.items()}

    @property
    def matches_no_key(self) -> bool:
        """Whether the kernel tests only known tiling keys, and the host's key is not one
        of them.
        """
        tested = self.tested_keys
        is_missed = (
            self.decision and tested and not {None, self.decision.tiling_key} & tested.keys()
        )
        is_undeclared = any(run.has_undeclared_key for run in self.runs)
        return bool(is_missed) or is_undeclared or self.has_empty_instance

    @property
    def has_empty_instance(self) -> bool:
        """Whether the key encodes template arguments with which the kernel does nothing."""
        return bool(self.runs) and all(
            run.has_template_key
            and run.exact
            and not (run.has_undeclared_key or run.tested_keys or run.unread or run.untracked_roots)
            and not (run.copies or run.allocations or any(call.operands for call in run.computes))
            for run in self.runs
        )

    @property
    def has_empty_outputs(self) -> bool:
        """Whether the case gives outputs, and none of them has an element."""
        listed = [each if isinstance(each, tuple) else (each,) for each in self.case.outputs or ()]
        return bool(listed) and not any(t and t.size_bytes for each in listed for t in each)

    def host_call(self, name: str) -> Position | None:
        """Where the host code calls this method, if it does so in one place only."""
        calls = [
            Position(path, number, found.start(1) + 1, number, found.end(1) + 1)
            for path, text in self.host_texts.items()
            if name in text
            for number, line in enumerate(text.split("\n"), 1)
            if (found := re.search(rf"[.>]\s*({name})\s*\(", line.partition("//")[0]))
        ]
        return calls[0] if len(calls) == 1 else None
