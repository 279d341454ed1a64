"""What a matmul computes: its sizes, types, operands and numpy reference."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from cost_model.dtypes import FLOAT8, CubeDType, DType, is_float, size_of
from cost_model.limits import MAX_ELEMENTS, MAX_EPILOGUE_CHARACTERS
from cost_model.schema import AnyCase, Count, omitted
from cost_model.workloads.base import L2_KEYS, Operator, Work
from cost_model.workloads.formula.operators import Fused
from cost_model.workloads.matmul.epilogue import PRODUCTS, Epilogue, output_formula, read_epilogue
from cost_model.workloads.reference import Reference
from cost_model.workloads.tensors import Tensor, dense, nz_shape
from cost_model.workloads.views import Axes

ACCUMULATOR_BYTES = 4
PACKED_SCALE_BYTES = 8
"""Fixpipe takes each scale as a uint64, whose low half is the float32."""
HAND_OVER_KEYS = ("handoff", "workspace_stages", "vector_per_cube")
_THIN = 64
_OUTPUTS = {
    "float16": ("float16", "float32", "bfloat16"),
    "bfloat16": ("bfloat16", "float32", "float16"),
    "float32": ("float32", "float16", "bfloat16"),
    "int8": ("int32", "float16", "int8"),
    **dict.fromkeys(FLOAT8, ("bfloat16", "float16", "float32")),
}
"""For each input type, the types that Fixpipe can write. The first is the default."""
_VECTOR_OUTPUTS = ("float16", "bfloat16", "float32", "int8", "int32")
_WEIGHTS = {
    **dict.fromkeys(("float16", "bfloat16"), ("int8", "int4", *FLOAT8)),
    "int8": ("int4",),
    **dict.fromkeys(FLOAT8, FLOAT8),
}
"""For each type of A, the other types that B may have."""


def _spelled(value: Any) -> Any:
    """Also accept the spellings `PerToken` and `per-token`."""
    if not isinstance(value, str):
        return value
    return re.sub(r"^per[-_ ]?", "per_", value.strip().lower())


def _checked(epilogue: str) -> str:
    read_epilogue(epilogue)
    return epilogue


_Dequant = Annotated[Literal["per_tensor", "per_channel", "per_token"], BeforeValidator(_spelled)]
_Formula = Annotated[str, Field(max_length=MAX_EPILOGUE_CHARACTERS), AfterValidator(_checked)]


class Product(Operator):
    """What `matmul` and `grouped_matmul` share."""

    dtype: CubeDType
    n: Count
    k: Count
    transpose_a: bool = False
    transpose_b: bool = False
    out_dtype: DType | None = omitted(
        "The type of C. Default: the input type. For int8 inputs it is int32, or float16 with "
        "scales or an epilogue."
    )
    bias: bool = False
    b_layout: Annotated[Literal["nd", "nz"], AnyCase] = "nd"
    dequant: _Dequant | None = omitted(
        "The kind of scales. `per_token` includes scales per channel."
    )
    b_dtype: CubeDType | None = omitted(
        "The type of quantised weights: int8 or int4. Default: `dtype`."
    )
    epilogue: _Formula | None = omitted("A formula of the product c, such as gelu(c) or swiglu(c).")

    family = "matmul"

    if TYPE_CHECKING:
        # These are keys of a matmul. A grouped matmul has the rows of all its groups in one batch.
        m: int
        batch: int

    @model_validator(mode="after")
    def _check_product(self) -> Self:
        self._check_types()
        sizes = (self.batch * self.m * max(self.k, self.n), self.matrices() * self.k * self.n)
        if max(sizes) > MAX_ELEMENTS:
            raise ValueError(f"an operand has {max(sizes)} elements; the limit is {MAX_ELEMENTS}")
        if self._epilogue().is_gated and self.n % 2:
            raise ValueError(
                f"the epilogue splits n into halves, but n is {self.n}; use {self.n + 1}"
            )
        if self.has_vector_output():
            self.output_formula()
        return self

    def _check_types(self) -> None:
        dtype = self.dtype
        if dtype not in _OUTPUTS:
            hint = "; for 4-bit weights, set b_dtype" * (dtype == "int4")
            raise ValueError(f"dtype must be one of {', '.join(_OUTPUTS)}, not {dtype}{hint}")
        if self.b_dtype not in (None, dtype, *_WEIGHTS.get(dtype, ())):
            allowed = ", ".join(dict.fromkeys((dtype, *_WEIGHTS.get(dtype, ()))))
            raise ValueError(f"b_dtype for {dtype} is one of {allowed}, not {self.b_dtype}")
        if self.dequant and size_of(dtype) > 1 and not self.converts_b():
            raise ValueError(f"dequant needs an 8-bit dtype or a b_dtype, but A and B are {dtype}")
        is_free = self.dequant or self.epilogue
        outputs: tuple[str, ...] = _VECTOR_OUTPUTS if is_free else _OUTPUTS[dtype]
        outputs = ("int8",) if self._epilogue().quantises else outputs
        if self.result_dtype() not in outputs:
            hint = "; set dequant to scale the product" * (dtype == "int8" and not self.dequant)
            raise ValueError(
                f"out_dtype for {'this epilogue' if len(outputs) == 1 else dtype} is one of "
                f"{', '.join(outputs)}, not {self.out_dtype}{hint}"
            )

    def groups(self) -> tuple[int, ...]:
        """The number of rows of each group that is not empty, if there are several such groups."""
        return ()

    def matrices(self) -> int:
        """How many matrices B holds."""
        return self.batch

    def result_dtype(self) -> str:
        if self.out_dtype or self._epilogue().quantises:
            return self.out_dtype or "int8"
        is_scaled = self.dtype == "int8" and (self.dequant or self.epilogue)
        return "float16" if is_scaled else _OUTPUTS[self.dtype][0]

    def accumulator_dtype(self) -> str:
        return "int32" if self.dtype == "int8" else "float32"

    def _epilogue(self) -> Epilogue:
        return read_epilogue(self.epilogue or "c")

    def converts_b(self) -> bool:
        """Whether the vector cores must turn the weights into the type of A."""
        return self.b_dtype not in (None, self.dtype) and self.dtype not in FLOAT8

    def scales_b(self) -> bool:
        """Whether the weights are scaled during their conversion, which is so if they
        become floats.
        """
        return self.converts_b() and is_float(self.dtype) and self.dequant is not None

    def _output_scales(self) -> str | None:
        if self.scales_b():
            return "token only" if self.dequant == "per_token" else None
        return self.dequant

    def has_vector_output(self) -> bool:
        """Whether the vector cores must finish C.

        Fixpipe can scale by tensor or by channel, but it cannot convert int32 to bfloat16
        on every chip.
        """
        scales = self._output_scales()
        outputs = ("float16", "int8") if self.dtype == "int8" else _OUTPUTS[self.dtype]
        if self.epilogue or scales in ("per_token", "token only"):
            return True
        return self.dequant is not None and self.result_dtype() not in outputs

    def fixpipe_scales(self) -> str | None:
        return None if self.has_vector_output() else self._output_scales()

    def output_formula(self) -> Fused:
        """What the vector cores do, if C passes through them."""
        sizes = self.batch * self.m, self.n
        types = self.accumulator_dtype(), self.result_dtype()
        return output_formula(self._epilogue(), self._output_scales(), *sizes, *types)

    def l1_bytes_per_column(self) -> int:
        """The bytes in L1 for the bias and Fixpipe's scales of one column."""
        per_channel = self.fixpipe_scales() == "per_channel"
        return self.bias * ACCUMULATOR_BYTES + per_channel * PACKED_SCALE_BYTES

    def default_view(self) -> Axes:
        return self.batch, self.m, self.n, self.k

    def kind(self) -> str:
        traits = {
            "thin": min(self.m, self.n, self.k) <= _THIN,
            "batched": self.batch > 1,
            "transposed-A": self.transpose_a,
            "NZ": self.b_layout == "nz",
            self.dtype: self.dtype not in ("float16", "bfloat16"),
            f"{self.b_dtype}-weight": self.converts_b(),
            "dequantised": self.dequant is not None,
            "fused": self.epilogue is not None,
        }
        return " ".join([*(name for name, has in traits.items() if has), self.op.replace("_", " ")])

    def on_cube(self) -> bool:
        return True

    def tiling_keys(self) -> set[str]:
        keys = {"single_core", "base", "step_k", "l1_depth", "cores", "split_k", *L2_KEYS}
        is_mixed = self.dequant or self.epilogue or self.converts_b()
        return keys | set(HAND_OVER_KEYS if is_mixed else ())

    def work(self, operand_bytes: float) -> Work:
        return Work(2.0 * self.batch * self.m * self.n * self.k, "flops")

    def tensors(self) -> list[Tensor]:
        """Two 4-bit weights share a byte."""
        batch, m, n, k = self.default_view()
        a = (batch, k, m) if self.transpose_a else (batch, m, k)
        rows, columns = (n, k) if self.transpose_b else (k, n)
        b_dtype = self.b_dtype or self.dtype
        if b_dtype == "int4":
            b_dtype, columns = "int8", (columns + 1) // 2
        b: Axes = (self.matrices(), rows, columns)
        bias = dense("bias", self.accumulator_dtype(), "input", (n,))
        return [
            dense("a", self.dtype, "input", a),
            dense("b", b_dtype, "input", nz_shape(b, b_dtype) if self.b_layout == "nz" else b),
            *([bias] if self.bias else []),
            *self._scales_and_results(),
        ]

    def _scales_and_results(self) -> list[Tensor]:
        own, shape = [], (1 if self.dequant == "per_tensor" else self.n,)
        if self.scales_b():
            own.append(dense("b_scale", self.dtype, "input", shape))
        if self.fixpipe_scales():
            own.append(dense("scale", "uint64", "input", shape))
        if not self.has_vector_output():
            return [*own, dense("c", self.result_dtype(), "output", self.default_view()[:3])]
        for each in self.output_formula().tensors():
            rows, columns = each.shape
            shape_3d = (self.batch, self.m, columns) if rows > 1 else (1, 1, columns)
            if each.name not in PRODUCTS:
                own.append(dense(each.name, each.dtype, each.role, shape_3d))
        return own

    def reference(self) -> Reference:
        """The reference for the kernel that the generator writes.

        The scales are exact in the 19 bits that Fixpipe keeps.
        """
        a, b = "a_in", "b_in"
        if self.b_layout == "nz":
            b = f"from_nz(b_in, {(self.n, self.k) if self.transpose_b else (self.k, self.n)})"
        a += ".swapaxes(1, 2)" * self.transpose_a
        b += ".swapaxes(1, 2)" * self.transpose_b
        lines = [f"c_out = {a}.astype(float) @ {b}.astype(float)" + " + bias_in" * self.bias]
        scales = "np.arange(1, 17) / 256"
        if self.fixpipe_scales():
            scales = f"np.float32({scales}).view(np.uint32).astype(np.uint64) | np.uint64(1 << 46)"
            lines.append("c_out = c_out * scale_in.astype(np.uint32).view(np.float32)")
        elif self.dequant:
            token = " * token_scale_in" * (self.dequant == "per_token")
            lines.append(f"c_out = c_out * scale_in{token}")
        if self.dequant and not is_float(self.result_dtype()):
            lines.append("c_out = np.round(c_out)")
        reference = Reference.computing(self.tensors(), lines)
        values = reference.values_by_input
        own = {name: scales for name in ("scale", "token_scale") if name in values}
        return reference._replace(values_by_input=values | own)

    def work_item(self, single_core: Axes) -> Axes:
        """`single_core` as a tile of the view."""
        m, n, k = single_core
        return 1, min(m, max(self.groups(), default=self.m)), min(n, self.n), min(k, self.k)


class _Rows(Operator):
    """A separate base class, so that m comes before n and k in the list of keys."""

    m: Count


class MatmulDefinition(Product, _Rows):
    """The part of `Matmul` that its search space reads."""

    op: Literal["matmul"]
    batch: Count = 1
