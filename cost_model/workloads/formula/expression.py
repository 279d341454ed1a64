"""Parse a formula into a graph of operations. Python's parser reads it; nothing evaluates it."""

from __future__ import annotations

import ast
import math
import operator
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from cost_model import limits
from cost_model.spelling import did_you_mean
from cost_model.workloads.formula.table import FUNCTIONS

REDUCTIONS = ("sum", "mean", "max", "min")
COMPARISONS = ("gt", "ge", "eq", "ne")
ROUNDINGS = ("round", "floor", "ceil")
SINES = ("sin", "cos")
_HALVES = {"first_half": "left", "second_half": "right"}
_ARITY = {
    **dict.fromkeys(("exp", "log", "sqrt", "abs", *SINES, *ROUNDINGS, *REDUCTIONS, *_HALVES), 1),
    "maximum": 2,
    "minimum": 2,
    "where": 3,
    **{name: len(set(re.findall(r"\b[abc]\b", body))) for name, body in FUNCTIONS.items()},
}
_SYNONYMS = {
    "ln": "log",
    "swish": "silu",
    "clip": "clamp",
    "amax": "max",
    "amin": "min",
    "rint": "round",
}
_ARITHMETIC = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
_COMPARE = {ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"}
_MIRRORED = {ast.Lt: "gt", ast.LtE: "ge"}
_FOLDS: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "maximum": max,
    "minimum": min,
    "abs": abs,
    "exp": math.exp,
    "log": math.log,
    "sqrt": math.sqrt,
    "sin": math.sin,
    "cos": math.cos,
    "round": round,
    "floor": math.floor,
    "ceil": math.ceil,
}
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,39}")
_MAX_POWER = 8
_ASSIGNMENTS = (ast.Assign, ast.AugAssign)


class GraphNode(NamedTuple):
    """An operation on earlier nodes, an `input` with its `name`, a `number`, or a `scalar`.

    A scalar is an argument of the kernel, with its name and the workload's number for it.
    """

    op: str
    args: tuple[int, ...] = ()
    name: str = ""
    number: float = 0.0


class Half(NamedTuple):
    tensor: str
    is_second: bool


@dataclass(frozen=True, eq=False)
class Graph:
    nodes: tuple[GraphNode, ...]
    outputs: tuple[tuple[str, int], ...]
    read: tuple[str, ...] = ()
    """The tensors that hold the inputs, in the order of the formula."""
    halves: Mapping[str, Half] = field(default_factory=dict)
    """The inputs that are one half of a tensor."""
    dtypes: Mapping[str, str] = field(default_factory=dict)
    """The outputs whose type follows from the formula."""
    names: Mapping[int, str] = field(default_factory=dict)
    """The nodes that the formula assigns to a name."""

    @cached_property
    def inputs(self) -> list[str]:
        return [node.name for node in self.nodes if node.op == "input"]

    @cached_property
    def reduces(self) -> bool:
        return any(node.op in REDUCTIONS for node in self.nodes)

    @cached_property
    def replaced(self) -> list[str]:
        """The outputs that are written over the input of the same name."""
        return [name for name, _ in self.outputs if name in self.read]

    def buffer_of(self, output: str) -> str:
        """The buffer of an output. An output that replaces an input still has its own buffer."""
        if output not in self.replaced:
            return output
        return _unused(f"{output}_new", [*self.inputs, *dict(self.outputs)])


