"""Convert between offsets into a text and the lines and columns that findings carry."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property


class Lines:
    """Lines and columns count from 1, columns in characters."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _starts(self) -> Sequence[int]:
        """Found on first use, because most files of a run have no finding."""
        return array("Q", (match.end() for match in re.finditer(r"^|\r\n|\r|\n", self._text)))

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1

    def offset(self, line: int, column: int) -> int:
        return self._starts[line - 1] + column - 1

    def text_of(self, line: int | None) -> str:
        """One line without its end; empty if there is no such line."""
        if line is None or not 1 <= line <= len(self._starts):
            return ""
        end = self._starts[line] if line < len(self._starts) else None
        return self._text[self._starts[line - 1] : end].rstrip("\r\n")
