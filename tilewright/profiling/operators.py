"""From a profiled kernel to a workload.

A profile gives shapes but no attributes, so axes, permutations and transposes are inferred from
how the output's shape differs from the inputs'. What cannot be inferred is stated as assumed.
"""

from __future__ import annotations

import itertools
import math
import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from cost_model.workloads import AnyOperator, dense_strides, read_workload
from tilewright.profiling.msprof import Signature
from tilewright.profiling.tensors import ProfiledTensor, UnmappedError, read_tensors

Json = dict[str, Any]
_OTHER_UNITS = re.compile(r"cpu|hccl|communication|dsa|dvpp|sdma", re.IGNORECASE)
_DECORATION = re.compile(r"^(aclnn|npu)?(inplace)?|(custom)?(v\d)?$")
_SCALAR = "2"
"""Stands for a scalar operand, whose value costs nothing."""


class Mapped(NamedTuple):
    workload: AnyOperator
    assumed: str


def map_kernel(signature: Signature, cache: str = "cold") -> Mapped:
    """Raises `ValueError`, with the reason, for a kernel that the model does not cover."""
    if _OTHER_UNITS.search(signature.unit) or signature.op.lower().startswith("hcom"):
        raise UnmappedError(f"it does not run on the AI cores ({signature.unit or 'HCCL'})")
    if not (signature.input_shapes or signature.output_shapes):
        raise UnmappedError("the profile has no shapes")
    plain = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", signature.op).lower())
    key = _DECORATION.sub("", plain)
    mapper = _MAPPERS.get(key) or _MAPPERS.get(re.sub(r"(v\d)?d$", "", key))
    if mapper is None:
        raise UnmappedError("the operator is not modelled")
    inputs, outputs = read_tensors(*signature[2:5]), read_tensors(*signature[5:8])
    try:
        keys = mapper(inputs, outputs[0]._replace(shape=outputs[0].shape or (1,)))
    except (IndexError, StopIteration):
        raise UnmappedError("its operands' shapes are not those of the operator") from None
    assumed = keys.pop("assumed", "")
    usual = {"dtype": inputs[0].spelled_dtype, "cache": cache}
    return Mapped(read_workload(usual | keys), assumed)


def _over(op: str, tensor: ProfiledTensor, **keys: Any) -> Json:
    return {"op": op, "shape": tensor.shape or (1,), **keys}


def _formula(
    formula: str, inputs: list[ProfiledTensor], output: ProfiledTensor, *, named: str = ""
) -> Json:
    """The formula's `a`, `b`, `c` and `d` are the inputs in order."""
    names = sorted(set(re.findall(r"\b[a-d]\b", formula)))
    given = {name: inputs[index] if inputs[index:] else None for index, name in enumerate(names)}
    tensors = {name: each for name, each in given.items() if each and each.shape}
    tensors = tensors or {"a": inputs[0]._replace(shape=(1,))}
    dtype = max(
        tensors.values(), key=lambda each: (each.dtype != "bool", math.prod(each.shape))
    ).dtype
    operands = {
        name: {"shape": each.shape}
        if each.dtype == dtype
        else {"shape": each.shape, "dtype": each.dtype}
        for name, each in tensors.items()
        if (each.shape, each.dtype) != (output.shape, dtype)
    }
    if named and not operands and len(tensors) == len(names):
        return _over(named, output, dtype=dtype)
    formula = re.sub(r"\b[a-d]\b", lambda name: name[0] if name[0] in tensors else _SCALAR, formula)
    return _over("fused", output, dtype=dtype, formula=formula, operands=operands)


