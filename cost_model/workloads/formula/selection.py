"""Choose the vector instructions that compute a formula's graph."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import is_float, size_of
from cost_model.isa import REPEAT_BYTES, instruction
from cost_model.program import ROW_LENGTH, ROW_SHARE, Expr, Form, ScalarArgument, Size, full
from cost_model.workloads.formula.expression import (
    COMPARISONS,
    REDUCTIONS,
    ROUNDINGS,
    SINES,
    Graph,
    GraphNode,
)
from cost_model.workloads.formula.sines import sine
from cost_model.workloads.formula.types import cast_route, compute_dtype, quantises

_WITH_SCALAR = {"add": "adds", "mul": "muls", "maximum": "maxs", "minimum": "mins"}
_CONSTANTS = ("number", "scalar")
_FLAG_DTYPE = "float16"
_ROUNDED_DIRECTLY = ("int16", "int32", "int64")
"""One Cast from float32 rounds and converts to these. 8-bit types are rounded in float32 first."""


class TileOperand(NamedTuple):
    """An input or output as a tile sees it."""

    name: str
    dtype: str
    form: Form


class Value(NamedTuple):
    """The result of one instruction on earlier values, or an `input`."""

    op: str
    sources: tuple[int, ...]
    form: Form
    dtype: str
    scalar: float | None = None
    name: str = ""


class Selection:
    """The values that give each output. Only those that an output needs are ever scheduled.

    With `down_columns`, a reduction gives one value for each column of a tile, not for each row.
    """

    def __init__(
        self,
        chip: Chip,
        graph: Graph,
        operands: Mapping[str, TileOperand],
        row_length: Size,
        *,
        down_columns: bool = False,
    ) -> None:
        self.chip, self.graph, self.operands = chip, graph, operands
        self.row_length, self.down_columns = row_length, down_columns
        self.values: list[Value] = []
        self._numbered: dict[Value, int] = {}
        self._results: dict[int, int] = {}
        dtypes = {name: operand.dtype for name, operand in operands.items()}
        self.dtype = compute_dtype(chip, graph, dtypes)
        self._quantises = quantises(graph, dtypes)
        self.outputs = {name: self._output(operands[name], node) for name, node in graph.outputs}

    def names(self) -> dict[int, str]:
        """The values that have a name in the formula."""
        named = ((self._results.get(node), name) for node, name in self.graph.names.items())
        return {value: name for value, name in named if value is not None}

    def _output(self, output: TileOperand, index: int) -> int:
        node = self.graph.nodes[index]
        if node.op in COMPARISONS:
            value = self._flag(node, output.form)
        elif node.op == "input":
            value = self._input(node.name)
        elif node.op in ROUNDINGS and output.dtype in _ROUNDED_DIRECTLY:
            source = self._expanded(self._result(node.args[0]), output.form)
            value = self._emit(node.op, (source,), output.form, output.dtype)
        else:
            value = self._result(index)
        if self.values[value].form != output.form:
            value = self._expanded(value, output.form)
        return self._cast(value, output.dtype)

    def _result(self, index: int) -> int:
        if index not in self._results:
            self._results[index] = self._select(self.graph.nodes[index])
        return self._results[index]

    def _select(self, node: GraphNode) -> int:
        if node.op == "input":
            return self._cast(self._input(node.name), self.dtype)
        if node.op in _CONSTANTS:
            return self._emit("fill", (), "scalar", self.dtype, _constant(node))
        if node.op in SINES:
            return sine(self._alike, self._result(node.args[0]), is_cosine=node.op == "cos")
        if node.op in COMPARISONS:
            return self._cast(self._flag(node, self._form(node.args)), self.dtype)
        if node.op == "where":
            return self._where(node)
        if node.op in REDUCTIONS:
            return self._reduce(node.op, self._result(node.args[0]))
        if len(node.args) == 1:
            return self._like(node.op, self._result(node.args[0]))
        return self._binary(node.op, *node.args)

    def _binary(self, op: str, left: int, right: int) -> int:
        first, second = self.graph.nodes[left], self.graph.nodes[right]
        if second.op == "number" and op == "sub":
            return self._like("adds", self._result(left), -second.number)
        if second.op == "number" and op == "div" and second.number:
            return self._divided(self._result(left), second.number)
        if second.op in _CONSTANTS and op in _WITH_SCALAR:
            return self._like(_WITH_SCALAR[op], self._result(left), _constant(second))
        if first.op in _CONSTANTS and op in _WITH_SCALAR:
            return self._like(_WITH_SCALAR[op], self._result(right), _constant(first))
        if first.op in _CONSTANTS and op == "sub":
            return self._like("adds", self._like("muls", self._result(right), -1), _constant(first))
        form = self._form((left, right))
        sources = tuple(self._readable(self._result(each), form) for each in (left, right))
        return self._emit(op, sources, form, self.dtype)

    def _reduce(self, op: str, source: int) -> int:
        kind, form = "sum" if op == "mean" else op, self.values[source].form
        if form in ("column", "scalar"):
            return source
        result: Form = "column" if form == "tile" else "scalar"
        if self.down_columns:
            result = "row"
        elif full(self.row_length) > REPEAT_BYTES // size_of(self.dtype):
            source = self._emit(f"fold_{kind}", (source,), "lanes", self.dtype)
        value = self._emit(f"reduce_{kind}", (source,), result, self.dtype)
        if op != "mean":
            return value
        if not isinstance(self.row_length, Expr):
            return self._divided(value, int(self.row_length))
        if self._quantises:
            return self._divided(value, ROW_LENGTH)
        return self._like("muls", value, ROW_SHARE)

    def _divided(self, value: int, divisor: float) -> int:
        """Divide a value by a number, with Muls unless the result is quantised.

        Muls is faster than Div, but 41 * (1 / 41) is below 1 in float32, and its floor is
        0.
        """
        is_exact = divisor is not ROW_LENGTH and abs(math.frexp(divisor)[0]) == 0.5
        if not self._quantises or is_exact:
            return self._like("muls", value, 1 / divisor)
        form = self.values[value].form
        number = self._emit("fill", (), "scalar", self.dtype, divisor)
        return self._emit("div", (value, self._readable(number, form)), form, self.dtype)

    def _mask(self, node: GraphNode, form: Form) -> tuple[int, bool]:
        """A comparison's bit mask, and whether that holds its negation."""
        left, right = (self._expanded(self._result(arg), form) for arg in node.args)
        mode, negated = ("eq", True) if node.op == "ne" else (node.op, False)
        if not instruction(self.chip, "Compare", mode.upper()).takes(self.dtype):
            # Integers compare only for equality here: a >= b is max(a, b) == a.
            larger = self._emit("maximum", (left, right), form, self.dtype)
            left, right = larger, left if mode == "ge" else right
            mode, negated = "eq", mode == "gt"
        return self._emit(f"compare_{mode}", (left, right), "mask", self.dtype), negated

    def _flag(self, node: GraphNode, form: Form) -> int:
        """A comparison as 1 or 0. `select` with one source takes its scalar where the bit is 0."""
        mask, negated = self._mask(node, form)
        where_set = self._emit("fill", (), form, _FLAG_DTYPE, float(not negated))
        return self._emit("select", (mask, where_set), form, _FLAG_DTYPE, float(negated))

    def _where(self, node: GraphNode) -> int:
        form = self._form(node.args)
        test = self.graph.nodes[node.args[0]]
        if test.op in COMPARISONS:
            mask, negated = self._mask(test, form)
        else:
            flags = self._expanded(self._result(node.args[0]), form)
            zeros = self._emit("fill", (), form, self.dtype, 0.0)
            mask, negated = self._emit("compare_eq", (flags, zeros), "mask", self.dtype), True
        options = [self._expanded(self._result(arg), form) for arg in node.args[1:]]
        return self._emit("select", (mask, *options[:: -1 if negated else 1]), form, self.dtype)

    def _form(self, args: tuple[int, ...]) -> Form:
        forms = {self.values[self._result(arg)].form for arg in args} - {"scalar"}
        return forms.pop() if len(forms) == 1 else "tile" if forms else "scalar"

    def _readable(self, value: int, form: Form) -> int:
        """A value in a form that an instruction can broadcast to `form` with strides of 0."""
        own = self.values[value]
        if own.form in (form, "row"):
            return value
        blocks: Form = "blocks" if own.form == "column" else "block"
        if own.op == "fill":
            return self._emit("fill", (), blocks, own.dtype, own.scalar)
        if size_of(own.dtype) == 1:
            value = self._cast(value, "float16")
        return self._emit("brcb", (value,), blocks, self.values[value].dtype)

    def _expanded(self, value: int, form: Form) -> int:
        """A value that is broadcast into a full buffer of `form`."""
        own = self.values[value]
        if own.form == form:
            return value
        if own.op == "fill":
            return self._emit("fill", (), form, own.dtype, own.scalar)
        source = self._readable(value, form)
        return self._emit("expand", (source,), form, self.values[source].dtype)

    def _input(self, name: str) -> int:
        operand = self.operands[name]
        return self._number(Value("input", (), operand.form, operand.dtype, name=name))

    def _cast(self, value: int, dtype: str) -> int:
        for step in cast_route(self.values[value].dtype, dtype):
            # On the way to an 8-bit integer, the nearest float16 to 42.99 would be 43.
            narrows = (self.values[value].dtype, step) == ("float32", "float16")
            op = "trunc" if narrows and not is_float(dtype) else "cast"
            value = self._emit(op, (value,), self.values[value].form, step)
        return value

    def _like(self, op: str, source: int, scalar: float | None = None) -> int:
        return self._alike(op, source, scalar=scalar)

    def _alike(self, op: str, *sources: int, scalar: float | None = None) -> int:
        return self._emit(op, sources, self.values[sources[0]].form, self.dtype, scalar)

    def _emit(
        self, op: str, sources: tuple[int, ...], form: Form, dtype: str, scalar: float | None = None
    ) -> int:
        return self._number(Value(op, sources, form, dtype, scalar))

    def _number(self, value: Value) -> int:
        if value not in self._numbered:
            self._numbered[value] = len(self.values)
            self.values.append(value)
        return self._numbered[value]


def _constant(node: GraphNode) -> float:
    return ScalarArgument(node.number, node.name) if node.op == "scalar" else node.number
