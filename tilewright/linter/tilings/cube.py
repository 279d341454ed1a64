"""A matmul tiling under the names of the vendor's TCubeTiling."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from cost_model.chips import Chip
from cost_model.errors import InputError, TilingError
from cost_model.isa import capacity_bytes
from cost_model.numeric import ceil_div
from cost_model.program import LoopNest, Program
from cost_model.schema import Count, Model, Offset, Whole, omitted
from cost_model.search import lower
from cost_model.tiling import CoreOrder, Setting, Tiling
from cost_model.workloads import M, Matmul, N
from tilewright.linter.tilings.issue import Issue

_RULE = "matmul-constraint"
_Buffers = Annotated[int, Field(ge=1, le=2), Whole]
_UNREAD = "This field is ignored. It is accepted so that you can paste a whole TCubeTiling."

NAMES = {
    "cores": ("usedCoreNum",),
    "single_core": ("singleCoreM", "singleCoreN", "singleCoreK"),
    "base": ("baseM", "baseN", "baseK"),
    "step_k": ("stepKa", "stepKb"),
    "l1_depth": ("depthA1", "depthB1"),
}
"""The fields of TCubeTiling for each key of a Tiling."""
CHECKED_NAMES = NAMES | {"step_mn": ("stepM", "stepN")}
"""The same for the `field` of a program's checks."""


class CubeTiling(Model):
    """TCubeTiling as the vendor spells it. The last three keys are the kernel's own."""

    usedCoreNum: Setting
    M: Count | None = omitted(
        "Default: the workload's m. It can be smaller if the kernel loops over parts of m."
    )
    N: Count | None = omitted(
        "Default: the workload's n. It can be smaller if the kernel loops over parts of n."
    )
    Ka: Count | None = omitted(
        "The workload's k. It can be one part of k if Kb and singleCoreK are that part too."
    )
    Kb: Count | None = omitted("The workload's k.")
    singleCoreM: Count
    singleCoreN: Count
    singleCoreK: Count
    baseM: Setting
    baseN: Setting
    baseK: Setting
    depthA1: Setting
    depthB1: Setting
    stepM: Setting = 1
    stepN: Setting = 1
    stepKa: Setting
    stepKb: Setting
    isBias: bool | None = omitted("It must agree with the workload's `bias`.")
    iterateOrder: Literal[0, 1] = 0
    dbL0A: _Buffers = 1
    dbL0B: _Buffers = 1
    dbL0C: _Buffers = 1
    transLength: Offset | None = omitted(_UNREAD)
    shareMode: Offset | None = omitted(_UNREAD)
    shareL1Size: Offset | None = omitted(_UNREAD)
    shareL0CSize: Offset | None = omitted(_UNREAD)
    shareUbSize: Offset | None = omitted(_UNREAD)
    batchM: Offset | None = omitted(_UNREAD)
    batchN: Offset | None = omitted(_UNREAD)
    singleBatchM: Offset | None = omitted(_UNREAD)
    singleBatchN: Offset | None = omitted(_UNREAD)
    l2_slices: Setting | None = omitted(
        "The number of slices of m. Each slice is finished before the next one starts."
    )
    core_order: CoreOrder | None = omitted("The order in which cores read data that they share.")
    l2_bypass: bool | None = omitted("Read the inputs with the L2 hint disabled.")

    def plain(self) -> Tiling:
        keys = {key: [getattr(self, name) for name in names] for key, names in NAMES.items()}
        shared = self.model_dump(include=set(Tiling.model_fields))
        return Tiling.model_validate(keys | shared | {"cores": self.usedCoreNum})

    def part_of(self, matmul: Matmul) -> Matmul:
        """What one call multiplies. A kernel may loop over several, with smaller sizes."""
        is_part_of_k = self.Ka == self.Kb == self.singleCoreK
        k = min(self.singleCoreK, matmul.k) if is_part_of_k else matmul.k
        return matmul.model_copy(update={"m": self.M or matmul.m, "n": self.N or matmul.n, "k": k})

    def following(self, tiling: Tiling) -> dict[str, Any]:
        """Return the keys that the user wrote, with their values changed to match `tiling`."""
        written = self.model_dump(exclude_unset=True, exclude=set(Tiling.model_fields))
        for key, value in tiling.model_dump(mode="json").items():
            values = value if isinstance(value, list) else [value]
            written |= dict(zip(NAMES.get(key, (key,)), values, strict=True))
        if tiling.l1_depth != self.plain().l1_depth or tiling.step_k != self.plain().step_k:
            written |= {name: 1 for name in CHECKED_NAMES["step_mn"] if name in written}
        return written


