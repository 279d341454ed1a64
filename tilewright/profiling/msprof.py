"""The kernels in `op_summary*.csv`, `kernel_details.csv` and `msprof op` folders."""

from __future__ import annotations

import re
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cost_model.errors import InputError
from tilewright.inputs import TOTAL
from tilewright.profiling.columns import BLOCK, DURATION, NAME, Column, ProfileTable, Reading

_KERNEL_FILES = ("op_summary", "kernel_details", "opbasicinfo")
_PER_CORE_FILES = ("pipeutilization", "memory", "l2cache")
_PIPES = {"mac": "cube", "vec": "vector"}
_PIPE_COLUMN = re.compile(r"(aic|aiv|)(mac|cube|vec|scalar|mte[123]|fixpipe)(?:exe)?(time|ratio)")
_YES = ("yes", "y", "true", "1")


class KernelSignature(NamedTuple):
    """What a row says about its work, as written. Kernels with one signature are of one kind."""

    op: str
    unit: str = ""
    input_shapes: str = ""
    input_dtypes: str = ""
    input_formats: str = ""
    output_shapes: str = ""
    output_dtypes: str = ""
    output_formats: str = ""
    hf32: bool = False
    """The cube rounded float32 inputs to HF32. msprof's title for this is `HF32 Eligible`."""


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


class ProfiledKernel(NamedTuple):
    name: str
    time_us: float | None
    signature: KernelSignature
    cores: int | None
    pipes_us: dict[str, float]
    clock_mhz: int | None = None
    figures: CoreFigures | None = None
    mix_cores: int | None = None
    """For a mixed kernel, the number of cores of the kind that `cores` does not count."""

    def cores_of_kind(self, *, cube: bool) -> int | None:
        """`cores` counts the main kind: vector cores for MIX_AIV, and cube cores for MIX_AIC."""
        main_is_cube = not re.search("aiv|vector", self.signature.unit, re.IGNORECASE)
        return self.mix_cores if self.mix_cores and cube != main_is_cube else self.cores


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
            str(path), "contains no op_summary*.csv, kernel_details.csv or OpBasicInfo.csv"
        )
    return found


def _is_named(path: Path, prefixes: tuple[str, ...]) -> bool:
    return path.suffix.lower() == ".csv" and path.name.lower().startswith(prefixes)


