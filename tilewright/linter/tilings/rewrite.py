"""Change one mapping or list in a file's text, leaving comments and layout as they are."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from tilewright.linter.tilings.document import DocumentError, Node, read_documents

_COMMENT = re.compile(r"(?:#|//)[^\r\n]*|/\*[\s\S]*?\*/")
_COMMA = re.compile(rf"((?:\s|{_COMMENT.pattern})*+), *")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


def rewrite(
    text: str, node: Node, wanted: Mapping[str, Any], *, is_json: bool
) -> tuple[int, int, str]:
    """The span of `text` to replace, and with what, for the mapping `node` to hold `wanted`.

    Raises DocumentError for a layout that it cannot edit, such as YAML's explicit `?` keys.
    """
    end = node.end if node.is_flow else _line_end(text, node.end)
    indent = _indent(text, node.start)
    mapping = _Mapping(indent + text[node.start : end], is_json, newline_of(text))
    for key, value in wanted.items():
        if key not in node.value:
            mapping.add(key, value)
        elif node.value[key] != value:
            mapping.change(key, value)
    for key in node.value:
        if key not in wanted:
            mapping.remove(key)
    if mapping.read().value != wanted:
        raise DocumentError("the edited file would not have the intended values", node.start)
    return node.start, end, mapping.text.strip()


def with_item(text: str, node: Node, item: str) -> str:
    """`text` with one more item in the list `node`. For a block list, `item` starts with a dash."""
    last, newline = list(node.children.values())[-1], newline_of(text)
    end = _line_end(text, last.end)
    if not node.is_flow:
        indent = _indent(text, node.start)
        own_comments = re.compile(rf"({newline}{indent} +#[^\r\n]*)*")
        end = next(own_comments.finditer(text, end)).end()
        lines = "".join(newline + indent + line for line in item.splitlines())
        return text[:end] + lines + text[end:]
    if end >= node.end:
        return f"{text[: last.end]}, {item}{text[last.end :]}"
    comma = "" if _COMMA.match(text, last.end, end) else ","
    line = newline + _indent(text, last.start) + item
    return text[: last.end] + comma + text[last.end : end] + line + text[end:]


def newline_of(text: str) -> str:
    return found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"


def described(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    """The change from one mapping to another, such as `set cores: 48 and remove view`."""
    pairs = [f"{k}: {_spelled(v, is_json=False)}" for k, v in new.items() if old.get(k) != v]
    gone = [key for key in old if key not in new]
    parts = [
        f"{verb} {', '.join(keys)}" for verb, keys in (("set", pairs), ("remove", gone)) if keys
    ]
    return " and ".join(parts)


def _spelled(value: Any, *, is_json: bool) -> str:
    """A number, a word or a list of numbers, as either format writes it on one line."""
    return value if isinstance(value, str) and not is_json else json.dumps(value)


def _line_end(text: str, offset: int) -> int:
    return next(_REST_OF_LINE.finditer(text, offset)).end()


def _before(text: str, offset: int) -> str:
    start = text.rfind("\n", 0, offset) + 1
    return text[start:offset].rpartition("\r")[2]


def _indent(text: str, offset: int) -> str:
    """Return the white space before `offset`.

    It is empty if there is other text before `offset` on its line.
    """
    before = _before(text, offset)
    return before if before.isspace() else ""


class _Mapping:
    """The text of one mapping.

    It is parsed again after each edit, so its offsets are always current.
    """

    def __init__(self, text: str, is_json: bool, newline: str) -> None:
        self.text, self._is_json, self._newline = text, is_json, newline

    def read(self) -> Node:
        return read_documents(self.text, is_json=self._is_json)[0]

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]

    def _comments(self, start: int, end: int, indent: str) -> str:
        """Return the comments of a span that will be removed, each on its own line."""
        found = _COMMENT.findall(self.text, start, end)
        return "".join(comment + self._newline + indent for comment in found)

    def change(self, key: str, value: Any) -> None:
        child = self.read().children[key]
        start = child.key_start or 0
        name = self.text[start : self.text.index(":", start)]
        gap = self.text[start + len(name) : child.start]
        gap = gap if re.fullmatch(r": +", gap) else ": "
        comments = self._comments(start, child.end, _indent(self.text, start))
        self._splice(
            start, child.end, comments + name + gap + _spelled(value, is_json=self._is_json)
        )

    def add(self, key: str, value: Any) -> None:
        node = self.read()
        last = list(node.children.values())[-1]
        indent = _indent(self.text, last.key_start or 0)
        pair = ": ".join(_spelled(part, is_json=self._is_json) for part in (key, value))
        line_end = _line_end(self.text, last.end)
        if not node.is_flow:
            self._splice(line_end, line_end, self._newline + indent + pair)
        elif indent and line_end < node.end:
            comma = _COMMA.match(self.text, last.end, line_end)
            self._splice(line_end, line_end, self._newline + indent + pair + ("," if comma else ""))
            self._splice(last.end, last.end, "" if comma else ",")
        else:
            self._splice(last.end, last.end, f", {pair}")

    def remove(self, key: str) -> None:
        node = self.read()
        child = node.children[key]
        start, end, kept = child.key_start or 0, child.end, ""
        comma = _COMMA.match(self.text, end) if node.is_flow else None
        if comma:
            end, kept = comma.end(), comma[1].lstrip()
        kept = self._comments(start, child.end, _indent(self.text, start)) + kept
        self._splice(start, end, kept)
        self._tidy(start + len(kept))
        if node.is_flow and not comma:
            previous = list(node.children.values())[-2]
            if stale := _COMMA.match(self.text, previous.end):
                is_last = self.text[stale.end() :].startswith("}")
                self._splice(stale.end(1), stale.end() if is_last else stale.end(1) + 1, "")

    def _tidy(self, offset: int) -> None:
        """Drop the line at `offset` if nothing is left on it, or move its comment left."""
        start, end = offset - len(_before(self.text, offset)), _line_end(self.text, offset)
        if self.text[start:end].strip():
            self._splice(offset, end, self.text[offset:end].lstrip())
        else:
            self._splice(start, end + len(self._newline), "")
