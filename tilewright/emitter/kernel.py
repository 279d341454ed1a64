"""Print a finished program as the body of a kernel. Nothing is decided here."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.isa import c_type
from cost_model.program import (
    CORE,
    COUNTERS,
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
_CUBE_POSITIONS = {"l1": "A1", "l0a": "A2", "l0b": "B2", "l0c": "CO1"}
_BUILT_IN = {
    CORE: f"const int64_t {CORE.name} = AscendC::GetBlockIdx();",
    **{counter: f"int32_t {counter.name} = 0;" for counter in COUNTERS},
}


class KernelText(NamedTuple):
    qualifiers: str
    constants: dict[str, int]
    """For the scope of the file."""
    body: Lines
    beside_library: dict[str, Lines]
    """By kind, what follows `body` if vector cores work beside the library's cube cores."""


def kernel_text(chip: Chip, program: Program) -> KernelText:
    printer, scope = _Printer(chip, program), Scope.of_kernel(program)
    nodes = nodes_of(program.body, Node, inside=False)
    used = {symbol for node in nodes for size in sizes_of(node) for symbol in symbols_in(size)}
    variables = [line for symbol, line in _BUILT_IN.items() if symbol in used]
    paragraphs = [[] if program.uses_library else list(_declarations(program)), variables]
    beside_library: dict[str, Lines] = {}
    for group in program.groups:
        if len(program.groups) > 1 and program.uses_library:
            own = [] if group.uses_library else [*_declarations(program), ""]
            work = printer.lines(group.body, scope.inner(), in_paragraphs=True)
            beside_library[group.kind] = [*own, *work]
            continue
        if len(program.groups) > 1:
            paragraphs.append(
                block(_IS_GROUP[group.kind], printer.lines(group.body, scope.inner()))
            )
            continue
        setup = tuple(takewhile(_sets_up, group.body))
        work = printer.lines(group.body[len(setup) :], scope, in_paragraphs=True)
        paragraphs = [printer.lines(setup, scope), *paragraphs, work]
    body = [line for paragraph in paragraphs if paragraph for line in ("", *paragraph)][1:]
    return KernelText(_qualifiers(program), printer.constants, body, beside_library)


def _sets_up(node: Node) -> bool:
    """Whether it can stand before the local buffers and the variables are declared."""
    is_mode = isinstance(node, Compute) and not node.api.pipe
    return is_mode and not any(map(symbols_in, sizes_of(node)))


class _Printer:
    def __init__(self, chip: Chip, program: Program) -> None:
        self._chip = chip
        self.constants = {"CORES": int(min(group.cores for group in program.groups))}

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
        """The last node of a body needs no braces round the names that it declares."""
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


def _declarations(program: Program) -> Iterator[str]:
    yield "// Each buffer: its position, its byte address and its elements."
    for buffer in program.buffers:
        if program.uses_library and buffer.memory != "ub":
            continue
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
    if buffer.memory in _CUBE_POSITIONS:
        return _CUBE_POSITIONS[buffer.memory]
    copies = nodes_of(program.body, Copy)
    if any(copy.dst.buffer is buffer for copy in copies):
        return "VECIN"
    return "VECOUT" if any(copy.src.buffer is buffer for copy in copies) else "VECCALC"


def _qualifiers(program: Program) -> str:
    if len(program.groups) > 1:
        cores = {group.kind: group.cores for group in program.groups}
        return f"__global__ __mix__(1, {cores['vector'] // cores['cube']})"
    if any(each.api.syncs == "all cores" for each in nodes_of(program.body, Sync)):
        # SyncAll needs the mixed kernel type, and all its cores at once.
        return "__schedmode__(1) __global__ __mix__(0, 1)"
    return f"__global__ __{program.groups[0].kind}__"
