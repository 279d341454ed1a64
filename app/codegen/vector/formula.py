"""The instructions of a formula, on values of any form."""

from __future__ import annotations

import math

from app.codegen.buffers import Local
from app.codegen.expr import Expr, divide_up, of, round_up, smaller
from app.codegen.literals import bits_of, literal, unsigned
from app.codegen.source import Lines, in_pieces, loop
from app.codegen.vector.context import Context
from app.codegen.vector.sweep import MERGES, Rows, copy_rows, fold, reduce_rows, sweep
from cost_model.dtypes import BLOCK_BYTES, is_float
from cost_model.plan import MAX_REPEATS, REPEAT_BYTES, Instruction

_BINARY = {
    "add": "Add",
    "sub": "Sub",
    "mul": "Mul",
    "div": "Div",
    "maximum": "Max",
    "minimum": "Min",
}
_WITH_SCALAR = {"adds": "Adds", "muls": "Muls", "maxs": "Maxs", "mins": "Mins"}
_UNARY = {"exp": "Exp", "log": "Ln", "sqrt": "Sqrt", "abs": "Abs"}
_ROUND_MODES = {"round": "RINT", "floor": "FLOOR", "ceil": "CEIL", "trunc": "TRUNC"}
_BRCB_ROWS = 8


def lines_of(context: Context, instruction: Instruction) -> Lines:
    name, scalar = instruction.name, instruction.scalar or 0.0
    dst, *sources = map(context.local, (instruction.dst, *instruction.sources))
    action, _, kind = name.partition("_")
    if name in _BINARY:
        return _binary(context, _BINARY[name], dst, sources)
    if name in _WITH_SCALAR:
        if dst.dtype in ("uint16", "uint32"):
            raise context.lacks("compute with a number", dst.dtype, "use a signed type")
        return [
            _call(
                _WITH_SCALAR[name], dst, *sources, literal(scalar, dst.dtype), _count(context, dst)
            )
        ]
    if name in _UNARY:
        return [_call(_UNARY[name], dst, *sources, _count(context, dst))]
    if name in _ROUND_MODES:
        return [_cast_in_mode(_ROUND_MODES[name], dst, sources[0], _count(context, dst))]
    match action:
        case "fill":
            return [fill(dst, scalar, _count(context, dst))]
        case "cast":
            return [cast(dst, sources[0], _count(context, dst))]
        case "compare":
            count = round_up(_count(context, sources[0]), REPEAT_BYTES // sources[0].size)
            return [_call("Compare", dst, *sources, f"AscendC::CMPMODE::{kind.upper()}", count)]
        case "select":
            return _select(context, dst, sources, scalar)
        case "brcb":
            return _brcb(context, dst, sources[0])
        case "expand":
            rows, columns = _shape(context, dst, sources)
            return copy_rows(
                context, _rows(context, dst), _rows(context, sources[0]), rows, columns
            )
        case "fold":
            return _fold(context, kind, dst, sources[0])
        case "reduce":
            rows = context.rows() if dst.buffer.form == "column" else Expr(1)
            return reduce_rows(
                context, kind, dst, _rows(context, sources[0]), rows, context.window.extents[-1]
            )
        case "combine":
            return _combine(context, kind, dst, sources[0])
    raise NotImplementedError(name)


def fill(dst: Local, value: float, count: Expr) -> str:
    """Duplicate takes 2- and 4-byte types everywhere. What has no plain literal goes as bits."""
    if dst.dtype in ("float16", "float32", "int16", "int32") and math.isfinite(value):
        return _call("Duplicate", dst, literal(value, dst.dtype), count)
    bits = bits_of(value, dst.dtype)
    if dst.size == 1:
        dst, bits, count = dst.seen_as("uint16"), bits * 0x101, divide_up(count, 2)
    elif dst.size == 8 and bits == 0:
        dst, count = dst.seen_as("uint32"), count * 2
    words = unsigned(dst.dtype)
    call = _call("Duplicate", dst.seen_as(words), f"static_cast<{words}_t>({bits:#x})", count)
    return f"{call}  // {value:g}"


def cast(dst: Local, src: Local, count: Expr) -> str:
    """As numpy: to nearest between floats, and toward zero into integers."""
    mode = "NONE"
    if is_float(src.dtype) and not is_float(dst.dtype):
        mode = "TRUNC"
    elif is_float(dst.dtype) and src.size >= dst.size:
        mode = "RINT"
    return _cast_in_mode(mode, dst, src, count)


def _cast_in_mode(mode: str, dst: Local, src: Local, count: Expr) -> str:
    return _call("Cast", dst, src, f"AscendC::RoundMode::CAST_{mode}", count)


def _call(api: str, *arguments: object) -> str:
    return f"AscendC::{api}({', '.join(map(str, arguments))});"


def _count(context: Context, local: Local) -> Expr:
    """The elements of a buffer that this tile uses."""
    buffer, per_block = local.buffer, BLOCK_BYTES // local.size
    match buffer.form:
        case "tile":
            return context.scope.define("count", context.span(buffer.strides))
        case "row":
            return context.window.extents[-1]
        case "column":
            return context.rows()
        case "blocks":
            return context.rows() * per_block
        case "block":
            return of(per_block)
        case "scalar":
            return Expr(1)
    return of(buffer.size_bytes // local.size)


def _rows(context: Context, local: Local) -> Rows:
    buffer = local.buffer
    if buffer.form in ("blocks", "block"):
        return Rows(local, int(buffer.form == "blocks"), 0)
    if buffer.form == "lanes":
        return Rows(
            local, buffer.size_bytes // math.prod(context.plan.nest.tile[:-1]) // BLOCK_BYTES
        )
    return Rows.at_pitch(local, buffer.strides[-2] if len(buffer.strides) > 1 else 0)


def _shape(context: Context, dst: Local, sources: list[Local]) -> tuple[Expr, Expr]:
    """Rows and columns. Operands that all run on from row to row count as one long row."""
    if dst.buffer.form == "tile" and {"row", "blocks"} & {each.buffer.form for each in sources}:
        return context.rows(), context.window.extents[-1]
    return Expr(1), _count(context, dst)


def _binary(context: Context, api: str, dst: Local, sources: list[Local]) -> Lines:
    if all(each.buffer.form == dst.buffer.form for each in sources):
        return [_call(api, dst, *sources, _count(context, dst))]
    operands = [_rows(context, each) for each in (dst, *sources)]
    return sweep(context, api, operands, *_shape(context, dst, sources))


def _select(context: Context, dst: Local, sources: list[Local], otherwise: float) -> Lines:
    mask, *options = sources
    count = _count(context, dst)
    if len(options) == 1:
        mode = "AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE"
        return [_call("Select", dst, mask, *options, literal(otherwise, dst.dtype), mode, count)]
    if dst.dtype == "int32" and context.chip.arch.id != "3510":
        # Select takes only floats here, but it moves their bits unchanged.
        dst, *options = (each.seen_as("float32") for each in (dst, *options))
    return [
        _call("Select", dst, mask, *options, "AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE", count)
    ]


def _brcb(context: Context, dst: Local, src: Local) -> Lines:
    per_block = BLOCK_BYTES // src.size
    if src.size == 8 and context.chip.arch.id != "3510":
        spread = loop(
            "i",
            _count(context, src) * per_block,
            lambda i: [f"{dst}.SetValue({i}, {src}.GetValue({i // per_block}));"],
        )
        return context.on_scalar_pipe("Brcb takes no 8-byte types here", spread)

    def call(first: Expr, repeats: Expr) -> Lines:
        row = first * _BRCB_ROWS
        return [_call("Brcb", dst.at(row * per_block), src.at(row), repeats, "{1, 8}")]

    # An even number of repeats keeps the next call's source on a block.
    return in_pieces("r", divide_up(_count(context, src), _BRCB_ROWS), MAX_REPEATS - 1, call)


def _fold(context: Context, kind: str, dst: Local, src: Local) -> Lines:
    rows = context.rows() if src.buffer.form == "tile" else Expr(1)
    lanes, source, columns = _rows(context, dst), _rows(context, src), context.window.extents[-1]
    first = copy_rows(context, lanes, source, rows, smaller(columns, REPEAT_BYTES // dst.size))
    rest = fold(context, kind, lanes, source, rows, columns)
    return [*first, *context.barrier(), *rest] if rest else first


def _combine(context: Context, kind: str, dst: Local, partials: Local) -> Lines:
    """Merge the partial results of a team, which lie one after another."""
    members = context.plan.nest.reduce_splits
    pitch = partials.buffer.size_bytes // partials.size // members
    total, count = Rows(dst, 0), _count(context, dst)
    others = Rows.at_pitch(partials.at(pitch), pitch)
    return [
        *copy_rows(context, total, Rows(partials, 0), Expr(1), count),
        *context.barrier(),
        *sweep(context, MERGES[kind], (total, others, total), of(members - 1), count),
    ]
