"""A matmul tiling under the vendor's names: TCubeTiling, and the moves out of L1 and L0C."""

from __future__ import annotations

from typing import Any

from pydantic import Field

from cost_model.chips import Chip
from cost_model.copies.descriptors import apis
from cost_model.dtypes import size_of
from cost_model.numeric import ceil_div, round_up
from cost_model.plan import KernelPlan
from cost_model.schema import Model, omitted
from cost_model.tiling import Candidates
from cost_model.workloads.layout import FRACTAL_ROWS, block_elements
from cost_model.workloads.matmul.lowering import M, N, Side, sides, stays_in_l1
from cost_model.workloads.matmul.operator import Matmul

_QUANT_MODES = {
    ("float32", "float16"): "F322F16",
    ("float32", "bfloat16"): "F322BF16",
    ("int32", "float16"): "DEQF16",
    ("int32", "int8"): "REQ8",
}
_FLOAT_ONE_BITS = 0x3F800000


class CubeCall(Model):
    """The parameters for one full base block. They are checked against limits, not traced."""

    operand: str
    api: str
    dtype: str
    src: str
    dst: str
    params: dict[str, Any]
    issues: int = Field(description="Calls per base block, each one row of fractals further on.")


class CubeSetup(Model):
    tiling: dict[str, int] = Field(description="TCubeTiling, for one batch and one L2 slice.")
    load_data: tuple[CubeCall, ...]
    fixpipe: CubeCall | None = omitted("Absent where the chip has no Fixpipe.")


def cube_setup(matmul: Matmul, chip: Chip, candidates: Candidates, plan: KernelPlan) -> CubeSetup:
    a, b = sides(matmul, candidates)
    return CubeSetup(
        tiling=cube_tiling(matmul, candidates, plan),
        load_data=tuple(_load_data(matmul, chip, side, candidates.base[2]) for side in (a, b)),
        fixpipe=_fixpipe(matmul, a, b) if chip.has("fixpipe") else None,
    )


def cube_tiling(matmul: Matmul, candidates: Candidates, plan: KernelPlan) -> dict[str, int]:
    """M is that of one L2 slice. Where work items outnumber the cores, it describes one item."""
    nest = plan.nest
    a, b = sides(matmul, candidates)
    down, across = nest.slice_tiles, nest.counts[N]
    if down * across > nest.cores:
        down = across = 1
    sets = {buffer.memory: buffer.sets for buffer in plan.buffers}
    a_stays, _ = stays_in_l1(matmul, candidates)
    fields = {
        "usedCoreNum": down * across,
        "M": min(down * a.item, nest.view[M]),
        "N": min(across * b.item, nest.view[N]),
        "Ka": matmul.k,
        "Kb": matmul.k,
        "singleCoreM": a.item,
        "singleCoreN": b.item,
        "singleCoreK": matmul.k,
        "baseM": a.base,
        "baseN": b.base,
        "baseK": candidates.base[2],
        "depthA1": min(a.depth, 2 * a.step),
        "depthB1": min(b.depth, 2 * b.step),
        "stepM": 1,
        "stepN": 1,
        "stepKa": a.step,
        "stepKb": b.step,
        "isBias": matmul.bias,
        "iterateOrder": a_stays and b.blocks > 1,
        "dbL0A": sets["l0a"],
        "dbL0B": sets["l0b"],
        "dbL0C": sets["l0c"],
    }
    return {name: int(value) for name, value in fields.items()}


def _load_data(matmul: Matmul, chip: Chip, side: Side, base_k: int) -> CubeCall:
    """L1 holds the operand as GM does, in NZ. L0 wants k innermost, so others are transposed."""
    dtype, c0, turned = matmul.dtype, block_elements(matmul.dtype), not side.k_is_inner
    loaded_rows = (
        min(side.base, side.item) if side.k_is_inner else min(side.step * base_k, matmul.k)
    )
    group_fractals = ceil_div(loaded_rows, FRACTAL_ROWS)
    rows, columns = (base_k, side.base) if turned else (side.base, base_k)
    down, across = ceil_div(rows, FRACTAL_ROWS), ceil_div(columns, c0)
    params: dict[str, Any]
    if chip.arch.id == "3510":
        api, issues = apis.LOAD_2D_V2, 1
        params = {
            "mStartPosition": 0,
            "kStartPosition": 0,
            "mStep": round_up(down, 2) if turned and size_of(dtype) == 1 else down,
            "kStep": across,
            "srcStride": group_fractals,
            "dstStride": side.base // FRACTAL_ROWS,
            "ifTranspose": turned,
        }
    elif turned and size_of(dtype) != 2:
        return _transposing_load(matmul, side, base_k, group_fractals)
    else:
        # L0A holds k's fractals side by side, and L0B n's.
        along_columns = (side.name == "a") != turned
        api, issues = apis.LOAD_2D, down if along_columns else across
        params = {
            "startIndex": 0,
            "repeatTimes": across if along_columns else down,
            "srcStride": group_fractals if along_columns else 1,
            "dstGap": 0,
            "ifTranspose": turned,
        }
    return _to_l0(matmul, side, api, params, issues)


def _transposing_load(matmul: Matmul, side: Side, base_k: int, group_fractals: int) -> CubeCall:
    """Types of 1 and 4 bytes turn in squares of two fractals."""
    square = max(FRACTAL_ROWS, block_elements(matmul.dtype))
    along_k, along_side = ceil_div(base_k, square), ceil_div(side.base, square)
    squares_per_group = ceil_div(group_fractals * FRACTAL_ROWS, square)
    is_a, is_bytes = side.name == "a", size_of(matmul.dtype) == 1
    repeats = along_k if is_a else along_side
    adjacent = is_a != is_bytes
    params = {
        "startIndex": 0,
        "repeatTimes": repeats,
        "srcStride": 1 if is_a else squares_per_group,
        "dstGap": int(adjacent),
        "dstFracGap": 0 if adjacent else repeats - 1,
    }
    return _to_l0(matmul, side, apis.LOAD_TRANSPOSE, params, along_side if is_a else along_k)


def _to_l0(matmul: Matmul, side: Side, api: str, params: dict[str, Any], issues: int) -> CubeCall:
    return CubeCall(
        operand=side.name,
        api=api,
        dtype=matmul.dtype,
        src="l1",
        dst=f"l0{side.name}",
        params=params,
        issues=issues,
    )


def _fixpipe(matmul: Matmul, a: Side, b: Side) -> CubeCall:
    source = "int32" if matmul.dtype == "int8" else "float32"
    rows = min(a.base, a.item)
    params: dict[str, Any] = {
        "nSize": min(b.base, b.item),
        "mSize": rows,
        "srcStride": round_up(rows, FRACTAL_ROWS),
        "dstStride": matmul.n,
        "reluEn": False,
        "quantPre": _QUANT_MODES.get((source, matmul.result_dtype()), "NoQuant"),
    }
    if source == "int32" and params["quantPre"] != "NoQuant":
        params["deqScalar"] = _FLOAT_ONE_BITS
    return CubeCall(
        operand="c",
        api=apis.FIXPIPE,
        dtype=matmul.result_dtype(),
        src="l0c",
        dst="gm",
        params=params,
        issues=1,
    )
