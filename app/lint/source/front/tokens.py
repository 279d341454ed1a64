"""Tokens that remember where they were written."""

from __future__ import annotations

import re
from typing import NamedTuple


class Span(NamedTuple):
    """A stretch of a file, in characters from 1. It is not `editable` if a macro wrote it."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    editable: bool = True


class Token(NamedTuple):
    text: str
    span: Span


class Line(NamedTuple):
    """One directive without its `#`, or all the code between two directives."""

    is_directive: bool
    tokens: list[Token]


class Lexed(NamedTuple):
    lines: list[Line]
    comments: list[Token]


_TOKEN = re.compile(
    r"""[^\S\n]*(?:
      (?P<word>(?!R")[^\W\d]\w*)
    | (?P<newline>\n)
    | (?P<comment>//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z))
    | (?P<splice>\\[^\S\n]*\n)
    | (?P<raw>R"(?P<fence>[^\s()]{0,16})\(.*?(?:\)(?P=fence)"|\Z))
    | (?P<other>\.?\d(?:[eEpP][-+]|'(?=\w)|[\w.])*|"(?:\\.|[^"\\\n])*"?|'(?:\\.[^'\n]{0,8}|[^'\n])'
        |<<<|>>>|\.\.\.|<<=|>>=|::|->|\+\+|--|<<|>>|&&|\|\||\#\#|[-+*/%&|^<>=!]=|\S)
    | \Z)""",
    re.VERBOSE | re.DOTALL,
)


def lex(path: str, text: str) -> Lexed:
    """Split a file into directives and code. Anything at all can be lexed."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    current: list[Token] = []
    lexed = Lexed([Line(False, current)], [])
    line, line_start, fresh_line, in_directive = 1, -1, True, False
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup
        if kind is None:
            break
        word, (start, end) = match[kind], match.span(kind)
        first_line, column = line, start - line_start
        if "\n" in word:
            line, line_start = line + word.count("\n"), start + word.rindex("\n")
        if kind == "newline":
            if in_directive:
                current = []
                lexed.lines.append(Line(False, current))
            fresh_line, in_directive = True, False
        elif word == "#" and fresh_line:
            current = []
            lexed.lines.append(Line(True, current))
            fresh_line, in_directive = False, True
        elif kind != "splice":
            span = Span(path, first_line, column, line, end - line_start)
            if kind == "comment":
                lexed.comments.append(Token(word, span))
            else:
                current.append(Token('""' if kind == "raw" else word, span))
                fresh_line = False
    return lexed


def cover(first: Span, last: Span) -> Span:
    """From the start of one span to the end of another."""
    if last.path != first.path or last[3:5] < first[3:5]:
        return first._replace(editable=False)
    editable = first.editable and last.editable
    return Span(first.path, first.line, first.column, last.end_line, last.end_column, editable)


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
