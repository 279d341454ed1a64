"""Profiled matmuls: plain, quantised and grouped.

The positions of their inputs are those in the vendor's definitions of the operators.
"""

from __future__ import annotations

import itertools
import math
from functools import partial

from cost_model.limits import MAX_GROUPS
from tilewright.profiling.mappers import Json, Mapper, joined, shape_at
from tilewright.profiling.tensors import ProfiledTensor, UnmappedError

_PACKED = 8
"""int4 weights may come as int32, with this many in each element."""


def _matmul(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    a, b, c = (each.matrix_shape for each in (inputs[0], inputs[1], output))
    m, n = c[-2], c[-1]
    slack = 32 if any(each.is_nz for each in (*inputs[:2], output)) else 1
    readings = []
    for transpose_a, transpose_b in itertools.product((False, True), repeat=2):
        rows, k = (a[-1], a[-2]) if transpose_a else (a[-2], a[-1])
        depth, columns = (b[-1], b[-2]) if transpose_b else (b[-2], b[-1])
        misfit = max(abs(rows - m), abs(columns - n), abs(depth - k))
        if misfit < slack:
            readings.append((misfit, transpose_a, transpose_b, min(k, depth)))
    _, transpose_a, transpose_b, k = sorted(readings)[0]
    batch = math.prod(c[:-2])
    if math.prod(b[:-2]) == 1 and not transpose_a:
        m, batch = m * batch, 1
    return {
        "op": "matmul",
        **{"m": m, "n": n, "k": k, "batch": batch},
        **{"transpose_a": transpose_a, "transpose_b": transpose_b},
        "out_dtype": output.dtype if output.spelled_dtype != inputs[0].spelled_dtype else None,
        "bias": any(each.shape for each in inputs[2:3]),
        "b_layout": "nz" if inputs[1].is_nz else "nd",
        "assumed": "square operands are not transposed" * (len(readings) > 1),
    }


def _scaled(
    inputs: list[ProfiledTensor],
    output: ProfiledTensor,
    *,
    bias: int | None,
    scales: tuple[int, ...],
    token_scale: int | None = None,
) -> Json:
    """Map a quantised matmul.

    The keyword arguments are input positions. `scales` has the possible positions of the weights'
    scale.
    """
    a, b = inputs[0], inputs[1]
    if "INT32" in b.spelled_dtype.upper():
        b = b._replace(shape=(*b.shape[:-1], b.shape[-1] * _PACKED), spelled_dtype="int4")
    scale = max(math.prod(shape_at(inputs, position)) for position in scales)
    dequant = "per_channel" if scale > 1 else "per_tensor"
    dequant = "per_token" if math.prod(shape_at(inputs, token_scale)) > 1 else dequant
    is_mixed = b.spelled_dtype != a.spelled_dtype
    is_scaled = output.dtype != "int32" and (is_mixed or "8" in a.spelled_dtype)
    keys = _matmul([a, b], output)
    by_group = scale > keys["n"] * math.prod(b.matrix_shape[:-2])
    return keys | {
        "bias": bool(shape_at(inputs, bias)),
        "dequant": dequant if is_scaled else None,
        "b_dtype": b.spelled_dtype if is_mixed else None,
        "out_dtype": output.dtype,
        "assumed": joined(keys["assumed"], "there is one scale for each channel" * by_group),
    }


def _in_groups(product: Json, weights: ProfiledTensor) -> Json:
    """The sizes of the groups are data, which a profile does not hold."""
    experts = math.prod(weights.matrix_shape[:-2])
    if product.pop("batch") > 1:
        raise UnmappedError("only groups of rows are modelled, not groups along k")
    if experts > MAX_GROUPS:
        raise UnmappedError(f"it has {experts} groups; the limit is {MAX_GROUPS}")
    each, extra = divmod(product.pop("m"), experts)
    return product | {
        "op": "grouped_matmul",
        "group_sizes": [each + (expert < extra) for expert in range(experts)],
        "assumed": joined(
            "every row is used, and the experts share them evenly", product["assumed"]
        ),
    }


def _grouped(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    return _in_groups(_scaled(inputs, output, bias=2, scales=(3, 5), token_scale=8), inputs[1])


def _grouped_swiglu(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    """The versions of this operator have the weights at different positions."""
    weights = next(each for each in inputs[1:] if len(each.shape) > 2)
    product = output._replace(shape=(*output.shape[:-1], 2 * output.shape[-1]))
    keys = _scaled([inputs[0], weights], product, bias=None, scales=(2,))
    return _in_groups(keys, weights) | {
        "dequant": "per_token",
        "epilogue": "dynamic_quant(swiglu(c))",
    }


MAPPERS: dict[str, Mapper] = {
    "matmul batchmatmul": _matmul,
    "quantbatchmatmul quantmatmul": partial(_scaled, bias=4, scales=(2,), token_scale=5),
    "quantbatchmatmulv4": partial(_scaled, bias=2, scales=(4,), token_scale=3),
    "weightquantbatchmatmul": partial(_scaled, bias=6, scales=(2,)),
    "groupedmatmul": _grouped,
    "groupedmatmulswigluquant": _grouped_swiglu,
}
