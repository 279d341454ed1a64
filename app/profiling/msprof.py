"""The kernels in `op_summary*.csv`, `kernel_details.csv` and `msprof op` folders."""

from __future__ import annotations

import re
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from app.profiling.sheets import BLOCK, DURATION, NAME, Column, Sheet, open_sheet
from cost_model.errors import InputError

_KERNEL_FILES = ("op_summary", "kernel_details", "opbasicinfo")
_PER_CORE_FILES = ("pipeutilization", "memory", "l2cache")
_PIPES = {"mac": "cube", "vec": "vector"}
_PIPE_COLUMN = re.compile(r"(aic|aiv|)(mac|cube|vec|scalar|mte[123]|fixpipe)(?:exe)?(time|ratio)")
_SUMMARY_ROW = re.compile(r"(grand |sub)?(totals?|sum|average|合计|总计)\W*|#.*", re.IGNORECASE)


class Signature(NamedTuple):
    """What a row says about its work, as written. Kernels with one signature are of one kind."""

    op: str
    unit: str = ""
    input_shapes: str = ""
    input_dtypes: str = ""
    input_formats: str = ""
    output_shapes: str = ""
    output_dtypes: str = ""
    output_formats: str = ""


_SIGNATURE_COLUMNS = (
    ("optype", "type"),
    ("tasktype", "acceleratorcore"),
    *(
        (side + part,)
        for side in ("input", "output")
        for part in ("shapes", "datatypes", "formats")
    ),
)


class CoreFigures(NamedTuple):
    """From the per-core files of `msprof op`. All but the last are means over the cores listed."""

    pipes_us: dict[str, float]
    l2_hit_rate: float | None
    gm_bytes: float | None
    core_times_us: list[float]


class Kernel(NamedTuple):
    name: str
    time_us: float | None
    signature: Signature
    cores: int | None
    pipes_us: dict[str, float]
    clock_mhz: int | None = None
    figures: CoreFigures | None = None


def profile_files(path: Path) -> list[Path]:
    """The file itself, or those under a folder that list kernels."""
    if not path.is_dir():
        return [path]
    found = [each for each in sorted(path.rglob("*")) if _is_named(each, _KERNEL_FILES)]
    # PyTorch's profiler keeps msprof's list of the same kernels beside its own.
    doubled = {each.parent.parent for each in found if each.parent.name == "ASCEND_PROFILER_OUTPUT"}
    found = [
        each
        for each in found
        if not _is_named(each, ("op_summary",)) or doubled.isdisjoint(each.parents)
    ]
    found = found or _per_core_files(path)[:1]
    if not found:
        raise InputError(
            str(path), "holds no op_summary*.csv, kernel_details.csv or OpBasicInfo.csv"
        )
    return found


def _is_named(path: Path, prefixes: tuple[str, ...]) -> bool:
    return path.suffix.lower() == ".csv" and path.name.lower().startswith(prefixes)


