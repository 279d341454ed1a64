"""The files that exist: their tokens, and which of them an include names."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from functools import cached_property

from cachetools import LRUCache

from tilewright.reader.front.outline import Outline, outline
from tilewright.reader.front.tokens import Lexed, lex
from tilewright.reader.limits import MAX_UNIT_TOKENS

_VENDOR_HEADERS = frozenset({"kernel_operator.h", "kernel_tiling.h", "kernel_basic_intf.h"})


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
        """Find the file that an include names.

        It is beside the includer, or else is the nearest file whose path ends with that
        name.
        """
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
        best = max(nearness.values(), default=0)
        nearest = [path for path in nearness if nearness[path] == best]
        return nearest[0] if len(nearest) == 1 else None

    def roots(self) -> list[str]:
        """The files that no other file includes, and one file of each remaining cycle of includes.

        Files with an entry come first.
        """
        outlines = self._outlines
        included = set().union(*(each.includes for each in outlines.values()))
        roots, covered = [], set[str]()
        for path in sorted(outlines, key=lambda path: (path in included, path)):
            if path not in covered:
                roots.append(path)
                self._add_included(path, covered)
        return sorted(roots, key=lambda path: not outlines[path].has_entry)

    def needed_by(self, root: str) -> list[str]:
        """The root, the files that it may include, and those whose presence they test."""
        included = {root}
        self._add_included(root, included)
        return sorted(included.union(*(self._outlines[path].probes for path in included)))

    def _add_included(self, path: str, found: set[str]) -> None:
        waiting = [path]
        while waiting:
            fresh = self._outlines[waiting.pop()].includes - found
            found |= fresh
            waiting += fresh

    @cached_property
    def _outlines(self) -> dict[str, Outline]:
        """The outline of each file, with the paths of files in place of the names of headers."""

        def resolved(path: str, names: set[str]) -> set[str]:
            return {found for name in names if (found := self.resolve(path, name))}

        written = {path: outline(text) for path, text in self.texts.items()}
        return {
            path: Outline(
                resolved(path, each.includes), resolved(path, each.probes), each.has_entry
            )
            for path, each in written.items()
        }


def _installed(path: str) -> str:
    """The path after the build, which puts the files of op_kernel directly in the
    operator's folder.
    """
    return path.replace("/op_kernel/", "/")


def _cached_size(lexed: Lexed) -> int:
    return min(lexed.size, MAX_UNIT_TOKENS)


def _shared_folders(folder: str, path: str) -> int:
    return posixpath.commonprefix([folder + "/", path]).count("/")