def _per_core_files(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [path for name in _PER_CORE_FILES for path in paths if _is_named(path, (name,))]


def read_kernels(path: Path, reading: Reading | None = None) -> Iterator[ProfiledKernel]:
    """One kernel per row, in constant memory. What is not a kernel is mentioned in the notes."""
    reading = reading or Reading()
    for file in profile_files(path):
        with reading.open(file) as table:
            if not table.column(*DURATION):
                yield from _from_per_core_file(file, reading)
            elif table.column("currentfreq", "ratedfreq"):
                figures = _core_figures(_per_core_files(file.parent), reading)
                yield from _with_figures(_kernels(table), figures)
            else:
                yield from _kernels(table)


def main_kernel(path: Path) -> ProfiledKernel:
    """Take the kernel with the longest total time, and return its launch with the median time."""
    launches: dict[str, list[ProfiledKernel]] = {}
    for kernel in read_kernels(path):
        if kernel.time_us:
            launches.setdefault(kernel.name, []).append(kernel)
    if not launches:
        raise InputError(str(path), "lists no kernel with a time")
    longest = max(launches.values(), key=lambda own: sum(each.time_us or 0 for each in own))
    return sorted(longest, key=lambda each: each.time_us or 0)[(len(longest) - 1) // 2]


def _kernels(table: ProfileTable) -> Iterator[ProfiledKernel]:
    name_column, time_column = table.column(*NAME), table.column(*DURATION)
    cores_column, clock_column = table.column("blockdim", "blocknum"), table.column("currentfreq")
    mix_column = table.column("mixblockdim", "mixblocknum")
    hf32_column = table.column("hf32eligible")
    described = [table.column(*keys) for keys in _SIGNATURE_COLUMNS]
    pipes, skipped = _pipe_columns(table), 0
    for row in table:
        name, (op, *rest) = table.text(row, name_column), [table.text(row, c) for c in described]
        if _is_remark(row, name, op, table.text(row, time_column)):
            skipped += 1
            continue
        table.check_text(name)
        time_us = table.number(row, time_column)
        hf32 = table.text(row, hf32_column).lower() in _YES
        if clock_column:  # `msprof op` writes the kind of core where the others write the operator.
            op = ""
        yield ProfiledKernel(
            name,
            time_us,
            KernelSignature._make((op or _op_in(name), *rest, hf32)),
            table.count(row, cores_column),
            _busy_us(table, row, pipes, time_us or 0.0),
            table.count(row, clock_column),
            mix_cores=table.count(row, mix_column),
        )
    if skipped:
        table.note(f"skipped {skipped} row(s) of totals or remarks.")
    last = max(table.columns.values())
    if not table.has_line_end and last in (time_column, *described, *(c for _, c, _ in pipes)):
        table.note(f"line {table.line} has no line end; check that its {last.title!r} is complete.")


def _is_remark(row: list[str], name: str, op: str, time: str) -> bool:
    """A line that a person added: a total, a comment, units, or a lone cell."""
    if name and op:
        return False
    cells = [cell for cell in map(str.strip, row) if cell]
    numbers = sum(cell[0].isdigit() for cell in cells)
    no_kernel = not (name or op) and (len(cells) <= len(row) / 2 or not numbers)
    is_comment = cells[0].startswith("#") and not (name and time[:1].isdigit())
    return len(cells) == 1 or no_kernel or is_comment or bool(TOTAL.fullmatch(cells[0]))


def _op_in(name: str) -> str:
    """The operator, for files without a type column. An aclnn kernel's name ends in it."""
    return name.rpartition("_")[2] if name.startswith("aclnn") else re.sub(r"_?\d+$", "", name)


def _pipe_columns(table: ProfileTable) -> list[tuple[str, Column, bool]]:
    """Each pipe's column, and whether it holds a share of the time instead of a time."""
    found = []
    for key, column in table.columns.items():
        if match := _PIPE_COLUMN.fullmatch(key):
            is_share = match[3] == "ratio"
            if not (is_share and table.column(key.removesuffix("ratio") + "time")):
                found.append((_PIPES.get(match[2], match[2]), column, is_share))
    return found


def _busy_us(
    table: ProfileTable, row: list[str], pipes: list[tuple[str, Column, bool]], time_us: float
) -> dict[str, float]:
    """Return the busy time of each pipe.

    If cube and vector cores both have a pipe, the larger time is used.
    """
    busy: dict[str, float] = {}
    for pipe, column, is_share in pipes:
        if value := table.number(row, column):
            busy[pipe] = max(value * time_us if is_share else value, busy.get(pipe, 0.0))
    return busy


def _with_figures(
    kernels: Iterator[ProfiledKernel], figures: CoreFigures
) -> Iterator[ProfiledKernel]:
    for kernel in kernels:
        yield kernel._replace(pipes_us=figures.pipes_us, figures=figures)


def _from_per_core_file(path: Path, reading: Reading) -> Iterator[ProfiledKernel]:
    """A per-core file describes the kernel that is named in the file beside it."""
    figures = _core_figures(list(dict.fromkeys([path, *_per_core_files(path.parent)])), reading)
    for beside in sorted(path.parent.iterdir()):
        if _is_named(beside, ("opbasicinfo",)):
            with reading.open(beside) as table:
                yield from _with_figures(_kernels(table), figures)
            return
    reading.notes.append(
        f"There is no OpBasicInfo.csv in the folder of {path.name}, so the time is that of the "
        "slowest core."
    )
    name, time_us = path.resolve().parent.name, max(figures.core_times_us, default=None)
    yield ProfiledKernel(
        name, time_us, KernelSignature(name), None, figures.pipes_us, figures=figures
    )


def _core_figures(paths: list[Path], reading: Reading) -> CoreFigures:
    """Each figure is taken from the first file that has it."""
    values: dict[str, list[float]] = {}
    for path in paths:
        with reading.open(path) as table:
            if table.column(*BLOCK):
                values = _per_core_values(table) | values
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


def _per_core_values(table: ProfileTable) -> dict[str, list[float]]:
    columns = {
        "hit": ("aicreadhitrate", "aivreadhitrate"),
        "read": ("readmainmemorydataskb",),
        "write": ("writemainmemorydataskb",),
        "time": ("aictime", "aivtime"),
    }
    pipes = _pipe_columns(table)
    values: dict[str, list[float]] = {}
    for row in table:
        time = "".join(table.text(row, table.column(key)) for key in columns["time"])
        if _is_remark(row, table.text(row, table.column(*BLOCK)), "", time):
            continue
        own = {}
        for name, keys in columns.items():
            given = (table.number(row, table.column(key)) for key in keys)
            if stated := [value for value in given if value is not None]:
                own[name] = max(stated)
        if "time" not in own:
            continue
        core = "cube" if table.number(row, table.column("aictime")) else "vector"
        for pipe, busy_us in _busy_us(table, row, pipes, own["time"]).items():
            own[f"{pipe} of {core}"] = busy_us
        for name, value in own.items():
            values.setdefault(name, []).append(value)
    return values
