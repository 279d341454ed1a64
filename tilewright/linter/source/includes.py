"""Gather source files and their local includes from disk, for the command line."""

from __future__ import annotations

import glob
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from tilewright.linter.findings import SourceFile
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
    paths = list(paths)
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
            headers = _headers(path, source.text if source else "", include_dirs)
            waiting += ((header, True) for header in headers)
        if is_include:
            included.add(key)
    return list(filter(None, (*found.values(), *map(read, build_files(paths)))))


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _headers(includer: Path, text: str, include_dirs: Sequence[Path]) -> Iterator[Path]:
    for name in _INCLUDE.findall(text.replace("\r", "\n")):
        places = _places(includer, name.replace("\\", "/"), include_dirs)
        if header := next(filter(os.path.isfile, places), None):
            yield header


def _places(includer: Path, name: str, include_dirs: Sequence[Path]) -> Iterator[Path]:
    if not name.endswith(_INCLUDED_SUFFIXES) or Path(name).is_absolute():
        return
    yield from (
        Path(os.path.normpath(folder / name)) for folder in (includer.parent, *include_dirs)
    )
    for levels in range(_FOLDERS_UP + 1):
        for folder in _INCLUDE_FOLDERS:
            yield Path(os.path.normpath(includer.parent / ("../" * levels) / folder / name))
    yield from _beside_when_installed(includer, name)


def _beside_when_installed(includer: Path, name: str) -> Iterator[Path]:
    """The build installs every op_kernel folder side by side, under the name of its operator."""
    first, *rest = [part for part in name.split("/") if part not in ("", ".", "..")] or [""]
    for levels in range(1, _FOLDERS_UP + 2) if name.startswith("../") and rest else ():
        above = Path(os.path.normpath(includer.parent / ("../" * levels)))
        inside = Path(first, "op_kernel", *rest)
        yield above / inside
        if (above / "CMakeLists.txt").is_file():
            yield from sorted(above.glob(f"*/{glob.escape(str(inside))}"))
