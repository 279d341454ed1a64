"""From a profiled kernel to a workload.

A profile gives shapes but no attributes, so axes, permutations and transposes are inferred from
how the output's shape differs from the inputs'. What cannot be inferred is stated as assumed.
"""

from __future__ import annotations

import itertools
import math
import re
import unicodedata
from functools import partial
from typing import NamedTuple

from cost_model.workloads import AnyOperator, read_workload
from tilewright.profiling import attention, matmuls, rows
from tilewright.profiling.mappers import Json, Mapper, over
from tilewright.profiling.msprof import KernelSignature
from tilewright.profiling.tensors import ProfiledTensor, UnmappedError, read_tensors

_OTHER_UNITS = re.compile(r"cpu|hccl|communication|dsa|dvpp|sdma", re.IGNORECASE)
_DECORATION = re.compile(r"^(aclnn|npu)?(inplace)?|(custom)?(v\d)?$")
_SCALAR = "2"
"""It replaces a scalar operand, whose value does not affect the time."""


class Mapped(NamedTuple):
    workload: AnyOperator
    assumed: str


def map_kernel(signature: KernelSignature, cache: str = "cold") -> Mapped:
    """Raises `UnmappedError` or `InputError`, with the reason why the model lacks this kernel."""
    if _OTHER_UNITS.search(signature.unit) or signature.op.lower().startswith("hcom"):
        raise UnmappedError(f"it does not run on the AI cores ({signature.unit or 'HCCL'})")
    if not (signature.input_shapes or signature.output_shapes):
        raise UnmappedError("the profile has no shapes")
    plain = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", signature.op).lower())
    key = _DECORATION.sub("", plain)
    names = (plain, key, re.sub(r"(v\d)?d$", "", key))
    mapper = next((_MAPPERS[name] for name in names if name in _MAPPERS), None)
    if mapper is None:
        raise UnmappedError("the operator is not modelled")
    inputs, outputs = read_tensors(*signature[2:5]), read_tensors(*signature[5:8])
    try:
        keys = mapper(inputs, outputs[0]._replace(shape=outputs[0].shape or (1,)))
    except UnmappedError:
        raise
    except (ValueError, IndexError, StopIteration, ZeroDivisionError):
        raise UnmappedError("the shapes of its operands do not match the operator") from None
    assumed = keys.pop("assumed", "")
    usual = {"dtype": inputs[0].spelled_dtype, "cache": cache}
    return Mapped(read_workload(usual | keys), assumed)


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
        return over(named, output, dtype=dtype)
    formula = re.sub(r"\b[a-d]\b", lambda name: name[0] if name[0] in tensors else _SCALAR, formula)
    return over("fused", output, dtype=dtype, formula=formula, operands=operands)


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
        return over("copy", output)
    return over("sum", inputs[0], axes=axes, assumed="it takes the same time as a sum" * stand_in)


def _permute(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    shape, perm = inputs[0].shape, list[int]()
    for size in output.shape:
        perm.append(next(a for a, own in enumerate(shape) if own == size and a not in perm))
    long = [axis for axis, size in enumerate(shape) if size > 1]
    twins = [(a, b) for a, b in itertools.combinations(long, 2) if shape[a] == shape[b]]
    if twins and perm == sorted(perm):
        first, second = twins[-1]
        perm[first], perm[second] = second, first
    return over(
        "permute",
        inputs[0],
        perm=perm,
        assumed="the order of the axes that have equal sizes is a guess" * bool(twins),
    )


def _slice(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    if len(inputs[0].shape) != len(output.shape):
        return _dense_copy(inputs, output)
    return over(
        "slice", inputs[0], stop=output.shape, assumed="the slice starts at 0, with a step of 1"
    )


def _dense_copy(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    return over("copy", output, assumed="the input is dense, because the profile has no strides")


def _pad(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    after = [size - inputs[0].shape[axis] for axis, size in enumerate(output.shape)]
    return over("pad", inputs[0], after=after, assumed="all padding is at the ends of the axes")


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
    return over("gather", inputs[0], indices=count, axis=axis, assumed="the indices are random")


def _index_add(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    table, count = inputs[0].shape, math.prod(inputs[1].shape)
    axis = next(
        a for a in range(len(table)) if (*table[:a], count, *table[a + 1 :]) == inputs[2].shape
    )
    return over("index_add", inputs[0], indices=count, axis=axis, assumed="the indices are random")


def _trans_data(inputs: list[ProfiledTensor], output: ProfiledTensor) -> Json:
    source = inputs[0]
    if source.is_nz == output.is_nz:
        raise UnmappedError("only conversions between ND and FRACTAL_NZ are modelled")
    return over("nz2nd", output) if source.is_nz else over("nd2nz", source)


_NAMED = {"add": "a + b", "mul": "a * b", "gt": "a > b", "square": "a * a", "gelu": "gelu(a)"}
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
    **{name: f"{name}(a)" for name in ("abs", "exp", "log", "sqrt", "rsqrt", "reciprocal")},
    **{name: f"{name}(a)" for name in ("relu", "sigmoid", "tanh", "sin", "cos")},
}
_BY_NAMES: dict[str, Mapper] = {
    **{names: partial(_formula, formula) for names, formula in _FORMULAS.items()},
    **{op: partial(_formula, formula, named=op) for op, formula in _NAMED.items()},
    "greater": partial(_formula, _NAMED["gt"], named="gt"),
    "cast": lambda inputs, output: over("cast", output, to=output.spelled_dtype),
    "broadcastto expand": lambda inputs, output: over("broadcast", inputs[0], to=output.shape),
    "tensormove identity copy": lambda inputs, output: over("copy", output),
    "zeroslike zeros zero": lambda inputs, output: over("fill", output, dtype=output.dtype),
    "oneslike ones fill fills": lambda _, output: over("fill", output, dtype=output.dtype, value=1),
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
    **rows.MAPPERS,
    **matmuls.MAPPERS,
    **attention.MAPPERS,
}
_MAPPERS = {name: mapper for names, mapper in _BY_NAMES.items() for name in names.split()}
