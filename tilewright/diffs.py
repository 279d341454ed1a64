"""Diffs that `patch` applies to the bytes of the files, whatever their encoding is."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from tilewright.files import check_output

_CONTEXT_LINES = 3


def diff_of(files: Mapping[str, tuple[bytes, bytes]]) -> tuple[str, str]:
    """Return the text of a diff for `patch -p1`, and the encoding in which to save it.

    `files` has the old and the new contents of each file.
    """
    data = b"".join(file_diff(f"a/{path}", f"b/{path}", *files[path]) for path in sorted(files))
    encoding = "utf-8" if _is_utf8(data) else "latin-1"  # Latin-1 keeps every byte as it is.
    return data.decode(encoding), encoding


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def file_diff(old_name: str, new_name: str, old: bytes, new: bytes) -> bytes:
    """Return the diff of one file.

    It has fewer lines of context, if that avoids comments that are not UTF-8.
    """
    # After a name with a space, `patch` needs a tab to see where the name ends.
    names = [os.fsencode(name) + b"\t" * (" " in name) for name in (old_name, new_name)]
    for context in range(_CONTEXT_LINES, -1, -1):
        if _is_utf8(diff := _unified(names, old, new, context)):
            return diff
    return _unified(names, old, new, _CONTEXT_LINES)


def _unified(names: list[bytes], old: bytes, new: bytes, context: int) -> bytes:
    before, after = (re.findall(rb"[^\n]*\n|[^\n]+", data) for data in (old, new))
    lines = difflib.diff_bytes(difflib.unified_diff, before, after, names[0], names[1], n=context)
    ending = b"\n\\ No newline at end of file\n"
    return b"".join(line if line.endswith(b"\n") else line + ending for line in lines)


def check_diff_output(path: Path, *, force: bool) -> None:
    check_output(path, "a diff from `optimize`", lambda old: old.startswith(b"--- a/"), force=force)
