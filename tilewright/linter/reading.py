"""Read the files that lint checks. A file that cannot be read becomes a finding."""

from __future__ import annotations

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from cost_model.errors import InputError
from tilewright.inputs import SourceFile, text_of
from tilewright.limits import MAX_BODY_BYTES
from tilewright.linter.findings import Finding
from tilewright.linter.selection import UNREADABLE
from tilewright.linter.tilings.names import is_tiling_file
from tilewright.reader import MAX_FILE_CHARACTERS


@dataclass
class Reader:
    paths: dict[str, Path] = field(default_factory=dict)
    """Where each file is on disk, by its name in findings."""
    problems: list[Finding] = field(default_factory=list)

    def read(self, path: Path) -> SourceFile | None:
        try:
            file = read_file(path)
        except (InputError, OSError) as error:
            self.problems.append(file_finding(path, f"was not checked: {reason_of(error)}"))
            return None
        self.paths[file.path] = path
        return file


def read_file(path: Path) -> SourceFile:
    is_tiling = is_tiling_file(path.name)
    text = text_of(read_bytes(path, MAX_BODY_BYTES if is_tiling else 4 * MAX_FILE_CHARACTERS), path)
    if not is_tiling and len(text) > MAX_FILE_CHARACTERS:
        message = f"has {len(text)} characters; the limit is {MAX_FILE_CHARACTERS}"
        raise InputError(str(path), message)
    return SourceFile(path=_as_text(path.as_posix()), text=text)


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    """Read a regular file. This never waits for a pipe or a device."""
    if path.is_symlink() and not path.exists():
        raise InputError(str(path), f"is a broken link to {path.readlink()}")
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise InputError(str(path), "is a folder that cannot be listed")
    if not stat.S_ISREG(status.st_mode):
        raise InputError(str(path), "is a pipe, a socket or a device")
    if status.st_size > limit_bytes:
        raise InputError(str(path), f"has {status.st_size} B; the limit is {limit_bytes}")
    return path.read_bytes()


def file_finding(path: Path, message: str) -> Finding:
    """Make a finding about a whole file or folder."""
    return Finding(
        rule=UNREADABLE,
        severity="error",
        message=_as_text(message),
        path=_as_text(path.as_posix()),
        line=1,
        column=1,
    )


def reason_of(error: InputError | OSError) -> str:
    """Return the reason without the file's name.

    Our own reasons start with a verb, and the system's do not.
    """
    reason = error.message if isinstance(error, InputError) else error.strerror or str(error)
    return f"it {reason}" if reason[:1].islower() else reason


def _as_text(name: str) -> str:
    """Make a file name printable. Reports are UTF-8, but a file's name may not be."""
    return os.fsencode(name).decode(errors="backslashreplace")
