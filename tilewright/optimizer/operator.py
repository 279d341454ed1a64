"""An operator as it is now: its files, its host, its cases, and the constants to vary."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version

from cost_model.chips import Chip
from cost_model.errors import InputError
from tilewright.cases import Case, HostRefusal
from tilewright.host import HostBuildError, build_host
from tilewright.inspection import (
    CaseReport,
    HostOptions,
    Inspector,
    OperatorFiles,
    is_host_file,
    prepare,
)
from tilewright.limits import DEFAULT_TRIALS, MAX_CASES, MAX_PROPOSED, MAX_VARIED
from tilewright.linter import Given
from tilewright.optimizer.evaluation import Evaluator
from tilewright.optimizer.hosts import Hosts
from tilewright.optimizer.proposals import propose, with_values
from tilewright.optimizer.source import OperatorSource
from tilewright.optimizer.variables import Variable, read_variables


@dataclass(frozen=True)
class Options:
    host: HostOptions = field(default_factory=HostOptions)
    values: Mapping[str, Given] = field(default_factory=dict)
    vary: Sequence[str] = ()
    trials: int = DEFAULT_TRIALS
    seed: int = 0
    study: str | None = None


class UserOperator:
    """The operator before any change.

    With `options.host.run`, the constructor compiles and runs the host code.
    """

    def __init__(
        self, chip: Chip, files: OperatorFiles, cases: Sequence[Case], options: Options
    ) -> None:
        if len(cases) > MAX_CASES:
            raise InputError("cases", f"there are {len(cases)}; the limit is {MAX_CASES}")
        if cases and not any(case.weight for case in cases):
            raise InputError("cases", "all have the weight 0; give one of them a weight")
        self.chip, self.files, self._options = chip, files, options
        host = options.host if files.has_host else options.host._replace(run=False)
        prepared = prepare(lambda: chip, files, cases, options.values, host)
        self.notes = list(prepared.notes)
        self.hosts = None
        if host.run:
            keys = {"op": host.op, "include_dirs": host.include_dirs, "defines": host.defines}
            build = partial(build_host, files.folder, chip, **keys)  # type: ignore[arg-type]
            plain = build()
            self.source = OperatorSource(files, chip, plain.reads)
            self.hosts = Hosts(self.source, plain, lambda edits: build(edits=edits))
        else:
            self.source = OperatorSource(files, chip, None)
        inspector = partial(
            Inspector,
            chip,
            values=prepared.values,
            folder=files.folder.as_posix(),
            signature=prepared.signature,
        )
        self.evaluator = Evaluator(self.source, files.files, inspector, self.hosts)
        self._overridden = {*options.values, *(each.partition("=")[0] for each in host.defines)}
        given = read_variables(self.source, options.vary, self._overridden)
        self.reports = list(self._reports(prepared.cases or [Case()]))
        self.counted = self._counted()
        """The cases that the host accepts, by their numbers."""
        self.variables = [with_values(self.source, chip, *each) for each in given]
        self._prepare_host()

    def digest(self, *more: object) -> str:
        """Return a hash of everything that decides the outcome of a trial."""
        parts = (
            version("tilewright"),
            self.chip.name,
            vars(self.chip.costs),
            {path: file.text for path, file in self.source.files.items()},
            self.hosts and self.hosts.plain.digest,
            [each.case.model_dump_json() for each in self.reports],
            [each.estimate.time_us for each in self.reports if each.estimate],
            dict(self._options.values),
            list(self._options.host.defines),
            [(each.label, each.values) for each in self.variables],
            more,
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]

    def _reports(self, cases: Sequence[Case]) -> Iterator[CaseReport]:
        for index, case in enumerate(cases):
            try:
                yield self.evaluator.report({}, case)
            except InputError as error:
                field = error.field if error.field == "files" else f"cases.{index}.{error.field}"
                raise InputError(field, error.message) from None

    def _counted(self) -> dict[int, CaseReport]:
        counted = {}
        for number, report in enumerate(self.reports, 1):
            if isinstance(report.host, HostRefusal):
                continue
            if not (report.estimate or any(each.severity == "error" for each in report.findings)):
                problem = f"has no estimate, so it cannot be optimized: {report.reason}"
                raise InputError(f"cases.{number - 1}", problem)
            counted[number] = report
        if not counted and isinstance(host := self.reports[0].host, HostRefusal):
            raise InputError(
                "cases",
                f"are all refused by the host; its message for the first one is: {host.refused}",
            )
        return counted

    def _prepare_host(self) -> None:
        if not self._options.vary:
            found = propose(self.source, self.chip, self.counted.values())
            found = [each for each in found if each.name not in self._overridden]
            self.variables = [each for each in found if not self._needs_host(each)][:MAX_VARIED]
            if left := ", ".join(each.label for each in found if self._needs_host(each)):
                self.notes.append(f"Add --run-host to vary the constants of the host too: {left}.")
        for each in filter(self._needs_host, self.variables):
            raise InputError("vary", f"{each.label} is a constant of the host; add --run-host")
        if self.hosts:
            definitions = [each for variable in self.variables for each in variable.definitions]
            self.hosts.prepare(definitions, [report.case for report in self.counted.values()])
        if not self._options.vary:
            found = list(filter(self._has_an_effect, self.variables))
            self.variables = found[:MAX_PROPOSED]
            if left := ", ".join(each.label for each in found[MAX_PROPOSED:]):
                self.notes.append(
                    f"These constants were not varied; name them with --vary: {left}."
                )

    def _needs_host(self, variable: Variable) -> bool:
        return not self.hosts and any(self.source.is_in_host(d.path) for d in variable.definitions)

    def _has_an_effect(self, variable: Variable) -> bool:
        """False if the host gives the same results for the lowest and the highest value.

        It never starts a build.
        """
        definitions = variable.definitions
        if not self.hosts or not all(
            is_host_file(each.path) and each in self.hosts.at_run_time for each in definitions
        ):
            return True
        cases = [report.case for report in self.counted.values()]
        try:
            return any(
                self.hosts.decide(dict.fromkeys(definitions, value), cases) != cases
                for value in (variable.values[0], variable.values[-1])
            )
        except HostBuildError:
            return True
