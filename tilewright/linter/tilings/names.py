"""Distinguish a tiling file from kernel source."""

import re

from tilewright.inputs import SourceFile
from tilewright.linter.operators import is_ranges_file
from tilewright.reader import is_build_file

TILING_SUFFIXES = (".tiling.json", ".tiling.yaml", ".tiling.yml")
"""The suffixes that a search of a folder finds."""
_TILING_START = re.compile(
    r"(?:\s|\ufeff|---|#[ #].*|//.*)*+(\{\s*)?"
    r"""["']?(?:version|\$schema|chips?|workload|tiling|entries)["']?\s*:(?!:)"""
)
_KERNEL_LINE = re.compile(r"^[^#\n:]*\b__(?:global|aicore)__\b", re.MULTILINE)


def is_json(path: str) -> bool:
    return path.lower().endswith(".json")


def is_tiling_file(path: str) -> bool:
    """Any other JSON or YAML file is read as a tiling file if the user names it directly."""
    is_data = path.lower().endswith((".json", ".yaml", ".yml"))
    return is_data and not (is_ranges_file(path) or is_build_file(path))


def holds_tilings(file: SourceFile) -> bool:
    """Whether the text is a tiling file.

    Pasted text may not match its file name, and then the text decides.
    """
    if _TILING_START.match(file.text):
        return True
    return is_tiling_file(file.path) and not _KERNEL_LINE.search(file.text)


def holds_json(file: SourceFile) -> bool:
    if is_tiling_file(file.path):
        return is_json(file.path)
    start = _TILING_START.match(file.text)
    return bool(start and start[1])
