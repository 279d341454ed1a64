"""A workload's tensors in GM: the kernel's arguments, and what the host and the scripts prepare."""

from __future__ import annotations

from typing import Literal, NamedTuple

from cost_model.dtypes import block_elements, size_of
from cost_model.isa import FRACTAL_ROWS
from cost_model.numeric import ceil_div, round_up
from cost_model.program import Buffer, Role
from cost_model.workloads.views import Axes, dense_strides

Use = Literal["input", "output", "zeroed", "updated", "scratch"]
"""A `zeroed` output is not written in full, and an `updated` one is an input too."""


class Tensor(NamedTuple):
    """`strides` and `offset` count elements."""

    name: str
    dtype: str
    role: Use
    shape: Axes
    strides: Axes
    offset: int = 0

    @property
    def is_output(self) -> bool:
        return self.role != "input"

    @property
    def buffer(self) -> Buffer:
        role: Role = "output" if self.is_output else "input"
        return Buffer(self.name, role, self.dtype, self.size_bytes, memory="gm")

    @property
    def elements(self) -> int:
        """The elements of the whole tensor, of which the operand may be a window."""
        steps = zip(self.shape, self.strides, strict=True)
        return self.offset + sum((size - 1) * stride for size, stride in steps) + 1

    @property
    def size_bytes(self) -> int:
        return self.elements * size_of(self.dtype)

    @property
    def own_shape(self) -> Axes:
        """The shape, with 1 on each axis along which the operand is broadcast."""
        return tuple(n if stride else 1 for n, stride in zip(self.shape, self.strides, strict=True))

    @property
    def remark(self) -> str:
        """What a caller must know beyond the shape."""
        steps = zip(self.own_shape, self.strides, dense_strides(self.own_shape), strict=True)
        if self.offset or any(size > 1 and stride != plain for size, stride, plain in steps):
            return f", with strides {list(self.strides)} from element {self.offset}"
        return ", whose padding rows are not written" if self.role == "zeroed" else ""


def dense(name: str, dtype: str, role: Use, shape: Axes) -> Tensor:
    return Tensor(name, dtype, role, shape, dense_strides(shape))


def nz_shape(shape: Axes, dtype: str) -> Axes:
    *outer, rows, columns = shape if len(shape) > 1 else (1, *shape)
    c0 = block_elements(dtype)
    return *outer, ceil_div(columns, c0), round_up(rows, FRACTAL_ROWS), c0
