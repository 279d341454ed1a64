"""Turn the bytes of a user's file into text."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from pathlib import Path

from cost_model.errors import InputError


def as_text(data: bytes) -> str:
    """Comments and names are often in GBK. All that is checked is ASCII, so no result changes."""
    return data.decode("utf-8-sig", errors="replace")


def text_of(data: bytes, path: Path) -> str:
    """As `as_text`, but a file that has no ASCII text to read is refused with its cause."""
    if b"\0" in data[:200]:
        raise InputError(str(path), "is UTF-16 or binary; save it as UTF-8")
    return as_text(data)


def read_input(path: Path, limit_bytes: int) -> bytes:
    """The contents of a file or a pipe. `-` is standard input."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
        data = file.read(limit_bytes + 1)
    if len(data) > limit_bytes:
        raise InputError(str(path), f"is larger than the limit of {limit_bytes} B; split it")
    return data
