"""Inline comments that silence findings.

`// tilewright: ignore[rule, rule]` covers its own line or, alone on a line, the next one.
`// tilewright: ignore-file[rule]` covers the file. With no brackets, either covers every rule.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from cost_model.program import Position
from tilewright.reader import Sources

_COMMENT = re.compile(r"(?i)tilewright\s*[:：]\s*ignore(-file)?\b(?:\s*[\[(=:]([\w\s,，-]*))?")


class Suppression(NamedTuple):
    comment: Position
    line: int | None
    """None for the whole file."""
    rules: frozenset[str]

    def covers(self, rule: str, span: Position) -> bool:
        on_line = self.line is None or span.line <= self.line <= span.end_line
        return on_line and (not self.rules or rule in self.rules)


def suppressions(sources: Sources, path: str) -> Iterator[Suppression]:
    if not _COMMENT.search(sources.texts[path]):
        return
    lexed = sources.lexed(path)
    comments = [(c.span, found) for c in lexed.comments if (found := _COMMENT.search(c.text))]
    code = {token.span.line for line in lexed.lines for token in line.tokens}
    for span, match in comments:
        line = span.line if span.line in code else span.end_line + 1
        names = re.findall(r"[\w-]+", (match[2] or "").lower().replace("_", "-"))
        yield Suppression(span, None if match[1] else line, frozenset(names))
