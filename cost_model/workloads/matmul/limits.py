"""The rules of a matmul tiling. The sizes of the memories are checked for every operator alike.

A rule of the cube stops every use of a tiling. A rule of the vendor's Matmul API stops the
search and the generator, but not an estimate: a kernel that calls Mmad itself can break it
and still run. A workload that the API does not take stops only the generator, since no
tiling can fix that.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cost_model.chips import Chip
from cost_model.dtypes import block_elements
from cost_model.errors import InputError, TilingError
from cost_model.isa import FRACTAL_ROWS, fractal_granule
from cost_model.numeric import (
    Int,
    Truth,
    always,
    ceil_div,
    maximum,
    minimum,
    pick,
    remainder,
    round_up,
)
from cost_model.program import (
    Check,
    Purpose,
)
from cost_model.tiling import Candidates
from cost_model.workloads.matmul.definition import Product
from cost_model.workloads.matmul.hand_overs import has_direct_paths
from cost_model.workloads.matmul.sides import K, Side

_RULE = "matmul-constraint"
_API = Purpose.RECOMMEND | Purpose.GENERATE
_MAX_SIZE = 2**31 - 1


def require_vector_cores(matmul: Product, chip: Chip, *, is_split: bool) -> None:
    if chip.has("split_cores"):
        return
    reason = (
        f"vector cores that run at the same time as the cube cores, which {chip.title} does not "
        "have"
    )
    if matmul.has_vector_output() or matmul.converts_b():
        raise InputError("workload", f"its scales, b_dtype or epilogue need {reason}")
    if is_split:
        raise TilingError("tiling.single_core", f"a split k needs {reason}; use {matmul.k}", _RULE)


def matmul_checks(
    matmul: Product, chip: Chip, candidates: Candidates, sides: Sequence[Side]
) -> Iterator[Check]:
    (a, b), base_k, k = sides, candidates.base[2], candidates.tile[K]
    yield from _hand_over_checks(chip, candidates)
    yield from _split_checks(matmul, k)
    yield from _cube_checks(matmul, a, b, base_k)
    yield from _workload_checks(matmul)
    for entry, side in enumerate((a, b)):
        yield from _load_checks(k, side, base_k, entry, candidates.step_mn[entry])
    yield _steps_check(k, base_k, a.step, b.step)


def _hand_over_checks(chip: Chip, candidates: Candidates) -> Iterator[Check]:
    if candidates.handoff == "ub" and not has_direct_paths(chip):
        message = f"{chip.title} has no path from L0C to UB; use gm"
        yield Check(False, "api-unsupported", "handoff", lambda: message)
    elif candidates.handoff == "ub" and candidates.workspace_stages:
        message = "with handoff ub there is no workspace; leave it out, or set handoff to gm"
        yield Check(False, "api-unsupported", "workspace_stages", lambda: message)


def _split_checks(matmul: Product, part: Int) -> Iterator[Check]:
    if always(part == matmul.k):
        return
    step = fractal_granule(matmul.dtype) if matmul.b_layout == "nz" else 1
    yield Check(
        part % step == 0,
        _RULE,
        "single_core",
        lambda: f"k is {part}, which splits a fractal of B in NZ; use {round_up(part, step)}",
        entry=2,
    )
    message = f"the generator cannot split k yet; use {matmul.k} for k, or set split_k to false"
    yield Check(False, _RULE, "single_core", lambda: message, Purpose.GENERATE, 2)


def steps_agree(k: int, base_k: Int, step_a: Int, step_b: Int) -> Truth:
    """Whether the Matmul API accepts these two steps along k."""
    return _steps_check(k, base_k, step_a, step_b).ok


def _cube_checks(matmul: Product, a: Side, b: Side, base_k: Int) -> Iterator[Check]:
    def multiple(key: str, entry: int, name: str, value: Int, step: Int) -> Check:
        def message() -> str:
            return (
                f"{name} is {value}, which is not a multiple of {step}; use {round_up(value, step)}"
            )

        return Check(remainder(value, step) == 0, _RULE, key, message, entry=entry)

    c0 = block_elements(matmul.dtype)
    k_granule = c0 if a.k_is_inner and b.k_is_inner else FRACTAL_ROWS
    yield multiple("base", 0, "base m", a.base, FRACTAL_ROWS)
    yield multiple("base", 1, "base n", b.base, FRACTAL_ROWS)
    yield multiple("base", 2, "base k", base_k, k_granule)
    for entry, side in enumerate((a, b)):
        name = f"the depth of {side.name.upper()}"
        yield multiple("l1_depth", entry, name, side.depth, side.step)
    if matmul.b_layout == "nz":
        # If B is not transposed, n runs along its column groups, and no work item may split one.
        step = FRACTAL_ROWS if matmul.transpose_b else fractal_granule(matmul.dtype)
        yield multiple("single_core", 1, "n", b.item, pick(b.item == matmul.n, 1, step))


def _workload_checks(matmul: Product) -> Iterator[Check]:
    def check(ok: bool, name: str, need: str) -> Check:
        message = f"{name} is {getattr(matmul, name)}, but {need}"
        return Check(ok, _RULE, f"workload.{name}", lambda: message, Purpose.GENERATE)

    for name in "mnk":
        if getattr(matmul, name) > _MAX_SIZE:
            yield check(False, name, f"the Matmul API takes at most {_MAX_SIZE}")
    if matmul.b_layout == "nz":
        axes = "nk" if matmul.transpose_b else "kn"
        for name, granule in zip(axes, (FRACTAL_ROWS, block_elements(matmul.dtype)), strict=True):
            size = getattr(matmul, name)
            need = f"for a B in NZ the Matmul API needs a multiple of {granule}"
            yield check(size % granule == 0, name, f"{need}; pad it to {round_up(size, granule)}")


def _load_checks(k: Int, side: Side, base_k: Int, entry: int, width: int) -> Iterator[Check]:
    """One load of L1 is `side.step` base blocks along k, by `width` along m or n."""
    load = side.step * width

    def too_deep() -> str:
        return (
            f"the depth of {side.name.upper()} is {side.depth}, but the Matmul API holds "
            f"1 or 2 steps in L1; use {load} or {2 * load}"
        )

    def too_wide() -> str:
        return (
            f"step{'MN'[entry]} is {width}, but one load of {side.name.upper()} holds only "
            f"{side.step * base_k} of k = {k}; the MDL template needs 1"
        )

    # A depth that is not a multiple of its step is reported by a rule of the cube.
    fits = (side.depth == load) | (side.depth == 2 * load)
    fits = always(fits) or fits | (side.depth % side.step != 0)
    yield Check(fits, _RULE, "l1_depth", too_deep, _API, entry)
    if width > 1:
        yield Check(side.step * base_k >= k, _RULE, "step_mn", too_wide, _API, entry)


def _steps_check(k: Int, base_k: Int, step_a: Int, step_b: Int) -> Check:
    short, long = minimum(step_a, step_b), maximum(step_a, step_b)
    many, few = ceil_div(k, short * base_k), ceil_div(k, long * base_k)

    def message() -> str:
        need = "the Matmul API needs the larger to be a multiple of the smaller"
        if many % few:
            return f"the steps give {few} loads and {many} loads along k, but {need}"
        fix = f"use {long // short * short} instead of {long}"
        return f"the steps are {short} and {long}, but {need} unless it covers all of k; {fix}"

    # The vendor does not list the second rule, but the library's loop counts whole short steps.
    ok = (many % few == 0) & ((long % short == 0) | (few == 1))
    return Check(ok, _RULE, "step_k", message, _API)
