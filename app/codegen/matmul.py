"""A matmul on the vendor's Matmul API: its TCubeTiling, and the work items of each core."""

from __future__ import annotations

from app.codegen.expr import Expr
from app.codegen.kernel import declare_tensors
from app.codegen.literals import c_type
from app.codegen.nest import AxisNames, Walk, Window
from app.codegen.operands import Operand
from app.codegen.source import Lines, Scope, dot
from cost_model.errors import InputError, TilingError
from cost_model.numeric import ceil_div, round_up
from cost_model.plan import KernelPlan
from cost_model.tiling import Candidates
from cost_model.workloads.layout import FRACTAL_ROWS, block_elements
from cost_model.workloads.matmul.cube_tiling import cube_tiling
from cost_model.workloads.matmul.operator import Matmul

_AXES = [
    AxisNames("BATCH", "ONE", "", "batch", ""),
    AxisNames("M", "SINGLE_M", "", "row", "rows"),
    AxisNames("N", "SINGLE_N", "", "col", "cols"),
    AxisNames("K", "SINGLE_K", "", "", ""),
]
_HOST_TYPES = {
    "float16": "FLOAT16",
    "bfloat16": "BF16",
    "float32": "FLOAT",
    "int8": "INT8",
    "int32": "INT32",
}
_MAX_PLAIN_PITCH = 65535
_MAX_SIDE = 2**31 - 1


def matmul_parts(
    matmul: Matmul, candidates: Candidates, plan: KernelPlan, operands: list[Operand]
) -> dict[str, object]:
    """What the matmul's template is filled with."""
    _check_shape(matmul)
    _check_api_rules(matmul, candidates)
    constants, variables = Scope(), Scope()
    walk = Walk(plan.nest, constants, variables, _AXES)
    work = variables.around(walk.units(lambda _, window: _work_item(matmul, operands, window)))
    tensors = {each.name: each for each in operands}
    tensors.setdefault("bias", tensors["c"]._replace(dtype=matmul.accumulator_dtype()))
    return {
        "matmul": matmul,
        "constants": constants.needed_by(["CORES M N K SINGLE_M SINGLE_N", *work]),
        "tensors": list(declare_tensors(operands, bypass=plan.l2_bypass)),
        "work": work,
        "c_types": {name: c_type(each.dtype) for name, each in tensors.items()},
        "host_types": {name: _HOST_TYPES[each.dtype] for name, each in tensors.items()},
        "fields": cube_tiling(matmul, candidates, plan),
        "staggered": plan.nest.staggered,
        "long_rows": max(tensors["a"].shape[-1], tensors["b"].shape[-1]) > _MAX_PLAIN_PITCH,
        "scales": _scales(matmul),
    }


def _scales(matmul: Matmul) -> bool:
    return matmul.dtype == "int8" and matmul.result_dtype() != "int32"


def _work_item(matmul: Matmul, operands: list[Operand], window: Window) -> Lines:
    batch, row, column, _ = window.starts
    _, rows, columns, _ = window.extents
    tensors = {each.name: each for each in operands}

    def at(name: str, *place: Expr | int) -> str:
        offset = dot(place, tensors[name].strides)
        return f"{name}Gm" if offset.equals(0) else f"{name}Gm[{offset}]"

    a = at("a", batch, 0, row) if matmul.transpose_a else at("a", batch, row, 0)
    place: tuple[Expr | int, ...] = (column, 0) if matmul.transpose_b else (0, column)
    if matmul.b_layout == "nz":
        place = (0, column, 0) if matmul.transpose_b else (column // tensors["b"].shape[-1], 0, 0)
    return [
        f"mm.SetSingleShape({rows}, {columns}, K);",
        f"mm.SetTensorA({a}, {str(matmul.transpose_a).lower()});",
        f"mm.SetTensorB({at('b', batch, *place)}, {str(matmul.transpose_b).lower()});",
        *([f"mm.SetBias({at('bias', column)});"] if matmul.bias else []),
        f"mm.IterateAll({at('c', batch, row, column)});",
    ]


def _check_shape(matmul: Matmul) -> None:
    """The Matmul API holds sizes in 32 bits, and takes only whole fractals in NZ."""
    for side in "mnk":
        if (size := getattr(matmul, side)) > _MAX_SIDE:
            raise InputError(
                f"workload.{side}", f"is {size}, but the Matmul API takes at most {_MAX_SIDE}"
            )
    if matmul.b_layout != "nz":
        return
    sides = "nk" if matmul.transpose_b else "kn"
    for side, granule in zip(sides, (FRACTAL_ROWS, block_elements(matmul.dtype)), strict=True):
        if (size := getattr(matmul, side)) % granule:
            raise InputError(
                f"workload.{side}",
                f"is {size}, but for a B in NZ the Matmul API needs a multiple of {granule}; "
                f"pad it to {round_up(size, granule)}",
            )


def _check_api_rules(matmul: Matmul, candidates: Candidates) -> None:
    """What the Matmul API asks beyond the chip's own limits."""

    def refuse(field: str, message: str) -> TilingError:
        return TilingError(f"tiling.{field}", message, "matmul-constraint")

    for step, depth in zip(candidates.step_k, candidates.l1_depth, strict=True):
        if depth > 2 * step:
            raise refuse(
                "l1_depth", f"is {depth}, but the Matmul API holds 1 or 2 steps; use {2 * step}"
            )
    loads = sorted(ceil_div(matmul.k, step * candidates.base[2]) for step in candidates.step_k)
    if loads[1] % loads[0]:
        raise refuse(
            "step_k",
            f"gives {loads} loads along k, but the Matmul API needs one to divide the other",
        )
    short, long = sorted(candidates.step_k)
    if long % short and loads[0] > 1:
        # Not in the vendor's list of rules, but its loop along k counts in whole short steps.
        raise refuse(
            "step_k",
            f"has steps of {short} and {long}, but the Matmul API needs one to divide the other "
            f"unless it covers all of k; use {long // short * short} for {long}",
        )
