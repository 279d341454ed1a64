"""A matmul tiling under the names of the vendor's TCubeTiling, and the rules that bind those."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of
from cost_model.errors import InputError
from cost_model.isa import FRACTAL_ROWS
from cost_model.schema import Count, Model, Offset, Whole, omitted
from cost_model.tiling import CoreOrder, Setting, Tiling
from cost_model.workloads import ACCUMULATOR_BYTES, Matmul, padded_k
from tilewright.linter.tilings.issue import Issue

_Buffers = Annotated[int, Field(ge=1, le=2), Whole]
_UNREAD = "Accepted, so that a dump can be pasted, and not read."

NAMES = {
    "cores": ("usedCoreNum",),
    "single_core": ("singleCoreM", "singleCoreN", "singleCoreK"),
    "base": ("baseM", "baseN", "baseK"),
    "step_k": ("stepKa", "stepKb"),
    "l1_depth": ("depthA1", "depthB1"),
}
"""The fields that each key of a Tiling stands for."""


class CubeTiling(Model):
    """TCubeTiling as the vendor spells it. The last three keys are the kernel's own."""

    usedCoreNum: Setting
    M: Count | None = omitted("Default: the workload's m. Less, if the kernel loops over parts.")
    N: Count | None = omitted("Default: the workload's n. Less, if the kernel loops over parts.")
    Ka: Count | None = omitted("The workload's k.")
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
    isBias: bool | None = omitted("Must agree with the workload's `bias`.")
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
    l2_slices: Setting | None = omitted("Slices of m that are each finished before the next.")
    core_order: CoreOrder | None = omitted("The order in which cores read data that they share.")
    l2_bypass: bool | None = omitted("Read the inputs with the L2 hint disabled.")

    def plain(self) -> Tiling:
        keys = {key: [getattr(self, name) for name in names] for key, names in NAMES.items()}
        shared = self.model_dump(include=set(Tiling.model_fields))
        return Tiling.model_validate(keys | shared | {"cores": self.usedCoreNum})

    def part_of(self, matmul: Matmul) -> Matmul:
        """What one call multiplies. A kernel may loop over several, with a smaller M or N."""
        return matmul.model_copy(update={"m": self.M or matmul.m, "n": self.N or matmul.n})

    def following(self, tiling: Tiling) -> dict[str, Any]:
        """The keys that were written, changed to say what `tiling` says."""
        written = self.model_dump(exclude_unset=True, exclude=set(Tiling.model_fields))
        for key, value in tiling.model_dump(mode="json").items():
            values = value if isinstance(value, list) else [value]
            written |= dict(zip(NAMES.get(key, (key,)), values, strict=True))
        if tiling.l1_depth != self.plain().l1_depth or tiling.step_k != self.plain().step_k:
            written |= {name: 1 for name in ("stepM", "stepN") if name in written}
        return written


def _kind(tiling: Any) -> str:
    keys = tiling if isinstance(tiling, Mapping) else getattr(tiling, "model_fields_set", ())
    is_vendor = any(name in keys for names in NAMES.values() for name in names)
    return "TCubeTiling" if is_vendor else "Tiling"


AnyTiling = Annotated[
    Annotated[Tiling, Tag("Tiling")] | Annotated[CubeTiling, Tag("TCubeTiling")],
    Discriminator(_kind),
]


_Broken = tuple[str, str, dict[str, int]]
"""The field at fault, why, and the change that meets the rule."""


def cube_issues(chip: Chip, matmul: Matmul, cube: CubeTiling) -> Iterator[Issue]:
    """What the Matmul API asks beyond the chip's physical limits."""
    _check_agreement(matmul, cube)
    written, matmul = cube.model_dump(exclude_unset=True), cube.part_of(matmul)
    broken = (
        *_sizes(matmul, cube),
        *_cores(chip, matmul, cube),
        *_depths(cube),
        *_mdl(matmul, cube),
    )
    for name, message, change in broken:
        mended = written | change if change else None
        yield Issue("matmul-constraint", "error", ("tiling", name), message, mended=mended)
    yield from _double_buffers(chip, matmul, cube)


def _check_agreement(matmul: Matmul, cube: CubeTiling) -> None:
    for name, size in (("M", matmul.m), ("N", matmul.n), ("Ka", matmul.k), ("Kb", matmul.k)):
        given = getattr(cube, name) or size
        if given > size or (given < size and name in ("Ka", "Kb")):
            problem = f"is {given}, but the workload says {size}; leave it out"
            raise InputError(f"tiling.{name}", f"{problem} or make them agree")
    if cube.isBias not in (None, matmul.bias):
        raise InputError("tiling.isBias", "differs from the workload's `bias`; make them agree")


