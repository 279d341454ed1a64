"""Print a finished program as the body of a kernel. The passes have made all decisions."""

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
    Buffer,
    Compute,
    Copy,
    Node,
    Program,
    Sync,
    nodes_of,
    sizes_of,
    stored_dtype,
    symbols_in,
)
from tilewright.emitter.names import Scope, buffer_name
from tilewright.emitter.printer import Printer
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
    """The constants that are declared at file scope."""
    body: Lines
    beside_library: dict[str, Lines]
    """For each kind of core, the lines after `body`, if vector cores work together with the
    library's cube cores.
    """


def kernel_text(chip: Chip, program: Program) -> KernelText:
    printer, scope = Printer(chip), Scope.of_kernel(program)
    printer.constants["CORES"] = int(min(group.cores for group in program.groups))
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
    """Whether the node can come before the declarations of local buffers and variables."""
    is_mode = isinstance(node, Compute) and not node.api.pipe
    return is_mode and not any(map(symbols_in, sizes_of(node)))


def _declarations(program: Program) -> Iterator[str]:
    yield (
        "// Each buffer is declared with its position, its address in bytes and its number of "
        "elements."
    )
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
    """Return the TPosition of a buffer.

    All three vector positions are UB, but DataCopyPad is documented for only two of them.
    """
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
        # SyncAll needs the mixed kernel type, and all cores must run at the same time.
        return "__schedmode__(1) __global__ __mix__(0, 1)"
    return f"__global__ __{program.groups[0].kind}__"
