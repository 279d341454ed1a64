"""Write a generated project, or check the place for a table's header."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from cost_model.errors import InputError
from tilewright.files import check_output, check_writable, write_files

if TYPE_CHECKING:
    from tilewright.emitter.request import KernelProject

_TABLE_START = re.compile(rb"(\xef\xbb\xbf)?//.* Written by `tilewright table`")


def check_header_output(path: Path, *, force: bool) -> None:
    check_output(path, "a header from `tilewright table`", _TABLE_START.match, force=force)


def check_project_output(folder: Path) -> None:
    """Check the output folder, as far as that is possible before the project's files are known."""
    check_writable(folder / "CMakeLists.txt")


def save_project(project: KernelProject, folder: Path, *, force: bool) -> list[Path]:
    """Write the project.

    Users edit these files, so without `force` nothing is written if any file differs.
    """
    files = {folder / file.path: file.text.encode() for file in project.files}
    for path, data in files.items():
        check_writable(path)
        if not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(str(path), f"would be outside {folder}")
        if not force and path.exists() and not (path.is_file() and path.read_bytes() == data):
            raise InputError(
                str(path), "exists with different content; give another --out, or add --force"
            )
    write_files(files)
    return list(files)
