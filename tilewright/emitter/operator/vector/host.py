"""The steps of a tiling function, as C++."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cost_model.program import Expr, Given, NamedSize, Size, Symbol, Table, simplified, text_of
from tilewright.emitter.operator.vector.formulas import Assign, Grow, Require, Root, Step
from tilewright.emitter.source import Lines, block


def host_text(size: Size) -> str:
    def name_of(symbol: Symbol | NamedSize | Table) -> str:
        return f"tiling.{symbol.name}" if isinstance(symbol, Given) else symbol.name

    return text_of(size, name_of)


def sum_lines(size: Size) -> Lines:
    """A return statement with one term on each line."""
    terms, rest = [], simplified(size)
    while isinstance(rest, Expr) and rest.op == "add":
        rest, term = rest.args
        terms.append(host_text(term))
    first, *others = [host_text(rest), *reversed(terms)]
    return ("return " + " +\n    ".join([first, *others]) + ";").splitlines()


def step_lines(steps: Sequence[Step]) -> Lines:
    lines: Lines = []
    for step in steps:
        lines += [f"// {step.comment}"] if step.comment else []
        lines += _statement(step)
    return lines


def _statement(step: Step) -> Iterator[str]:
    if isinstance(step, Require):
        fails = (
            "!fits()" if step.less is None else f"{host_text(step.less)} > {host_text(step.more)}"
        )
        yield from block(f"if ({fails})", ["return false;"])
        return
    target = host_text(step.target)
    head = target if "." in target else f"const int64_t {target}"
    match step:
        case Assign():
            yield f"{head} = {host_text(step.value)};"
        case Root():
            yield f"{head} = static_cast<int64_t>(std::ceil(std::sqrt({host_text(step.value)})));"
        case Grow():
            yield f"GrowWhileItFits({target}, {step.target.multiple}, {step.most}, fits);"
