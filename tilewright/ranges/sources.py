"""The source files of an operator that lint checks."""

from __future__ import annotations

from pathlib import Path

from tilewright.inspection.disk import read_operator
from tilewright.linter.findings import SourceFile
from tilewright.ranges.file import RangesFile


def operator_sources(folder: Path, ranges: SourceFile | None) -> list[SourceFile]:
    """An include folder that is missing is reported by the build, with its line."""
    names = RangesFile(ranges).keys.build.include_dirs if ranges else ()
    include_dirs = [folder / name for name in names if (folder / name).is_dir()]
    return read_operator(folder, include_dirs).files
