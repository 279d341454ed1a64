"""Find the named constants of a C++ file, and where their values are written.

The reader does not keep these positions, and does not read host code. The text is decoded as
Latin-1, so offsets count bytes, and a file in any encoding is written back unchanged.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

_NOT_CODE = re.compile(
    r"""//(?:\\\r?\n|[^\r\n])*+|/\*.*?(?:\*/|\Z)|\A\xef\xbb\xbf|\\(?=\r?\n)\r?\n
    |"(?:\\.|[^"\\\n])*+"|(?<![\w])'(?:\\.[^'\n]{0,8}|[^'\n])'""",
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(r"^[ \t]*#[^\n]*", re.MULTILINE)
_DEFINE = re.compile(r"[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(\S(?:.*\S)?)", re.ASCII)
_TOKEN = re.compile(r"\w+|::|\S", re.ASCII)
_KEYWORDS = ("const", "constexpr")
_CLOSING = {"(": ")", "{": "}", "[": "]"}


class Keyword(NamedTuple):
    """The `const` or `constexpr` of a declaration."""

    start: int
    end: int
    at_run_time: str
    """The text that replaces it if the value is read at run time."""


@dataclass(frozen=True)
class Definition:
    path: str
    line: int
    name: str
    kind: Literal["macro", "variable", "enumerator"]
    start: int
    end: int
    text: str
    """Its value as written from `start` to `end`, with spaces in place of comments."""
    type: str = ""
    keyword: Keyword | None = None


class Assertion(NamedTuple):
    """A `static_assert`. `start` and `end` are those of its condition."""

    path: str
    line: int
    start: int
    end: int
    text: str


class _Token(NamedTuple):
    text: str
    start: int
    end: int


class ScannedFile:
    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.text = path, data.decode("latin-1")
        lines = re.sub(r"\r(?!\n)", "\n", self.text)
        self.code = _NOT_CODE.sub(_blank, lines)
        """The text with spaces in place of comments and strings."""
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", lines))]
        plain = _DIRECTIVE.sub(_blank, self.code)
        self._tokens = [_Token(found[0], *found.span()) for found in _TOKEN.finditer(plain)]
        self.assertions: list[Assertion] = []
        self.definitions = sorted([*self._macros(), *self._declared()], key=lambda d: d.start)

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def span_of_line(self, line: int) -> slice:
        starts = [*self._line_starts[line - 1 : line + 1], len(self.text), len(self.text)]
        return slice(starts[0], starts[1])

    def _macros(self) -> Iterator[Definition]:
        for directive in _DIRECTIVE.finditer(self.code):
            if found := _DEFINE.match(self.code, *directive.span()):
                line = self.line_at(found.start(1))
                yield Definition(self.path, line, found[1], "macro", *found.span(2), found[2])

    def _declared(self) -> Iterator[Definition]:
        """A statement is read when its first `=`, `(` or `{` is reached."""
        in_class, words, first = [False], list[str](), 0
        for index, token in enumerate(self._tokens):
            is_head = first + len(words) == index
            if is_head and token.text in ("=", "(", "{") and words:
                if words == ["static_assert"]:
                    self._add_assertion(index)
                elif "enum" in words and token.text == "{":
                    yield from self._enumerators(index)
                elif set(words) & set(_KEYWORDS) and not set(words) & set("*&[<"):
                    yield from self._variables(first, index, in_class=in_class[-1])
            if token.text == "{":
                head = {each.text for each in self._tokens[first:index]}
                in_class.append(bool(head & {"class", "struct", "union"}) and "(" not in head)
            elif token.text == "}" and in_class[1:]:
                in_class.pop()
            is_label = token.text == ":" and not {"class", "struct", "enum"} & set(words)
            if token.text in (";", "{", "}") or (is_head and is_label):
                words, first = [], index + 1
            elif token.text == ")" and words and words[0].isupper() and len(words) == 1:
                words, first = [], index + 1  # A macro that needs no semicolon.
            elif is_head and token.text not in ("=", "("):
                words.append(token.text)

    def _variables(self, first: int, index: int, *, in_class: bool) -> Iterator[Definition]:
        """`index` is that of the token after the first name."""
        tokens, head = self._tokens, self._tokens[first : index - 1]
        words = [token.text for token in head]
        if not (keywords := [token for token in head if token.text in _KEYWORDS]):
            return
        own = max(keywords, key=lambda token: token.text)
        needs_inline = in_class and "static" in words and "inline" not in words
        keyword = Keyword(
            own.start, own.end, "inline " * needs_inline + "const" * (len(keywords) == 1)
        )
        kind = " ".join(word for word in words if word not in (*_KEYWORDS, "static", "inline"))
        while self._text_at(index) in ("=", "(", "{"):
            opening = index + (tokens[index].text == "=" and self._text_at(index + 1) == "{")
            last = self._end_of_value(opening + 1)
            after = last + (tokens[opening].text != "=")
            if self._text_at(after) not in (",", ";") or last == opening + 1:
                return
            yield self._definition(index - 1, opening + 1, last, "variable", kind, keyword)
            if self._text_at(after) == ";":
                return
            index = after + 2

    def _enumerators(self, index: int) -> Iterator[Definition]:
        """Yield the enumerators.

        One is skipped if later enumerators take their implicit values from it.
        """
        while self._text_at(index) in ("{", ","):
            last = self._end_of_value(index + 1)
            is_last = "}" in (self._text_at(last), self._text_at(last + 1))
            has_value = self._text_at(index + 2) == "=" and last > index + 3
            if has_value and (is_last or self._text_at(last + 2) == "="):
                yield self._definition(index + 1, index + 3, last, "enumerator")
            index = last

    def _add_assertion(self, index: int) -> None:
        if (last := self._end_of_value(index + 1)) > index + 1:
            start, end = self._tokens[index + 1].start, self._tokens[last - 1].end
            line = self.line_at(start)
            self.assertions.append(Assertion(self.path, line, start, end, self.code[start:end]))

    def _definition(
        self,
        name: int,
        first: int,
        last: int,
        kind: Literal["variable", "enumerator"],
        type_name: str = "",
        keyword: Keyword | None = None,
    ) -> Definition:
        token, start, end = (
            self._tokens[name],
            self._tokens[first].start,
            self._tokens[last - 1].end,
        )
        line, text = self.line_at(token.start), self.code[start:end]
        return Definition(self.path, line, token.text, kind, start, end, text, type_name, keyword)

    def _end_of_value(self, index: int) -> int:
        """The first `,`, `;` or closing bracket that is outside all brackets opened from here."""
        depth = 0
        while (text := self._text_at(index)) not in ("", ";"):
            depth += (text in _CLOSING) - (text in _CLOSING.values())
            if depth < 0 or (depth == 0 and text == ","):
                break
            index += 1
        return index

    def _text_at(self, index: int) -> str:
        return self._tokens[index].text if index < len(self._tokens) else ""


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])
