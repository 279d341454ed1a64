"""Give an issue its line and column in a JSON or YAML file."""

from __future__ import annotations

from tilewright.inputs import SourceFile
from tilewright.linter.findings import Finding, Fix
from tilewright.linter.positions import Lines
from tilewright.linter.selection import UNREADABLE
from tilewright.linter.tilings.document import Node
from tilewright.linter.tilings.issue import Issue


class Places:
    def __init__(self, file: SourceFile) -> None:
        self.path, self.text = file.path, file.text.removeprefix("\ufeff")
        self._lines = Lines(self.text)

    def finding(self, issue: Issue, within: Node, fix: Fix | None = None) -> Finding:
        """A finding marks a key and its value, as far as the end of their first line."""
        node = within.find(issue.key)
        start = node.start if node.key_start is None else node.key_start
        line, _ = self._lines.position(start)
        line_end = self._lines.offset(line, len(self._lines.text_of(line)) + 1)
        return issue.finding(**self.span(start, min(node.end, line_end)), fix=fix)

    def refusal(self, message: str, offset: int) -> Finding:
        issue = Issue(UNREADABLE, "error", (), message)
        return issue.finding(**self.span(offset, offset))

    def span(self, start: int, end: int) -> dict[str, str | int]:
        (line, column), (end_line, end_column) = map(self._lines.position, (start, max(start, end)))
        return {
            "path": self.path,
            "line": line,
            "column": column,
            "end_line": end_line,
            "end_column": end_column,
        }
