"""Which type a formula is computed in on a chip, and the casts that lead there."""

from __future__ import annotations

from collections.abc import Mapping

from cost_model.chips import Chip
from cost_model.dtypes import is_float, size_of
from cost_model.errors import InputError
from cost_model.workloads.formula.expression import COMPARISONS, REDUCTIONS, ROUNDINGS, SINES, Graph

_NEEDS_FLOAT32 = {"exp", "log", "sqrt", "scalar", *SINES, *ROUNDINGS, *REDUCTIONS}
_NEEDS_FLOAT = {*_NEEDS_FLOAT32, "div", "abs"}
_MAKES_FRACTIONS = {"div", "exp", "log", "sqrt", "mean", "scalar", *SINES}
_CAST_PARENT = {
    **dict.fromkeys(("int8", "uint8", "bool"), "float16"),
    **dict.fromkeys(("float16", "bfloat16", "int16", "int32", "int64"), "float32"),
}
"""The casts that every chip has. They form a tree with float32 as its root."""
_DIRECT_CASTS = ({"int32", "int64"},)


def needs_float(graph: Graph) -> bool:
    return any(node.op in _NEEDS_FLOAT or node.number % 1 for node in graph.nodes)


def truncated_outputs(graph: Graph, dtypes: Mapping[str, str]) -> list[str]:
    """The integer outputs whose values can have a fraction. `dtypes` has each operand's type."""
    fractional: list[bool] = []
    for node in graph.nodes:
        if node.op == "input":
            fractional.append(is_float(dtypes[node.name]))
        elif node.op in (*ROUNDINGS, *COMPARISONS):
            fractional.append(False)
        else:
            values = node.args[1:] if node.op == "where" else node.args
            own = node.op in _MAKES_FRACTIONS or node.number % 1 != 0
            fractional.append(own or any(fractional[value] for value in values))
    return [name for name, node in graph.outputs if fractional[node] and not is_float(dtypes[name])]


def quantises(graph: Graph, dtypes: Mapping[str, str]) -> bool:
    """Whether fractions become whole numbers. An error in the last bit can then change one by 1."""
    rounds = any(node.op in ROUNDINGS for node in graph.nodes)
    return rounds or bool(truncated_outputs(graph, dtypes))


def compute_dtype(chip: Chip, graph: Graph, dtypes: Mapping[str, str]) -> str:
    """The narrowest type that holds the operands and that the chip has the instructions for."""
    ops = {node.op for node in graph.nodes}
    inputs = [dtypes[name] for name in graph.inputs]
    if ops == {"input"}:
        return inputs[0]
    wanted = {"float16" if size_of(dtype) == 1 else dtype for dtype in inputs}
    if len(wanted) > 1 and not any(map(is_float, wanted)):
        wanted = {max(sorted(wanted), key=size_of)}
    dtype = wanted.pop() if len(wanted) == 1 else "float32"
    compares = bool(ops & {*COMPARISONS, "where"})
    # float16 holds an 8-bit integer, but not 101 * 101, which a wider output can hold.
    outgrows_float16 = all(size_of(each) == 1 for each in inputs) and any(
        size_of(each) > 1 and each != "float16" for each in dtypes.values()
    )
    widened = (
        bool(ops & _NEEDS_FLOAT32)
        or quantises(graph, dtypes)
        or outgrows_float16
        or (needs_float(graph) and dtype != "float16")
        or (dtype in ("bfloat16", "int16") and (compares or dtype not in chip.arch.vector_dtypes))
    )
    if widened and dtype != "float64":
        return "float32"
    if dtype not in chip.arch.vector_dtypes:
        raise InputError(
            "workload.dtype",
            f"{chip.title} has no vector instructions for {dtype}; "
            f"use one of {', '.join(sorted(chip.arch.vector_dtypes))}",
        )
    return dtype


def cast_route(source: str, target: str) -> list[str]:
    """The types that a value passes through after `source`."""
    if source == target or {source, target} in _DIRECT_CASTS:
        return [target] * (source != target)
    up, down = _to_root(source), _to_root(target)
    meeting = next(dtype for dtype in up if dtype in down)
    return up[1 : up.index(meeting) + 1] + down[: down.index(meeting)][::-1]


def _to_root(dtype: str) -> list[str]:
    if dtype == "float32":
        return [dtype]
    if dtype not in _CAST_PARENT:
        known = ", ".join(sorted({*_CAST_PARENT, "float32"}))
        raise InputError("workload.dtype", f"there is no cast for {dtype}, only between {known}")
    return [dtype, *_to_root(_CAST_PARENT[dtype])]
