"""Print a finished program as the body of a kernel. Nothing is decided here."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.isa import c_type
from cost_model.program import (
    CORE,
    TURN,
    Block,
    Body,
    Buffer,
    Compute,
    Copy,
    Expr,
    Let,
    Loop,
    NamedSize,
    Node,
    Program,
    Size,
    Sync,
    Table,
    When,
    nodes_of,
    simplified,
    sizes_of,
    stored_dtype,
    symbols_in,
)
from tilewright.emitter.calls import compute_lines, copy_lines, sync_lines
from tilewright.emitter.names import Scope, buffer_name
from tilewright.emitter.source import Lines, block

_IS_GROUP = {"cube": "if ASCEND_IS_AIC", "vector": "if ASCEND_IS_AIV"}
_BUILT_IN = {
    CORE: f"const int64_t {CORE.name} = AscendC::GetBlockIdx();",
    TURN: f"int32_t {TURN.name} = 0;",
}


class KernelText(NamedTuple):
    qualifiers: str
    constants: dict[str, int]
    """For the scope of the file."""
    body: Lines


def kernel_text(chip: Chip, program: Program) -> KernelText:
    printer, scope = _Printer(chip, program), Scope.of_kernel(program)
    nodes = nodes_of(program.body, Node, inside=False)
    used = {symbol for node in nodes for size in sizes_of(node) for symbol in symbols_in(size)}
    work: Lines = []
    for group in program.groups:
        lines = printer.lines(group.body, scope.inner(), in_paragraphs=True)
        work += block(_IS_GROUP[group.kind], lines) if len(program.groups) > 1 else lines
    variables = [line for symbol, line in _BUILT_IN.items() if symbol in used]
    paragraphs = [[] if program.uses_library else list(_declarations(program)), variables, work]
    body = [line for paragraph in paragraphs if paragraph for line in ("", *paragraph)][1:]
    return KernelText(_qualifiers(program), printer.constants, body)


class _Printer:
    def __init__(self, chip: Chip, program: Program) -> None:
        self._chip = chip
        self.constants = {"CORES": int(program.groups[0].cores)}

    def lines(self, body: Body, scope: Scope, *, in_paragraphs: bool = False) -> Lines:
        lines: Lines = []
        for node in body:
            own = self._node(node, scope)
            stands_apart = in_paragraphs and isinstance(node, Loop | When | Block)
            lines += [*[""] * bool(lines and lines[-1]), *own, ""] if stands_apart else own
        return lines[:-1] if lines[-1:] == [""] else lines

    def _node(self, node: Node, scope: Scope) -> Lines:
        match node:
            case Loop(piece=piece):
                inner, total = scope.inner(), scope.size(simplified(piece.total))
                name = inner.declare(piece.start)
                step = f"++{name}" if piece.step == 1 else f"{name} += {piece.step}"
                head = f"for (int64_t {name} = 0; {name} < {total}; {step})"
                return block(head, self.lines(node.body, inner))
            case When():
                head = f"if ({_condition(scope, node.condition)})"
                return block(head, self.lines(node.body, scope.inner()))
            case Block():
                comment = [f"// {node.comment}"] if node.comment else []
                if any(isinstance(each, Let) for each in node.body):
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
        return f"{scope.size(size.args[1])} < {scope.size(size.args[0])}"
    return f"{scope.size(size)} > 0"


def _declarations(program: Program) -> Iterator[str]:
    yield "// Each buffer: its position, its byte address and its elements."
    for buffer in program.buffers:
        dtype, position = stored_dtype(buffer), _position(program, buffer)
        head = f"const LocalTensor<{c_type(dtype)}> {buffer_name(buffer)}"
        places = [
            f"TPosition::{position}, {slot.address}, {buffer.size_bytes // size_of(dtype)}"
            for slot in program.slots
            if slot.buffer.name == buffer.name
        ]
        sets = ", ".join(f"{{{place}}}" for place in places)
        yield f"{head}({places[0]});" if len(places) == 1 else f"{head}[] = {{{sets}}};"


def _position(program: Program, buffer: Buffer) -> str:
    """The three vector positions are all UB, but DataCopyPad is documented for only two of them."""
    if buffer.memory == "l1":
        return "A1"
    copies = nodes_of(program.body, Copy)
    if any(copy.dst.buffer is buffer for copy in copies):
        return "VECIN"
    return "VECOUT" if any(copy.src.buffer is buffer for copy in copies) else "VECCALC"


def _qualifiers(program: Program) -> str:
    if len(program.groups) > 1:
        return "__global__ __mix__(1, 2)"
    if any(each.api.name == "SyncAll" for each in nodes_of(program.body, Sync)):
        # SyncAll needs the mixed kernel type, and all its cores at once.
        return "__schedmode__(1) __global__ __mix__(0, 1)"
    return f"__global__ __{program.groups[0].kind}__"
