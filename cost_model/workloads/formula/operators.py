"""The request types of formulas: the user's own, and the named ones in the table."""

from __future__ import annotations

import math
import re
import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, model_validator

from cost_model.dtypes import DType
from cost_model.limits import MAX_FORMULA_OPERANDS
from cost_model.program import WORKSPACE
from cost_model.schema import Integer, Shape, omitted
from cost_model.workloads.base import Work
from cost_model.workloads.formula.base import Formula, FormulaOperand
from cost_model.workloads.formula.expression import Graph, parse
from cost_model.workloads.formula.table import EPSILONS, OPERATORS, PER_COLUMN_OPERANDS
from cost_model.workloads.reference import Reference
from cost_model.workloads.views import Axes, read_axis

_Float32 = Annotated[float, Field(gt=-1e38, lt=1e38)]
Epsilon = Annotated[_Float32, Field(ge=0)]
EPSILON_KEYS = AliasChoices("epsilon", "eps")


class Named(Formula):
    """A named formula.

    The norms take `weight`, and `layer_norm` also `bias`, of the length of the last axis.
    """

    op: Literal["add", "mul", "gt", "square", "gelu", "softmax", "rms_norm", "layer_norm"]
    axis: Integer = omitted("The axis of a softmax.", default=-1)
    epsilon: Annotated[Epsilon | None, Field(validation_alias=EPSILON_KEYS)] = omitted(
        "Default: 1e-6 for `rms_norm`, and 1e-5 for `layer_norm`."
    )

    @classmethod
    def keys_of(cls, op: str) -> list[str]:
        is_taken = {"axis": op == "softmax", "epsilon": op in EPSILONS}
        return [key for key in cls.model_fields if is_taken.get(key, True)]

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        for key in sorted(self.model_fields_set.difference(self.keys_of(self.op))):
            raise ValueError(f"{key} does not apply to {self.op}; leave it out")
        self.working_axis()
        return self

    def graph(self) -> Graph:
        if self.op not in EPSILONS:
            return parse(OPERATORS[self.op])
        epsilon = EPSILONS[self.op] if self.epsilon is None else self.epsilon
        return parse(OPERATORS[self.op], scalars=(("epsilon", epsilon),))

    def declared(self) -> dict[str, FormulaOperand]:
        names = [name for name in PER_COLUMN_OPERANDS if name in OPERATORS[self.op]]
        return {name: FormulaOperand(shape=self.shape[-1:]) for name in names}

    def working_axis(self) -> int:
        axis = read_axis(self.axis, len(self.shape)) - len(self.shape)
        if axis < -1 and self.strides:
            raise ValueError("strides need a softmax over the last axis; copy the window first")
        return axis

    def default_view(self) -> Axes:
        if (axis := self.working_axis()) == -1:
            return self.shape
        columns = math.prod(self.shape[axis + 1 :])
        return (*self.shape[: axis + 1], *[columns] * (columns > 1))

    def kind(self) -> str:
        return "softmax down columns" if self._reduces_columns() else super().kind()


class Cast(Formula):
    op: Literal["cast"]
    to: DType

    def graph(self) -> Graph:
        return parse("x != 0" if self.to == "bool" else OPERATORS[self.op])

    def declared(self) -> dict[str, FormulaOperand]:
        return {"out": FormulaOperand(dtype=self.to)}


class Broadcast(Formula):
    op: Literal["broadcast"]
    to: Shape = Field(description="The output's shape.")

    ops_of_own_kind = ("broadcast",)

    def graph(self) -> Graph:
        return parse(OPERATORS[self.op])

    def result_shape(self) -> Axes:
        return self.to

    def shapes_by_name(self) -> dict[str, Axes]:
        return {"x": self.shape, "out": self.to}

    def reference(self) -> Reference:
        return Reference.moving(self.tensors(), f"np.broadcast_to(x_in, {self.to})")

    def work(self, operand_bytes: float) -> Work:
        return Work(operand_bytes, "bytes")


def _check_formula(formula: str) -> str:
    graph = parse(formula)
    for name in (*graph.inputs, *dict(graph.outputs)):
        if name == WORKSPACE or name.startswith("_"):
            raise ValueError(f"{name!r} is not a valid name for an operand; choose another name")
    return formula


def _read_scalars(value: Any) -> Any:
    """Read `eps=1e-6; alpha=2` as an object."""
    if not isinstance(value, str):
        return value
    entries = filter(str.strip, re.split("[;,]", unicodedata.normalize("NFKC", value)))
    scalars = {}
    for entry in entries:
        if not (match := re.fullmatch(r"(\w+)\s*[=:]\s*(\S+)", entry.strip())):
            raise ValueError(f"cannot read {entry.strip()[:40]!r}; write it like eps=1e-6")
        if match[1] in scalars:
            raise ValueError(f"{match[1][:40]} is given twice")
        scalars[match[1]] = match[2]
    return scalars


_Scalars = Annotated[
    dict[str, _Float32],
    Field(max_length=MAX_FORMULA_OPERANDS),
    BeforeValidator(_read_scalars, json_schema_input_type=dict[str, float] | str),
]
_USUAL_EPSILON = EPSILONS["rms_norm"]


class Fused(Formula):
    op: Literal["fused"]
    formula: Annotated[str, AfterValidator(_check_formula)] = Field(examples=["silu(x) * y"])
    operands: dict[str, FormulaOperand] = Field({}, max_length=MAX_FORMULA_OPERANDS)
    scalars: _Scalars = omitted(
        "The scalar arguments of the kernel, such as `eps=1e-6; alpha=2`.", default={}
    )

    def graph(self) -> Graph:
        return self._parsed(self.scalars | dict.fromkeys(self._implied_scalars(), _USUAL_EPSILON))

    def _parsed(self, scalars: dict[str, float]) -> Graph:
        bools = frozenset(name for name, each in self.operands.items() if each.dtype == "bool")
        return parse(self.formula, bools, tuple(scalars.items()), self.unsplit(self.operands))

    def _implied_scalars(self) -> list[str]:
        """The inputs that are assumed to be scalars.

        Such an input is an epsilon that is only added or used as a lower bound, and that
        `operands` does not describe.
        """
        graph = self._parsed(self.scalars)
        names = [name for name in ("eps", "epsilon") if name in graph.inputs]
        if not names or len(names) == len(graph.read):
            return []
        others = (node for node in graph.nodes if node.op not in ("add", "maximum"))
        tensors = {graph.nodes[arg].name for node in others for arg in node.args}
        return [name for name in names if name not in {*tensors, *self.operands, *graph.replaced}]

    def warnings(self) -> list[str]:
        return [
            f"{name} is assumed to be a scalar argument of {_USUAL_EPSILON:g}. Give its value in "
            "scalars, or its shape in operands if it is a tensor."
            for name in self._implied_scalars()
        ] + super().warnings()

    def declared(self) -> dict[str, FormulaOperand]:
        graph = self.graph()
        inputs, outputs = graph.read, dict(graph.outputs)
        used = {node.name for node in graph.nodes if node.op == "scalar"}
        for name in sorted(self.scalars.keys() - used):
            raise ValueError(f"scalars has {name[:40]!r}, but the formula does not use it")
        for name, operand in self.operands.items():
            if name not in inputs and name not in outputs:
                known = ", ".join([*inputs, *outputs])
                raise ValueError(f"operands has {name[:40]!r}, but the formula only has {known}")
            if name not in inputs and operand.shape:
                raise ValueError(
                    f"operands gives the output {name!r} a shape, but the formula decides that "
                    "shape"
                )
        return self.operands