def _swiglu(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    """Its operands are the two halves of each row of one tensor."""
    return _over("fused", output, formula="silu(a) * b", strides=dense_strides(inputs[0].shape))


def _norm(op: str, inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    """The weight's shape says how many of the last axes are normalised together."""
    shape = inputs[0].shape
    weights = [each.shape for each in inputs[1:] if each.shape and each.shape[-1] == shape[-1]]
    row = math.prod(weights[0]) if weights else shape[-1]
    return {"op": op, "shape": (math.prod(shape) // row, row)}


def _softmax(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    return _over("softmax", inputs[0], assumed="over the last axis")


def _kept_axes(shape: tuple[int, ...], kept: tuple[int, ...]) -> list[int]:
    """The earliest axes of `shape` that give `kept`, with or without its axes of 1."""
    if len(kept) == len(shape) and all(k in (1, n) for k, n in zip(kept, shape, strict=True)):
        return [axis for axis, size in enumerate(kept) if size == shape[axis]]
    axes = iter(range(len(shape)))
    return [next(axis for axis in axes if shape[axis] == size) for size in kept if size > 1]


def _sum(inputs: list[ProfiledTensor], output: ProfiledTensor, *, stand_in: bool = False) -> Json:
    kept = _kept_axes(inputs[0].shape, output.shape)
    axes = [axis for axis in range(len(inputs[0].shape)) if axis not in kept]
    if not axes:
        return _over("copy", output)
    return _over("sum", inputs[0], axes=axes, assumed="priced as a sum" * stand_in)


def _permute(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    shape, perm = inputs[0].shape, list[int]()
    for size in output.shape:
        perm.append(next(a for a, own in enumerate(shape) if own == size and a not in perm))
    long = [axis for axis, size in enumerate(shape) if size > 1]
    twins = [(a, b) for a, b in itertools.combinations(long, 2) if shape[a] == shape[b]]
    if twins and perm == sorted(perm):
        first, second = twins[-1]
        perm[first], perm[second] = second, first
    return _over("permute", inputs[0], perm=perm, assumed="the order of equal axes" * bool(twins))


def _slice(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    if len(inputs[0].shape) != len(output.shape):
        return _dense_copy(inputs, output)
    return _over("slice", inputs[0], stop=output.shape, assumed="starts at 0, with a step of 1")


def _dense_copy(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    return _over("copy", output, assumed="dense, since strides are not in the profile")


def _pad(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    after = [size - inputs[0].shape[axis] for axis, size in enumerate(output.shape)]
    return _over("pad", inputs[0], after=after, assumed="all padding at the ends")


def _cat(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    """Some versions take the axis as one more input, which is a scalar or of another type."""
    shapes = [
        each.shape
        for each in inputs
        if each.spelled_dtype == output.spelled_dtype and len(each.shape) == len(output.shape)
    ]
    axis = next((a for a, size in enumerate(output.shape) if shapes[0][a] != size), 0)
    if sum(shape[axis] for shape in shapes) != output.shape[axis]:
        raise UnmappedError("the profile does not list all of its inputs")
    return {"op": "cat", "shapes": shapes, "axis": axis, "dtype": output.dtype}


def _gather(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    table, indices = inputs[0].shape, inputs[1].shape
    axis = next(
        axis
        for axis in range(len(table))
        for middle in (indices, ())
        if (*table[:axis], *middle, *table[axis + 1 :]) == output.shape
    )
    count = math.prod(indices)
    return _over("gather", inputs[0], indices=count, axis=axis, assumed="random indices")


def _index_add(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    table, count = inputs[0].shape, math.prod(inputs[1].shape)
    axis = next(
        a for a in range(len(table)) if (*table[:a], count, *table[a + 1 :]) == inputs[2].shape
    )
    return _over("index_add", inputs[0], indices=count, axis=axis, assumed="random indices")


def _trans_data(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    source = inputs[0]
    if source.is_nz == output.is_nz:
        raise UnmappedError("only conversions between ND and FRACTAL_NZ are modelled")
    return _over("nz2nd", output) if source.is_nz else _over("nd2nz", source)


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
        "out_dtype": output.dtype if output.dtype != inputs[0].dtype else None,
        "bias": any(each.shape for each in inputs[2:3]),
        "b_layout": "nz" if inputs[1].is_nz else "nd",
        "assumed": "square operands are not transposed" * (len(readings) > 1),
    }


_NAMED = {"add": "a + b", "mul": "a * b", "gt": "a > b", "square": "a * a", "gelu": "gelu(a)"}
_ADD_NORM = "s = a + b; y = s * rsqrt(mean(s * s) + 1e-6) * c"
_FORMULAS = {
    "adds": "a + 2",
    "muls": "a * 2",
    "sub": "a - b",
    "div realdiv": "a / b",
    "axpy": "a + 2 * b",
    "addcmul": "a + 2 * b * c",
    "addcdiv": "a + 2 * b / c",
    "lerp": "a + c * (b - a)",
    "neg": "-a",
    "less": "a < b",
    "lessequal": "a <= b",
    "greaterequal": "a >= b",
    "equal": "a == b",
    "notequal": "a != b",
    "select": "where(a, b, c)",
    "maskedfill": "where(b, c, a)",
    "maximum": "maximum(a, b)",
    "minimum": "minimum(a, b)",
    "clipbyvalue": "clamp(a, b, c)",
    "silu swish": "silu(a)",
    "fastgelu": "a * sigmoid(1.702 * a)",
    "addrmsnorm": _ADD_NORM,
    "addrmsnormbias": _ADD_NORM + " + d",
    **{name: f"{name}(a)" for name in ("abs", "exp", "log", "sqrt", "rsqrt", "reciprocal")},
    **{name: f"{name}(a)" for name in ("relu", "sigmoid", "tanh")},
}
_Mapper = Callable[[list[ProfiledTensor], ProfiledTensor], Json]
_BY_NAMES: dict[str, _Mapper] = {
    **{names: partial(_formula, formula) for names, formula in _FORMULAS.items()},
    **{op: partial(_formula, formula, named=op) for op, formula in _NAMED.items()},
    "greater": partial(_formula, _NAMED["gt"], named="gt"),
    "cast": lambda inputs, output: _over("cast", output, to=output.spelled_dtype),
    "broadcastto expand": lambda inputs, output: _over("broadcast", inputs[0], to=output.shape),
    "tensormove identity copy": lambda inputs, output: _over("copy", output),
    "swiglu": _swiglu,
    "softmax": _softmax,
    "rmsnorm": partial(_norm, "rms_norm"),
    "layernorm": partial(_norm, "layer_norm"),
    "reducesum": _sum,
    "reducemean reducemax reducemin": partial(_sum, stand_in=True),
    "transpose": _permute,
    "slice stridedslice": _slice,
    "asstrided": _dense_copy,
    "pad": _pad,
    "concat": _cat,
    "gather": _gather,
    "indexadd": _index_add,
    "transdata": _trans_data,
    "matmul batchmatmul": _matmul,
}
_MAPPERS = {name: mapper for names, mapper in _BY_NAMES.items() for name in names.split()}
