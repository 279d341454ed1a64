"""The kernel class and the tiling function of a matmul whose m is dynamic."""

from __future__ import annotations

from typing import cast

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.errors import InputError
from cost_model.isa import c_type
from cost_model.search import kernel_program, lower
from cost_model.tiling import Tiling, defaults
from cost_model.workloads import Matmul, library_options
from tilewright.emitter.matmul import HOST_TYPES
from tilewright.emitter.operator.cube.plans import fitted_plans, row_granule
from tilewright.emitter.operator.flags import check_flags
from tilewright.emitter.operator.implementation import Implementation, TilingField, TilingKey
from tilewright.emitter.operator.ranges import OperatorRanges
from tilewright.emitter.operator.signature import signature_of
from tilewright.emitter.source import render

_FLAGS = ("cores", "l2_bypass")
_NEUTRAL = defaults("reduce_splits", "buffers", "transpose") | {"split_k": False}
_KEYS = {
    False: (1, "All cores iterate over k from its start."),
    True: (
        2,
        "The cores start at different places along k, so that fewer cores read the same address.",
    ),
}
"""The tiling keys, by whether the cores are staggered.

The Matmul API must know this at compile time.
"""
_FIELDS = (
    TilingField(
        "AscendC::tiling::TCubeTiling",
        "cube",
        "The tiling of the work items that the cores process at the same time.",
    ),
    TilingField("int64_t", "m", "The total number of rows of C."),
)


def implement_on_cube_cores(
    chip: Chip, name: str, ranges: OperatorRanges, fixed: Tiling
) -> Implementation:
    def matmul_at(m: int) -> Matmul:
        return cast(Matmul, ranges.at((m,) * len(ranges.sizes)))

    _check_ranges(ranges)
    largest = cast(Matmul, ranges.at(ranges.highs))
    _check_kind(largest)
    check_flags(chip, largest, fixed, _FLAGS, _NEUTRAL)
    signature = signature_of(name, ranges)
    sizes = ranges.sizes[0].values if ranges.sizes else range(largest.m, largest.m + 1)
    plans = fitted_plans(chip, matmul_at, sizes, fixed)
    cores, bypass = fixed.cores or chip.cube_cores, bool(fixed.l2_bypass)
    program = lower(chip, largest, plans[-1][1].tiling(largest, cores, l2_bypass=bypass))
    # This raises an error if the Matmul API does not support the tiling.
    kernel_program(chip, largest, program)

    ports = dict(signature.arguments)
    elements = {own: signature.element_type(port) for own, port in ports.items()}
    dtypes = {own: port.dtypes for own, port in ports.items()}
    orders = sorted({plan.staggered for _, plan in plans})
    values = {
        "name": name,
        "type": signature.op_type,
        "matmul": largest,
        "options": library_options(largest, program),
        "orders": orders,
    }
    kernel = render(
        "operator/matmul_kernel.h",
        elements={"bias": c_type(largest.accumulator_dtype())} | elements,
        bypass=bypass,
        **values,
    )
    host = render(
        "operator/matmul_tiling.cpp",
        plans=plans,
        most_cores=fixed.cores,
        is_dynamic=bool(ranges.sizes),
        keys={staggered: _KEYS[staggered][0] for staggered in orders},
        row_granule=row_granule(largest),
        element_bytes=size_of(largest.dtype),
        host_types={own: [HOST_TYPES[each] for each in types] for own, types in dtypes.items()},
        bias_type=HOST_TYPES[largest.accumulator_dtype()],
        **values,
    )
    keys = tuple(
        TilingKey(
            *_KEYS[staggered],
            [
                f"Ns{signature.op_type}::KernelMatmul<{signature.template_argument}, "
                f"Ns{signature.op_type}::{'STAGGERED' if staggered else 'IN_STEP'}> op;",
                f"op.Init({', '.join(ports)}, tilingData, &pipe);",
                "op.Process();",
            ],
        )
        for staggered in orders
    )
    return Implementation(
        signature,
        _FIELDS,
        keys,
        host,
        {f"{name}_kernel.h": kernel},
        task_type="KERNEL_TYPE_AIC_ONLY",
        host_includes=("<algorithm>", '"tiling/tiling_api.h"'),
        tiling_includes=('"kernel_tiling/kernel_tiling.h"',),
        notes=(
            "The tiling function asks the platform for its cube cores, and shares the rows of C "
            "among them by a formula. The base block and the loads of L1 come from a short table "
            f"with one row for each range of m, chosen with Tilewright's cost model for "
            f"{chip.title}. It never splits k.",
            "The inputs bypass L2." if bypass else "Inputs are read through L2.",
        ),
    )


def _check_ranges(ranges: OperatorRanges) -> None:
    for size in ranges.sizes:
        if size.name != "m":
            raise InputError(
                f"workload.{size.name}",
                f"in a matmul operator only m can be a range; give {size.name} one size, or use "
                "`tilewright table` for the tiling alone",
            )
    if len(ranges.dtypes) > 1 and set(ranges.dtypes) != {"float16", "bfloat16"}:
        raise InputError(
            "workload.dtype",
            "only float16 and bfloat16 can share a matmul operator; generate one type at a time",
        )


def _check_kind(matmul: Matmul) -> None:
    missing = {
        "batch": (matmul.batch > 1, "a batch"),
        "b_layout": (matmul.b_layout == "nz", "B in NZ"),
        "epilogue": (matmul.epilogue is not None, "an epilogue"),
        "b_dtype": (matmul.b_dtype not in (None, matmul.dtype), "quantised weights"),
        "dequant": (matmul.dequant is not None, "scales"),
        "dtype": (matmul.dtype not in HOST_TYPES, f"inputs of {matmul.dtype}"),
    }
    for key, (is_it, what) in missing.items():
        if is_it:
            other = "recommend" if matmul.why_not_generated() else "generate without --project"
            raise InputError(
                f"workload.{key}",
                f"there is no operator project for a matmul with {what}; "
                f"for one shape, use {other}",
            )
