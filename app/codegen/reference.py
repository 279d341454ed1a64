"""The numpy code that makes a workload's inputs and computes what the kernel should give.

It is written from the workload alone, never from the plan, so it can catch a wrong plan.
"""

from __future__ import annotations

from typing import NamedTuple

from app.codegen.formula_reference import Steps, formula_lines, steps_of
from app.codegen.literals import bits_of
from app.codegen.operands import Formula, Operand
from app.codegen.source import Lines
from cost_model.dtypes import is_float
from cost_model.workloads.base import Operator
from cost_model.workloads.cat import Cat
from cost_model.workloads.copy import Slice
from cost_model.workloads.formula.operators import Broadcast
from cost_model.workloads.formula.types import quantises
from cost_model.workloads.indexed import Indexed
from cost_model.workloads.load import Load
from cost_model.workloads.matmul.operator import Matmul
from cost_model.workloads.nz import Nz
from cost_model.workloads.pad import Pad
from cost_model.workloads.permute import Permute
from cost_model.workloads.sum import Sum
from cost_model.workloads.views import read_axis

_TOLERANCES = {"bfloat16": 2**-5, "float16": 2**-7, "float32": 2**-15}
"""A few units in the last place, for results that are rounded more than once."""


class Reference(NamedTuple):
    """An operand is the variable NAME_in or NAME_out, which no keyword or helper is called."""

    values_by_input: dict[str, str]
    """For each input, the arguments that tell `make_input` what numbers to draw."""
    lines: Lines
    tolerance: float = 0.0
    steps: Steps | None = None

    @property
    def on_bits(self) -> bool:
        """Whether data is only moved, and so is drawn and compared as bits."""
        return "None" in self.values_by_input.values()


def reference_of(workload: Operator, operands: list[Operand]) -> Reference:
    inputs = [each for each in operands if each.role in ("input", "updated")]
    coarsest = max(_TOLERANCES.get(each.dtype, 0.0) for each in operands)
    if isinstance(workload, Formula) and not isinstance(workload, Broadcast):
        graph = workload.graph()
        positive = any(node.op in ("log", "sqrt") for node in graph.nodes)
        values = {each.name: _numbers(each.dtype, positive) for each in inputs}
        dtypes = {each.name: each.dtype for each in operands}
        error = _TOLERANCES["float32"] if quantises(graph, dtypes) else coarsest
        return Reference(values, formula_lines(graph), coarsest, steps_of(graph, dtypes, error))
    numbers = {each.name: _numbers(each.dtype) for each in inputs}
    match workload:
        case Sum():
            return Reference(
                numbers, [f"out_out = x_in.sum(axis={workload.axes}, keepdims=True)"], coarsest
            )
        case Matmul():
            return Reference(numbers, _matmul(workload), coarsest)
        case Indexed():
            return _indexed(workload)
    return Reference(dict.fromkeys(numbers, "None"), _moved(workload, len(inputs)))


def _numbers(dtype: str, positive: bool = False) -> str:
    """Eighths, whose sums and products are mostly exact, so that comparisons agree too."""
    if dtype == "bool":
        return "range(2)"
    low = 1 if positive else 0 if dtype.startswith("uint") else -16 if is_float(dtype) else -9
    return f"np.arange({low}, 17) / 8" if is_float(dtype) else f"range({low}, 10)"


def _moved(workload: Operator, inputs: int) -> Lines:
    """Operators that only move data are checked on random bits."""
    result = "x_in"
    match workload:
        case Load():
            return []
        case Cat():
            names = ", ".join(f"x{index}_in" for index in range(inputs))
            result = f"np.concatenate([{names}], axis={workload.axis})"
        case Broadcast():
            result = f"np.broadcast_to(x_in, {workload.to})"
        case Permute():
            result = f"x_in.transpose{workload.perm}"
        case Nz(op="nd2nz"):
            result = "to_nz(np.atleast_2d(x_in))"
        case Nz():
            result = f"from_nz(x_in, {(1, *workload.shape)[-2:]})"
        case Pad():
            none = (0,) * len(workload.shape)
            widths = list(zip(workload.before or none, workload.after or none, strict=True))
            bits = bits_of(workload.value, workload.dtype)
            result = f"np.pad(x_in, {widths}, constant_values=x_in.dtype.type({bits:#x}))"
        case Slice():
            blank = ("",) * len(workload.shape)
            parts = zip(
                workload.start or blank, workload.stop or blank, workload.step or blank, strict=True
            )
            result = f"x_in[{', '.join(':'.join(map(str, part)) for part in parts)}]"
    return [f"out_out = {result}"]


def _indexed(workload: Indexed) -> Reference:
    axis = read_axis(workload.axis, len(workload.shape))
    rows, count = workload.shape[axis], workload.indices
    indices = {
        "contiguous": f"np.arange({count}) % {rows}, in_order=True",
        "permutation": f"rng.permutation({max(rows, count)})[:{count}] % {rows}, in_order=True",
        "random": f"np.arange({rows})",
        "hotspot": f"np.arange({-(-rows // 100)})",
    }[workload.pattern]
    if workload.op == "gather":
        return Reference(
            {"x": "None", "indices": indices}, [f"out_out = x_in.take(indices_in, axis={axis})"]
        )
    # Whole numbers near 0 add up exactly, in whatever order the cores arrive.
    values = {"x": "range(-1, 2)", "indices": indices, "updates": "range(-1, 2)"}
    where = f"({'slice(None), ' * axis}indices_in)"
    lines = ["x_out = x_in.copy()", f"np.add.at(x_out, {where}, updates_in)"]
    return Reference(values, lines, _TOLERANCES.get(workload.dtype, 0.0))


def _matmul(matmul: Matmul) -> Lines:
    a, b = "a_in", "b_in"
    if matmul.b_layout == "nz":
        b = f"from_nz(b_in, {(matmul.n, matmul.k) if matmul.transpose_b else (matmul.k, matmul.n)})"
    a += ".swapaxes(1, 2)" * matmul.transpose_a
    b += ".swapaxes(1, 2)" * matmul.transpose_b
    return [f"c_out = {a}.astype(float) @ {b}.astype(float)" + " + bias_in" * matmul.bias]
