"""Check one family on one chip: evaluate its kernel, and find where each fault begins."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from tilewright.cases import Case, HostFault, HostRefusal
from tilewright.inspection import CaseReport
from tilewright.linter import Finding
from tilewright.ranges.causes import Cause, needs_smallest_shape
from tilewright.ranges.choosing import choose
from tilewright.ranges.samples import Sample, Samples
from tilewright.ranges.shrinking import smallest_failing
from tilewright.ranges.symbols import Choice
from tilewright.ranges.traits import traits_of

_SEARCHES_PER_EVALUATION = 2

_Fault = tuple[Cause, str]
"""A cause with its severity."""


class Sweep:
    """The check of one family on one chip.

    `evaluate` returns only the findings that are selected.
    """

    def __init__(
        self,
        samples: Samples,
        evaluate: Callable[[Sequence[Case]], Iterable[CaseReport]],
        budget: int,
    ) -> None:
        self._samples, self._evaluate = samples, evaluate
        self.sampled = list(samples.found.values())
        """It does not include the shapes that are tried later to find the smallest failing one."""
        self.reports: dict[Sample, CaseReport] = {}
        self.smallest: dict[Cause, Sample] = {}
        """The smallest shape of each fault whose search ended within the budget."""
        accepted = samples.accepted()
        self._traits = traits_of(samples, accepted) if accepted else {}
        chosen = choose(samples, self._traits, budget)
        self.reports.update(zip(chosen, evaluate([each.case for each in chosen]), strict=True))
        self._searches_left, self._was_cut_short = _SEARCHES_PER_EVALUATION * budget, False
        searched: set[_Fault] = set()
        while faults := [fault for fault in self._faults() if fault not in searched]:
            searched.add(faults[0])
            self._search(faults[0])

    @property
    def groups(self) -> set[object]:
        return {each.group for each in self._traits}

    @property
    def groups_left(self) -> set[object]:
        return self.groups - {each.group for each in self.reports}

    def always_refused(self) -> Iterator[tuple[str, str]]:
        """Each choice, such as `T=bfloat16`, with which no shape was accepted, and why."""
        for axis, (name, symbol) in enumerate(self._samples.family.symbols.items()):
            for value in symbol.values if isinstance(symbol, Choice) else ():
                with_it = [each for each in self.sampled if each.point[axis] == value]
                if with_it and all(each.is_refused for each in with_it):
                    yield f"{name}={value}", commonest_refusal(each.case for each in with_it)

    def _faults(self) -> list[_Fault]:
        """Return the faults with errors first, so that the budget is spent on them first."""
        found = (f for report in self.reports.values() for f in report.findings)
        faults = dict.fromkeys(map(_fault_of, filter(needs_smallest_shape, found)))
        return sorted(faults, key=lambda fault: fault[1] != "error")

    def _search(self, fault: _Fault) -> None:
        verdicts = {each: self._fails(fault, each) for each in self.reports}
        self._was_cut_short = False
        least = smallest_failing(self._samples, self._traits, verdicts, partial(self._fails, fault))
        if not self._was_cut_short:
            self.smallest.setdefault(fault[0], least)

    def _fails(self, fault: _Fault, each: Sample) -> bool:
        if each not in self.reports:
            is_free = isinstance(each.case.host, HostFault)
            if not is_free and not self._searches_left:
                self._was_cut_short = True
                return False
            self._searches_left -= not is_free
            [self.reports[each]] = self._evaluate([each.case])
        return fault in map(_fault_of, self.reports[each].findings)


def _fault_of(finding: Finding) -> _Fault:
    return finding.cause, finding.severity


def commonest_refusal(cases: Iterable[Case]) -> str:
    said = Counter(case.host.refused for case in cases if isinstance(case.host, HostRefusal))
    return said.most_common(1)[0][0]
