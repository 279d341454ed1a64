"""Find the files on disk that say whether some sources are compiled with auto-sync."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from cost_model.errors import InputError
from tilewright.inputs import as_text
from tilewright.linter.reading import read_bytes
from tilewright.reader import CMAKE_FILE, MAX_FILE_CHARACTERS, MENTIONS_AUTO_SYNC, REPOSITORY_FILE

_FOLDERS_UP = 7
_NAMES = (CMAKE_FILE, f"op_host/{CMAKE_FILE}", f"scripts/kernel/binary_config/{REPOSITORY_FILE}")


def build_files(sources: Iterable[Path]) -> list[Path]:
    """In the folders of the sources and above them, up to the top of their repository."""
    folders = dict.fromkeys(source.parent for source in sources)
    above = dict.fromkeys(each for folder in folders for each in _upwards(folder))
    paths = {os.path.realpath(f / name): f / name for f in above for name in _NAMES}
    return list(filter(_mentions_auto_sync, paths.values()))


def _upwards(folder: Path) -> Iterator[Path]:
    for levels in range(_FOLDERS_UP + 1):
        yield (above := Path(os.path.normpath(folder / ("../" * levels))))
        if os.path.lexists(above / ".git"):
            return


def _mentions_auto_sync(path: Path) -> bool:
    """Search a file for auto-sync.

    Zero bytes are removed, so that a UTF-16 file is found, and then refused with a clear message.
    """
    try:
        data = read_bytes(path, 4 * MAX_FILE_CHARACTERS).replace(b"\0", b"")
        return bool(MENTIONS_AUTO_SYNC.search(as_text(data)))
    except (InputError, OSError):
        return False
