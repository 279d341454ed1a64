"""Print a plan as Ascend C."""

from __future__ import annotations

from collections.abc import Sequence

from cost_model.copies.call import read_call
from cost_model.copies.plan import PlannedCall
from cost_model.copies.planner.choice import ChosenCopy
from cost_model.copies.source import text
from cost_model.copies.source.calls import ascend_c_call
from cost_model.dtypes import bytes_of
from cost_model.isa import c_type

_NEEDED_WAITS = {
    ("gm", "ub"): ("V_MTE2", "MTE2_V"),
    ("ub", "gm"): ("V_MTE3", "MTE3_V"),
    ("gm", "l1"): ("MTE1_MTE2", "MTE2_MTE1"),
    ("l1", "gm"): ("MTE2_MTE3", "MTE3_MTE2"),
}
"""The waits before and after a copy. A TQue makes these waits, so the text only names them."""


def ascend_c_source(chunks: Sequence[ChosenCopy]) -> str:
    window = chunks[0].route.window
    element, size = c_type(window.dtype), max(chunk.local_bytes for chunk in chunks)
    lines = [
        f"// gm: AscendC::GlobalTensor<{element}>, the whole tensor.",
        f"// local: AscendC::LocalTensor<{element}>, {size} B of {window.local.upper()}.",
    ]
    if not text.is_chunked(chunks):
        before, after = _NEEDED_WAITS[window.src, window.dst]
        lines.append(
            f"// Without a TQue, wait for HardEvent::{before} before the copy, and for {after} "
            "after it."
        )
    for chunk in chunks:
        body = _prefill(chunk) if chunk.candidate.needs_prefill else []
        body += [line for call in chunk.candidate.calls for line in _call(chunk, call)]
        if text.is_chunked(chunks):
            barrier = "AscendC::PipeBarrier<PIPE_ALL>();"
            work = [f"// {text.chunk_note(chunk)}", barrier]
            body = [barrier, *body, barrier, *work] if window.is_load else [*work, *body, barrier]
        lines += text.prose(chunk.candidate.why, "//")
        lines += text.in_c_loops(text.chunk_loops(chunk), body)
    return "\n".join(lines)


def _prefill(chunk: ChosenCopy) -> list[str]:
    """Fill the buffer as 32-bit words, which Duplicate supports on every chip."""
    window = chunk.route.window
    repeated = bytes_of(window.pad_value, window.dtype) * 4
    word, words = int.from_bytes(repeated[:4], "little", signed=True), chunk.local_bytes // 4
    return [
        "AscendC::PipeBarrier<PIPE_ALL>();  // earlier users of the buffer must be done",
        f"// Each word holds the bits of {window.pad_value} as {window.dtype}.",
        f"AscendC::Duplicate<int32_t>(local.template ReinterpretCast<int32_t>(), {word}, {words});",
        "AscendC::PipeBarrier<PIPE_ALL>();  // the fill must finish before the copy",
    ]


def _call(chunk: ChosenCopy, planned: PlannedCall) -> list[str]:
    chip, window = chunk.route.chip, chunk.route.window
    call = read_call(chip, planned.api, window.dtype, window.src, window.dst, planned.params)
    before, statement, after = ascend_c_call(call, *text.operands(chunk, planned))
    looped = text.in_c_loops(planned.loops, statement, len(chunk.route.chunk_loops))
    lines = ["{", *text.indented([*before, *looped, *after]), "}"] if before else looped
    if planned.barrier_before:
        lines.insert(
            0, "AscendC::PipeBarrier<PIPE_MTE3>();  // the next store overlaps the previous one"
        )
    return lines
