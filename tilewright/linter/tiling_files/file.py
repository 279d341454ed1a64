"""One tiling file: its entries, and the place in its text of whatever is found in them."""

from __future__ import annotations

from typing import NamedTuple

from pydantic import ValidationError

from tilewright.inputs import SourceFile
from tilewright.linter.findings import Finding, Fix, TextEdit
from tilewright.linter.tiling_files.entries import Entry, Header
from tilewright.linter.tilings.document import DocumentError, Node, read_documents
from tilewright.linter.tilings.issue import Issue, unreadable
from tilewright.linter.tilings.names import holds_json
from tilewright.linter.tilings.places import Places
from tilewright.linter.tilings.rewrite import described, rewrite

MAX_PROBLEMS = 20_000
_HEADER_KEYS = ("version", "$schema", "chip", "chips", "values", "ignore")
_EXPECTED = "expected the keys version, chip, workload and tiling, or a list under `entries`"


class Written(NamedTuple):
    """An entry, with its node and that of its document."""

    entry: Entry
    node: Node
    root: Node


class TilingFile:
    """A parsed tiling file.

    An entry that cannot be read is added to `problems`, and the others are still read.
    """

    def __init__(self, file: SourceFile) -> None:
        self.entries: list[Written] = []
        self.problems: list[Finding] = []
        self._places, self._is_json = Places(file), holds_json(file)
        try:
            roots = read_documents(self._places.text, is_json=self._is_json)
            for root in roots:
                self._read(root)
        except DocumentError as error:
            self._refuse(str(error), error.offset)
            return
        if not roots:
            self._refuse(f"is empty; {_EXPECTED}", 0)

    def _check_problems(self, node: Node) -> None:
        if len(self.problems) >= MAX_PROBLEMS:
            message = (
                f"the rest of the file was not read, because the limit of {MAX_PROBLEMS} errors "
                "was reached"
            )
            raise DocumentError(message, node.start)

    def _read(self, root: Node) -> None:
        self._check_problems(root)
        if not isinstance(root.value, dict):
            self._refuse(_EXPECTED, root.start)
            return
        keys, own = root.value, {}
        if "entries" not in keys:
            own = {key: value for key, value in keys.items() if key not in _HEADER_KEYS}
        try:
            header = Header.model_validate({k: v for k, v in keys.items() if k not in own})
        except ValidationError as error:
            self.problems += [
                self._places.finding(i, root) for i in unreadable(error, (*_HEADER_KEYS, "entries"))
            ]
            return
        if header.entries is None:
            self._add(own, root, root, header)
            return
        for node in root.children["entries"].children.values():
            self._check_problems(node)
            self._add(node.value, node, root, header)

    def _add(self, keys: object, node: Node, root: Node, header: Header) -> None:
        try:
            self.entries.append(Written(Entry.model_validate(keys).within(header), node, root))
        except ValidationError as error:
            self.problems += [
                self._places.finding(i, node) for i in unreadable(error, Entry.model_fields)
            ]

    def locate(self, written: Written, issue: Issue) -> Finding:
        """A key that the entry inherits is found at the top of the file."""
        first = issue.key[0] if issue.key else ""
        inherited = first not in written.node.children and first in written.root.children
        node = written.root if inherited else written.node
        return self._places.finding(issue, node, self._fix(written, issue))

    def _fix(self, written: Written, issue: Issue) -> Fix | None:
        node = written.node.children["tiling"]
        if issue.corrected_keys is None or node.is_shared:
            return None
        try:
            start, end, text = rewrite(
                self._places.text, node, issue.corrected_keys, is_json=self._is_json
            )
        except DocumentError:
            return None
        return Fix(
            title=described(node.value, issue.corrected_keys),
            # Copy parameters written for the old tile would no longer match it.
            safety="unsafe" if written.entry.copies else "safe",
            edits=(TextEdit.model_validate({**self._places.span(start, end), "text": text}),),
        )

    def _refuse(self, message: str, offset: int) -> None:
        self.problems.append(self._places.refusal(message, offset))
