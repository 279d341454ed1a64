"""One ranges file: its families and fixed cases, and the place in its text of each."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from cost_model.chips import Chip, find_chip
from cost_model.errors import InputError
from tilewright.cases import Case
from tilewright.inputs import SourceFile, file_errors
from tilewright.inspection import read_cases
from tilewright.linter import (
    Batch,
    DocumentError,
    Finding,
    Issue,
    Node,
    Places,
    is_json,
    is_ranges_file,
    read_documents,
    unreadable,
    with_own_chip,
)
from tilewright.ranges.family import Family
from tilewright.ranges.keys import EntryKeys, FileKeys

_FILE_KEYS = (*FileKeys.model_fields, "chips")
_EXPECTED = "expected the keys version, symbols and inputs, or a list under `entries` or `cases`"


class WrittenFamily(NamedTuple):
    family: Family
    node: Node
    label: str


class WrittenCase(NamedTuple):
    case: Case
    node: Node
    label: str


class RangesFile:
    """A parsed ranges file.

    An entry or a case that cannot be read is added to `problems`, and the others are still read.
    """

    def __init__(self, file: SourceFile) -> None:
        self.path = file.path
        self.keys = FileKeys()
        self.families: list[WrittenFamily] = []
        self.cases: list[WrittenCase] = []
        self.problems: list[Finding] = []
        self.root = Node({}, 0, 0)
        self._places = Places(file)
        try:
            self.root = _only(read_documents(self._places.text, is_json=is_json(file.path)))
            self._read()
        except DocumentError as error:
            self.problems.append(self._places.refusal(str(error), error.offset))

    def chips(self, default: Chip | None, profiles: tuple[Chip, ...]) -> list[Chip]:
        """Those to check on: none if the file has nothing to check."""
        known = with_own_chip(default, profiles)
        chips = list(dict.fromkeys(find_chip(name, known) for name in self.keys.chip))
        if not (chips or default or self.problems):
            raise InputError("chip", "is missing; name one in the file, or give --chip")
        return (chips or ([default] if default else [])) if self.families or self.cases else []

    def locate(self, issue: Issue, node: Node) -> Finding:
        """Give an issue its position.

        If the entry does not define a symbol, it is looked up at the top level of the file.
        """
        own = node.children.get("symbols")
        name = issue.key[1] if issue.key[1:] and issue.key[0] == "symbols" else None
        is_shared = name is not None and not (own and name in own.children)
        return self._places.finding(issue, self.root if is_shared else node)

    def refusals(
        self, error: InputError | ValidationError, node: Node, keys: Collection[str] = ()
    ) -> list[Finding]:
        """Turn an error into findings. `keys` are the suggestions for a misspelt key."""
        return [self.locate(issue, node) for issue in unreadable(error, keys)]

    def _read(self) -> None:
        root = self.root
        keys: dict[str, Any] = {key: it for key, it in root.value.items() if it is not None}
        own = {} if "entries" in keys else {k: v for k, v in keys.items() if k not in _FILE_KEYS}
        try:
            self.keys = FileKeys.model_validate({k: v for k, v in keys.items() if k not in own})
        except ValidationError as error:
            self.problems += self.refusals(error, root, _FILE_KEYS)
            return
        if not (own or self.keys.entries or self.keys.cases):
            raise DocumentError(f"has nothing to check; {_EXPECTED}", root.start)
        if own:
            self._add_family(own, root, "the ranges")
        for number, node in enumerate(self._items("entries"), 1):
            self._add_family(node.value, node, f"entry {number}")
        for number, node in enumerate(self._items("cases"), 1):
            try:
                self.cases += self._cases_of(node, f"case {number}")
            except (InputError, ValidationError) as error:
                self.problems += self.refusals(error, node, Case.model_fields)
        if not self.problems:
            used = {name for written in self.families for name in written.family.used}
            self._refuse_unused(self.keys.symbols, used, root)

    def _items(self, key: str) -> list[Node]:
        node = self.root.children.get(key)
        if node and isinstance(node.value, str):
            return [node]
        return list(node.children.values()) if node else []

    def _cases_of(self, node: Node, label: str) -> list[WrittenCase]:
        """A case, or the name of a file of cases, as `inspect --save` writes it."""
        if not isinstance(node.value, str):
            return [WrittenCase(Case.model_validate(node.value), node, label)]
        file = (Path(self.path).parent / node.value).absolute()
        if not os.path.isfile(file):  # noqa: PTH113
            raise InputError("cases", f"there is no file {node.value} in the folder of this file")
        with file_errors():
            cases = read_cases(file)
        return [
            WrittenCase(case, node, node.value + place.removeprefix(str(file)))
            for place, case in cases.items()
        ]

    def _add_family(self, given: object, node: Node, label: str) -> None:
        try:
            entry = EntryKeys.model_validate(given)
            family = Family(entry, self.keys.symbols)
        except (InputError, ValidationError) as error:
            others = _FILE_KEYS if node is self.root else ()
            keys = dict.fromkeys((*EntryKeys.model_fields, *others))
            self.problems += self.refusals(error, node, keys)
            return
        self.families.append(WrittenFamily(family, node, entry.name or label))
        self._refuse_unused(entry.symbols, family.used, node)

    def _refuse_unused(self, symbols: dict[str, Any], used: set[str], node: Node) -> None:
        """Report an unused symbol, because the file's author probably expects it to vary."""
        for name in (name for name in symbols if name not in used):
            message = "is not used; use it in a shape, a dtype or an attribute, or remove it"
            self.problems += self.refusals(InputError(f"symbols.{name}", message), node)


def ranges_of(batch: Batch) -> RangesFile | None:
    """The ranges file of an operator's batch, if it has one."""
    return next((RangesFile(file) for file in batch.files if is_ranges_file(file.path)), None)


def _only(roots: list[Node]) -> Node:
    if len(roots) > 1:
        raise DocumentError(
            "is a second YAML document; list several entries under `entries` instead",
            roots[1].start,
        )
    if not roots:
        raise DocumentError(f"is empty; {_EXPECTED}", 0)
    if not isinstance(roots[0].value, dict):
        raise DocumentError(_EXPECTED, roots[0].start)
    return roots[0]
