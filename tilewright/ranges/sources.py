"""The source files of an operator that lint checks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from tilewright.inputs import SourceFile
from tilewright.linter import OperatorSearch

_CASE_S, _CHARACTER_S = 0.05, 1e-6


def operator_search(run_host: bool) -> OperatorSearch:
    return OperatorSearch(_sources, run_host)


def _sources(folder: Path, ranges: SourceFile | None) -> list[SourceFile]:
    """Read the sources.

    A missing include folder is skipped here, because the build reports it with its line.
    """
    from tilewright.inspection import read_operator
    from tilewright.ranges.file import RangesFile

    names = RangesFile(ranges).keys.build.include_dirs if ranges else ()
    include_dirs = [folder / name for name in names if (folder / name).is_dir()]
    return read_operator(folder, include_dirs).files


def case_seconds(files: Sequence[SourceFile]) -> float:
    """A rough guess of the time that the evaluation of one case takes."""
    return _CASE_S + sum(len(file.text) for file in files) * _CHARACTER_S
