"""A folder of results, one file for each key. Any fault in it only makes a result be missing.

A file holds a checksum, and then compressed JSON. The checksum covers the key, so a file that is
damaged, or that was stored for anything else, is not used. Nothing in a file is ever run.
"""

from __future__ import annotations

import hashlib
import os
import re
import stat
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError

from tilewright import cache_folders
from tilewright.limits import CACHE_KEEP_DAYS, MAX_LINT_CACHE_BYTES, MAX_LINT_RESULT_BYTES
from tilewright.tasks.keys import key_of, program_key

Stored = TypeVar("Stored", bound=BaseModel)

_OUR_FILE = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{12}\.tmp)?")
_CHECKSUM_BYTES = 32
_BLOCK_BYTES = 4096
"""The least room that a file takes on disk."""


class ResultCache:
    def __init__(self, chosen: Path | None = None) -> None:
        """`chosen` replaces the default folder. Nothing is created until a result is stored."""
        self.folder = cache_folders.results_folder(chosen)
        self._program = program_key()
        self._is_created = self._has_missed = False

    def find(self, key: object, kind: type[Stored]) -> Stored | None:
        """There is no result for the key None."""
        result = None if key is None else self._read(key, kind)
        self._has_missed |= result is None
        return result

    def _read(self, key: object, kind: type[Stored]) -> Stored | None:
        path = self._path(key, kind)
        try:
            status = path.lstat()
            if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_LINT_RESULT_BYTES:
                return None
            data = path.read_bytes()
            checksum, packed = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
            if checksum != _checksum(path, packed):
                return None
            text = zlib.decompressobj().decompress(packed, MAX_LINT_RESULT_BYTES)
            result = kind.model_validate_json(text)
        except (OSError, ValueError, zlib.error):
            return None
        with suppress(OSError):
            os.utime(path)
        return result

    def store(self, key: object, result: BaseModel) -> None:
        """Other processes see the whole file or none of it."""
        path = self._path(key, type(result))
        draft = path.with_name(f"{path.name}.{os.urandom(6).hex()}.tmp")
        with suppress(OSError, PydanticSerializationError):
            text = result.model_dump_json().encode()
            if len(text) > MAX_LINT_RESULT_BYTES or self.folder.is_symlink():
                return
            if not self._is_created:
                cache_folders.create(self.folder)
                self._is_created = True
            packed = zlib.compress(text, 1)
            try:
                with draft.open("xb") as file:
                    file.write(_checksum(path, packed) + packed)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def prune(self) -> None:
        """Delete what is old, and then what was used least recently, to stay within the limit."""
        if not self._has_missed:  # Then nothing was added.
            return
        files: list[tuple[float, int, str]] = []
        with suppress(OSError):
            for entry in () if self.folder.is_symlink() else list(os.scandir(self.folder)):
                with suppress(OSError):
                    if _OUR_FILE.fullmatch(entry.name):
                        status = entry.stat(follow_symlinks=False)
                        files.append((status.st_mtime, status.st_size, entry.name))
        room_bytes, oldest = MAX_LINT_CACHE_BYTES, time.time() - CACHE_KEEP_DAYS * 86400
        for used, size_bytes, name in sorted(files, reverse=True):
            room_bytes -= max(size_bytes, _BLOCK_BYTES)
            if room_bytes < 0 or used < oldest:
                with suppress(OSError):
                    (self.folder / name).unlink()

    def _path(self, key: object, kind: type[BaseModel]) -> Path:
        return self.folder / key_of(self._program, kind.__name__, key)


def _checksum(path: Path, packed: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + packed).digest()
