"""A program as text for people, one node on each line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from cost_model.program.bounds import simplified
from cost_model.program.memory import Buffer, Place
from cost_model.program.nest import LoopNest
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
from cost_model.program.sizes import Expr, Size, Table, smaller
from cost_model.program.text import text_of
from cost_model.program.walking import CONTAINERS

_INDENT = "  "


def dump_program(program: Program) -> str:
    """The program of one candidate as text, after any pass. Offsets in `[]` count elements."""
    lines = ["buffers:", *_indented(_buffers(program))]
    for group in program.groups:
        lines += ["", f"on {group.cores} {group.kind} cores:{_tiling(group.nest)}"]
        lines += _indented(_lines(group.body, group.nest))
    return "\n".join(lines)


def _indented(lines: Iterable[str]) -> list[str]:
    return [_INDENT + line for line in lines]


def _buffers(program: Program) -> list[str]:
    """A table whose columns are aligned."""
    rows = [_buffer(program, each) for each in (*program.tensors, *program.buffers)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _buffer(program: Program, buffer: Buffer) -> tuple[str, ...]:
    places = [_size(slot.address) for slot in program.slots if slot.buffer == buffer]
    sets = f"{buffer.sets} x " if buffer.sets != 1 else ""
    where = f"at {', '.join(places)}" if places else ""
    size = f"{sets}{_size(buffer.size_bytes)} B"
    return f"{buffer.memory}.{buffer.name}", buffer.role, buffer.dtype, size, where


def _tiling(nest: LoopNest | None) -> str:
    if nest is None:
        return ""
    facts = [f"{_shape(nest.view)} elements in {nest.tiles} tile(s) of {_shape(nest.tile)}"]
    facts += [f"{nest.reduce_splits} cores for each reduction"] * (nest.reduce_splits != 1)
    facts += [f"{nest.slices} L2 slices"] * (nest.slices != 1)
    facts += [f"{nest.passes} passes"] * (nest.passes != 1)
    facts += ["every core processes every tile"] * nest.shared
    return f"  # {', '.join(facts)}"


def _shape(sizes: Iterable[Size]) -> str:
    return " x ".join(map(_size, sizes))


def _lines(body: Body, nest: LoopNest | None) -> Iterator[str]:
    for node in body:
        where = f"  # {node.position.path}:{node.position.line}" if node.position else ""
        if isinstance(node, Compute) and node.inside:
            yield f"{_compute(node)}{where}"
            yield from _indented(["# Inside the vendor's library:", *_lines(node.inside, nest)])
        elif not isinstance(node, CONTAINERS):
            yield f"{_statement(node)}{where}"
        elif (inner := list(_lines(node.body, nest))) and not _never_runs(node):
            heading = _heading(node, nest)
            inner = [*_preamble(node, nest, inner), *inner]
            yield from [heading + where, *_indented(inner)] if heading else inner


def _never_runs(node: Node) -> bool:
    if not isinstance(node, When):
        return False
    condition = _simple(node.condition)
    return not isinstance(condition, Expr) and bool(condition <= 0)


def _heading(node: Node, nest: LoopNest | None) -> str:
    """The first line of a loop or condition. It is empty for a node that only groups its body."""
    match node:
        case Loop(piece=piece):
            total = _size(piece.total)
            bounds = total if piece.step == 1 else f"0, {total}, {_size(piece.step)}"
            return f"for {piece.start.name} in range({bounds}):"
        case When() if isinstance(condition := _simple(node.condition), Expr):
            left, right = condition.args if condition.op == "sub" else (condition, 0)
            return f"if {_size(left)} > {_size(right)}:"
        case Each(over="leader"):
            return "on the first core of those that share the reduction:"
        case Each(over="tile") if nest and nest.reduced:
            return "for each of this core's tiles of the reduction:"
        case Each(over="unit"):
            return f"for each of this core's {'reductions' if nest and nest.reduced else 'tiles'}:"
    return ""


def _preamble(node: Node, nest: LoopNest | None, inner: list[str]) -> Iterator[str]:
    """A block's comment, or the sizes that a loop gives its body without a `Let`."""
    text = "\n".join(inner)

    def is_undefined(name: str) -> bool:
        return bool(re.search(rf"(?<![\w.]){name}\b(?!=)", text)) and f"{name} = " not in text

    if isinstance(node, Block) and node.comment:
        yield f"# {node.comment}"
    elif isinstance(node, Loop) and is_undefined(node.piece.name):
        piece = node.piece
        yield f"{piece.name} = {_size(smaller(piece.step, piece.total - piece.start))}"
    elif isinstance(node, Each) and node.over == "unit" and nest:
        for axis, piece in enumerate(nest.pieces):
            for name, meaning in ((piece.start.name, "start"), (piece.name, "length")):
                if is_undefined(name):
                    yield f"# {name}: the tile's {meaning} on axis {axis}"


def _statement(node: Node) -> str:
    match node:
        case Let(value=Table(values=values)):
            return f"{text_of(node.name)} = {list(values)}"
        case Let():
            return f"{text_of(node.name)} = {_size(node.value)}"
        case Sync():
            flag = "" if node.flag is None else f"id={_size(node.flag)}"
            queue = f" {node.queue.name}" if node.queue else ""
            arguments = ", ".join(filter(None, [" to ".join(node.pipes), flag]))
            return f"{node.api.name}{queue} {arguments}".strip()
        case Copy():
            return _call(node.api, [node.dst, node.src], dict(node.params))
        case Transfer():
            return _transfer(node)
        case Sweep():
            places = [each.place for each in node.operands]
            return _call(node.api.name, places, {"rows": node.rows, "columns": node.columns})
        case Compute():
            return _compute(node)
        case Allocate():
            return f"allocate {node.buffer.memory}.{node.buffer.name}"
    return type(node).__name__


def _transfer(node: Transfer) -> str:
    """A transfer as text. Along an indexed axis, it moves one row at a time."""
    window = _shape(dim.tile if dim.indexed_at is None else 1 for dim in node.dims)
    tensor = f"gm.{node.tensor}"
    if "gm" not in (node.src, node.dst):
        what = f"move {node.src}.{node.buffer} to {node.dst}"
    elif node.is_load:
        what = f"load {node.dst}.{node.buffer} from {tensor}"
    else:
        what = f"{'add' if node.atomic else 'store'} {node.src}.{node.buffer} to {tensor}"
    engine = "" if node.engine == "dma" else f" ({node.engine})"
    return f"{what}, up to {window} elements{engine}"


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
    values = [f"{key}={_parameter(value)}" for key, value in keys.items()]
    return f"{name} {', '.join([*map(_place, places), *values])}".strip()


def _place(place: Place) -> str:
    name, offset = f"{place.buffer.memory}.{place.buffer.name}", _size(place.offset)
    return name if offset == "0" else f"{name}[{offset}]"


def _parameter(value: Parameter) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_size, value))}]"
    return str(value) if isinstance(value, str | float) else _size(value)


def _size(size: Size) -> str:
    return text_of(_simple(size))


def _simple(size: Size) -> Size:
    return simplified(size) if isinstance(size, Expr) else size
