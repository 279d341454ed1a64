"""Write the microbenchmarks as projects to build, and collect their profiles as runs."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cost_model import Tiling, estimate
from cost_model.answers import best_tiling
from cost_model.calibration import Measured, Run, case_of, most_informative
from cost_model.chips import Chip, shipped_name
from cost_model.errors import InputError
from cost_model.schema import Model, Version1
from cost_model.workloads import Workload
from tilewright.emitter import generate_project
from tilewright.files import DRAFT_PATTERN, check_writable, write_files
from tilewright.hardware.runs_file import add_runs, check_runs_output
from tilewright.hardware.suite import BY_SIZE, FAMILIES, Benchmark
from tilewright.inputs import as_text, describe
from tilewright.profiling import main_kernel

MANIFEST = "suite.json"
QUICK_RUNS = 48
_RESULTS = "results"
_SCRIPT = Path(__file__).with_name("run.sh")


class SuiteEntry(Model):
    id: str
    figure: str
    workload: Workload
    tiling: Tiling
    predicted_us: float

    def run(self, chip: str, measured: Measured, **extra: Any) -> Run:
        described = {"id": self.id, "workload": self.workload, "tiling": self.tiling}
        return Run.model_validate({"chip": chip, "measured": measured, **described, **extra})


class Suite(Model):
    version: Version1 = 1
    chip: str
    benchmarks: tuple[SuiteEntry, ...]
    left_out: tuple[str, ...] = ()


class Collected(Model):
    path: str
    runs: int
    missing: dict[str, str]
    """For each benchmark without a run, why."""


def plan_suite(
    chip: Chip,
    families: Sequence[str],
    *,
    quick: bool,
    track: Callable[[list[Any]], Iterable[Any]] = iter,
) -> Suite:
    """Choose the benchmarks.

    A quick suite has the rows of the capability table, and those that help calibration most.
    """
    if unknown := [family for family in families if family not in FAMILIES]:
        raise InputError("--only", f"{unknown[0]!r} is unknown; choose from {', '.join(FAMILIES)}")
    named = [
        (f"{family}-{number:03}", benchmark)
        for family in dict.fromkeys(families or FAMILIES)
        for number, benchmark in enumerate(FAMILIES[family](chip))
    ]
    entries: dict[tuple[str, Tiling], SuiteEntry] = {}
    left_out = []
    for name, benchmark in track(named):
        try:
            entry = _entry(chip, name, benchmark)
        except InputError as error:
            left_out.append(f"{name}: {error.message}")
            continue
        key = entry.workload.model_dump_json(), entry.tiling
        if key not in entries or entry.figure:
            entries[key] = entry
    kept = _quick(chip, list(entries.values())) if quick and entries else entries.values()
    return Suite(chip=shipped_name(chip), benchmarks=tuple(kept), left_out=tuple(left_out))


def _entry(chip: Chip, name: str, benchmark: Benchmark) -> SuiteEntry:
    workload, fixed, figure = benchmark
    tiling = best_tiling(chip, workload, workload.generated_tiling(fixed))
    predicted_us = estimate(chip, workload, tiling).time_us
    return SuiteEntry(
        id=name, figure=figure, workload=workload, tiling=tiling, predicted_us=predicted_us
    )


def _quick(chip: Chip, entries: list[SuiteEntry]) -> list[SuiteEntry]:
    cases = [case_of(e.run(chip.name, Measured(time_us=e.predicted_us)), chip) for e in entries]
    figures = [index for index, entry in enumerate(entries) if entry.figure not in ("", BY_SIZE)]
    return [entries[index] for index in most_informative(chip, cases, QUICK_RUNS, given=figures)]


def check_unused(folder: Path, *, force: bool = False) -> None:
    """Refuse a folder that is in use.

    Results belong to the tilings that were measured, so another suite must not be written next to
    them.
    """
    check_writable(folder / MANIFEST)
    hint = "add --collect to read its profiles, or " * (folder / MANIFEST).exists()
    if (folder / _RESULTS).exists():
        raise InputError(str(folder), f"is not empty, and has results; {hint}name a new folder")
    in_use = any(not (path.is_dir() or path.match(DRAFT_PATTERN)) for path in folder.rglob("*"))
    if in_use and not force:
        advice = "name a new folder, or add --force to replace files that have the suite's names"
        raise InputError(str(folder), f"is not empty; {advice}")


def write_suite(chip: Chip, suite: Suite, folder: Path) -> None:
    files = {
        folder / "cases" / entry.id / file.path: file.text.encode()
        for entry in suite.benchmarks
        for file in generate_project(chip, entry.workload, entry.tiling).files
    }
    files[folder / MANIFEST] = suite.model_dump_json(indent=1).encode()
    files[folder / _SCRIPT.name] = _SCRIPT.read_bytes()
    write_files(files, executable=[folder / _SCRIPT.name])


def collect_runs(folder: Path, *, force: bool = False) -> Collected:
    """Adds to `runs.jsonl` every benchmark that the script marked as done."""
    path = folder / "runs.jsonl"
    check_runs_output(path, force=force)
    try:
        suite = Suite.model_validate_json(as_text((folder / MANIFEST).read_bytes()))
    except ValidationError as error:
        raise InputError(str(folder / MANIFEST), describe(error)) from None
    runs, missing = [], {}
    groups: dict[str, str] = {}
    for entry in suite.benchmarks:
        group = groups.setdefault(entry.workload.model_dump_json(), entry.id)
        try:
            runs.append(_run(folder, suite.chip, entry, group))
        except InputError as error:
            missing[entry.id] = error.message
    if not runs:
        first = next(iter(missing.items()), ("the suite", "is empty"))
        script = shlex.quote(str(folder / _SCRIPT.name))
        raise InputError(str(folder), f"has no results ({': '.join(first)}); run {script} first")
    add_runs(path, runs, force=force)
    return Collected(path=str(path), runs=len(runs), missing=missing)


def _run(folder: Path, chip: str, entry: SuiteEntry, group: str) -> Run:
    results = Path(_RESULTS, entry.id)
    if not (folder / results / "done").exists():
        failed = (folder / results / "log").exists()
        raise InputError(entry.id, f"it failed; see {results / 'log'}" if failed else "not run")
    lines = (folder / results / "done").read_text(errors="replace").splitlines()
    stated = {key: value.strip() for key, _, value in (line.partition("=") for line in lines)}
    kernel = main_kernel(folder / results / "profile")
    figures = {f"{pipe}_us": round(busy_us, 3) for pipe, busy_us in kernel.pipes_us.items()}
    if kernel.figures and kernel.figures.l2_hit_rate is not None:
        figures["l2_hit_rate"] = round(kernel.figures.l2_hit_rate, 4)
    return entry.run(
        chip,
        Measured.model_validate({"time_us": kernel.time_us, **figures}),
        group=group,
        clock_mhz=kernel.clock_mhz,
        cann_version=stated.get("cann") or None,
        driver_version=stated.get("driver") or None,
        profile=(results / "profile").as_posix(),
    )
