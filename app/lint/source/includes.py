"""Gather source files and their local includes from disk, for the command line."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from app.lint.findings import SourceFile
from app.lint.source.limits import MAX_FILE_CHARACTERS
from cost_model.errors import InputError

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".h", ".hpp", ".asc", ".cce")

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]{1,200})[">]', re.MULTILINE)
_INCLUDE_FOLDERS = ("", "include", "inc", "common", "utils", "op_kernel")
_FOLDERS_UP = 4


def read_sources(paths: Iterable[Path]) -> list[SourceFile]:
    """The files, and those that they include from their own folder or one a little above it."""
    waiting = list(paths)[::-1]
    found: dict[Path, SourceFile] = {}
    while waiting:
        path = waiting.pop()
        if (key := path.resolve()) not in found:
            found[key] = source = _read(path)
            for name in _INCLUDE.findall(source.text.replace("\r", "\n")):
                header = next(filter(Path.is_file, _places(path, name.replace("\\", "/"))), None)
                waiting[:0] = [header] if header else []
    return list(found.values())


def _read(path: Path) -> SourceFile:
    if (size := path.stat().st_size) > 4 * MAX_FILE_CHARACTERS:
        raise InputError(str(path), f"has {size} B; the limit is {MAX_FILE_CHARACTERS} characters")
    # Comments are often in GBK. Only the code matters, and that is ASCII.
    text = path.read_bytes().decode("utf-8-sig", errors="replace")
    if "\0" in text[:200]:
        raise InputError(str(path), "is UTF-16 or binary; save it as UTF-8")
    return SourceFile(path=path.as_posix(), text=text)


def _places(includer: Path, name: str) -> Iterator[Path]:
    if not name.endswith(SOURCE_SUFFIXES) or Path(name).is_absolute():
        return
    for levels in range(_FOLDERS_UP + 1):
        for folder in _INCLUDE_FOLDERS:
            yield Path(os.path.normpath(includer.parent / ("../" * levels) / folder / name))
