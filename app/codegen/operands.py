"""A workload's tensors in GM: the kernel's arguments, and what the host and the scripts prepare."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

from cost_model.dtypes import size_of
from cost_model.workloads.base import Operator, Shaped
from cost_model.workloads.cat import Cat
from cost_model.workloads.formula.operators import Broadcast, Cast, Fused, Named
from cost_model.workloads.indexed import Indexed
from cost_model.workloads.layout import FRACTAL_ROWS, block_elements
from cost_model.workloads.load import Load
from cost_model.workloads.matmul.operator import Matmul
from cost_model.workloads.nz import Nz
from cost_model.workloads.sum import Sum
from cost_model.workloads.views import Axes, dense_strides, read_axis

Formula = Named | Fused | Cast | Broadcast
Role = Literal["input", "output", "zeroed", "updated", "scratch"]
"""A `zeroed` output is not written in full, and an `updated` one is an input too."""


class Operand(NamedTuple):
    name: str
    dtype: str
    role: Role
    shape: Axes
    strides: Axes
    offset: int = 0

    @property
    def elements(self) -> int:
        """Of the whole tensor, of which the operand may be a window."""
        steps = zip(self.shape, self.strides, strict=True)
        return self.offset + sum((size - 1) * stride for size, stride in steps) + 1

    @property
    def size_bytes(self) -> int:
        return self.elements * size_of(self.dtype)

    @property
    def own_shape(self) -> Axes:
        """With 1 where the operand is broadcast."""
        return tuple(n if stride else 1 for n, stride in zip(self.shape, self.strides, strict=True))

    @property
    def remark(self) -> str:
        """What a caller must know beyond the shape."""
        steps = zip(self.own_shape, self.strides, dense_strides(self.own_shape), strict=True)
        if self.offset or any(size > 1 and stride != plain for size, stride, plain in steps):
            return f", with strides {list(self.strides)} from element {self.offset}"
        return ", whose padding rows are not written" if self.role == "zeroed" else ""


def dense(name: str, dtype: str, role: Role, shape: Axes) -> Operand:
    return Operand(name, dtype, role, shape, dense_strides(shape))


def operands_of(workload: Operator) -> list[Operand]:
    dtype = workload.dtype
    if isinstance(workload, Formula):
        return _of_formula(workload)
    if isinstance(workload, Matmul):
        return _of_matmul(workload)
    if isinstance(workload, Indexed):
        return _of_indexed(workload)
    out = dense("out", dtype, "output", workload.default_view())
    if isinstance(workload, Cat):
        return [
            *(dense(f"x{i}", dtype, "input", shape) for i, shape in enumerate(workload.shapes)),
            out,
        ]
    assert isinstance(workload, Shaped)
    offset = workload.offset_bytes // size_of(dtype)
    x = Operand("x", dtype, "input", workload.shape, workload.input_strides(), offset)
    match workload:
        case Load():
            return [x]
        case Sum():
            summed = {read_axis(axis, len(x.shape)) for axis in workload.axes}
            kept = tuple(1 if axis in summed else size for axis, size in enumerate(x.shape))
            return [x, dense("out", dtype, "output", kept)]
        case Nz(op="nd2nz"):
            return [x, dense("out", dtype, "zeroed", nz_shape(x.shape, dtype))]
        case Nz():
            return [
                dense("x", dtype, "input", nz_shape(x.shape, dtype))._replace(offset=offset),
                out,
            ]
    return [x, out]


def nz_shape(shape: Axes, dtype: str) -> Axes:
    *outer, rows, columns = shape if len(shape) > 1 else (1, *shape)
    c0 = block_elements(dtype)
    return *outer, math.ceil(columns / c0), math.ceil(rows / FRACTAL_ROWS) * FRACTAL_ROWS, c0


def _of_formula(workload: Formula) -> list[Operand]:
    view = workload.default_view()
    operands = []
    for tensor in workload.tensors():
        role: Role = "output" if tensor.is_output else "input"
        offset = tensor.offset_bytes // size_of(tensor.dtype)
        spread = Operand(tensor.name, tensor.dtype, role, view, tensor.strides, offset)
        operands.append(spread._replace(shape=spread.own_shape))
    return operands


def _of_indexed(workload: Indexed) -> list[Operand]:
    axis, shape = read_axis(workload.axis, len(workload.shape)), workload.shape
    chosen = (*shape[:axis], workload.indices, *shape[axis + 1 :])
    indices = dense("indices", "int32", "input", (workload.indices,))
    if workload.op == "gather":
        return [
            dense("x", workload.dtype, "input", shape),
            indices,
            dense("out", workload.dtype, "output", chosen),
        ]
    return [
        dense("x", workload.dtype, "updated", shape),
        indices,
        dense("updates", workload.dtype, "input", chosen),
    ]


def _of_matmul(matmul: Matmul) -> list[Operand]:
    batch, m, n, k = matmul.default_view()
    a = (batch, k, m) if matmul.transpose_a else (batch, m, k)
    b: Axes = (batch, n, k) if matmul.transpose_b else (batch, k, n)
    if matmul.b_layout == "nz":
        b = nz_shape(b, matmul.dtype)
    bias = dense("bias", matmul.accumulator_dtype(), "input", (n,))
    return [
        dense("a", matmul.dtype, "input", a),
        dense("b", matmul.dtype, "input", b),
        *([bias] if matmul.bias else []),
        dense("c", matmul.result_dtype(), "output", (batch, m, n)),
    ]
