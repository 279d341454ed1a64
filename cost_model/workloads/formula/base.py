"""What every operator that is a formula shares: its tensors, its search space and its lowering."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Self

from pydantic import model_validator

from cost_model.chips import Chip
from cost_model.dtypes import (
    BLOCK_BYTES,
    DType,
    is_float,
    size_of,
)
from cost_model.errors import InputError
from cost_model.numeric import Int, minimum
from cost_model.program import (
    LoopNest,
    Program,
)
from cost_model.schema import Model, Shape, omitted
from cost_model.tiling import Candidates
from cost_model.workloads.base import RowLengths, Shaped, Work, remembered
from cost_model.workloads.formula.bands import in_bands_if_needed
from cost_model.workloads.formula.expression import COMPARISONS, REDUCTIONS, Graph
from cost_model.workloads.formula.lowering import Lowering, form_of, varies
from cost_model.workloads.formula.reference import formula_reference, torch_lines
from cost_model.workloads.formula.types import needs_float, truncated_outputs
from cost_model.workloads.reference import Reference
from cost_model.workloads.space import AxisRange, Structure
from cost_model.workloads.tensors import Tensor, Use
from cost_model.workloads.views import Axes, Lift, dense_strides, merge, strides_in, with_axis


class FormulaOperand(Model):
    """How an operand differs from the workload's `shape` and `dtype`."""

    shape: Shape | None = omitted("The shape of an input. It is broadcast as in numpy.")
    dtype: DType | None = omitted()


_PLAIN = FormulaOperand()


