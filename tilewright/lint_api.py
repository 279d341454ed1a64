"""`tilewright.lint`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cost_model import Chip, InputError
from cost_model.answers import (
    TilingLike,
    WorkloadLike,
    short_errors,
)
from tilewright.inputs import ChipLike, Paths, SourceFile, file_errors, read_chip, read_paths
from tilewright.limits import MAX_FINDINGS
from tilewright.linter import (
    Batch,
    Config,
    CubeTiling,
    Given,
    LintReport,
    LintRequest,
    check_batch,
    find_batches,
    is_tiling_file,
    lint_on_chip,
    merged,
    plan_batch,
    with_own_chip,
)
from tilewright.ranges import operator_search
from tilewright.tasks import SERIAL


@short_errors()
@file_errors()
def lint(
    chip: ChipLike | None = None,
    *,
    workload: WorkloadLike | None = None,
    tiling: TilingLike | CubeTiling | None = None,
    files: Sequence[SourceFile | Mapping[str, str]] | None = None,
    paths: Paths | None = None,
    values: Mapping[str, Given] | None = None,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    min_saving_percent: float | None = None,
    profiles: Iterable[ChipLike] = (),
    run_host: bool = False,
) -> LintReport:
    """Find code that will not run, gives wrong data or is slow. There are three ways to call it:

        lint("910b2", workload=add, tiling={"tile": [1, 256], "cores": 48})
        lint("910b2", files=[{"path": "add.cpp", "text": source}], values={"rows": "1..4096"})
        lint("910b2", paths=["kernels/", "add.tiling.json"])

    Only `paths` reads the disk. It applies `tilewright.toml` and its baseline, as the command does.
    `profiles` are the chip profiles that entries of tiling files may name. `run_host` compiles
    and runs the host code of each operator in `paths`, to check the shapes of its ranges file.
    """
    if isinstance(profiles, str | Chip) or not isinstance(profiles, Iterable):
        raise InputError("profiles", "expected a list of chip profiles")
    known = tuple(map(read_chip, profiles))
    card = None if chip is None else read_chip(chip, known)
    settings = {"values": values, "select": select, "ignore": ignore}
    if not isinstance(run_host, bool):
        raise InputError("run_host", "expected True or False")
    if run_host and paths is None:
        raise InputError("run_host", "needs `paths`, because only files on disk are compiled")
    if paths is not None:
        if any(subject is not None for subject in (workload, tiling, files)):
            raise InputError("paths", "cannot be combined with `files`, `workload` or `tiling`")
        flags = Config.model_validate(_given(**settings, min_saving=min_saving_percent))
        return _lint_paths(read_paths(paths), card, flags, known, run_host)
    subject = _given(chip=card and card.name, workload=workload, tiling=tiling, files=files)
    request = LintRequest.model_validate(
        subject | _given(**settings, min_saving_percent=min_saving_percent)
    )
    known = with_own_chip(card, known)
    return (
        _lint_texts(card, request, known) if request.files else lint_on_chip(card, request, known)
    )


def _given(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def _lint_paths(
    paths: list[Path], chip: Chip | None, flags: Config, profiles: tuple[Chip, ...], run_host: bool
) -> LintReport:
    def check(batch: Batch) -> LintReport:
        if batch.operator:
            from tilewright.ranges import OperatorLinter

            return OperatorLinter(run_host, profiles, chip)(batch)
        return plan_batch(batch, profiles, chip).run(SERIAL)

    if not paths:
        raise InputError("paths", "is empty; name a file or a folder")
    batches = find_batches(paths, flags, None, operator_search(run_host))
    return merged([check_batch(batch, check).report for batch in batches])


def _lint_texts(chip: Chip | None, request: LintRequest, profiles: tuple[Chip, ...]) -> LintReport:
    """Lint files from a request.

    Tiling files are parsed one at a time, because each takes many times its size in memory.
    """
    sources = tuple(file for file in request.files if not is_tiling_file(file.path))
    tilings = [(file,) for file in request.files if is_tiling_file(file.path)]
    reports, findings = [], 0
    for files in (sources, *tilings):
        reports.append(lint_on_chip(chip, request.model_copy(update={"files": files}), profiles))
        findings += len(reports[-1].findings)
        if findings > MAX_FINDINGS:
            raise InputError(
                "files",
                f"have at least {findings} findings, and a reply lists at most {MAX_FINDINGS}; "
                "send fewer or smaller files",
            )
    return merged(reports)
