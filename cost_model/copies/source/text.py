"""What the printers of every language share."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence

from cost_model.copies.plan import Loop, PlannedCall
from cost_model.copies.planner.choice import ChosenCopy
from cost_model.copies.planner.route import as_loop


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def commented(rows: Sequence[tuple[str, str]], mark: str) -> list[str]:
    """Lines of code with their comments in one column."""
    width = max(len(code) for code, _ in rows)
    return [f"{code:<{width}}  {mark} {comment}" for code, comment in rows]


def prose(text: str, mark: str) -> list[str]:
    return [f"{mark} {line}" for line in textwrap.wrap(text, 90)]


def index(offset_bytes: int, steps_bytes: Iterable[int], element_bytes: int) -> str:
    """An element index, such as `64 + i0 * 1000`, over loop counters `i0`, `i1` and so on."""
    terms = [str(offset_bytes // element_bytes)] if offset_bytes else []
    terms += [f"i{n} * {step // element_bytes}" for n, step in enumerate(steps_bytes) if step]
    return " + ".join(terms).replace("+ -", "- ") or "0"


def chunk_loops(chunk: ChosenCopy) -> list[Loop]:
    return [as_loop(axis) for axis in chunk.route.chunk_loops]


def operands(chunk: ChosenCopy, call: PlannedCall) -> tuple[str, str]:
    """The destination and the source of a planned call, as `local[...]` and `gm[...]`."""
    window, loops = chunk.route.window, [*chunk_loops(chunk), *call.loops]
    size = window.element_bytes
    dst = index(call.dst_offset_bytes, (loop.dst_step_bytes for loop in loops), size)
    src = index(call.src_offset_bytes, (loop.src_step_bytes for loop in loops), size)
    return (f"local[{dst}]", f"gm[{src}]") if window.is_load else (f"gm[{dst}]", f"local[{src}]")


def in_c_loops(loops: Sequence[Loop], body: list[str], depth: int = 0) -> list[str]:
    """`body` inside `for` loops, whose counters are numbered from `depth`."""
    for n, loop in reversed(list(enumerate(loops, depth))):
        body = [f"for (int64_t i{n} = 0; i{n} < {loop.count}; ++i{n}) {{", *indented(body), "}"]
    return body


def is_chunked(chunks: Sequence[ChosenCopy]) -> bool:
    return len(chunks) > 1 or bool(chunks[0].route.chunk_loops)


def chunk_note(chunk: ChosenCopy) -> str:
    window = chunk.route.window
    verb = "Use" if window.is_load else "Produce"
    strides = list(chunk.local_strides or ())
    return f"{verb} a chunk of {list(window.extent)} here, at strides {strides}."