class Formula(Shaped):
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

    def working_axis(self) -> int:
        """The axis that is halved, or else the axis that is reduced. It is counted from the end."""
        return -1

    def unsplit(self, declared: Mapping[str, FormulaOperand]) -> frozenset[str]:
        """The operands that are broadcast along the axis that is halved."""
        axis = self.working_axis()
        shapes = {name: each.shape for name, each in declared.items() if each.shape}
        return frozenset(n for n, own in shapes.items() if len(own) < -axis or own[axis] == 1)

    def result_shape(self) -> Axes:
        if not self.graph().halves:
            return self.shape
        axis = self.working_axis() % len(self.shape)
        if (size := self.shape[axis]) % 2:
            raise ValueError(
                f"shape has {size} on axis {axis}, which must be even to be split into halves; "
                f"use {size + 1}"
            )
        return with_axis(self.shape, axis, size // 2)

    def default_view(self) -> Axes:
        return self.result_shape()

    @remembered
    def tensors(self) -> list[Tensor]:
        """The inputs, and then the outputs that do not replace an input."""
        graph, declared, shape = self.graph(), self.declared(), self.result_shape()
        tensors = {name: self._input(name, declared.get(name, _PLAIN)) for name in graph.read}
        per_row = _per_row_nodes(graph, [n for n, each in tensors.items() if not each.strides[-1]])
        for name, node in graph.outputs:
            natural = "bool" if graph.nodes[node].op in COMPARISONS else self.dtype
            dtype = declared.get(name, _PLAIN).dtype or graph.dtypes.get(name, natural)
            own_shape = (*shape[:-1], 1) if node in per_row else shape
            strides = _broadcast(name, own_shape, dense_strides(own_shape), shape)
            output = _tensor(name, dtype, "output", shape, strides)
            tensors[name] = _replacing(tensors[name], output, shape) if name in tensors else output
        return list(tensors.values())

    def _input(self, name: str, own: FormulaOperand) -> Tensor:
        halved = {half.tensor for half in self.graph().halves.values()}
        target = self.shape if name in halved else self.result_shape()
        shape = own.shape or (target if halved else self.shape)
        strides, offset = self.input_strides(), self.offset_bytes // size_of(self.dtype)
        if shape != self.shape:
            strides, offset = dense_strides(shape), 0
        strides = _broadcast(name, shape, strides, target)
        return _tensor(name, own.dtype or self.dtype, "input", target, strides, offset)

    @remembered
    def parts(self) -> list[Tensor]:
        """The graph's inputs and outputs: `tensors`, with two halves in place of a halved one."""
        halves, axis, parts = self.graph().halves, self.working_axis(), []
        for tensor in self.tensors():
            own = {name: half for name, half in halves.items() if half.tensor == tensor.name}
            parts += [] if own else [tensor]
            for name, half in own.items():
                shape, strides = self.result_shape(), tensor.strides
                offset = tensor.offset + half.is_second * shape[axis] * strides[axis]
                parts.append(_tensor(name, tensor.dtype, "input", shape, strides, offset))
        return parts

    @remembered
    def operand_strides(self) -> list[Axes]:
        strides, view = [part.strides for part in self.parts()], self.default_view()
        shape = self.result_shape()
        return strides if view == shape else strides_in(view, shape, strides)

    @remembered
    def _reduces_columns(self) -> bool:
        """Whether other axes follow the reduced one.

        The default view then merges them into one axis.
        """
        axis = self.working_axis()
        return not self.graph().halves and axis < -1 and math.prod(self.shape[axis + 1 :]) > 1

    @remembered
    def _inner_rank(self) -> int:
        """How many of the last axes must not be merged with another axis."""
        graph = self.graph()
        if graph.reduces:
            return 1 + self._reduces_columns()
        return int(bool(graph.halves) and self.default_view()[-1] == 1)

    @remembered
    def views(self) -> list[Axes]:
        shape, inner = self.default_view(), self._inner_rank()
        if not inner:
            return super().views()
        if math.prod(shape[:-inner]) == 1:
            return [shape[-inner:]]
        outer = merge(shape[:-inner], [strides[:-inner] for strides in self.operand_strides()])[0]
        return [(*outer, *shape[-inner:])]

    @remembered
    def reduced_axes(self, view: Axes) -> Axes:
        return (len(view) - self._inner_rank(),) if self.graph().reduces else ()

    def tiling_keys(self) -> set[str]:
        return super().tiling_keys() | ({"reduce_splits"} if self.graph().reduces else set())

    @remembered
    def _forms(self, view: Axes) -> set[str]:
        strides = strides_in(view, self.default_view(), self.operand_strides())
        return {form_of(view, each) if all(varies(view, each)[:-2]) else "row" for each in strides}

    def row_lengths(self) -> RowLengths:
        """Without a reduction or a broadcast, contiguous operands are merged into one long row."""
        view = self.views()[0]
        if len(view) == 1:
            return RowLengths()
        strides = strides_in(view, self.default_view(), self.operand_strides())
        pairs = zip(self.parts(), strides, strict=True)
        dense = [part for part, own in pairs if own[-2:] == (view[-1], 1)]
        return RowLengths(
            loaded=tuple((view[-1], each.dtype) for each in dense if each.role != "output"),
            stored=tuple((view[-1], each.dtype) for each in dense if each.is_output),
        )

    def choices(self, chip: Chip) -> dict[str, tuple[Any, ...]]:
        if self.graph().reduces:
            return {"whole_rows": (True, False), "split": (False, True)}
        return {"whole_rows": (True, False)} if "row" in self._forms(self.views()[0]) else {}

    def ranges(self, chip: Chip, structure: Structure) -> list[AxisRange]:
        view = structure["view"]
        narrowest = min(size_of(tensor.dtype) for tensor in self.tensors())
        is_whole, down = structure.get("whole_rows"), self._reduces_columns()
        *outer, last = super().ranges(chip, structure)
        last = AxisRange(
            view[-1],
            BLOCK_BYTES // narrowest,
            chip.arch.line_bytes // narrowest,
            low=view[-1] if is_whole and not down else 1,
        )
        if down:
            rows = AxisRange(view[-2], low=view[-2] if is_whole else 1)
            return [*[AxisRange(1)] * len(view[:-2]), rows, last]
        if self._forms(view) != {"tile"}:
            outer[:-1] = [AxisRange(1)] * len(outer[:-1])
        strides = strides_in(view, self.default_view(), self.operand_strides())
        if any(form_of(view, each) == "column" and each[-2:-1] > (1,) for each in strides):
            # Per-row values must lie side by side in UB, which a strided copy cannot do.
            outer[-1] = AxisRange(1)
        return [*outer, last]

    def clipped(self, view: Axes, tile: tuple[Int, ...]) -> tuple[Int, ...]:
        """A tile may also be given over the axes that the default view has merged."""
        if len(view) < len(tile) == len(self.shape) and view == self.default_view():
            tile, last = tuple(map(minimum, tile, self.shape)), len(view) - 1
            tile = (*tile[:last], math.prod(tile[last:]))
        return super().clipped(view, tile)

    def work(self, operand_bytes: float) -> Work:
        return Work(math.prod(self.default_view()), "elements")

    def notes(self, chip: Chip) -> list[str]:
        results = {tensor.dtype for tensor in self.tensors() if tensor.is_output}
        notes = self.warnings()
        if self.op not in ("broadcast", "gt") and results & {"int8", "uint8"}:
            notes.append(
                "8-bit results pass through float16, so they saturate instead of wrapping."
            )
        return notes

    def warnings(self) -> list[str]:
        dtypes = {part.name: part.dtype for part in self.parts()}
        where = "" if self.op == "fused" else " in a formula of the op fused"
        return [
            f"{name} is truncated toward zero when it is stored as {dtypes[name]}. To round it, "
            f"use round(), floor() or ceil(){where}."
            for name in truncated_outputs(self.graph(), dtypes)
        ]

    def reference(self) -> Reference:
        return formula_reference(self.graph(), self.tensors(), self.working_axis())

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        lowering = self.lowering(chip, candidates)
        return lowering.program() if candidates.is_batch() else in_bands_if_needed(lowering)

    def lower_for_ranges(self, chip: Chip, nest: LoopNest, lifted: Lift) -> Program:
        parts = [
            each._replace(strides=tuple(map(lifted, each.strides)), offset=lifted(each.offset))
            for each in self._parts_in(chip, self.views()[0])
        ]
        return Lowering(chip, self.graph(), parts, nest, 1).program()

    def shapes_by_name(self) -> dict[str, Axes]:
        declared, shapes = self.declared(), super().shapes_by_name()
        return shapes | {n: declared.get(n, _PLAIN).shape or shapes[n] for n in self.graph().read}

    def torch_lines(self) -> list[str]:
        return torch_lines(self.graph(), self.working_axis())

    def lowering(self, chip: Chip, candidates: Candidates) -> Lowering:
        parts = self._parts_in(chip, candidates.view)
        return Lowering(chip, self.graph(), parts, self.nest(candidates), candidates.buffers)

    @remembered
    def _parts_in(self, chip: Chip, view: Axes) -> list[Tensor]:
        shape, tensors = self.result_shape(), self.parts()
        inner = self.default_view()[-self._inner_rank() :]
        if self.graph().reduces and view[-len(inner) :] != inner:
            after = f", and one of {inner[-1]} for the axes after it" * (len(inner) > 1)
            raise InputError("tiling.view", f"must end in the reduced axis, {inner[0]}{after}")
        if not chip.has("bfloat16") and any(each.dtype == "bfloat16" for each in tensors):
            raise InputError("workload", f"{chip.title} has no bfloat16; use float16 or float32")
        strides = strides_in(view, shape, [each.strides for each in tensors])
        return [each._replace(strides=own) for each, own in zip(tensors, strides, strict=True)]


def _tensor(name: str, dtype: str, role: Use, view: Axes, strides: Axes, offset: int = 0) -> Tensor:
    shape = tuple(size if stride else 1 for size, stride in zip(view, strides, strict=True))
    return Tensor(name, dtype, role, shape, strides, offset)


def _replacing(given: Tensor, output: Tensor, shape: Axes) -> Tensor:
    if not given.shape == output.shape == shape or given.remark:
        raise ValueError(
            f"{given.name} replaces an input, so both must be dense and have the shape "
            f"{list(shape)}; give the result a new name"
        )
    return given._replace(role="updated")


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
    """The results of a reduction that have not been broadcast along the last axis again."""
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
