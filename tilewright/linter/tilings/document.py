"""Read JSON or YAML into plain values that remember where they were written.

Only the parser's events are used. Scalars are typed here as JSON types them, so that the chip
`910_9391` is not read as a number, nor the range `1..64:8` as a time of day.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import yaml

MAX_DEPTH = 32
MAX_NODES = 200_000
"""Counted with every alias expanded."""

Key = Sequence[str | int]
"""The path from a node to one inside it, such as `("tiling", "tile", 0)`."""

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_JSON_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|(?<![\w:])//[^\r\n]*|/\*[\s\S]*?(?:\*/|\Z)|\t')
_PASTED_SPACES = str.maketrans("\u00a0\u3000", "  ")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]\w\w")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class DocumentError(ValueError):
    """Text that is not JSON or YAML, or is ambiguous."""

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


@dataclass(slots=True)
class Node:
    """A value and its span. `key_start` is where its key begins, if it has one."""

    value: Any
    start: int
    end: int
    key_start: int | None = None
    children: dict[str, Node] = field(default_factory=dict)
    """By key; the items of a list by their index, as text."""
    is_flow: bool = False
    """Written between brackets."""
    is_shared: bool = False
    """Whether a YAML anchor links it to another place, so that an edit here would change both."""
    size: int = 1

    def find(self, key: Key) -> Node:
        """The node at `key`, or the nearest one above it that was written."""
        node = self
        for part in key:
            node = node.children.get(str(part), node)
        return node


def read_documents(text: str, *, is_json: bool) -> list[Node]:
    """The documents of a file: one, unless YAML's `---` separates several."""
    if found := _UNPRINTABLE.search(text):
        message = f"contains the character U+{ord(found[0]):04X}; save the file as UTF-8 text"
        raise DocumentError(message, found.start())
    text = text.translate(_PASTED_SPACES)
    events = yaml.parse(_JSON_TOKEN.sub(_as_yaml, text) if is_json else text, yaml.CSafeLoader)
    builder = _Builder(events)
    try:
        roots = [builder.node(next(events)) for e in events if type(e) is yaml.DocumentStartEvent]
    except yaml.MarkedYAMLError as error:
        offset = min(error.problem_mark.index if error.problem_mark else 0, len(text))
        problem = f"{error.problem}, at {text[offset : offset + 12]!r}"
        problem = (
            "YAML must be indented with spaces, not tabs"
            if text.startswith("\t", offset)
            else problem
        )
        kind = "JSON" if is_json else "YAML"
        raise DocumentError(f"not valid {kind}: {problem}", offset) from None
    return [root for root in roots if root.value is not None]


def _as_yaml(token: re.Match[str]) -> str:
    """Convert JSON to YAML of the same length.

    Only tabs, surrogate escapes and comments need a change.
    """
    if token[0].startswith('"'):
        return _SURROGATE.sub(r"\\ufffd", token[0])
    return re.sub(r"[^\r\n]", " ", token[0])


def _scalar(text: str, offset: int) -> Any:
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,30})|0[xX][0-9a-fA-F]{1,16}", text):
        return int(text, 0)
    if re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,2})?", text):
        if re.fullmatch(r"0[0-9]+|[1-9][0-9]{0,2}\.000", text):
            hint = "write numbers without a thousands separator or a leading zero"
            raise DocumentError(f"{text} is ambiguous; {hint}", offset)
        return float(text)
    return _WORDS.get(text.lower(), text)


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, Node] = {}
        self._nodes_left = MAX_NODES

    def node(self, event: Any, depth: int = 0, is_shared: bool = False) -> Node:
        start = event.start_mark.index
        if depth > MAX_DEPTH:
            raise DocumentError(f"is nested deeper than the limit of {MAX_DEPTH}", start)
        if type(event) is yaml.AliasEvent:
            if event.anchor not in self._anchors:
                raise DocumentError(f"no anchor &{event.anchor} is defined above", start)
            self._spend(self._anchors[event.anchor].size, start)
            return replace(self._anchors[event.anchor])
        self._spend(1, start)
        node = Node(None, start, event.end_mark.index, is_shared=is_shared or bool(event.anchor))
        if type(event) is yaml.ScalarEvent:
            node.value = event.value if event.style else _scalar(event.value, start)
        else:
            self._fill(node, event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _spend(self, nodes: int, offset: int) -> None:
        self._nodes_left -= nodes
        if self._nodes_left < 0:
            message = f"has more values than the limit of {MAX_NODES}; split the file"
            raise DocumentError(message, offset)

    def _fill(self, node: Node, opening: Any, depth: int) -> None:
        is_mapping, is_shared = type(opening) is yaml.MappingStartEvent, node.is_shared
        node.is_flow = bool(opening.flow_style)
        for event in self._events:
            if type(event) in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
                node.end = event.end_mark.index if node.is_flow else node.end
                break
            key = self._key(node, event) if is_mapping else str(len(node.children))
            child = self.node(next(self._events) if is_mapping else event, depth, is_shared)
            child.key_start = event.start_mark.index if is_mapping else None
            node.children[key] = child
            node.end = max(node.end, child.end)
            node.size += child.size
            node.is_shared |= child.is_shared
        if merged := node.children.pop("<<", None):
            self._merge(node, merged)
        values = {key: child.value for key, child in node.children.items()}
        node.value = values if is_mapping else list(values.values())

    @staticmethod
    def _key(parent: Node, event: Any) -> str:
        start = event.start_mark.index
        if type(event) is not yaml.ScalarEvent:
            raise DocumentError("a key must be a plain name", start)
        key: str = event.value.strip()
        if key in parent.children:
            raise DocumentError(f"the key {key[:80]!r} is given twice; keep one", start)
        return key

    @staticmethod
    def _merge(node: Node, merged: Node) -> None:
        for source in merged.children.values() if isinstance(merged.value, list) else [merged]:
            if not isinstance(source.value, dict):
                raise DocumentError("<< takes a mapping, or a list of them", merged.start)
            node.children = source.children | node.children
