"""Print the nodes of a finished program as statements. The passes have made all decisions."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.program import (
    Block,
    Body,
    Compute,
    Copy,
    Expr,
    Let,
    Loop,
    NamedSize,
    Node,
    Size,
    Sync,
    Table,
    When,
    simplified,
    symbols_in,
)
from tilewright.emitter.calls import compute_lines, copy_lines, sync_lines
from tilewright.emitter.names import Scope
from tilewright.emitter.source import Lines, block


class Printer:
    def __init__(self, chip: Chip) -> None:
        self._chip = chip
        self.constants: dict[str, int] = {}

    def lines(self, body: Body, scope: Scope, *, in_paragraphs: bool = False) -> Lines:
        """A paragraph is a loop, a condition or a block, with the values declared before it."""
        lines: Lines = []
        after_paragraph = after_let = False
        for number, node in enumerate(body, 1):
            if not (own := self._node(node, scope, is_last=number == len(body))):
                continue
            is_paragraph, is_let = isinstance(node, Loop | When | Block), isinstance(node, Let)
            stands_apart = after_paragraph or ((is_paragraph or is_let) and not after_let)
            lines += ["", *own] if in_paragraphs and stands_apart and lines else own
            after_paragraph, after_let = is_paragraph, is_let
        return lines

    def _node(self, node: Node, scope: Scope, *, is_last: bool) -> Lines:
        """Print a node. The last node of a body needs no braces around the names that it
        declares.
        """
        match node:
            case Loop(piece=piece):
                inner, total = scope.inner(), scope.size(simplified(piece.total))
                name = inner.declare(piece.start)
                step = (
                    f"++{name}"
                    if piece.step == 1
                    else f"{name} += {scope.size(simplified(piece.step))}"
                )
                head = f"for (int64_t {name} = 0; {name} < {total}; {step})"
                return block(head, self.lines(node.body, inner))
            case When():
                head = f"if ({_condition(scope, node.condition)})"
                return block(head, self.lines(node.body, scope.inner()))
            case Block():
                comment = [f"// {node.comment}"] if node.comment else []
                if not is_last and any(isinstance(each, Let) for each in node.body):
                    return [*comment, *block("", self.lines(node.body, scope.inner()))]
                return [*comment, *self.lines(node.body, scope)]
            case Let():
                return self._let(node, scope)
            case Copy():
                return copy_lines(self._chip, scope, node)
            case Compute():
                return compute_lines(scope, node)
            case Sync():
                return sync_lines(scope, node)
        raise TypeError(f"a {type(node).__name__} cannot be printed; finish the program first")

    def _let(self, node: Let, scope: Scope) -> Lines:
        name = node.name
        if isinstance(name, Table):
            kind = "int32_t" if max(name.values) < 2**31 else "int64_t"
            return [
                f"const {kind} {scope.declare(name)}[] = {{{', '.join(map(str, name.values))}}};"
            ]
        if isinstance(name, NamedSize) and not isinstance(name.value, Expr):
            self.constants[scope.declare(name)] = int(name.value)
            return []
        value = scope.size(node.value)
        return [f"const int64_t {scope.declare(name)} = {value};"]


def _condition(scope: Scope, size: Size) -> str:
    if isinstance(size, Expr) and size.op == "sub":
        more, less = map(scope.size, size.args)
        return f"{less} < {more}" if symbols_in(size.args[1]) else f"{more} > {less}"
    return f"{scope.size(size)} > 0"
