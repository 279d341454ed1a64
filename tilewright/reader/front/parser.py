"""Parse one preprocessed file with tree-sitter. A syntax error loses a statement, not the file."""

from __future__ import annotations

import unicodedata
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
_STRUCTURE = frozenset("(){}[];,")
_LONGEST_CALL_TOKENS = 400


class Parsed(NamedTuple):
    declarations: list[Node]
    copy_sites: dict[Position, str]
    """The name in every copy call.

    Calls are found among the tokens, so a syntax error hides none.
    """
    lost: tuple[Position, ...] = ()
    """Code outside any function that did not parse."""


@cache
def _language() -> tree_sitter.Language:
    return tree_sitter.Language(tree_sitter_cpp.language())


def parse(tokens: list[Token]) -> Parsed:
    plain, marks, hidden = dialect.plain_cpp(tokens)
    if not plain:
        return Parsed([], {})
    dialect.check_nesting(plain)
    stand_ins = {text: _ascii(text) for text in {token.text for token in plain}}
    words = [stand_ins[token.text] for token in plain]
    tree = tree_sitter.Parser(_language()).parse(" ".join(words).encode())
    reader = DeclarationReader(plain, words, marks, hidden)
    declarations = reader.members(tree.root_node)
    return Parsed(declarations, copy_sites(plain), tuple(reader.lost))


def copy_sites(tokens: list[Token]) -> dict[Position, str]:
    words = [token.text for token in tokens]
    return {
        tokens[index].span: word
        for index, word in enumerate(words)
        if word in COPY_APIS and _is_memory_copy(words, index)
    }


def _ascii(text: str) -> str:
    """An ASCII replacement for a token, which cannot open a string or a directive."""
    if text[0] == '"':
        return '"C"' if text == '"C"' else '""'
    if text.isascii() and text.isprintable() and text not in ("#", "##", "'", "\\"):
        return text
    plain = unicodedata.normalize("NFKC", text)
    if plain in _STRUCTURE:
        return plain  # So full-width punctuation breaks only its statement, not the function.
    return "_u" + text.encode(errors="replace").hex()


def _is_memory_copy(words: list[str], index: int) -> bool:
    """A call with three or more arguments, and not the register form of the same name."""
    before = words[index - 1] if index else ";"
    if before not in _BEFORE_A_CALL and not _is_stray(before):
        return False
    if before == "::" and words[index - 2] in _REGISTER_NAMESPACES:
        return False
    depth = commas = 0
    for word in words[index + 1 : index + _LONGEST_CALL_TOKENS]:
        if word == ";" or (word == ")" and depth == 1):
            break
        if _is_stray(word):
            return True
        depth += (word in ("(", "{", "[")) - (word in (")", "}", "]"))
        commas += word == "," and depth == 1
    return commas >= 2


def _is_stray(word: str) -> bool:
    """Whether a token is a character that C++ does not allow, such as full-width punctuation."""
    return len(word) == 1 and not word.isascii() and not word.isidentifier()
