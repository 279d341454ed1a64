"""Gather source files and their local includes from disk, for the command line."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path

from tilewright.inputs import SourceFile
from tilewright.linter.reading import read_file
from tilewright.linter.source.build_files import build_files

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".h", ".hpp", ".asc", ".cce")

_INCLUDED_SUFFIXES = (*SOURCE_SUFFIXES, ".inc", ".inl", ".ipp", ".tpp")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]{1,200})[">]', re.MULTILINE)
_INCLUDE_FOLDERS = ("", "include", "inc", "common", "utils", "op_kernel")
_FOLDERS_UP = 4


def read_sources(
    paths: Iterable[Path],
    read: Callable[[Path], SourceFile | None] = read_file,
    include_dirs: Sequence[Path] = (),
) -> list[SourceFile]:
    """The files, and those that they include from their own folder or one a little above it.

    A file that links give several names is listed once, under the name that first includes it.
    The build files that say whether they are compiled with auto-sync come last.
    """
    found: dict[str, SourceFile | None] = {}
    paths, headers = list(paths), _Headers(include_dirs)
    included: set[str] = set()
    waiting = deque((path, False) for path in paths)
    names: dict[str, Path] = {}
    while waiting:
        path, is_include = waiting.popleft()
        key = os.path.realpath(path)
        is_renamed = is_include and key not in included and names.get(key) != _absolute(path)
        if key not in found or (found[key] and is_renamed):
            found[key] = source = read(path)
            names[key] = _absolute(path)
            waiting += ((each, True) for each in headers.of(path, source.text if source else ""))
        if is_include:
            included.add(key)
    return list(filter(None, (*found.values(), *map(read, build_files(paths)))))


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


class _Headers:
    """Most files of a folder name the same headers, so each search is made only once."""

    def __init__(self, include_dirs: Sequence[Path]) -> None:
        self._include_dirs = include_dirs
        self._find, self._near, self._below = cache(self._search), cache(_near), cache(_below)

    def of(self, includer: Path, text: str) -> Iterator[Path]:
        names = (name.replace("\\", "/") for name in _INCLUDE.findall(text.replace("\r", "\n")))
        return filter(None, map(partial(self._find, includer.parent), names))

    def _search(self, folder: Path, name: str) -> Path | None:
        if not name.endswith(_INCLUDED_SUFFIXES) or Path(name).is_absolute():
            return None
        folders = (folder, *self._include_dirs, *self._near(folder))
        places = (os.path.normpath(f"{each}/{name}") for each in folders)
        found = filter(os.path.isfile, chain(places, self._beside_when_installed(folder, name)))
        return next(map(Path, found), None)

    def _beside_when_installed(self, folder: Path, name: str) -> Iterator[str]:
        """The build installs every op_kernel folder side by side, under its operator's name."""
        first, *rest = [part for part in name.split("/") if part not in ("", ".", "..")] or [""]
        for levels in range(1, _FOLDERS_UP + 2) if name.startswith("../") and rest else ():
            above = Path(os.path.normpath(folder / ("../" * levels)))
            inside = "/".join((first, "op_kernel", *rest))
            yield from (f"{each}/{inside}" for each in self._below(above))


def _near(folder: Path) -> list[str]:
    ups = ("../" * levels for levels in range(_FOLDERS_UP + 1))
    return [f"{folder}/{up}{name}" for up in ups for name in _INCLUDE_FOLDERS]


def _below(folder: Path) -> list[Path]:
    """The folder and, if it is a part of the build, the folders in it."""
    return [folder, *(sorted(folder.glob("*")) if (folder / "CMakeLists.txt").is_file() else ())]