def _sizes(matmul: Matmul, cube: CubeTiling) -> Iterator[_Broken]:
    for name, size in zip(NAMES["single_core"], (matmul.m, matmul.n, matmul.k), strict=True):
        if getattr(cube, name) > size:
            yield name, f"{name} is {getattr(cube, name)}, more than all {size}", {name: size}
    c0 = block_elements(matmul.dtype)
    for name, size, step in (("N", matmul.n, FRACTAL_ROWS), ("K", matmul.k, c0)):
        if matmul.b_layout == "nz" and size % step:
            yield f"singleCore{name}", f"{name} is {size}, but NZ needs a multiple of {step}", {}


def _cores(chip: Chip, matmul: Matmul, cube: CubeTiling) -> Iterator[_Broken]:
    m, n = cube.singleCoreM, cube.singleCoreN
    height = math.ceil(matmul.m / (cube.l2_slices or 1))
    rows, columns = math.ceil(height / m), math.ceil(matmul.n / n)
    items = rows * columns
    if cube.usedCoreNum in (items, items * matmul.batch):
        return
    change = {"usedCoreNum": items}
    if columns > chip.cube_cores:
        change = {"singleCoreN": math.ceil(matmul.n / chip.cube_cores)}
    elif items > chip.cube_cores:
        change = {"singleCoreM": math.ceil(height / (chip.cube_cores // columns))}
    product = f"ceil({height} / {m}) x ceil({matmul.n} / {n}) = {rows} x {columns} = {items}"
    yield "usedCoreNum", f"usedCoreNum is {cube.usedCoreNum}, but the work makes {product}", change


def _depths(cube: CubeTiling) -> Iterator[_Broken]:
    for depth, outer, inner in (("depthA1", "stepM", "stepKa"), ("depthB1", "stepN", "stepKb")):
        given, steps = getattr(cube, depth), (getattr(cube, outer), getattr(cube, inner))
        one = steps[0] * steps[1]
        # A depth that is no multiple of its step breaks a physical limit, which is reported.
        if given not in (one, 2 * one) and given % steps[1] == 0:
            product = f"{outer} x {inner} = {steps[0]} x {steps[1]}"
            message = f"{depth} is {given}, but {product} allows only {one} or {2 * one}"
            yield depth, message, {depth: 2 * one if given > one else one}


def _mdl(matmul: Matmul, cube: CubeTiling) -> Iterator[_Broken]:
    loads = []
    for outer, inner in (("stepM", "stepKa"), ("stepN", "stepKb")):
        chunk = cube.baseK * getattr(cube, inner)
        loads.append(math.ceil(matmul.k / chunk))
        if loads[-1] > 1 and getattr(cube, outer) > 1:
            part = f"baseK x {inner} = {chunk} holds only part of K = {matmul.k}"
            message = f"{outer} is {getattr(cube, outer)}, but {part}; the MDL template needs 1"
            yield outer, message, {outer: 1}
    if max(loads) % min(loads):
        counts = f"A takes {loads[0]} loads along K and B takes {loads[1]}"
        step = min(cube.stepKa, cube.stepKb)
        change = {"stepKa": step, "stepKb": step}
        yield "stepKa", f"{counts}, but the MDL template needs one to divide the other", change


def _double_buffers(chip: Chip, matmul: Matmul, cube: CubeTiling) -> Iterator[Issue]:
    """The kernel doubles L0A and L0B only when both flags are 2, so one alone is a warning."""
    size, arch = size_of(matmul.dtype), chip.arch
    both, k = cube.dbL0A == cube.dbL0B == 2, padded_k(matmul, cube.baseK)
    for memory, sizes, limit, binds in (
        ("L0A", (cube.baseM, k, size), arch.l0a_bytes, both),
        ("L0B", (cube.baseN, k, size), arch.l0b_bytes, both),
        ("L0C", (cube.baseM, cube.baseN, ACCUMULATOR_BYTES), arch.l0c_bytes, True),
    ):
        flag, block = f"db{memory}", sizes[0] * sizes[1] * sizes[2]
        if getattr(cube, flag) == 2 and block <= limit < 2 * block:
            yield Issue(
                "buffer-overflow",
                "error" if binds else "warning",
                ("tiling", flag),
                f"two base blocks take 2 x {' x '.join(map(str, sizes))} = {2 * block} B, "
                f"more than the {limit} B of {memory} on {chip.title}",
                mended=cube.model_dump(exclude_unset=True) | {flag: 1},
            )
