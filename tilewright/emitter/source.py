"""Lines of source text: indentation, line breaks and templates."""

from __future__ import annotations

import re
from functools import cache

import jinja2

Lines = list[str]
_INDENT = "    "
_WIDTH = 120


def block(header: str, body: Lines) -> Lines:
    return [f"{header} {{".lstrip(), *(line and _INDENT + line for line in body), "}"]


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
    """Return the position after the last comma or plus that fits, among those inside the fewest
    brackets.
    """
    commas = [
        match.end()
        for match in re.finditer(r",(?= )(?! \w+>|[^<]*>>>)", line[:_WIDTH].partition("//")[0])
    ]

    if line.lstrip().startswith("const int64_t"):
        commas += [match.end() for match in re.finditer(r" \+(?= )", line[:_WIDTH])]

    def depth(at: int) -> int:
        return sum((sign in "({<") - (sign in ")}>") for sign in re.sub(" [<>]=? ", "", line[:at]))

    return max(commas, key=lambda at: (-depth(at), at), default=0)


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
