"""Tokens that remember where they were written."""

from __future__ import annotations

import re
import sys
from typing import NamedTuple

from cost_model.program import Position
from tilewright.reader.limits import MAX_UNIT_TOKENS

_DIRECTIVE_SIZE = 2


class Token(NamedTuple):
    """`Token(text, span)`. To save memory, the tokens of a line share one `place`, that line."""

    text: str
    place: Position
    column: int = 0
    """The column at which the token starts in a shared `place`. 0 if `place` is its own span."""

    @property
    def span(self) -> Position:
        text, place, column = self
        if not column:
            return place
        return Position(place.path, place.line, column, place.line, column + len(text))


class Line(NamedTuple):
    """One directive without its `#`, or all the code between two directives."""

    is_directive: bool
    tokens: list[Token]


class Lexed(NamedTuple):
    lines: list[Line]
    comments: list[Token]
    size: int
    """The number of tokens and comments.

    A directive counts as several, because it starts two lines.
    """


# A plain `*` on a group would keep about 100 B for each character, to be able to backtrack.
_TOKEN = re.compile(
    r"""[^\S\n]*(?:
      (?P<word>(?!R")[^\W\d]\w*)
    | (?P<newline>\n)
    | (?P<comment>//(?:\\\n|[^\n])*+|/\*.*?(?:\*/|\Z))
    | (?P<splice>\\[^\S\n]*\n)
    | (?P<raw>R"(?P<fence>[^\s()]{0,16})\(.*?(?:\)(?P=fence)"|\Z))
    | (?P<other>\.?\d(?:[eEpP][-+]|'(?=\w)|[\w.])*+
        |"(?:\\.|[^"\\\n])*+"?|'(?:\\.[^'\n]{0,8}|[^'\n])'
        |<<<|>>>|\.\.\.|<<=|>>=|::|->|\+\+|--|<<|>>|&&|\|\||\#\#|[-+*/%&|^<>=!]=|\S)
    | \Z)""",
    re.VERBOSE | re.DOTALL,
)


def lex(path: str, text: str) -> Lexed:
    """Split a file into directives and code. Any text can be lexed.

    Lexing stops when `size` exceeds the limit of a translation unit. The unit then does not
    read the file.
    """
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    current: list[Token] = []
    lines, comments, size = [Line(False, current)], [], 0
    whole_line = Position(path, 1, 1, 1, 1)
    line, line_start, fresh_line, in_directive = 1, -1, True, False
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup
        if kind is None or size > MAX_UNIT_TOKENS:
            break
        word, (start, end) = match[kind], match.span(kind)
        first_line, column = line, start - line_start
        if "\n" in word:
            line, line_start = line + word.count("\n"), start + word.rindex("\n")
        if kind == "newline":
            if in_directive:
                current = []
                lines.append(Line(False, current))
            fresh_line, in_directive = True, False
        elif word == "#" and fresh_line:
            current = []
            lines.append(Line(True, current))
            size += _DIRECTIVE_SIZE
            fresh_line, in_directive = False, True
        elif kind != "splice":
            size += 1
            if kind == "raw" or line != first_line:
                span = Position(path, first_line, column, line, end - line_start)
                token = Token('""' if kind == "raw" else word, span)
            else:
                if whole_line.line != line:
                    whole_line = Position(path, line, 1, line, 1)
                token = Token(sys.intern(word), whole_line, column)
            if kind == "comment":
                comments.append(token)
            else:
                current.append(token)
                fresh_line = False
    return Lexed(lines, comments, size)


def cover(first: Position, last: Position) -> Position:
    """From the start of one span to the end of another."""
    if last.path != first.path or last[3:5] < first[3:5]:
        return first._replace(editable=False)
    editable = first.editable and last.editable
    return Position(first.path, first.line, first.column, last.end_line, last.end_column, editable)


def arguments(tokens: list[Token], opening: int) -> tuple[list[list[Token]], int]:
    """The comma-separated parts of the parenthesis at `opening`, and the index of its end."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for index in range(opening + 1, len(tokens)):
        text = tokens[index].text
        if depth == 0 and text == ")":
            return parts, index
        if depth == 0 and text == ",":
            parts.append([])
        else:
            depth += (text == "(") - (text == ")")
            parts[-1].append(tokens[index])
    return parts, len(tokens)
