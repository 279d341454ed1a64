"""A size as text, in the syntax of C++."""

from __future__ import annotations

from collections.abc import Callable

from cost_model.program.sizes import Expr, NamedSize, Size, Symbol, Table

_INFIX = {"add": ("+", 1), "sub": ("-", 1), "mul": ("*", 2), "div": ("/", 2), "mod": ("%", 2)}
_FUNCTIONS = {"min": "Smaller", "max": "Larger", "divide_up": "DivideUp", "align_up": "AlignUp"}

Naming = Callable[[Symbol | NamedSize | Table], str]


def text_of(
    size: Size, name_of: Naming = lambda each: each.name, *, as_factor: bool = False
) -> str:
    """`as_factor` puts a sum in parentheses."""

    def text(value: Size, least_rank: int = 0) -> str:
        if not isinstance(value, Expr):
            return str(value)
        if isinstance(value, Symbol | NamedSize | Table):
            return name_of(value)
        first, second, *_ = value.args
        if value.op == "within":
            return text(first, least_rank)
        if value.op == "entry":
            return f"{text(first)}[{text(second)}]"
        if isinstance(first, Table):
            return f"LastAtMost({text(first)}, {len(first.values)}, {text(second)})"
        if value.op in _FUNCTIONS:
            return f"{_FUNCTIONS[value.op]}({text(first)}, {text(second)})"
        sign, rank = _INFIX[value.op]
        code = f"{text(first, rank)} {sign} {text(second, rank + (value.op != 'add'))}"
        return f"({code})" if rank < least_rank else code

    return text(size, 2 * as_factor)
