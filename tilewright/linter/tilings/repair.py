"""The nearest tiling that breaks no limit."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from operator import mul
from typing import Any

from cost_model.answers import best_tiling
from cost_model.dtypes import BLOCK_BYTES, size_of
from cost_model.errors import InputError
from cost_model.isa import FRACTAL_ROWS, fractal_granule
from cost_model.numeric import round_up
from cost_model.passes import cores_of
from cost_model.tiling import Tiling
from tilewright.linter.tilings.cases import TilingCase
from tilewright.linter.tilings.cube import CHECKED_NAMES
from tilewright.linter.tilings.issue import Issue

_MAX_STEPS = 40


def repair_all(cases: Sequence[TilingCase]) -> dict[str, Any] | None:
    """The keys of one tiling that is legal in every case, if small changes lead to one."""
    failing = [case for case in cases if case.broken]
    if not failing or any(case.written != cases[0].written for case in cases):
        return None
    corrected_keys = failing[0]
    # The largest shape usually needs the largest change, which also repairs the other shapes.
    for case in reversed(failing):
        if not (result := _repaired(replace(case, written=corrected_keys.written))):
            return None
        corrected_keys = result
    if len(cases) > 1 and any(
        replace(case, written=corrected_keys.written).broken for case in cases
    ):
        return None
    return corrected_keys.keys_for(corrected_keys.tiling)


def recommended_keys(case: TilingCase) -> dict[str, Any] | None:
    """Return the keys of the recommendation. This is the only repair that needs a search."""
    try:
        fixed = Tiling(l2_bypass=bool(case.tiling.l2_bypass) and case.chip.has("l2_hint"))
        keys = case.keys_for(best_tiling(case.chip, case.workload, fixed))
    except InputError:
        return None
    return None if not case.broken or case.rewritten(keys).broken else keys


def _repaired(case: TilingCase) -> TilingCase | None:
    for _ in range(_MAX_STEPS):
        if not case.broken:
            return case
        keys = case.broken[0].corrected_keys or _step(case)
        if keys is None:
            return None
        case = case.rewritten(keys)
    return None


def changed(tiling: Tiling, **change: Any) -> Tiling:
    """A key set to None is removed."""
    return Tiling.model_validate(tiling.model_dump() | change)


def _step(case: TilingCase) -> dict[str, Any] | None:
    issue = case.broken[0]
    if issue.key[0] != "tiling":
        return None
    tiling = changed(case.tiling, **_change(case, issue))
    for name in CHECKED_NAMES["step_mn"]:
        # A plain tiling loads one base block along m and n, so its depths need these at 1.
        is_at_fault = issue.key[-1] == name or tiling == case.tiling
        if is_at_fault and getattr(case.written, name, 1) > 1:
            return case.keys_for(case.tiling) | {name: 1}
    return None if tiling == case.tiling else case.keys_for(tiling)


def _change(case: TilingCase, issue: Issue) -> dict[str, Any]:
    tiling, key = case.tiling, issue.key[-1]
    if issue.rule == "too-many-cores":
        cores = min(tiling.cores or 1, cores_of(case.chip, on_cube=case.workload.on_cube()))
        return {
            "cores": cores,
            "reduce_splits": tiling.reduce_splits and min(tiling.reduce_splits, cores),
        }
    if issue.rule == "core-overlap":
        return {"cores": 1, "reduce_splits": None}
    if key in (
        "l2_bypass",
        "nz_c0_stride",
        "transpose",
        "pack_rows",
        "ub_offsets",
        "handoff",
        "workspace_stages",
    ):
        return {str(key): None}
    if key == "buffers":
        return {"buffers": (tiling.buffers or 2) - 1}
    if key in ("block_q", "block_kv"):
        return _smaller_blocks(tiling, str(key))
    if tiling.base:
        return _matmul_change(case, issue)
    if issue.rule not in ("buffer-overflow", "reserved-memory"):
        return {}
    return {"ub_offsets": None} if tiling.ub_offsets else _smaller_tile(case)


def _smaller_blocks(tiling: Tiling, key: str) -> dict[str, Any]:
    """Halve the side that breaks the limit. When it is only one fractal, halve the other side."""
    sides = ((name, getattr(tiling, name)) for name in (key, "block_q", "block_kv"))
    name, size = next((each for each in sides if each[1] > FRACTAL_ROWS), (key, FRACTAL_ROWS))
    return {name: round_up(size // 2, FRACTAL_ROWS)}


def _smaller_tile(case: TilingCase) -> dict[str, Any]:
    """Shorten the outermost axis that can be shortened, so that bursts stay long."""
    tile, clipped = list(case.tiling.tile or ()), case.resolved[0].tile
    axis = next((axis for axis, size in enumerate(clipped) if size > 1), None)
    if axis is None:
        return {"buffers": None}
    size = size_of(case.workload.dtype)
    grains = (
        (case.chip.arch.line_bytes // size, BLOCK_BYTES // size) if axis == len(tile) - 1 else ()
    )

    def cut(count: int) -> dict[str, Any]:
        return {"tile": [*tile[:axis], count, *tile[axis + 1 :]], "nz_c0_stride": None}

    def overflows(count: int) -> bool:
        trial = replace(case, written=changed(case.tiling, **cut(count)))
        return any(i.rule == "reserved-memory" or i.rule == "buffer-overflow" for i in trial.broken)

    most = bisect_left(range(1, int(clipped[axis])), True, key=overflows)
    return cut(next((most // grain * grain for grain in grains if most >= grain), max(most, 1)))


def _matmul_change(case: TilingCase, issue: Issue) -> dict[str, Any]:
    tiling, written = case.tiling, issue.key[-1]
    key = next((key for key, names in CHECKED_NAMES.items() if written in names), written)
    base, single_core = list(tiling.base or ()), tiling.single_core or ()
    if key == "single_core":
        m, n, _ = single_core
        return {"single_core": [m, round_up(n, FRACTAL_ROWS), case.workload.default_view()[-1]]}
    if issue.rule == "matmul-constraint" and key == "base":
        k_grain = fractal_granule(case.workload.dtype)
        return {"base": list(map(round_up, base, (FRACTAL_ROWS, FRACTAL_ROWS, k_grain)))}
    candidates = case.resolved[0]
    steps, depths = list(map(int, candidates.step_k)), list(map(int, candidates.l1_depth))
    if key == "step_k" or (key == "l1_depth" and max(depths) > 1):
        sets = [2 if depth > step else 1 for step, depth in zip(steps, depths, strict=True)]
        if key == "step_k":
            steps = [min(steps)] * 2
        elif depths == list(map(mul, steps, sets)) and issue.rule != "matmul-constraint":
            sets = sets if max(steps) > 1 else [1, 1]
            steps = [max(step // 2, 1) for step in steps]
        return {"step_k": steps, "l1_depth": list(map(mul, steps, sets))}
    largest = base.index(max(base))
    base[largest] = round_up(base[largest] // 2, FRACTAL_ROWS)
    return {"base": base}
