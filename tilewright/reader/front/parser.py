"""Parse one preprocessed file with tree-sitter. A syntax error loses a statement, not the file."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import tree_sitter
import tree_sitter_cpp

from cost_model.program import Position
from tilewright.reader.front import dialect
from tilewright.reader.front.declarations import DeclarationReader
from tilewright.reader.front.syntax import Node
from tilewright.reader.front.tokens import Token

COPY_APIS = frozenset({"DataCopy", "DataCopyPad"})
_REGISTER_NAMESPACES = frozenset({"MicroAPI", "Reg"})
_BEFORE_A_CALL = frozenset({";", "{", "}", ")", ":", "::", "else", "return"})
_LONGEST_CALL_TOKENS = 400


class Parsed(NamedTuple):
    declarations: list[Node]
    copy_sites: dict[Position, str]
    """The name in every copy call, found among the tokens so that a syntax error hides none."""


@cache
def _language() -> tree_sitter.Language:
    return tree_sitter.Language(tree_sitter_cpp.language())


def parse(tokens: list[Token]) -> Parsed:
    plain, marks = dialect.plain_cpp(tokens)
    if not plain:
        return Parsed([], {})
    dialect.check_nesting(plain)
    stand_ins = {text: _ascii(text) for text in {token.text for token in plain}}
    words = [stand_ins[token.text] for token in plain]
    tree = tree_sitter.Parser(_language()).parse(" ".join(words).encode())
    reader = DeclarationReader(plain, words, marks)
    sites = {
        plain[index].span: word
        for index, word in enumerate(words)
        if word in COPY_APIS and _is_memory_copy(words, index)
    }
    return Parsed(reader.members(tree.root_node), sites)


def _ascii(text: str) -> str:
    """A stand-in of one byte per character that cannot open a string or a directive."""
    if text[0] == '"':
        return '"C"' if text == '"C"' else '""'
    if text.isascii() and text.isprintable() and text not in ("#", "##", "'", "\\"):
        return text
    return "_u" + text.encode(errors="replace").hex()


def _is_memory_copy(words: list[str], index: int) -> bool:
    """A call with three or more arguments, and not the register form of the same name."""
    if index < 2 or words[index - 1] not in _BEFORE_A_CALL:
        return False
    if words[index - 1] == "::" and words[index - 2] in _REGISTER_NAMESPACES:
        return False
    depth = commas = 0
    for word in words[index + 1 : index + _LONGEST_CALL_TOKENS]:
        if word == ";" or (word == ")" and depth == 1):
            break
        depth += (word in ("(", "{", "[")) - (word in (")", "}", "]"))
        commas += word == "," and depth == 1
    return commas >= 2
