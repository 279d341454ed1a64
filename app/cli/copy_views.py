"""The answers of `copy` and `trace`, as a terminal shows them."""

from __future__ import annotations

import math
import string
import textwrap
from collections.abc import Sequence

import typer

from cost_model.copies import PlanReply, TraceReply, TraceRequest
from cost_model.dtypes import size_of
from cost_model.errors import InputError
from cost_model.numeric import ceil_div

_COLUMNS, _ROWS, _LISTED_MOVES = 64, 8, 6
_FILLED, _UNTOUCHED = "#", "."
_COLOURS = ("cyan", "green", "magenta", "yellow")


def _heading(text: str) -> str:
    return typer.style(text, bold=True)


def _notes(label: str, notes: Sequence[str]) -> list[str]:
    return [line for note in notes for line in textwrap.wrap(f"{label}: {note}", 100)]


def plan_text(plan: PlanReply, language: str) -> str:
    sources = {name.replace("_", "-"): text for name, text in plan.source if text}
    if language not in sources:
        problem = f"this plan has no {language} form on {plan.chip}"
        raise InputError("language", f"{problem}; choose from {', '.join(sources)}")
    issued = sum(call.issues for call in plan.calls)
    strides = f"strides {list(plan.local_strides)}" if plan.local_strides else "NZ"
    lines = [
        _heading(f"{plan.src.upper()} to {plan.dst.upper()}, {plan.dtype}, on {plan.chip}"),
        *_notes("assumed", plan.assumptions),
        f"buffer: {plan.local_bytes} B, {strides}",
        f"calls: {issued}{' for each full chunk' if plan.chunks else ''}",
    ]
    for chunk in plan.chunks:
        count = math.prod(loop.count for loop in chunk.loops)
        lines.append(f"chunks: {count} of {list(chunk.extent)}")
    if others := [name for name in sources if name != language]:
        lines.append(f"also available with: --language {others[0]}")
    return "\n".join([*lines, "", sources[language]])


def trace_text(request: TraceRequest, reply: TraceReply) -> str:
    route = f"{request.src.upper()} to {request.dst.upper()}"
    lines = [_heading(f"{route}, {request.dtype}, on {reply.chip}")]
    lines += [*_notes("assumed", reply.assumptions), *_notes("warning", reply.warnings)]
    if reply.moves is not None:
        lines += _pieces(request, reply.moves, reply.fills or [], reply.fill_value)
    if reply.needs:
        lines.append(", ".join(f"{name} {value}" for name, value in reply.needs.items()))
    return "\n".join([*lines, "", reply.source, "", *_notes("evidence", [reply.evidence])])


def _mark(index: int) -> str:
    return string.ascii_uppercase[index % 26]


def _pieces(
    request: TraceRequest,
    moves: list[tuple[int, int, int]],
    fills: list[tuple[int, int]],
    fill_value: float | str | None,
) -> list[str]:
    if not moves:
        return ["It moves nothing."]
    summary = f"It moves {sum(move[2] for move in moves)} B in {len(moves)} piece(s)"
    if fills:
        value = "arbitrary values" if fill_value == "dummy" else fill_value
        summary += f", and fills {sum(fill[1] for fill in fills)} B ({_FILLED}) with {value}"
    lines = [f"{summary}."]
    for index, (src, dst, length) in enumerate(moves[:_LISTED_MOVES]):
        lines.append(f"  {_mark(index)}: {length} B from byte {src} to byte {dst}")
    if len(moves) > _LISTED_MOVES:
        lines.append(f"  and {len(moves) - _LISTED_MOVES} more; --format json lists them all")
    read = [(src, length, _mark(index)) for index, (src, _, length) in enumerate(moves)]
    written = [(dst, length, _FILLED) for dst, length in fills]
    written += [(dst, length, _mark(index)) for index, (_, dst, length) in enumerate(moves)]
    size = size_of(request.dtype)
    lines += _picture(f"source ({request.src.upper()})", read, size)
    return lines + _picture(f"destination ({request.dst.upper()})", written, size)


def _picture(title: str, pieces: list[tuple[int, int, str]], element_bytes: int) -> list[str]:
    """Draw a memory as a few rows of characters.

    If pieces share a character, the last one is shown.
    """
    end, cell_bytes = max(start + length for start, length, _ in pieces), element_bytes
    while end > cell_bytes * _COLUMNS * _ROWS:
        cell_bytes *= 2
    cells = [_UNTOUCHED] * ceil_div(end, cell_bytes)
    for start, length, mark in pieces:
        first, last = start // cell_bytes, (start + length - 1) // cell_bytes
        cells[first : last + 1] = mark * (last + 1 - first)
    lines = ["", _heading(f"{title}, {cell_bytes} B a character")]
    for first in range(0, len(cells), _COLUMNS):
        row = "".join(map(_coloured, cells[first : first + _COLUMNS]))
        lines.append(f"  {first * cell_bytes:>{len(str(end))}} {row}")
    return lines


def _coloured(mark: str) -> str:
    colour = _COLOURS[ord(mark) % len(_COLOURS)] if mark.isalpha() else None
    return typer.style(mark, fg=colour, dim=colour is None)
