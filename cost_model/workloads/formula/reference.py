"""A formula as numpy code, rebuilt from its graph so that none of the user's text is copied."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from cost_model.workloads.formula.expression import REDUCTIONS, ROUNDINGS, SINES, Graph, GraphNode
from cost_model.workloads.formula.types import quantises, truncated_outputs
from cost_model.workloads.reference import TOLERANCES, Reference, Steps
from cost_model.workloads.tensors import Tensor

_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_TESTS = {"gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_STEPS = (*ROUNDINGS, "trunc", "gt", "ge")
_LONGEST_TERM = 70
_SHORT_FRACTION = 2**-8


def formula_reference(graph: Graph, tensors: Sequence[Tensor], axis: int = -1) -> Reference:
    """The reference of a formula.

    `axis` is the axis that is halved, or else the one that is reduced.
    """
    given = [f"{n.name}_arg = {n.number!r}" for n in graph.nodes if n.op == "scalar"]
    given += [
        f"{name}_in = np.split({half.tensor}_in, 2, axis={axis})[{int(half.is_second)}]"
        for name, half in graph.halves.items()
    ]
    lines = formula_lines(graph, axis=-1 if graph.halves else axis)
    positive = any(node.op in ("log", "sqrt") for node in graph.nodes)
    reference = Reference.computing(tensors, [*given, *lines], positive=positive)
    dtypes = {each.name: each.dtype for each in tensors}
    dtypes |= {name: dtypes[half.tensor] for name, half in graph.halves.items()}
    error = TOLERANCES["float32"] if quantises(graph, dtypes) else reference.tolerance
    return reference._replace(steps=_steps_of(graph, dtypes, error))


def torch_lines(graph: Graph, axis: int) -> list[str]:
    """The same formula for PyTorch. Its caller defines the scalars, as NAME_arg."""
    halves = [
        f"{name}_in = {half.tensor}_in.chunk(2, dim={axis})[{int(half.is_second)}]"
        for name, half in graph.halves.items()
    ]
    return [*halves, *formula_lines(graph, axis=-1 if graph.halves else axis, term_of=_torch_term)]


def _steps_of(graph: Graph, dtypes: Mapping[str, str], error: float) -> Steps | None:
    nodes, outputs = list(graph.nodes), dict(graph.outputs)
    for name in truncated_outputs(graph, dtypes):
        nodes.append(GraphNode("trunc", (outputs[name],)))
        outputs[name] = len(nodes) - 1
    inexact: list[bool] = []
    steps = []
    for index, node in enumerate(nodes):
        inherited = any(inexact[arg] for arg in node.args)
        if node.op in _STEPS and inherited:
            steps.append(index)
        inexact.append(node.op not in _STEPS and (inherited or _loses_bits(node, nodes)))
    if not steps:
        return None
    stored = Graph(tuple(nodes), tuple(outputs.items()))
    return Steps(len(steps), formula_lines(stored, steps), error)


def _loses_bits(node: GraphNode, nodes: Sequence[GraphNode]) -> bool:
    """Whether an operation is inexact on the script's inputs, which are multiples of 1/8.

    An exact operation must also be right when its result is a tie.
    """
    if node.op == "div":
        return abs(math.frexp(nodes[node.args[1]].number)[0]) != 0.5
    return node.op in ("exp", "log", "sqrt", "mean", *SINES) or node.number % _SHORT_FRACTION != 0


def formula_lines(
    graph: Graph,
    steps: Sequence[int] = (),
    axis: int = -1,
    term_of: Callable[[GraphNode, list[str], int], str] | None = None,
) -> list[str]:
    uses = Counter(arg for node in graph.nodes for arg in node.args)
    lines: list[str] = []
    terms: list[str] = []
    for index, node in enumerate(graph.nodes):
        args = [terms[arg] for arg in node.args]
        if index in steps:
            args[0] = f"moved({steps.index(index)}, {_bare(args[0])})"
        term = (term_of or _term)(node, args, axis)
        if args and (uses[index] > 1 or len(term) > _LONGEST_TERM):
            lines.append(f"t{len(lines)} = {_bare(term)}")
            term = f"t{len(lines) - 1}"
        terms.append(term)
    return [*lines, *(f"{name}_out = {_bare(terms[index])}" for name, index in graph.outputs)]


def _term(node: GraphNode, args: list[str], axis: int) -> str:
    if node.op == "input":
        return f"{node.name}_in"
    if node.op == "scalar":
        return f"{node.name}_arg"
    if node.op == "number":
        return repr(node.number).removesuffix(".0")
    if node.op in _SYMBOLS:
        return f"({args[0]} {_SYMBOLS[node.op]} {args[1]})"
    if node.op in _TESTS:
        return f"np.where({args[0]} {_TESTS[node.op]} {args[1]}, 1, 0)"
    if node.op in REDUCTIONS:
        return f"np.{node.op}({_bare(args[0])}, axis={axis}, keepdims=True)"
    return f"np.{node.op}({', '.join(map(_bare, args))})"


def _torch_term(node: GraphNode, args: list[str], axis: int) -> str:
    if node.op in _TESTS:
        return f"torch.as_tensor({args[0]} {_TESTS[node.op]} {args[1]}).double()"
    if not args or node.op in _SYMBOLS:
        return _term(node, args, axis)
    # PyTorch's functions take no plain numbers.
    args = [_bare(a) if re.search(r"_in\b|\bt\d|torch", a) else f"number({_bare(a)})" for a in args]
    if node.op in REDUCTIONS:
        name = {"max": "amax", "min": "amin"}.get(node.op, node.op)
        return f"torch.{name}({args[0]}, dim={axis}, keepdim=True)"
    if node.op == "where":
        args[0] += " != 0"
    return f"torch.{node.op}({', '.join(args)})"


def _bare(term: str) -> str:
    return term[1:-1] if term.startswith("(") else term
