"""What a matmul computes: its sizes, types, operands and numpy reference."""

from __future__ import annotations

from typing import Annotated, Literal, Self

from pydantic import model_validator

from cost_model.dtypes import DType
from cost_model.errors import TilingError
from cost_model.limits import MAX_ELEMENTS
from cost_model.schema import AnyCase, Count, omitted
from cost_model.workloads.base import L2_KEYS, Operator, Work
from cost_model.workloads.reference import Reference
from cost_model.workloads.tensors import Tensor, dense, nz_shape
from cost_model.workloads.views import Axes

_THIN = 64
_OUTPUTS = {
    "float16": ("float16", "float32", "bfloat16"),
    "bfloat16": ("bfloat16", "float32", "float16"),
    "float32": ("float32", "float16", "bfloat16"),
    "int8": ("int32", "float16", "int8"),
}
"""For each input type, the types that Fixpipe can write. The first is the default."""


class MatmulDefinition(Operator):
    """The part of `Matmul` that its lowering and its search space read."""

    op: Literal["matmul"]
    m: Count
    n: Count
    k: Count
    batch: Count = 1
    transpose_a: bool = False
    transpose_b: bool = False
    out_dtype: DType | None = omitted("Default: the input's, or int32 for int8.")
    bias: bool = False
    b_layout: Annotated[Literal["nd", "nz"], AnyCase] = "nd"

    family = "matmul"

    @model_validator(mode="after")
    def _check_matmul(self) -> Self:
        if self.dtype not in _OUTPUTS:
            raise ValueError(f"dtype must be one of {', '.join(_OUTPUTS)}, not {self.dtype}")
        if self.result_dtype() not in _OUTPUTS[self.dtype]:
            allowed = ", ".join(_OUTPUTS[self.dtype])
            raise ValueError(
                f"out_dtype for {self.dtype} is one of {allowed}, not {self.out_dtype}"
            )
        largest = self.batch * max(self.m * self.k, self.k * self.n, self.m * self.n)
        if largest > MAX_ELEMENTS:
            raise ValueError(f"an operand has {largest} elements; the limit is {MAX_ELEMENTS}")
        return self

    def result_dtype(self) -> str:
        return self.out_dtype or _OUTPUTS[self.dtype][0]

    def accumulator_dtype(self) -> str:
        return "int32" if self.dtype == "int8" else "float32"

    def default_view(self) -> Axes:
        return self.batch, self.m, self.n, self.k

    def kind(self) -> str:
        traits = {
            "thin": min(self.m, self.n, self.k) <= _THIN,
            "batched": self.batch > 1,
            "transposed-A": self.transpose_a,
            "NZ": self.b_layout == "nz",
            self.dtype: self.dtype not in ("float16", "bfloat16"),
        }
        return " ".join([*(name for name, has in traits.items() if has), self.family])

    def on_cube(self) -> bool:
        return True

    def tiling_keys(self) -> set[str]:
        return {"single_core", "base", "step_k", "l1_depth", "cores", *L2_KEYS}

    def work(self, operand_bytes: float) -> Work:
        return Work(2.0 * self.batch * self.m * self.n * self.k, "flops")

    def tensors(self) -> list[Tensor]:
        batch, m, n, k = self.default_view()
        a = (batch, k, m) if self.transpose_a else (batch, m, k)
        b: Axes = (batch, n, k) if self.transpose_b else (batch, k, n)
        bias = dense("bias", self.accumulator_dtype(), "input", (n,))
        return [
            dense("a", self.dtype, "input", a),
            dense(
                "b", self.dtype, "input", nz_shape(b, self.dtype) if self.b_layout == "nz" else b
            ),
            *([bias] if self.bias else []),
            dense("c", self.result_dtype(), "output", (batch, m, n)),
        ]

    def reference(self) -> Reference:
        a, b = "a_in", "b_in"
        if self.b_layout == "nz":
            b = f"from_nz(b_in, {(self.n, self.k) if self.transpose_b else (self.k, self.n)})"
        a += ".swapaxes(1, 2)" * self.transpose_a
        b += ".swapaxes(1, 2)" * self.transpose_b
        product = f"c_out = {a}.astype(float) @ {b}.astype(float)"
        return Reference.computing(self.tensors(), [product + " + bias_in" * self.bias])

    def work_item(self, single_core: Axes) -> Axes:
        """`single_core` as a tile of the view."""
        m, n, k = single_core
        if k < self.k:
            raise TilingError(
                "tiling.single_core",
                f"k is {k}, but a work item takes all of it; use {self.k}",
                "matmul-constraint",
            )
        return 1, min(m, self.m), min(n, self.n), self.k
