"""Find the includes and entries of a file before any is evaluated.

This is much quicker than lexing.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from tilewright.reader.front.tokens import Token, lex

_HIDING = re.compile(
    r"""//(?:\\\n|[^\n])*+|/\*.*?(?:\*/|\Z)|\\[^\S\n]*\n
    | R(?<!\wR)"([^\s()]{0,16})\(.*?(?:\)\1"|\Z)
    | "(?:\\.|[^"\\\n])*+"?|'(?:\\.[^'\n]{0,8}|[^'\n])'""",
    re.VERBOSE | re.DOTALL,
)
"""The tokens that can hide a directive or a line's end, as `lex` reads them."""
_INCLUDE = re.compile(r"\n[^\S\n]*+(#[^\S\n]*+include\b.*)")
_PROBE = re.compile(r"__has_include\s*+\(([^()\n]*+)\)")
_ENTRY = re.compile(r"__global__\b")


class Outline(NamedTuple):
    includes: set[str]
    """The headers that it names, under any condition."""
    probes: set[str]
    """The headers that it tests with `__has_include`."""
    has_entry: bool


def outline(text: str) -> Outline:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    code = "\n" + _HIDING.sub(_visible, text)
    probes = [f"#include {name}" for name in _PROBE.findall(code)]
    return Outline(_names(_INCLUDE.findall(code)), _names(probes), bool(_ENTRY.search(code)))


def included_name(directive: list[Token]) -> str | None:
    if len(directive) < 2 or directive[0].text != "include":
        return None
    return "".join(token.text for token in directive[1:]).strip('"<>').replace("\\", "/")


def _visible(match: re.Match[str]) -> str:
    first = match[0][0]
    if first in "/\\":
        return " "
    return '""' if first == "R" or "\n" in match[0] else match[0]


def _names(directives: list[str]) -> set[str]:
    lines = lex("", "\n".join(dict.fromkeys(directives))).lines
    return {name for line in lines if line.is_directive and (name := included_name(line.tokens))}
