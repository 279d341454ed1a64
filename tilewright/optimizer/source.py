"""An operator's files with their constants, and the same files with other values in them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from cost_model.chips import Chip
from tilewright.conventions import suits_architecture
from tilewright.inputs import SourceFile, as_text
from tilewright.inspection import OperatorFiles, is_host_file
from tilewright.optimizer.arithmetic import NAME, evaluate, respelled, typed_value
from tilewright.optimizer.branches import left_out
from tilewright.optimizer.scanner import Assertion, Definition, ScannedFile
from tilewright.reader import Integer, ValueOf, compiler_macros

Values = Mapping[Definition, int]
"""New values, only for the definitions that change."""

Splice = tuple[str, int, int, str]
"""A file, the start and the end of a span in it, and the text that replaces that span."""

_Known = dict[Definition, Integer | None]


class OperatorSource:
    """The files of an operator.

    Paths are relative to its folder. `host_reads` is None if the host is not built.
    """

    def __init__(
        self, operator: OperatorFiles, chip: Chip, host_reads: Collection[Path] | None
    ) -> None:
        self.folder = operator.folder.resolve()
        self._architecture, self._host_reads = chip.arch.id, host_reads
        self._named = {file.path: self.path_of(file.path) for file in operator.files}
        paths = dict.fromkeys([*self._named.values(), *map(self.path_of, sorted(host_reads or ()))])
        self.files = {
            path: ScannedFile(path, (self.folder / path).read_bytes())
            for path in paths
            if (self.folder / path).is_file()
        }
        self.definitions: dict[str, list[Definition]] = defaultdict(list)
        self._users: dict[str, list[Definition]] = defaultdict(list)
        on_vector, on_cube = (compiler_macros(chip, cube=cube) for cube in (False, True))
        macros = dict(on_vector.items() & on_cube.items())
        for file in self.files.values():
            unused = list(left_out(file.code, {} if self.is_in_host(file.path) else macros))
            for definition in file.definitions:
                if any(definition.start in span for span in unused):
                    continue
                self.definitions[definition.name].append(definition)
                for name in set(NAME.findall(definition.text)):
                    self._users[name].append(definition)

    def path_of(self, named: str | Path) -> str:
        """Convert a path relative to the working directory into one relative to the operator's
        folder.
        """
        return Path(os.path.relpath(Path(named).resolve(), self.folder)).as_posix()

    def is_editable(self, path: str) -> bool:
        """Whether the file may be changed.

        A file outside the folder is shared with other operators.
        """
        return not path.startswith("../")

    def is_in_host(self, path: str) -> bool:
        """Whether the host uses a file.

        Without a build, this is true for a header that the host code names.
        """
        if self._host_reads is not None:
            return (self.folder / path).resolve() in self._host_reads
        texts = (file.text for file in self.files.values() if is_host_file(file.path))
        name = Path(path).name
        return is_host_file(path) or any(f'/{name}"' in t or f'"{name}"' in t for t in texts)

    def is_for_chip(self, path: str) -> bool:
        if is_host_file(path) and self._host_reads is not None:
            return self.is_in_host(path)
        return suits_architecture(path, self._architecture)

    def value_of(self, definition: Definition, values: Values | None = None) -> int | None:
        found = self._value(definition, self._known(values or {}))
        return None if found is None else found.value

    def _known(self, values: Values) -> _Known:
        """A new value has the type of the old one."""
        return {
            each: (self._value(each, {}) or Integer(0))._replace(value=value)
            for each, value in values.items()
        }

    def _value(self, definition: Definition, known: _Known) -> Integer | None:
        if definition not in known:
            known[definition] = None  # This ends the recursion if a constant depends on itself.
            if definition.type not in ("float", "double", "half"):
                found = typed_value(definition.text, self._names_in(definition.path, known))
                known[definition] = found and found.converted(definition.type)
        return known[definition]

    def _names_in(self, path: str, known: _Known) -> ValueOf:
        def value_of(name: str) -> Integer | None:
            found = [self._value(each, known) for each in self.visible(name, path)]
            return found[0] if len({each and each.value for each in found}) == 1 else None

        return value_of

    def visible(self, name: str, path: str) -> list[Definition]:
        """What a name in a file may mean: the nearest definitions."""
        found = self.definitions.get(name, [])
        used = [each for each in found if self.is_for_chip(each.path)]
        same_side = [each for each in used if is_host_file(each.path) == is_host_file(path)]
        return [each for each in found if each.path == path] or same_side or used

    def dependents(self, roots: Iterable[Definition]) -> set[Definition]:
        """These definitions, and those whose values are computed from them."""
        found = set(roots)
        waiting = list(found)
        while waiting:
            used = waiting.pop()
            for each in self._users.get(used.name, ()):
                if each not in found and used in self.visible(used.name, each.path):
                    found.add(each)
                    waiting.append(each)
        return found

    def uses(self, text: str, path: str, definitions: Collection[Definition]) -> bool:
        names = {each.name for each in definitions}.intersection(NAME.findall(text))
        return any(each in definitions for name in names for each in self.visible(name, path))

    def assertions_on(self, roots: Iterable[Definition]) -> list[Assertion]:
        definitions = self.dependents(roots)
        return [
            each
            for file in self.files.values()
            for each in file.assertions
            if self.is_for_chip(file.path) and self.uses(each.text, file.path, definitions)
        ]

    def holds(self, assertion: Assertion, values: Values) -> bool | None:
        """Evaluate an assertion. Return None if that is not possible."""
        value = evaluate(assertion.text, self._names_in(assertion.path, self._known(values)))
        return None if value is None else bool(value)

    def spelling(self, definition: Definition, value: int) -> str:
        return respelled(definition.text, value, self._names_in(definition.path, {}))

    def splices(self, values: Values) -> Iterator[Splice]:
        for each, value in values.items():
            yield each.path, each.start, each.end, self.spelling(each, value)

    def spliced(self, splices: Iterable[Splice]) -> dict[Path, bytes]:
        """The contents of each file that changes, by its resolved path."""
        texts: dict[str, str] = {}
        for path, start, end, new in sorted(set(splices), reverse=True):
            text = texts.get(path, self.files[path].text)
            texts[path] = text[:start] + new + text[end:]
        return {(self.folder / p).resolve(): text.encode("latin-1") for p, text in texts.items()}

    def edits(self, values: Values) -> dict[Path, bytes]:
        return self.spliced(self.splices(values))


def with_edits(files: Sequence[SourceFile], edits: Mapping[Path, bytes]) -> list[SourceFile]:
    edited = ((file, edits.get(Path(file.path).resolve())) for file in files)
    return [
        file if data is None else SourceFile(path=file.path, text=as_text(data))
        for file, data in edited
    ]
