"""The row kernels of an LLM layer that are formulas. Operands have the vendor's names and order."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from cost_model.schema import Integer
from cost_model.workloads.formula.base import Formula, FormulaOperand
from cost_model.workloads.formula.expression import Graph, parse
from cost_model.workloads.formula.operators import EPSILON_KEYS, Epsilon
from cost_model.workloads.formula.table import EPSILONS
from cost_model.workloads.tensors import Tensor
from cost_model.workloads.views import Axes, read_axis

_FLOATS = ("float16", "bfloat16", "float32")
_SMOOTH = "Multiply by one factor for each column, before any quantisation."


class _RowKernel(Formula):
    smooth: bool = Field(False, description=_SMOOTH)

    dtypes: ClassVar[tuple[str, ...]] = _FLOATS
    order: ClassVar[tuple[str, ...]]
    """Every tensor that the kernel may take, in the order of its arguments.

    The formula itself uses the order that needs the least UB.
    """

    @model_validator(mode="after")
    def _check_dtype(self) -> Self:
        if self.dtype not in self.dtypes:
            raise ValueError(f"dtype must be one of {', '.join(self.dtypes)}, not {self.dtype}")
        return self

    def tensors(self) -> list[Tensor]:
        return sorted(super().tensors(), key=lambda tensor: self.order.index(tensor.name))

    def shapes_by_name(self) -> dict[str, Axes]:
        """The vendor's operators give the scales of the rows without a last axis of 1."""
        shapes = super().shapes_by_name().items()
        return {name: own[:-1] if name in ("scale", "scale1") else own for name, own in shapes}


class AddRmsNorm(_RowKernel):
    """The RMS norm of `x1 + x2`. It also writes that sum."""

    op: Literal["add_rms_norm", "add_rms_norm_dynamic_quant"]
    bias: bool = Field(False, description="Add `beta` after the norm.")
    epsilon: Annotated[Epsilon, Field(validation_alias=EPSILON_KEYS)] = EPSILONS["rms_norm"]

    order = ("x1", "x2", "gamma", "smooth_scale1", "beta", "y", "y1", "rstd", "x", "scale1")

    def graph(self) -> Graph:
        norm = f"(x * _r * gamma{' + beta' * self.bias}){' * smooth_scale1' * self.smooth}"
        ending = f"rstd = _r; y = {norm}"
        if self.op == "add_rms_norm_dynamic_quant":
            ending = f"_n = {norm}; y1 = dynamic_quant(_n); scale1 = dynamic_scale(_n)"
        formula = f"x = x1 + x2; _r = rsqrt(mean(x * x) + epsilon); {ending}"
        return parse(formula, scalars=(("epsilon", self.epsilon),))

    def declared(self) -> dict[str, FormulaOperand]:
        row = FormulaOperand(shape=self.shape[-1:])
        rstd = FormulaOperand(dtype="float32")
        return {"gamma": row, "beta": row, "smooth_scale1": row, "rstd": rstd}


class DynamicQuant(_RowKernel):
    """Writes int8, rounded to nearest, and a float32 scale for each row."""

    op: Literal["dynamic_quant"]

    order = ("x", "smooth_scales", "y", "scale")

    def graph(self) -> Graph:
        return parse(f"y = dynamic_quant(x{' * smooth_scales' * self.smooth})")

    def declared(self) -> dict[str, FormulaOperand]:
        return {"smooth_scales": FormulaOperand(shape=self.shape[-1:])}


class SwiGlu(_RowKernel):
    """`shape` is that of the input. An int32 input is first scaled by column and by row."""

    op: Literal["swiglu", "dequant_swiglu_quant"]
    axis: Integer = Field(-1, description="The axis that is split into two halves.")
    activate_left: bool = Field(True, description="Apply silu to the first half, not the second.")

    dtypes = (*_FLOATS, "int32")
    order = ("x", "weight_scale", "activation_scale", "quant_scale", "y", "scale")
    ops_of_own_kind = ("swiglu",)

    def working_axis(self) -> int:
        return read_axis(self.axis, len(self.shape)) - len(self.shape)

    def graph(self) -> Graph:
        scaled = "x" + " * weight_scale * activation_scale" * (self.dtype == "int32")
        gated = "swiglu(_v)" if self.activate_left else "silu(second_half(_v)) * first_half(_v)"
        gated += " * quant_scale" * self.smooth
        result = gated if self.op == "swiglu" else f"dynamic_quant({gated})"
        return parse(f"_v = {scaled}; y = {result}", unsplit=self.unsplit(self._scales()))

    def _scales(self) -> dict[str, FormulaOperand]:
        if self.dtype != "int32":
            return {}
        return {
            "weight_scale": FormulaOperand(shape=self.shape[-1:], dtype="float32"),
            "activation_scale": FormulaOperand(shape=(*self.shape[:-1], 1), dtype="float32"),
        }

    def declared(self) -> dict[str, FormulaOperand]:
        declared = self._scales()
        if self.smooth:
            declared["quant_scale"] = FormulaOperand(
                shape=self.result_shape()[-1:], dtype="float32"
            )
        if (self.op, self.dtype) == ("swiglu", "int32"):
            declared["y"] = FormulaOperand(dtype="float32")
        return declared