def _kind(tiling: Any) -> str:
    keys = tiling if isinstance(tiling, Mapping) else getattr(tiling, "model_fields_set", ())
    is_vendor = any(name in keys for names in NAMES.values() for name in names)
    return "TCubeTiling" if is_vendor else "Tiling"


AnyTiling = Annotated[
    Annotated[Tiling, Tag("Tiling")] | Annotated[CubeTiling, Tag("TCubeTiling")],
    Discriminator(_kind),
]


def cube_program(chip: Chip, matmul: Matmul, cube: CubeTiling) -> Program:
    """The program of one call of the Matmul API."""
    _check_agreement(matmul, cube)
    part = cube.part_of(matmul)
    if cube.singleCoreK < part.k:
        message = f"k is {cube.singleCoreK}, but a TCubeTiling must cover all of k; use {part.k}"
        raise TilingError("tiling.single_core", message, _RULE)
    candidates = part.resolve(chip, cube.plain())
    return lower(chip, part, replace(candidates, step_mn=(cube.stepM, cube.stepN)))


def cube_issues(chip: Chip, matmul: Matmul, cube: CubeTiling, program: Program) -> Iterator[Issue]:
    """Report the fields that differ from what the program computes.

    A tiling with our own key names cannot have these faults. Its work items are limited to the
    matrix and run in a loop, and L0 is double buffered if two blocks fit.
    """
    written = cube.model_dump(exclude_unset=True)
    for name, size in zip(NAMES["single_core"], program.nest.view[M:], strict=True):
        if written[name] > size:
            message = f"{name} is {written[name]}, which is more than the whole axis of {size}"
            yield Issue(
                _RULE, "error", ("tiling", name), message, corrected_keys=written | {name: size}
            )
    yield from _cores(chip, matmul, cube, program.nest)
    yield from _double_buffers(chip, cube, program)


def _check_agreement(matmul: Matmul, cube: CubeTiling) -> None:
    k = cube.part_of(matmul).k
    for name, size in (("M", matmul.m), ("N", matmul.n), ("Ka", k), ("Kb", k)):
        given = getattr(cube, name) or size
        if given > size or (given < size and name in ("Ka", "Kb")):
            problem = f"is {given}, but the workload has {size}; leave it out"
            raise InputError(f"tiling.{name}", f"{problem} or make them agree")
    if cube.isBias not in (None, matmul.bias):
        raise InputError("tiling.isBias", "differs from the workload's `bias`; make them agree")


def _cores(chip: Chip, matmul: Matmul, cube: CubeTiling, nest: LoopNest) -> Iterator[Issue]:
    rows, columns = nest.slice_tiles, nest.counts[N]
    items = rows * columns
    if cube.usedCoreNum in (items, items * matmul.batch):
        return
    height, width = ceil_div(nest.view[M], cube.l2_slices or 1), nest.view[N]
    change = {"usedCoreNum": items}
    if columns > chip.cube_cores:
        change = {"singleCoreN": ceil_div(width, chip.cube_cores)}
    elif items > chip.cube_cores:
        change = {"singleCoreM": ceil_div(height, chip.cube_cores // columns)}
    grid = f"ceil({height} / {cube.singleCoreM}) x ceil({width} / {cube.singleCoreN})"
    work = f"{grid} = {rows} x {columns} = {items}"
    message = f"usedCoreNum is {cube.usedCoreNum}, but the number of work items is {work}"
    corrected_keys = cube.model_dump(exclude_unset=True) | change
    yield Issue(_RULE, "error", ("tiling", "usedCoreNum"), message, corrected_keys=corrected_keys)


def _double_buffers(chip: Chip, cube: CubeTiling, program: Program) -> Iterator[Issue]:
    """The kernel doubles L0A and L0B only when both flags are 2, so one alone is a warning."""
    for buffer in (each for each in program.buffers if each.memory.startswith("l0")):
        memory, block = buffer.memory.upper(), buffer.size_bytes
        flag, limit = f"db{memory}", capacity_bytes(chip, buffer.memory)
        if getattr(cube, flag) > buffer.sets and block <= limit:
            yield Issue(
                "buffer-overflow",
                "error" if memory == "L0C" or cube.dbL0A == cube.dbL0B else "warning",
                ("tiling", flag),
                f"two base blocks take 2 x {block} = {2 * block} B, "
                f"more than the {limit} B of {memory} on {chip.title}",
                corrected_keys=cube.model_dump(exclude_unset=True) | {flag: 1},
            )
