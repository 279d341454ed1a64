"""Run the host code with other values of its constants.

A build takes seconds. So the host is built once, in a form that reads the varied constants at run
time, and a trial only starts that program.

Some constants must be known at compile time, such as the length of an array. The sources that use
such a constant are built again for each value.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from tilewright.cases import Case
from tilewright.host import Edits, HostBuildError, HostProgram, number_at_run_time
from tilewright.optimizer.scanner import Definition
from tilewright.optimizer.source import OperatorSource, Splice, Values

_PLACE = re.compile(r"(\S+):(\d+): ")
_ONE_OPERAND = re.compile(r"[\w']+|\((?:[^()]|\([^()]*\))*\)")
_MAX_BUILDS = 3


class Hosts:
    """The builds of the host code.

    `plain` is the build of the unchanged files, and `build` makes one with edits.
    """

    def __init__(
        self, source: OperatorSource, plain: HostProgram, build: Callable[[Edits], HostProgram]
    ) -> None:
        self.plain, self._source, self._build = plain, source, build
        self.at_run_time: list[Definition] = []
        self._programs: dict[frozenset[tuple[Definition, int]], HostProgram] = {}

    def prepare(self, varied: Sequence[Definition], cases: Sequence[Case]) -> None:
        """Choose the constants that are read at run time. `cases` were decided by `plain`."""
        wanted = [
            d for d in varied if self._source.is_in_host(d.path) and _can_be_read_at_run_time(d)
        ]
        for _ in range(_MAX_BUILDS):
            self.at_run_time, self._programs = wanted, {}
            try:
                if not wanted or self.decide({}, cases) == list(cases):
                    return
                break
            except HostBuildError as error:
                blamed = self._named_at(error.message, wanted)
                wanted = [each for each in wanted if blamed and each not in blamed]
        self.at_run_time, self._programs = [], {}

    def decide(self, values: Values, cases: Sequence[Case]) -> list[Case]:
        """Raises HostBuildError if the host does not build with these values."""
        compiled = {
            each: value
            for each, value in values.items()
            if self._source.is_in_host(each.path) and each not in self.at_run_time
        }
        key = frozenset(compiled.items())
        if key not in self._programs:
            splices = [*self._source.splices(compiled), *self._run_time_splices()]
            self._programs[key] = self._built(self._source.spliced(splices))
        numbers = [self._source.value_of(each, values) or 0 for each in self.at_run_time]
        return self._programs[key].with_numbers(numbers).run(cases)

    def as_written(self, values: Values) -> HostProgram:
        """Return the build of the files with exactly the diff applied."""
        return self._built(self._source.edits(values))

    def _built(self, edits: Edits) -> HostProgram:
        if self.plain.reads.isdisjoint(edits):
            return self.plain
        program = self._build(edits)
        if lost := [note for note in program.notes if note not in self.plain.notes]:
            raise HostBuildError(lost[0])
        return program

    def _run_time_splices(self) -> Iterator[Splice]:
        source = self._source
        for index, each in enumerate(self.at_run_time):
            number = f"static_cast<decltype(({each.text}) + 0)>({number_at_run_time(index)})"
            yield each.path, each.start, each.end, number
        for each in source.dependents(self.at_run_time):
            if each.keyword:
                yield each.path, *each.keyword
        # Each trial evaluates these assertions from their text. The final build compiles them.
        for assertion in source.assertions_on(self.at_run_time):
            yield assertion.path, assertion.start, assertion.end, "true"

    def _named_at(self, message: str, definitions: Sequence[Definition]) -> list[Definition]:
        """Return the definitions that the line of a compiler error depends on."""
        source, found = self._source, _PLACE.search(message)
        if not found or not (file := source.files.get(found[1])):
            return []
        line = file.code[file.span_of_line(int(found[2]))]
        return [d for d in definitions if source.uses(line, file.path, source.dependents([d]))]


def _can_be_read_at_run_time(definition: Definition) -> bool:
    """Whether the constant can be read at run time.

    A macro such as `8 * 1024` with no brackets cannot, because its value depends on where it is
    used.
    """
    if definition.kind == "macro":
        return bool(_ONE_OPERAND.fullmatch(definition.text))
    return definition.kind == "variable"
