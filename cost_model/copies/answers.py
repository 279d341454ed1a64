"""Answer a request for a plan or a trace."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from cost_model.chips import Chip, find_chip
from cost_model.copies.byte_maps import fill_value, footprint, has_byte_map
from cost_model.copies.call import Call, is_known, read_call
from cost_model.copies.planner.choice import ChosenCopy, choose
from cost_model.copies.planner.chunks import chunk_routes
from cost_model.copies.planner.refusals import check_window
from cost_model.copies.planner.route import Route, as_loop
from cost_model.copies.planning import plan_of
from cost_model.copies.remote import link_assumptions, link_fault, link_of
from cost_model.copies.requests import Chunk, PlanReply, PlanRequest, TraceReply, TraceRequest
from cost_model.copies.rules import stl, validate
from cost_model.copies.source.calls import call_source
from cost_model.copies.tracer import Pieces, trace
from cost_model.errors import InputError
from cost_model.isa import apis, capacity_bytes

MAX_LISTED_PIECES = 2**18
"""One for each byte of the largest UB."""
_NOT_TRACED = (
    "This call is checked and printed, but not traced, because no published data confirms which "
    "bytes it moves."
)


def plan_copy(request: PlanRequest, profiles: Sequence[Chip] = ()) -> PlanReply:
    chip, window = find_chip(request.chip, profiles), request.window()
    link = link_of(request.src, request.dst, request.link)
    if fault := link_fault(chip, link):
        side = "src" if window.is_load else "dst"
        raise InputError(side if link == "hccs" else "link", fault)
    routes = [Route(chip, window)]
    if request.split:
        check_window(routes[0])
        routes = chunk_routes(chip, window)
    choices = [choose(route) for route in routes]
    plan, assumptions = plan_of(choices), chip.assumptions + link_assumptions(link)
    if window.local == "ub" and plan.local_bytes > chip.arch.ub_usable_bytes:
        usable = f"{chip.arch.ub_usable_bytes} B that are usable by default"
        assumptions += (f"The buffer uses reserved UB: it is larger than the {usable}.",)
    chunks = tuple(map(_chunk, choices)) if request.split else ()
    keys = dict(plan) | {"src": request.src, "dst": request.dst}
    return PlanReply(**keys, chunks=chunks, chip=chip.name, assumptions=assumptions)


def _chunk(choice: ChosenCopy) -> Chunk:
    return Chunk(
        extent=choice.route.window.extent,
        loops=tuple(map(as_loop, choice.route.chunk_loops)),
        local_strides=choice.local_strides or (),
        local_tail_offset_bytes=choice.candidate.tail_offset_bytes,
        calls=choice.candidate.calls,
    )


def trace_copy(request: TraceRequest, profiles: Sequence[Chip] = ()) -> TraceReply:
    """Raises InputError, with the name of the rule, for a call whose effect is not defined."""
    chip = find_chip(request.chip, profiles)
    call = read_call(
        chip, request.api, request.dtype, request.src, request.dst, request.params, request.link
    )
    warnings = _check(call)
    pieces = trace(call, MAX_LISTED_PIECES) if has_byte_map(call) else None
    fill = fill_value(call) if pieces and len(pieces.fills) else None
    if isinstance(fill, float) and not math.isfinite(fill):
        raise InputError("params.paddingValue", f"is {fill}; trace it with any finite value")
    is_stl = call.api.name in (apis.STL_LOAD, apis.STL_STORE)
    return TraceReply(
        moves=pieces.moves.tolist() if pieces else None,
        fills=pieces.fills.tolist() if pieces else None,
        fill_value=fill,
        warnings=(*warnings, *_hazards(call, pieces)),
        needs=stl.needs(call)._asdict() if is_stl else None,
        evidence=call.api.evidence if pieces else _NOT_TRACED,
        source=call_source(call),
        chip=chip.name,
        assumptions=chip.assumptions + link_assumptions(call.link),
    )


def _check(call: Call) -> list[str]:
    for name, value in call.values.items():
        if not is_known(value):
            raise InputError(f"params.{name}", "contains null; give a value")
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"params.{name}", f"is {value}; trace it with any finite value")
    violations = validate(call)
    if broken := [violation for violation in violations if not violation.traceable]:
        field = broken[0].field
        raise InputError(
            field if field in ("api", "dtype") else f"params.{field}",
            ". ".join(f"{violation.rule}: {violation.message}" for violation in broken),
        )
    return [f"{violation.rule}: {violation.message}" for violation in violations]


def _hazards(call: Call, pieces: Pieces | None) -> Iterator[str]:
    if call.path == "ub>l1" and call.path not in call.chip.arch.paths:
        yield (
            "emulated-path: on this chip the copy goes through a GM workspace, and needs a "
            "registered Matmul"
        )
    if pieces and (byte := pieces.first_overlap) is not None:
        yield f"copy-overlap: destination byte {byte} is written twice, so its value is undefined"
    if touched := footprint(call):
        for memory, span in ((call.src, touched.src), (call.dst, touched.dst)):
            if memory != "gm" and span.end > (size := capacity_bytes(call.chip, memory)):
                yield f"buffer-overflow: the call reaches byte {span.end} of {size} in {memory}"