@lru_cache(maxsize=256)
def parse(
    formula: str,
    bools: frozenset[str] = frozenset(),
    scalars: tuple[tuple[str, float], ...] = (),
    unsplit: frozenset[str] = frozenset(),
) -> Graph:
    """Every assigned name is an output, unless it starts with `_`. A bare expression is `out`.

    The outputs named in `bools` are true where their value is not 0, as in numpy. The inputs
    named in `unsplit` are broadcast along the axis that is halved, so both halves are the same.
    """
    if len(formula) > limits.MAX_FORMULA_CHARACTERS:
        raise ValueError(
            f"has {len(formula)} characters; the limit is {limits.MAX_FORMULA_CHARACTERS}"
        )
    text = unicodedata.normalize("NFKC", formula).replace("×", "*").replace("−", "-")
    text = "\n".join(line.strip() for line in text.replace("^", "**").splitlines())
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(text).body
    except SyntaxError as error:
        raise ValueError(f"cannot be read at column {error.offset}: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise ValueError(f"is nested deeper than the limit of {limits.MAX_FORMULA_DEPTH}") from None
    builder = _Builder(dict(scalars), unsplit)
    for statement in statements:
        builder.assign(statement)
    for name, result in builder.outputs.items():
        if name in bools and builder.nodes[result].op not in COMPARISONS:
            builder.outputs[name] = builder.apply("ne", result, builder.number(0))
    return builder.graph()


class _Builder:
    """Builds a graph in which equal operations become one node."""

    def __init__(self, scalars: Mapping[str, float], unsplit: frozenset[str]) -> None:
        self.scalars, self.unsplit = scalars, unsplit
        self.nodes: list[GraphNode] = []
        self.halves: dict[str, Half] = {}
        self.quantised: dict[int, int] = {}
        """For each result of dynamic_quant, its argument."""
        self._halved: dict[tuple[int, str], int] = {}
        self.names: dict[str, int] = {}
        self.outputs: dict[str, int] = {}

    def assign(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                pass
            case ast.AugAssign(target=ast.Name(id=name), op=op):
                value = ast.BinOp(ast.Name(name), op, statement.value)
            case ast.Expr(value=value):
                name = "out"
            case _:
                raise ValueError(f"{_text(statement)} is neither an expression nor `name = ...`")
        result = self.read(value, self.names, 0)
        is_input = GraphNode("input", name=_checked(name)) in self.nodes
        replaces = is_input and name not in self.outputs and isinstance(statement, _ASSIGNMENTS)
        if name in self.scalars or (name in self.names and not replaces):
            raise ValueError(f"{name!r} is already an input or a result; give this one a new name")
        self.names[name] = result
        if not name.startswith("_"):
            self.outputs[name] = result

    def graph(self) -> Graph:
        dtypes = self._add_scales()
        read = [n.name for n in self.nodes if n.op == "input" and n.name not in self.halves]
        if not self.outputs or not read:
            raise ValueError("needs at least one input and one output, as in x * 2")
        if len(read) + len(self.outputs) > limits.MAX_FORMULA_OPERANDS:
            raise ValueError(f"has more operands than the limit of {limits.MAX_FORMULA_OPERANDS}")
        names = {index: name for name, index in (self.names | self.outputs).items()}
        outputs = tuple(self.outputs.items())
        graph = Graph(tuple(self.nodes), outputs, tuple(read), {}, dtypes, names)
        return _with_halves(graph, self.halves, self.names) if self.halves else graph

    def _add_scales(self) -> dict[str, str]:
        """Add the scale of each quantised output as another output. Return the types of both."""
        dtypes = {}
        for name, result in list(self.outputs.items()):
            if result in self.quantised:
                scale = self.call("dynamic_scale", [self.quantised[result]], 0)
                if scale not in self.outputs.values():
                    self.outputs[_unused("scale", [*self.names, *self.outputs])] = scale
                dtypes[name] = "int8"
                dtypes |= {each: "float32" for each, node in self.outputs.items() if node == scale}
        return dtypes

    def read(self, tree: ast.expr, names: Mapping[str, int], depth: int) -> int:
        if depth > limits.MAX_FORMULA_DEPTH:
            raise ValueError(f"is nested deeper than the limit of {limits.MAX_FORMULA_DEPTH}")

        def read(child: ast.expr) -> int:
            return self.read(child, names, depth + 1)

        match tree:
            case ast.Constant(value=int() | float() as value) if abs(value) < 1e38:
                return self.number(float(value))
            case ast.Name(id=name):
                if name in self.scalars and name not in names:
                    scalar = GraphNode("scalar", name=_checked(name), number=self.scalars[name])
                    return self.add(scalar)
                if name not in names:
                    self.names[name] = self.add(GraphNode("input", name=_checked(name)))
                return names[name]
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return read(operand)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self.apply("mul", read(operand), self.number(-1))
            case ast.BinOp(left=left, op=ast.Pow(), right=right):
                return self.power(read(left), self.nodes[read(right)])
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return self.apply(_ARITHMETIC[type(op)], read(left), read(right))
            case ast.Compare(left=left, ops=[test], comparators=[right]) if type(test) in _COMPARE:
                return self.apply(_COMPARE[type(test)], read(left), read(right))
            case ast.Compare(left=left, ops=[test], comparators=[right]) if type(test) in _MIRRORED:
                return self.apply(_MIRRORED[type(test)], *reversed([read(left), read(right)]))
            case ast.Call():
                name, arguments = _function(tree)
                return self.call(name, [read(argument) for argument in arguments], depth)
        raise ValueError(
            f"{_text(tree)} is not supported; use names, numbers, + - * / **, comparisons "
            "and functions"
        )

    def call(self, name: str, arguments: list[int], depth: int) -> int:
        if name in _HALVES:
            return self.half(arguments[0], _HALVES[name])
        if name not in FUNCTIONS:
            return self.apply(name, *arguments)
        body = ast.parse(FUNCTIONS[name], mode="eval").body
        result = self.read(body, dict(zip("abc", arguments, strict=False)), depth)
        if name == "dynamic_quant":
            self.quantised[result] = arguments[0]
        return result

    def half(self, index: int, side: str) -> int:
        """The same operations, on one half of each input."""
        if (index, side) not in self._halved:
            node = self.nodes[index]
            if node.op in REDUCTIONS or node.name in self.halves:
                raise ValueError(
                    "cannot take a half of a value that comes from a reduction or from another half"
                )
            if node.op == "input" and node.name not in self.unsplit:
                self.halves[f"{node.name}_{side}"] = Half(node.name, side == "right")
                node = node._replace(name=f"{node.name}_{side}")
            args = tuple([self.half(arg, side) for arg in node.args])
            self._halved[index, side] = self.add(node._replace(args=args))
        return self._halved[index, side]

    def power(self, base: int, exponent: GraphNode) -> int:
        size = abs(exponent.number)
        if exponent.op != "number" or size not in (0.5, *range(1, _MAX_POWER + 1)):
            raise ValueError(
                f"an exponent must be 0.5 or a whole number from 1 to {_MAX_POWER}, or the "
                "negative of one; write others with exp and log"
            )
        result = self.apply("sqrt", base) if size == 0.5 else base
        for _ in range(int(size) - 1):
            result = self.apply("mul", result, base)
        return self.apply("div", self.number(1), result) if exponent.number < 0 else result

    def apply(self, op: str, *args: int) -> int:
        if op not in _FOLDS or any(self.nodes[arg].op != "number" for arg in args):
            return self.add(GraphNode(op, args))
        numbers = [self.nodes[arg].number for arg in args]
        try:
            return self.number(float(_FOLDS[op](*numbers)))
        except (ArithmeticError, ValueError):
            raise ValueError(f"{op} of {numbers} has no finite value") from None

    def number(self, value: float) -> int:
        if not abs(value) < 1e38:
            raise ValueError(f"the number {value} does not fit float32")
        return self.add(GraphNode("number", number=value))

    def add(self, node: GraphNode) -> int:
        if node in self.nodes:
            return self.nodes.index(node)
        if len(self.nodes) >= limits.MAX_FORMULA_OPERATIONS:
            raise ValueError(
                f"has more operations than the limit of {limits.MAX_FORMULA_OPERATIONS}"
            )
        self.nodes.append(node)
        return len(self.nodes) - 1


def _with_halves(graph: Graph, halves: Mapping[str, Half], names: Iterable[str]) -> Graph:
    """Remove the operations on whole tensors, of which only the halves are computed."""
    if taken := sorted(halves.keys() & names):
        raise ValueError(
            f"{taken[0]!r} is the name of a half of {halves[taken[0]].tensor}; choose another name"
        )
    needed = {index for _, index in graph.outputs}
    for index in reversed(range(len(graph.nodes))):
        needed.update(graph.nodes[index].args if index in needed else ())
    number = {index: new for new, index in enumerate(sorted(needed))}
    kept = (graph.nodes[index] for index in number)
    nodes = tuple(node._replace(args=tuple(map(number.__getitem__, node.args))) for node in kept)
    inputs = {node.name for node in nodes if node.op == "input"}
    halves = {name: half for name, half in halves.items() if name in inputs}
    halved = {half.tensor for half in halves.values()}
    if both := sorted(halved & inputs):
        raise ValueError(f"reads {both[0]} both whole and in halves, but has only one shape")
    read = tuple(name for name in graph.read if name in inputs | halved)
    outputs = tuple((name, number[index]) for name, index in graph.outputs)
    named = {number[index]: name for index, name in graph.names.items() if index in number}
    return Graph(nodes, outputs, read, halves, graph.dtypes, named)


def _unused(name: str, taken: list[str]) -> str:
    options = (name + (str(number) if number > 1 else "") for number in range(1, len(taken) + 2))
    return next(each for each in options if each not in taken)


def _function(call: ast.Call) -> tuple[str, list[ast.expr]]:
    """The function's plain name and its arguments, however a PyTorch or numpy user wrote it."""
    spelled = re.sub(r"^(torch|np|numpy|f|tl|math)\.", "", ast.unparse(call.func).lower())
    name = _SYNONYMS.get(spelled, spelled)
    if name not in _ARITY:
        hint = did_you_mean(name, _ARITY.keys()).strip() or f"use {', '.join(sorted(_ARITY))}"
        raise ValueError(f"unknown function {_text(call.func)}; {hint}")
    arguments = list(call.args)
    over_axis = name in (*REDUCTIONS, "softmax")
    for keyword in call.keywords:
        setting = (keyword.arg, ast.unparse(keyword.value))
        known = (("dim", "-1"), ("axis", "-1"), ("keepdim", "True"), ("keepdims", "True"))
        if not (over_axis and setting in known):
            raise ValueError(f"{name} cannot take {_text(keyword)}; reductions use the last axis")
    if over_axis and len(arguments) == 2 and ast.unparse(arguments[1]) == "-1":
        if name in ("max", "min"):
            raise ValueError(f"{_text(call)} is ambiguous; write {name}(x) or {name}imum(x, -1)")
        arguments.pop()
    if name in ("max", "min") and len(arguments) == 2:
        name += "imum"
    if len(arguments) != _ARITY[name]:
        raise ValueError(f"{name} takes {_ARITY[name]} argument(s), not {len(arguments)}")
    return name, arguments


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError(f"the name {name[:40]!r} must be at most 40 ASCII letters, digits or _")
    return name


def _text(tree: ast.AST) -> str:
    return repr(ast.unparse(tree)[:60])
