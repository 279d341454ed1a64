"""Lines of C++: blocks, loops that vanish when they would run once, and definitions on demand."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache

import jinja2

from app.codegen.expr import Expr, Value, named, of, smaller

Lines = list[str]
_INDENT = "    "
_WIDTH = 120


def block(header: str, body: Lines) -> Lines:
    return [f"{header} {{".lstrip(), *(line and _INDENT + line for line in body), "}"]


def when(count: Expr, body: Lines) -> Lines:
    """`body`, unless `count` is 0 or less."""
    if count.most <= 0:
        return []
    return body if count.least > 0 else block(f"if ({count} > 0)", body)


def loop(name: str, count: Value, body: Callable[[Expr], Lines]) -> Lines:
    """`body(index)` for each index below `count`."""
    return in_pieces(name, count, 1, lambda index, _: body(index))


def in_pieces(
    name: str, total: Value, most: int, body: Callable[[Expr, Expr], Lines], length_name: str = ""
) -> Lines:
    """`body(start, length)` for each piece of `total`, none longer than `most`."""
    total = of(total)
    if total.most <= most:
        return when(total, body(Expr(0), total.within(1, most) if total.least < 1 else total))
    start = named(name, 0, (total.most - 1) // most * most, most)
    length = (
        Expr(most) if total.is_multiple_of(most) else smaller(most, total - start).within(1, most)
    )
    step = f"++{name}" if most == 1 else f"{name} += {most}"
    scope = Scope()
    lines = body(start, scope.define(length_name, length) if length_name else length)
    return block(f"for (int64_t {name} = 0; {name} < {total}; {step})", scope.around(lines))


def nested(
    counts: Sequence[Value], body: Callable[[list[Expr]], Lines], chosen: Sequence[Expr] = ()
) -> Lines:
    """`body(indices)` in one loop per count, outermost first."""
    if len(chosen) == len(counts):
        return body(list(chosen))
    depth = len(chosen)
    return loop(f"i{depth}", counts[depth], lambda index: nested(counts, body, [*chosen, index]))


def dot(indices: Sequence[Value], strides: Sequence[Value]) -> Expr:
    return sum((of(index) * stride for index, stride in zip(indices, strides, strict=True)), Expr())


class Scope:
    """Definitions at the top of a block. Only those that its code uses are written out."""

    def __init__(self) -> None:
        self._definitions: dict[str, Lines] = {}

    def declare(self, name: str, *lines: str) -> None:
        self._definitions[name] = list(lines)

    def constant(self, name: str, value: int) -> Expr:
        self.declare(name, f"constexpr int64_t {name} = {value};")
        return named(name, value, value)

    def define(self, name: str, value: Expr, spelled: str = "") -> Expr:
        """Give `value` a name, unless it is fixed or already is one."""
        if value.is_fixed or str(value).isidentifier():
            return value
        self.declare(name, f"const int64_t {name} = {spelled or _bare(str(value))};")
        return named(name, value.least, value.most, value.grain)

    def needed_by(self, body: Lines) -> Lines:
        used = _words(body)
        lines: Lines = []
        for name, definition in reversed(self._definitions.items()):
            if name in used:
                lines[:0] = definition
                used |= _words(definition)
        return lines

    def around(self, body: Lines) -> Lines:
        return [*self.needed_by(body), *body]


def _words(lines: Lines) -> set[str]:
    return {word for line in lines for word in re.findall(r"\w+", line.partition("//")[0])}


def _bare(code: str) -> str:
    return code[1:-1] if re.fullmatch(r"\([^()]*\)", code) else code


def wrapped(lines: Lines, depth: int = 0) -> str:
    """The lines at an indentation, with long ones broken after a comma."""
    done = []
    for line in lines:
        line = line and _INDENT * depth + line
        margin = " " * (len(line) - len(line.lstrip())) + _INDENT
        while len(line) > _WIDTH and (cut := _break_point(line)):
            done.append(line[:cut])
            line = margin + line[cut + 1 :]
        done.append(line)
    return "\n".join(done)


def _break_point(line: str) -> int:
    """After the last comma that fits, among those inside the fewest parentheses."""
    commas = [
        match.end() for match in re.finditer(",(?= )(?![^<]*>>>)", line[:_WIDTH].partition("//")[0])
    ]
    return max(
        commas, key=lambda at: (line.count(")", 0, at) - line.count("(", 0, at), at), default=0
    )


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["wrapped"] = wrapped
    return templates


def render(template: str, **values: object) -> str:
    return _templates().get_template(f"{template}.j2").render(values)
