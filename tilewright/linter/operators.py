"""Recognise an operator's folder and its ranges file by their names."""

from __future__ import annotations

import os
from pathlib import Path, PurePosixPath

from tilewright.conventions import OPERATOR_FOLDERS

RANGES_NAMES = ("tilewright-ranges.yaml", "tilewright-ranges.yml", "tilewright-ranges.json")

_BESIDE_THE_CODE = ("tests", "test", "examples")
_TEST_FOLDERS = ("ut", "st", "tests", "test")


def is_ranges_file(path: str) -> bool:
    return PurePosixPath(path.replace("\\", "/")).name.lower() in RANGES_NAMES


def ranges_files(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.iterdir()) if is_ranges_file(file.name)]


def operator_above(folder: Path) -> Path | None:
    """Return the operator whose `op_host` or `op_kernel` contains this folder, spelled as in the
    folder's path.
    """
    real = Path(os.path.normpath(folder.absolute()))
    for levels, part in enumerate((real, *real.parents), 1):
        if part.name in OPERATOR_FOLDERS and _is_operator(part.parent):
            return Path(os.path.normpath(folder / ("../" * levels)))
    return None


def folders_of_tests(operator: Path) -> list[Path]:
    """Where an operator keeps its tests and examples, which call it with no case."""
    return [(operator / name).resolve() for name in _BESIDE_THE_CODE]


def _is_operator(folder: Path) -> bool:
    """Unit tests and shared headers may also lie in folders with these two names."""
    if folder.name in _TEST_FOLDERS:
        return False
    return (folder / "op_kernel").is_dir() and any((folder / "op_host").rglob("*.c*"))