def _per_core_files(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [path for name in _PER_CORE_FILES for path in paths if _is_named(path, (name,))]


def read_kernels(path: Path, notes: list[str] | None = None) -> Iterator[Kernel]:
    """One kernel per row, in constant memory. What is not a kernel is mentioned in `notes`."""
    notes = [] if notes is None else notes
    for file in profile_files(path):
        with open_sheet(file) as sheet:
            if not sheet.column(*DURATION):
                yield from _from_per_core_file(file, notes)
            elif sheet.column("currentfreq", "ratedfreq"):
                figures = _core_figures(_per_core_files(file.parent))
                yield from _with_figures(_kernels(sheet, notes), figures)
            else:
                yield from _kernels(sheet, notes)


def main_kernel(path: Path) -> Kernel:
    """Of the kernel that took longest in all, the launch with the median time."""
    launches: dict[str, list[Kernel]] = {}
    for kernel in read_kernels(path):
        if kernel.time_us:
            launches.setdefault(kernel.name, []).append(kernel)
    if not launches:
        raise InputError(str(path), "lists no kernel with a time")
    longest = max(launches.values(), key=lambda own: sum(each.time_us or 0 for each in own))
    return sorted(longest, key=lambda each: each.time_us or 0)[(len(longest) - 1) // 2]


def _kernels(sheet: Sheet, notes: list[str]) -> Iterator[Kernel]:
    name_column, time_column = sheet.column(*NAME), sheet.column(*DURATION)
    cores_column, clock_column = sheet.column("blockdim", "blocknum"), sheet.column("currentfreq")
    described = [sheet.column(*keys) for keys in _SIGNATURE_COLUMNS]
    pipes, skipped = _pipe_columns(sheet), 0
    for row in sheet:
        name, (op, *rest) = sheet.text(row, name_column), [sheet.text(row, c) for c in described]
        if _is_remark(row, name, op):
            skipped += 1
            continue
        time_us = sheet.number(row, time_column)
        if clock_column:  # `msprof op` writes the kind of core where the others write the operator.
            op = ""
        yield Kernel(
            name,
            time_us,
            Signature(op or _op_in(name), *rest),
            sheet.count(row, cores_column),
            _busy_us(sheet, row, pipes, time_us or 0.0),
            sheet.count(row, clock_column),
        )
    if skipped:
        notes.append(f"{sheet.path.name}: skipped {skipped} row(s) of totals or remarks.")


def _is_remark(row: list[str], name: str, op: str) -> bool:
    """A line that a person added: a total, a comment, units, or a lone cell."""
    if name and op:
        return False
    cells = [cell for cell in map(str.strip, row) if cell]
    numbers = sum(cell[0].isdigit() for cell in cells)
    no_kernel = not (name or op) and (len(cells) <= len(row) / 2 or not numbers)
    return len(cells) == 1 or no_kernel or bool(_SUMMARY_ROW.fullmatch(cells[0]))


def _op_in(name: str) -> str:
    """The operator, for files without a type column. An aclnn kernel's name ends in it."""
    return name.rpartition("_")[2] if name.startswith("aclnn") else re.sub(r"_?\d+$", "", name)


def _pipe_columns(sheet: Sheet) -> list[tuple[str, Column, bool]]:
    """Each pipe's column, and whether it holds a share of the time instead of a time."""
    found = []
    for key, column in sheet.columns.items():
        if match := _PIPE_COLUMN.fullmatch(key):
            is_share = match[3] == "ratio"
            if not (is_share and sheet.column(key.removesuffix("ratio") + "time")):
                found.append((_PIPES.get(match[2], match[2]), column, is_share))
    return found


def _busy_us(
    sheet: Sheet, row: list[str], pipes: list[tuple[str, Column, bool]], time_us: float
) -> dict[str, float]:
    """Where cube and vector cores both have a pipe, the busier counts."""
    busy: dict[str, float] = {}
    for pipe, column, is_share in pipes:
        if value := sheet.number(row, column):
            busy[pipe] = max(value * time_us if is_share else value, busy.get(pipe, 0.0))
    return busy


def _with_figures(kernels: Iterator[Kernel], figures: CoreFigures) -> Iterator[Kernel]:
    for kernel in kernels:
        yield kernel._replace(pipes_us=figures.pipes_us, figures=figures)


def _from_per_core_file(path: Path, notes: list[str]) -> Iterator[Kernel]:
    """A per-core file describes the kernel that is named in the file beside it."""
    figures = _core_figures(list(dict.fromkeys([path, *_per_core_files(path.parent)])))
    for beside in sorted(path.parent.iterdir()):
        if _is_named(beside, ("opbasicinfo",)):
            with open_sheet(beside) as sheet:
                yield from _with_figures(_kernels(sheet, notes), figures)
            return
    notes.append(f"No OpBasicInfo.csv is beside {path.name}; the time is the slowest core's.")
    name, time_us = path.resolve().parent.name, max(figures.core_times_us, default=None)
    yield Kernel(name, time_us, Signature(name), None, figures.pipes_us, figures=figures)


def _core_figures(paths: list[Path]) -> CoreFigures:
    """Each figure is taken from the first file that has it."""
    values: dict[str, list[float]] = {}
    for path in paths:
        with open_sheet(path) as sheet:
            if sheet.column(*BLOCK):
                values = _per_core_values(sheet) | values
    times = values.pop("time", [])
    means = {key: statistics.fmean(each) for key, each in values.items()}
    hit_percent, read_kib, written_kib = (means.pop(key, None) for key in ("hit", "read", "write"))
    pipes_us: dict[str, float] = {}
    for key, busy_us in sorted(means.items(), key=lambda entry: entry[1]):
        pipes_us[key.partition(" ")[0]] = busy_us
    return CoreFigures(
        pipes_us,
        None if hit_percent is None else hit_percent / 100,
        None if read_kib is None else (read_kib + (written_kib or 0)) * 1024,
        times,
    )


def _per_core_values(sheet: Sheet) -> dict[str, list[float]]:
    columns = {
        "hit": ("aicreadhitrate", "aivreadhitrate"),
        "read": ("readmainmemorydataskb",),
        "write": ("writemainmemorydataskb",),
        "time": ("aictime", "aivtime"),
    }
    pipes = _pipe_columns(sheet)
    values: dict[str, list[float]] = {}
    for row in sheet:
        if _is_remark(row, sheet.text(row, sheet.column(*BLOCK)), ""):
            continue
        own = {}
        for name, keys in columns.items():
            given = (sheet.number(row, sheet.column(key)) for key in keys)
            if stated := [value for value in given if value is not None]:
                own[name] = max(stated)
        if "time" not in own:
            continue
        core = "cube" if sheet.number(row, sheet.column("aictime")) else "vector"
        for pipe, busy_us in _busy_us(sheet, row, pipes, own["time"]).items():
            own[f"{pipe} of {core}"] = busy_us
        for name, value in own.items():
            values.setdefault(name, []).append(value)
    return values
