"""Search a folder for what lint should check, or should report as unchecked."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cost_model.errors import InputError
from tilewright.cache_folders import is_cache
from tilewright.linter.operators import is_ranges_file
from tilewright.linter.reading import read_bytes
from tilewright.linter.source.includes import SOURCE_SUFFIXES
from tilewright.linter.tilings.names import TILING_SUFFIXES

_SKIPPED_FOLDERS = ("node_modules", "__pycache__", "site-packages")
_ASCEND_C = re.compile(rb"__aicore__|AscendC|kernel_operator|DataCopy")
_ENTRY_OR_LAUNCH = re.compile(rb"(?m)^[^#\n]*(__global__|<<<)")
_MAX_SEARCHED_BYTES = 64 * 2**20


def is_source(path: Path) -> bool:
    return path.suffix.lower() in SOURCE_SUFFIXES


def search_folder(root: Path) -> list[Path]:
    """Find tiling and ranges files, all source if some of it is Ascend C, and unreadable entries
    that may hide such files.
    """
    closed: list[Path] = []
    files = list(_walk(root, closed))
    tilings = [file for file in files if file.name.lower().endswith(TILING_SUFFIXES)]
    ranges = [file for file in files if is_ranges_file(file.name)]
    links = [file for file in files if is_lost_folder(file)]
    return tilings + ranges + kernel_sources(list(filter(is_source, files))) + closed + links


def is_lost_folder(path: Path) -> bool:
    """A broken link whose name could be that of a folder."""
    with suppress(OSError):
        return not path.suffix and path.is_symlink() and not path.exists()
    return False


def kernel_sources(sources: list[Path]) -> list[Path]:
    """Return all files if one is Ascend C, and otherwise those that cannot be read."""
    unreadable = []
    for file in sources:
        try:
            # Without its zero bytes, ASCII in UTF-16 matches too.
            if _ASCEND_C.search(read_bytes(file, _MAX_SEARCHED_BYTES).replace(b"\0", b"")):
                return sources
        except (InputError, OSError):
            unreadable.append(file)
    return unreadable


def beside_an_entry(sources: list[Path]) -> list[Path]:
    """Return the sources of each folder in which a file defines or launches a kernel.

    A file that cannot be read counts as such a file.
    """

    def has_entry(file: Path) -> bool:
        try:
            text = read_bytes(file, _MAX_SEARCHED_BYTES).replace(b"\0", b"")
        except (InputError, OSError):
            return True
        return bool(_ENTRY_OR_LAUNCH.search(text))

    folders = {file.parent for file in sources if has_entry(file)}
    return [file for file in sources if file.parent in folders]


def _walk(root: Path, closed: list[Path]) -> Iterator[Path]:
    """Visit each folder once, preferring its own name to that of a link. A link to a parent is a
    loop.

    Folders that cannot be listed are added to `closed`.
    """
    seen, tops = set(root.resolve().parents), deque([root])
    while tops:
        walk = os.walk(tops.popleft(), onerror=lambda error: closed.append(Path(error.filename)))
        for folder, folders, names in walk:
            if (real := Path(folder).resolve()) in seen or is_cache(folder, names):
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(n for n in folders if n[0] != "." and n not in _SKIPPED_FOLDERS)
            tops += filter(os.path.islink, (Path(folder, name) for name in folders))
            yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")
