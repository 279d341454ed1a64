"""Print a plan as TIK."""

from __future__ import annotations

from collections.abc import Sequence

from cost_model.copies.call import read_call
from cost_model.copies.plan import Loop, PlannedCall
from cost_model.copies.planner.choice import ChosenCopy
from cost_model.copies.source import text
from cost_model.copies.source.calls import tik_call
from cost_model.dtypes import BLOCK_BYTES
from cost_model.isa import MAX_REPEATS, REPEAT_BYTES, apis

_DUPLICATED_DTYPES = ("float16", "float32", "int16", "uint16", "int32", "uint32")
_SCOPES = {"ub": "tik.scope_ubuf", "l1": "tik.scope_cbuf"}


def tik_source(chunks: Sequence[ChosenCopy]) -> str | None:
    """None where the chip has no TIK, or data_move cannot do what the plan does."""
    chip, window = chunks[0].route.chip, chunks[0].route.window
    calls = [call for chunk in chunks for call in chunk.candidate.calls]
    if (
        "tik" not in chip.arch.copies.traits
        or any(call.api not in (apis.COUNT, apis.BLOCKS) for call in calls)
        or (chunks[0].candidate.needs_prefill and window.dtype not in _DUPLICATED_DTYPES)
    ):
        return None
    elements = max(chunk.local_bytes for chunk in chunks) // window.element_bytes
    lines = [
        "# gm: the whole tensor, flat, in tik.scope_gm. TIK adds the waits between pipes itself.",
        f'local = tik_instance.Tensor("{window.dtype}", ({elements},), name="local", '
        f"scope={_SCOPES[window.local]})",
    ]
    for chunk in chunks:
        moves = [line for call in chunk.candidate.calls for line in _move(chunk, call)]
        if chunk.candidate.needs_prefill:
            fill = f"tik_instance.vec_dup({{mask}}, {{tensor}}, {window.pad_value}, {{repeats}}, 8)"
            moves = _vector_work(chunk, fill) + moves
        work = [f"# {text.chunk_note(chunk)}"] if text.is_chunked(chunks) else []
        if window.local == "ub" and window.dtype in ("float16", "float32"):
            work.append(f"# Vector work on the buffer, at most {MAX_REPEATS} repeats a call:")
            example = "# tik_instance.vec_abs({mask}, {tensor}, {tensor}, {repeats}, 8, 8)"
            work += _vector_work(chunk, example)
        lines += text.prose(chunk.candidate.why, "#")
        body = moves + work if window.is_load else work + moves
        lines += _in_loops(text.chunk_loops(chunk), body, 0)
    return "\n".join(lines)


def _in_loops(loops: Sequence[Loop], body: list[str], depth: int) -> list[str]:
    for n, loop in reversed(list(enumerate(loops, depth))):
        body = [f"with tik_instance.for_range(0, {loop.count}) as i{n}:", *text.indented(body)]
    return body


def _move(chunk: ChosenCopy, planned: PlannedCall) -> list[str]:
    window, given = chunk.route.window, planned.params
    blocks = given.get("blockLen") or given["count"] * window.element_bytes // BLOCK_BYTES
    params = {
        "nburst": given.get("blockCount", 1),
        "burst": blocks,
        "src_stride": given.get("srcStride", 0),
        "dst_stride": given.get("dstStride", 0),
    }
    call = read_call(chunk.route.chip, apis.TIK, window.dtype, window.src, window.dst, params)
    lines = tik_call(call, *text.operands(chunk, planned))
    return _in_loops(planned.loops, lines, len(chunk.route.chunk_loops))


def _vector_work(chunk: ChosenCopy, template: str) -> list[str]:
    """One line per vector call that it takes to cover the buffer; the last is masked."""
    size = chunk.route.window.element_bytes
    lanes = REPEAT_BYTES // size
    repeats, rest = divmod(chunk.local_bytes // size, lanes)
    calls = [(lanes, at, min(MAX_REPEATS, repeats - at)) for at in range(0, repeats, MAX_REPEATS)]
    calls += [(rest, repeats, 1)] if rest else []
    return [
        template.format(mask=mask, tensor=f"local[{first * lanes}]", repeats=count)
        for mask, first, count in calls
    ]
