"""A program as text for people, one node on each line."""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.program.bounds import simplified
from cost_model.program.memory import Buffer, Place
from cost_model.program.nodes import (
    Allocate,
    Block,
    Body,
    Compute,
    Copy,
    Each,
    Let,
    Loop,
    Node,
    Parameter,
    Sweep,
    Sync,
    Transfer,
    When,
)
from cost_model.program.program import Program
from cost_model.program.sizes import Expr, Size, Table
from cost_model.program.text import text_of
from cost_model.program.walking import CONTAINERS

_INDENT = "  "


def dump(program: Program) -> str:
    """For one candidate, after any pass."""
    lines = [_buffer(program, each) for each in (*program.tensors, *program.buffers)]
    for group in program.groups:
        lines += [f"on {group.cores} {group.kind} cores:", *_lines(group.body, _INDENT)]
    return "\n".join(lines)


def _buffer(program: Program, buffer: Buffer) -> str:
    places = [str(slot.address) for slot in program.slots if slot.buffer is buffer]
    sets = f"{buffer.sets} x " if buffer.sets > 1 else ""
    where = f" at {', '.join(places)}" if places else ""
    kind = f"{buffer.role}, {buffer.dtype}"
    return f"{buffer.memory} {buffer.name}: {kind}, {sets}{buffer.size_bytes} B{where}"


def _lines(body: Body, indent: str) -> Iterator[str]:
    for node in body:
        where = f"  # {node.position.path}:{node.position.line}" if node.position else ""
        yield f"{indent}{_heading(node)}{where}"
        if isinstance(node, CONTAINERS):
            yield from _lines(node.body, indent + _INDENT)
        elif isinstance(node, Compute):
            yield from _lines(node.inside, indent + _INDENT)


def _heading(node: Node) -> str:
    match node:
        case Loop(piece=piece):
            step = f" step {piece.step}" if piece.step != 1 else ""
            return f"for {piece.start.name} below {_size(piece.total)}{step}:"
        case When():
            return f"if {_size(node.condition)} > 0:"
        case Block():
            return f"block: {node.comment}".strip()
        case Each():
            return f"for each {node.over}:"
        case Let(value=Table(values=values)):
            return f"{text_of(node.name)} = {list(values)}"
        case Let():
            return f"{text_of(node.name)} = {_size(node.value)}"
        case Sync():
            flag = "" if node.flag is None else f" id {_size(node.flag)}"
            queue = f" {node.queue.name}" if node.queue else ""
            return f"{node.api.name}{queue} {' > '.join(node.pipes)}{flag}".strip()
        case Copy():
            return _call(node.api, [node.dst, node.src], dict(node.params))
        case Transfer():
            window = " x ".join(str(dim.tile) for dim in node.dims)
            return f"transfer {node.operand} {node.src} > {node.dst} {node.buffer}, up to {window}"
        case Sweep():
            places = [each.place for each in node.operands]
            return _call(node.api.name, places, {"rows": node.rows, "columns": node.columns})
        case Compute():
            return _compute(node)
        case Allocate():
            return f"allocate {node.buffer.memory}.{node.buffer.name}"
    return type(node).__name__


def _compute(node: Compute) -> str:
    sizes = {"scalar": node.scalar, "count": node.count, "mask": node.mask, "repeats": node.repeats}
    keys: dict[str, Parameter] = {key: size for key, size in sizes.items() if size is not None}
    if node.mask is not None:
        keys["block_strides"] = tuple(each.block_stride for each in node.operands)
        keys["repeat_strides"] = tuple(each.repeat_stride for each in node.operands)
    if node.arguments:
        keys["arguments"] = node.arguments
    name = f"{node.api.name}<{node.api.mode}>" if node.api.mode else node.api.name
    result = f"{node.result.name} = " if node.result is not None else ""
    return result + _call(name, [each.place for each in node.operands], keys)


def _call(name: str, places: list[Place], keys: dict[str, Parameter]) -> str:
    tensors = [f"{p.buffer.memory}.{p.buffer.name}[{_size(p.offset)}]" for p in places]
    values = [f"{key}={_parameter(value)}" for key, value in keys.items()]
    return f"{name} {', '.join([*tensors, *values])}".strip()


def _parameter(value: Parameter) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_size, value))}]"
    return value if isinstance(value, str) else _size(value)


def _size(size: Size) -> str:
    return text_of(simplified(size) if isinstance(size, Expr) else size)
