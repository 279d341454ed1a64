"""The request types of formulas: the user's own, and the named ones in the table."""

from __future__ import annotations

import math
from abc import abstractmethod
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from cost_model.chips import Chip
from cost_model.dtypes import (
    BLOCK_BYTES,
    DType,
    is_float,
    size_of,
)
from cost_model.errors import InputError
from cost_model.limits import MAX_FORMULA_OPERANDS
from cost_model.program import (
    WORKSPACE,
    Program,
)
from cost_model.schema import Model, Shape, omitted
from cost_model.tiling import Candidates
from cost_model.workloads.base import Shaped, Work
from cost_model.workloads.formula.expression import COMPARISONS, REDUCTIONS, Graph, parse
from cost_model.workloads.formula.lowering import Lowering, form_of, varies
from cost_model.workloads.formula.reference import formula_reference
from cost_model.workloads.formula.table import OPERATORS, PER_COLUMN_OPERANDS
from cost_model.workloads.formula.types import needs_float, truncated_outputs
from cost_model.workloads.reference import Reference
from cost_model.workloads.space import AxisRange, Structure
from cost_model.workloads.tensors import Tensor, Use
from cost_model.workloads.views import Axes, dense_strides, merge, strides_in


class FormulaOperand(Model):
    """How an operand differs from the workload's `shape` and `dtype`."""

    shape: Shape | None = omitted("Of an input. It broadcasts as in numpy.")
    dtype: DType | None = omitted()


_PLAIN = FormulaOperand()


