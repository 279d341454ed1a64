"""`tilewright.inspect`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from cost_model.chips import Chip
from cost_model.errors import InputError
from tilewright.cases import Case
from tilewright.host import build_host
from tilewright.inspection.disk import read_operator
from tilewright.inspection.inspector import Inspector
from tilewright.inspection.reply import Inspection
from tilewright.linter import Given


def inspect_path(
    chip: Chip, path: Path, cases: Sequence[Case], values: Mapping[str, Given], *, run_host: bool
) -> Inspection:
    folder, files, _ = read_operator(path)
    if run_host:
        cases = build_host(folder, chip).run(cases)
    for index, case in enumerate(cases):
        if case.host is None:
            raise InputError(f"cases.{index}.host", "is missing; give it, or add --run-host")
    return Inspector(chip, files, values, folder=folder.as_posix()).inspect(cases)
