"""One value written in terms of others, such as `ceil_div(rows, 48) * 2`."""

from __future__ import annotations

import ast
import graphlib
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping

from cost_model.errors import InputError
from cost_model.spelling import did_you_mean

MAX_CHARACTERS = 200
_MAX_BITS = 64
_NAME = re.compile(r"(?<![\w.])[^\W\d](?:\w|[.:]+(?=[^\W\d]))*")
_C_SPELLINGS = {"&&": " and ", "||": " or ", "×": "*"}

Number = int | float
Value = Number | str
Lookup = Mapping[str, Value]
_Compute = Callable[[Lookup], Value]
_Operation = Callable[..., Number]


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(base, float) or isinstance(exponent, float) or exponent < 0:
        return math.pow(base, exponent)
    if exponent > _MAX_BITS or base.bit_length() > _MAX_BITS:
        raise OverflowError
    return int(base**exponent)


def _divide(left: Number, right: Number) -> Number:
    return left / right if float in (type(left), type(right)) else left // right


_ARITHMETIC: dict[type, _Operation] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _divide,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
}
_COMPARISONS: dict[type, _Operation] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[str, _Operation] = {
    "min": min,
    "max": max,
    "ceil_div": lambda size, part: -(-size // part),
    "align_up": lambda size, unit: -(-size // unit) * unit,
    "align_down": lambda size, unit: size // unit * unit,
}
_KEYWORDS = ("and", "or", "not")
_ALLOWED = f"use + - * / % **, brackets, comparisons, and {', '.join(_FUNCTIONS)}"


class Expression:
    """Arithmetic on numbers and on the `known` names. `/` of whole numbers rounds down."""

    def __init__(self, field: str, text: str, known: Collection[str]) -> None:
        self.field, self.text = field, text.strip()
        self.names: list[str] = []
        if len(self.text) > MAX_CHARACTERS:
            raise InputError(field, f"has {len(text)} characters; the limit is {MAX_CHARACTERS}")
        plain = unicodedata.normalize("NFKC", self.text)
        for spelling, meaning in _C_SPELLINGS.items():
            plain = plain.replace(spelling, meaning)
        try:
            tree = ast.parse(_NAME.sub(lambda m: self._numbered(m[0], known), plain), mode="eval")
        except InputError:
            raise
        except (SyntaxError, ValueError):
            raise self._malformed() from None
        self._compute = self._compiled(tree.body)

    def __call__(self, values: Lookup) -> Value:
        try:
            result = self._compute(values)
            if isinstance(result, int) and result.bit_length() > _MAX_BITS:
                raise OverflowError
            if isinstance(result, float) and not math.isfinite(result):
                raise OverflowError
            return result
        except ZeroDivisionError:
            problem = "divides by zero"
        except OverflowError:
            problem = f"does not fit in {_MAX_BITS} bits"
        except ValueError:
            problem = "has a power that is not a real number"
        except TypeError:
            problem = "has a value that is not a number"
        given = ", ".join(f"{name}={values[name]}" for name in self.names)
        raise InputError(self.field, f"{self.text!r} {problem}{' with ' * bool(given)}{given}")

    def _numbered(self, name: str, known: Collection[str]) -> str:
        """Replace names by numbered ones, because Python's parser does not accept a name such as
        `x:bytes`.
        """
        if name not in known:
            if name in _FUNCTIONS or name in _KEYWORDS:
                return name
            hint = did_you_mean(name, [*known, *_FUNCTIONS])
            raise InputError(self.field, f"`{name}` is not defined; {hint}".rstrip("; "))
        if name not in self.names:
            self.names.append(name)
        return f"_{self.names.index(name)}"

    def _malformed(self) -> InputError:
        return InputError(self.field, f"{self.text!r} is not an expression; {_ALLOWED}")

    def _compiled(self, node: ast.expr) -> _Compute:
        match node:
            case ast.Constant(value=int() | float() as constant):
                return lambda _: constant
            case ast.Name(id=number) if number.startswith("_"):
                return operator.itemgetter(self.names[int(number[1:])])
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return self._call(_ARITHMETIC[type(op)], [left, right])
            case ast.UnaryOp(op, operand) if isinstance(op, ast.USub | ast.Not):
                return self._call(_ARITHMETIC.get(type(op), operator.not_), [operand])
            case ast.Call(ast.Name(id=name), [_, _] as arguments, []) if name in _FUNCTIONS:
                return self._call(_FUNCTIONS[name], arguments)
            case ast.Compare(left, ops, rest) if all(type(op) in _COMPARISONS for op in ops):
                sides = zip(ops, [left, *rest], rest, strict=False)
                tests = [self._call(_COMPARISONS[type(op)], [a, b]) for op, a, b in sides]
                return lambda values: all(test(values) for test in tests)
            case ast.BoolOp(op, operands):
                parts = list(map(self._compiled, operands))
                combine = all if isinstance(op, ast.And) else any
                return lambda values: combine(part(values) for part in parts)
        raise self._malformed()

    def _call(self, function: _Operation, arguments: list[ast.expr]) -> _Compute:
        parts = list(map(self._compiled, arguments))

        def compute(values: Lookup) -> Number:
            operands = [part(values) for part in parts]
            if not all(isinstance(operand, int | float) for operand in operands):
                raise TypeError
            return function(*operands)

        return compute


def names_in(text: str) -> list[str]:
    return _NAME.findall(text)


def in_order(derived: Mapping[str, Expression]) -> dict[str, Expression]:
    """Sort the expressions, so that each comes after those that it uses."""
    graph = {name: expression.names for name, expression in derived.items()}
    try:
        order = list(graphlib.TopologicalSorter(graph).static_order())
    except graphlib.CycleError as error:
        circle = error.args[1]
        message = f"depends on itself: {' uses '.join(reversed(circle))}"
        raise InputError(derived[circle[0]].field, message) from None
    return {name: derived[name] for name in order if name in derived}
