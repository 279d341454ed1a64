"""The folder of built files. Each is named after a hash of everything that it was made from."""

from __future__ import annotations

import atexit
import hashlib
import os
import shutil
import stat
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tilewright import cache_folders
from tilewright.limits import CACHE_KEEP_DAYS


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str | None:
    """Return the hash of a file, or None if it does not exist.

    A build can depend on a missing file too.
    """
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None


def holds(path: Path, data: bytes) -> bool:
    with suppress(OSError):
        return path.is_file() and path.read_bytes() == data
    return False


def put(draft: Path, path: Path) -> None:
    """Rename a file into place, whatever is there."""
    for folder in path.parents:
        if folder.is_dir():
            break
        with suppress(OSError):
            folder.unlink()
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    draft.replace(path)


def _checksum(path: Path, name: str) -> bytes:
    """It is fast, because a precompiled header has about 100 MB."""
    if not path.is_file():
        raise FileNotFoundError
    total = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            total = zlib.crc32(block, total)
        return f"{name} {file.tell()} {total} {path.stat().st_mode & stat.S_IXUSR}".encode()


class Cache:
    def __init__(self, folder: Path | None = None) -> None:
        """If the folder cannot be written, a temporary one is used until the process ends."""
        try:
            self.folder = cache_folders.builds_folder(folder)
            cache_folders.create(self.folder)
            if not os.access(self.folder, os.W_OK):
                raise PermissionError
        except (OSError, RuntimeError):
            self.folder = Path(tempfile.mkdtemp(prefix="tilewright-"))
            atexit.register(shutil.rmtree, self.folder, ignore_errors=True)

    def find(self, name: str) -> Path | None:
        """A file that does not match its checksum counts as missing, so it is built again."""
        path, checksum = self.folder / name, self.folder / f"{name}.sum"
        with suppress(OSError):
            if holds(checksum, _checksum(path, name)):
                os.utime(path)
                os.utime(checksum)
                return path
        return None

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A folder to build in. Only `keep` makes a file visible to other processes."""
        with tempfile.TemporaryDirectory(prefix="draft-", dir=self.folder) as name:
            yield Path(name)

    def keep(self, draft: Path, name: str) -> Path:
        checksum = draft.with_name(f"{draft.name}.sum")
        checksum.write_bytes(_checksum(draft, name))
        put(checksum, self.folder / f"{name}.sum")
        put(draft, self.folder / name)
        return self.folder / name

    def read(self, name: str) -> str | None:
        path = self.find(name)
        return path.read_text(encoding="utf-8") if path else None

    def write(self, name: str, text: str) -> None:
        with self.draft() as folder:
            (folder / name).write_text(text, encoding="utf-8")
            self.keep(folder / name, name)

    def prune(self) -> None:
        oldest = time.time() - CACHE_KEEP_DAYS * 86400
        for path in self.folder.iterdir():
            with suppress(OSError):
                if path.stat().st_mtime < oldest:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
