"""Print a plan as asc-stl, whose one descriptor describes the window and not the calls."""

from __future__ import annotations

from collections.abc import Sequence

from cost_model.copies.byte_maps import PaddedAxis
from cost_model.copies.call import Call, read_call
from cost_model.copies.planner.choice import ChosenCopy
from cost_model.copies.rules import stl, validate
from cost_model.copies.source import text
from cost_model.copies.source.calls import stl_call, stl_descriptor
from cost_model.copies.window import merged
from cost_model.isa import STL_DESCRIPTOR, apis, c_type


def stl_call_for(chunk: ChosenCopy) -> Call | None:
    """The tensor copy that gives the same bytes as the plan, if there is a legal one."""
    route, window = chunk.route, chunk.route.window
    api = apis.STL_LOAD if window.is_load else apis.STL_STORE
    if not (chunk.local_strides and route.has(api) and window.dtype in stl.DTYPES):
        return None
    if window.is_padded and window.pad_mode == "nearest":
        return None
    axes = merged(window.axes(chunk.local_strides)) or [PaddedAxis(1, 1, 1)]
    arrays = zip(STL_DESCRIPTOR.fields, zip(*axes, strict=True), strict=True)
    params: dict[str, object] = {field.name: list(values) for field, values in arrays}
    if window.is_load and window.is_padded:
        params["fill_value"] = window.pad_value
    call = read_call(route.chip, api, window.dtype, window.src, window.dst, params)
    side = "src_offset_bytes" if window.is_load else "dst_offset_bytes"
    starts = (window.offset_bytes, *(loop.src_step + loop.dst_step for loop in route.chunk_loops))
    return None if any(validate(call, **{side: start}) for start in starts) else call


def asc_stl_source(chunks: Sequence[ChosenCopy]) -> str | None:
    calls = [call for chunk in chunks if (call := stl_call_for(chunk))]
    if len(calls) < len(chunks):
        return None
    lines = [
        "// Needs <asc/mdspan> and <asc/tensor_copy>, in a function that returns the status.",
        "// gm: __gm__ pointer to the whole tensor. local: __ubuf__ pointer to the buffer.",
        "// pipeline: asc::pipeline_ref. stage: the stage that owns the buffer.",
        "// The pipeline waits only for the scalar pipe, so waits for the vector pipe are added.",
        "using Flat = asc::std::dextents<asc::std::size_t, 1>;",
    ]
    for chunk, call in zip(chunks, calls, strict=True):
        body = _transfer(chunk, call, text.is_chunked(chunks))
        looped = text.in_c_loops(text.chunk_loops(chunk), body)
        lines += ["{", *text.indented([*stl_descriptor(call), *looped]), "}"]
    return "\n".join(lines)


def _transfer(chunk: ChosenCopy, call: Call, is_chunked: bool) -> list[str]:
    window, needs = chunk.route.window, stl.needs(call)
    element = c_type(window.dtype)
    gm_type, ub_type = (f"const {element}", element)[:: 1 if window.is_load else -1]
    steps = (loop.src_step + loop.dst_step for loop in chunk.route.chunk_loops)
    start = text.index(window.offset_bytes, steps, window.element_bytes)
    gm = f"asc::gm_span<{gm_type}>(gmView.data_handle(), gmView.size())"
    ub = f"asc::ub_span<{ub_type}>(ubView.data_handle(), ubView.size())"
    note = f"// {text.chunk_note(chunk) if is_chunked else 'Work on the buffer here.'}"
    views = [
        "// These are the real spans, in elements. required_elements() ignores strides.",
        f"asc::gm_mdspan<{gm_type}, Flat> gmView(gm + {start}, Flat({needs.gm_elements}));",
        f"asc::ub_mdspan<{ub_type}, Flat> ubView(local, Flat({needs.ub_elements}));",
        f"const auto gmSpan = {gm};",
        f"const auto ubSpan = {ub};",
    ]
    spans = ("ubSpan", "gmSpan") if window.is_load else ("gmSpan", "ubSpan")
    submit = [
        f"const auto status = {stl_call(call, *spans)};",
        "if (status != asc::tensor_copy_status::success) {",
        "    return status;  // nothing was submitted, so do not wait",
        "}",
    ]
    acquire = "pipeline.producer_acquire(stage);"
    if window.is_load:
        release = [
            "// To store it: notify and wait from PIPE_V to PIPE_MTE3, call tensor_store_async,",
            "// and end with pipeline.wait().",
        ]
        free = [*_wait_for_vector("MTE2", "earlier vector work on the buffer is done"), acquire]
        # consumer_wait stops the scalar pipe, which issues every later vector instruction.
        return [*views, *free, *submit, "pipeline.consumer_wait(stage);", note, *release]
    ready = _wait_for_vector("MTE3", "the vector results are in the buffer")
    return [*views, note, *ready, *submit, f"{acquire}  // the buffer is free once this returns"]


def _wait_for_vector(pipe: str, reason: str) -> list[str]:
    """asc-stl's own events all start or end at the scalar pipe, so this id cannot clash."""
    flag = f"PIPE_V, PIPE_{pipe}, EVENT_ID0"
    return [f"asc_sync_notify({flag});", f"asc_sync_wait({flag});  // {reason}"]
