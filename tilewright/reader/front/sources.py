"""The files that exist: their tokens, and which of them an include names."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from typing import NamedTuple

from cachetools import LRUCache

from tilewright.reader.front.tokens import Lexed, Token, lex
from tilewright.reader.limits import MAX_UNIT_TOKENS

_VENDOR_HEADERS = frozenset({"kernel_operator.h", "kernel_tiling.h", "kernel_basic_intf.h"})


class Outline(NamedTuple):
    """What is needed of every file before any is evaluated."""

    includes: set[str]
    """The files that it names, under any condition."""
    has_entry: bool


def included_name(directive: list[Token]) -> str | None:
    if len(directive) < 2 or directive[0].text != "include":
        return None
    return "".join(token.text for token in directive[1:]).strip('"<>').replace("\\", "/")


class Sources:
    """Tokens are kept for as many files as one translation unit may hold."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts
        self._lexed: LRUCache[str, Lexed] = LRUCache(MAX_UNIT_TOKENS, _cached_size)
        self._by_name: dict[str, dict[str, str]] = {}
        for path in texts:
            plain = posixpath.normpath(path.replace("\\", "/"))
            self._by_name.setdefault(posixpath.basename(plain), {})[plain] = path

    def lexed(self, path: str) -> Lexed:
        if path not in self._lexed:
            self._lexed[path] = lex(path, self.texts[path])
        return self._lexed[path]

    def resolve(self, includer: str, name: str) -> str | None:
        """The file beside the includer, or else the one nearest to it whose path ends so."""
        base = posixpath.basename(name)
        named = {} if base in _VENDOR_HEADERS else self._by_name.get(base, {})
        folder = posixpath.dirname(includer.replace("\\", "/"))
        if beside := named.get(posixpath.normpath(posixpath.join(folder, name))):
            return beside
        ending = "/" + posixpath.normpath(name).replace("../", "")
        nearness = {
            path: _shared_folders(folder, plain)
            for plain, path in named.items()
            if path != includer
            and any(f"/{each}".endswith(ending) for each in (plain, _installed(plain)))
        }
        nearest = [path for path in nearness if nearness[path] == max(nearness.values())]
        return nearest[0] if len(nearest) == 1 else None

    def outline(self, path: str) -> Outline:
        lines = self.lexed(path).lines
        names = {included_name(line.tokens) for line in lines if line.is_directive}
        return Outline(
            {found for name in names if name and (found := self.resolve(path, name))},
            any(token.text == "__global__" for line in lines for token in line.tokens),
        )


def _installed(path: str) -> str:
    """The build puts the files of op_kernel directly in the operator's folder."""
    return path.replace("/op_kernel/", "/")


def _cached_size(lexed: Lexed) -> int:
    return min(lexed.size, MAX_UNIT_TOKENS)


def _shared_folders(folder: str, path: str) -> int:
    return posixpath.commonprefix([folder + "/", path]).count("/")