class _Formula(Shaped):
    @abstractmethod
    def graph(self) -> Graph: ...

    def declared(self) -> dict[str, FormulaOperand]:
        return {}

    @property
    def family(self) -> str:  # type: ignore[override]
        return "rows" if self.graph().reduces else "elementwise"

    @model_validator(mode="after")
    def _check_operands(self) -> Self:
        tensors = self.tensors()
        if needs_float(self.graph()) and not any(is_float(each.dtype) for each in tensors):
            raise ValueError(f"dtype must be a floating type for this {self.op}, not {self.dtype}")
        return self

    def tensors(self) -> list[Tensor]:
        """The inputs, then the outputs, with their strides over the default view."""
        graph, declared, shape = self.graph(), self.declared(), self.default_view()
        tensors = []
        for name in graph.inputs:
            own = declared.get(name, _PLAIN)
            strides, offset = self.input_strides(), self.offset_bytes
            if own.shape and own.shape != self.shape:
                strides, offset = dense_strides(own.shape), 0
            strides = _broadcast(name, own.shape or self.shape, strides, shape)
            dtype = own.dtype or self.dtype
            tensors.append(
                _tensor(name, dtype, "input", shape, strides, offset // size_of(self.dtype))
            )
        per_row = _per_row_nodes(graph, [each.name for each in tensors if not each.strides[-1]])
        for name, node in graph.outputs:
            natural = "bool" if graph.nodes[node].op in COMPARISONS else self.dtype
            dtype = declared.get(name, _PLAIN).dtype or natural
            own_shape = (*shape[:-1], 1) if node in per_row else shape
            strides = _broadcast(name, own_shape, dense_strides(own_shape), shape)
            tensors.append(_tensor(name, dtype, "output", shape, strides))
        return tensors

    def operand_strides(self) -> list[Axes]:
        return [tensor.strides for tensor in self.tensors()]

    def views(self) -> list[Axes]:
        shape = self.default_view()
        if not self.graph().reduces:
            return super().views()
        if math.prod(shape[:-1]) == 1:
            return [shape[-1:]]
        outer = merge(shape[:-1], [strides[:-1] for strides in self.operand_strides()])[0]
        return [(*outer, shape[-1])]

    def reduced_axes(self, view: Axes) -> Axes:
        return (len(view) - 1,) if self.graph().reduces else ()

    def tiling_keys(self) -> set[str]:
        return super().tiling_keys() | ({"reduce_splits"} if self.graph().reduces else set())

    def _forms(self, view: Axes) -> set[str]:
        strides = strides_in(view, self.default_view(), self.operand_strides())
        return {form_of(view, each) if all(varies(view, each)[:-2]) else "row" for each in strides}

    def choices(self, chip: Chip) -> dict[str, tuple[Any, ...]]:
        if self.graph().reduces:
            return {"whole_rows": (True, False), "split": (False, True)}
        return {"whole_rows": (True, False)} if "row" in self._forms(self.views()[0]) else {}

    def ranges(self, chip: Chip, structure: Structure) -> list[AxisRange]:
        view = structure["view"]
        narrowest = min(size_of(tensor.dtype) for tensor in self.tensors())
        *outer, last = super().ranges(chip, structure)
        last = AxisRange(
            view[-1],
            BLOCK_BYTES // narrowest,
            chip.arch.line_bytes // narrowest,
            low=view[-1] if structure.get("whole_rows") else 1,
        )
        if self._forms(view) != {"tile"}:
            outer[:-1] = [AxisRange(1)] * len(outer[:-1])
        strides = strides_in(view, self.default_view(), self.operand_strides())
        if any(form_of(view, each) == "column" and each[-2:-1] > (1,) for each in strides):
            # Per-row values must lie side by side in UB, which a strided copy cannot do.
            outer[-1] = AxisRange(1)
        return [*outer, last]

    def work(self, operand_bytes: float) -> Work:
        return Work(math.prod(self.default_view()), "elements")

    def notes(self, chip: Chip) -> list[str]:
        declared = self.declared()
        results = {
            declared.get(name, _PLAIN).dtype or self.dtype for name, _ in self.graph().outputs
        }
        notes = self.warnings()
        if self.op not in ("broadcast", "gt") and results & {"int8", "uint8"}:
            notes.append(
                "8-bit results pass through float16, so they saturate instead of wrapping."
            )
        return notes

    def warnings(self) -> list[str]:
        dtypes = {tensor.name: tensor.dtype for tensor in self.tensors()}
        where = "" if self.op == "fused" else " in a formula of the op fused"
        return [
            f"{name} is truncated toward zero when it is stored as {dtypes[name]}. To round it, "
            f"use round(), floor() or ceil(){where}."
            for name in truncated_outputs(self.graph(), dtypes)
        ]

    def reference(self) -> Reference:
        return formula_reference(self.graph(), self.tensors())

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        return self.lowering(chip, candidates).program()

    def lowering(self, chip: Chip, candidates: Candidates) -> Lowering:
        view, shape, tensors = candidates.view, self.default_view(), self.tensors()
        reduced = self.reduced_axes(view)
        if reduced and view[-1] != shape[-1]:
            raise InputError("tiling.view", f"must end in the reduced axis, {shape[-1]}")
        if not chip.has("bfloat16") and any(each.dtype == "bfloat16" for each in tensors):
            raise InputError("workload", f"{chip.title} has no bfloat16; use float16 or float32")
        strides = strides_in(view, shape, [each.strides for each in tensors])
        placed = [each._replace(strides=own) for each, own in zip(tensors, strides, strict=True)]
        nest = self.nest(candidates)
        return Lowering(chip, self.graph(), placed, nest, candidates.buffers)


class Named(_Formula):
    """The norms take `weight`, and `layer_norm` also `bias`, of the length of the last axis."""

    op: Literal["add", "mul", "gt", "square", "gelu", "softmax", "rms_norm", "layer_norm"]

    def graph(self) -> Graph:
        return parse(OPERATORS[self.op])

    def declared(self) -> dict[str, FormulaOperand]:
        names = [name for name in PER_COLUMN_OPERANDS if name in OPERATORS[self.op]]
        return {name: FormulaOperand(shape=self.shape[-1:]) for name in names}


class Cast(_Formula):
    op: Literal["cast"]
    to: DType

    def graph(self) -> Graph:
        return parse("x != 0" if self.to == "bool" else OPERATORS[self.op])

    def declared(self) -> dict[str, FormulaOperand]:
        return {"out": FormulaOperand(dtype=self.to)}


class Broadcast(_Formula):
    op: Literal["broadcast"]
    to: Shape = Field(description="The output's shape.")

    ops_of_own_kind = ("broadcast",)

    def graph(self) -> Graph:
        return parse(OPERATORS[self.op])

    def default_view(self) -> Axes:
        return self.to

    def reference(self) -> Reference:
        return Reference.moving(self.tensors(), f"np.broadcast_to(x_in, {self.to})")

    def work(self, operand_bytes: float) -> Work:
        return Work(operand_bytes, "bytes")


def _check_formula(formula: str) -> str:
    graph = parse(formula)
    for name in (*graph.inputs, *dict(graph.outputs)):
        if name == WORKSPACE or name.startswith("_"):
            raise ValueError(f"{name!r} cannot name an operand; choose another name")
    return formula


class Fused(_Formula):
    op: Literal["fused"]
    formula: Annotated[str, AfterValidator(_check_formula)] = Field(examples=["silu(x) * y"])
    operands: dict[str, FormulaOperand] = Field({}, max_length=MAX_FORMULA_OPERANDS)

    def graph(self) -> Graph:
        bools = frozenset(name for name, each in self.operands.items() if each.dtype == "bool")
        return parse(self.formula, bools)

    def declared(self) -> dict[str, FormulaOperand]:
        inputs, outputs = self.graph().inputs, dict(self.graph().outputs)
        for name, operand in self.operands.items():
            if name not in inputs and name not in outputs:
                known = ", ".join([*inputs, *outputs])
                raise ValueError(f"operands has {name[:40]!r}, but the formula only has {known}")
            if name in outputs and operand.shape:
                raise ValueError(f"operands gives the output {name!r} a shape; the formula sets it")
        return self.operands


def _tensor(name: str, dtype: str, role: Use, view: Axes, strides: Axes, offset: int = 0) -> Tensor:
    shape = tuple(size if stride else 1 for size, stride in zip(view, strides, strict=True))
    return Tensor(name, dtype, role, shape, strides, offset)


@lru_cache(maxsize=256)
def _broadcast(name: str, shape: Axes, strides: Axes, target: Axes) -> Axes:
    missing = len(target) - len(shape)
    if missing < 0 or any(n not in (1, t) for n, t in zip(shape, target[missing:], strict=True)):
        raise ValueError(
            f"{name} has the shape {list(shape)}, which does not broadcast to {list(target)}"
        )
    own = zip(shape, strides, target[missing:], strict=True)
    return (*[0] * missing, *(stride if size == full else 0 for size, stride, full in own))


def _per_row_nodes(graph: Graph, per_row_inputs: list[str]) -> set[int]:
    """Results of a reduction that have not been spread over the last axis again."""
    if not graph.reduces:
        return set()
    narrow: set[int] = set()
    reduced: set[int] = set()
    for index, node in enumerate(graph.nodes):
        from_row = node.op != "input" and narrow.issuperset(node.args)
        if node.op in REDUCTIONS or node.name in per_row_inputs or from_row:
            narrow.add(index)
        if node.op in REDUCTIONS or reduced.intersection(node.args):
            reduced.add(index)
    return narrow & reduced
