"""Checks that hold for every API: support, field ranges and start addresses."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from cost_model.copies.call import Call
from cost_model.copies.remote import link_fault
from cost_model.copies.rules.violation import Violation, multiple_of
from cost_model.dtypes import BLOCK_BYTES, is_float, range_of
from cost_model.isa import ALIGNMENT_BYTES, SLICE_INFO, Field, apis

_GM_UB = {"gm", "ub"}


def _unsupported(field: str, value: str, message: str) -> Violation:
    return Violation("api-unsupported", field, value, None, message)


def path(call: Call) -> Iterator[Violation]:
    if call.api.serves(call.arch, call.src, call.dst):
        return
    others = [api.name for api in apis.APIS.values() if api.serves(call.arch, call.src, call.dst)]
    title, route = call.chip.title, f"{call.src.upper()} to {call.dst.upper()}"
    if paths := call.api.paths_on(call.arch):
        problem = f"on {title}, {call.api.name} copies {' '.join(paths)}, not {call.path}"
    else:
        problem = f"{title} has no {call.api.name}"
    if others:
        advice = f"from {route} it has {', '.join(others[:4])}"
    elif call.path in call.chip.arch.paths:
        advice = f"the chip has a path from {route}, but its API is not modelled"
    else:
        advice = f"the chip has no path from {route}; go through a third memory"
    yield _unsupported("api", call.api.name, f"{problem}; {advice}")


def link(call: Call) -> Iterator[Violation]:
    fault = link_fault(call.chip, call.link)
    if call.link and not call.api.name.startswith("DataCopy"):
        fault = fault or "only DataCopy and DataCopyPad reach another card's GM"
    if fault:
        yield _unsupported("api", call.api.name, fault)


def element_type(call: Call) -> Iterator[Violation]:
    size, sizes = call.element_bytes, call.api.element_bytes_on(call.arch, call.path)
    if call.dtype == "bfloat16" and not call.chip.has("bfloat16"):
        message = f"{call.chip.title} has no bfloat16; move the same bytes as uint16"
        yield _unsupported("dtype", "bfloat16", message)
    if call.api.name == apis.LOAD_SPARSE and call.dtype != "int8":
        message = f"{call.api.name} takes only int8 weights, not {call.dtype}"
        yield _unsupported("dtype", str(call.dtype), message)
    if sizes and size not in sizes:
        message = (
            f"on {call.chip.title}, {call.api.name} {call.path} takes elements of "
            f"{' or '.join(map(str, sizes))} B, and {call.dtype} has {size} B"
        )
        yield _unsupported("dtype", str(call.dtype), message)


def modes(call: Call) -> Iterator[Violation]:
    if call.values.get("mode") == "Compact" and not call.chip.has("compact"):
        message = f"{call.chip.title} has no Compact mode; use Normal, which pads each burst"
        yield _unsupported("mode", "Compact", message)
    elif call.values.get("mode") == "Compact" and call.path == "ub>l1":
        yield _unsupported("mode", "Compact", "there is no Compact mode from UB to L1; use Normal")
    if call.in_loop_mode and not (call.chip.has("loop_mode") and {call.src, call.dst} == _GM_UB):
        message = "loop mode exists only on 950, between GM and UB; use a software loop"
        yield _unsupported("loop1Size", str(call.values["loop1Size"]), message)


def ranges(call: Call) -> Iterator[Violation]:
    for name, value in call.values.items():
        yield from _in_range(call, call.fields[name], name, value)


def _in_range(call: Call, field: Field, name: str, value: Any) -> Iterator[Violation]:
    if isinstance(value, list):
        for index, entry in enumerate(value):
            yield from _in_range(call, field, f"{name}.{index}", entry)
    elif isinstance(value, dict):
        for member in SLICE_INFO.fields:
            yield from _in_range(call, member, f"{name}.{member.name}", value[member.name])
    elif value is not None and field.c_type == "T" and call.dtype:
        if problem := why_not_an_element(value, call.dtype):
            yield Violation("field-overflow", name, value, None, f"{name} {problem}")
    elif value is not None and (legal := field.range) and not legal[0] <= value <= legal[1]:
        yield _out_of_range(field, name, value, *legal)


def _out_of_range(field: Field, name: str, value: int, low: int, high: int) -> Violation:
    limit = high if value > high else low
    unit = f" ({field.meaning})" if field.meaning else ""
    message = (
        f"{name} is {value}{unit}, outside {low} to {high}; the nearest legal value is {limit}"
    )
    if (held := field.c_range) and not held[0] <= value <= held[1]:
        wrapped = (value - held[0]) % (held[1] - held[0] + 1) + held[0]
        message += f". As a {field.c_type} it wraps to {wrapped}"
    rule = "field-overflow"
    if field.unit == "repeats":
        rule = "repeat-overflow"
    elif name in ("leftPadding", "rightPadding"):
        rule = "pad-too-large"
    return Violation(rule, name, value, limit, message)


def why_not_an_element(value: float, dtype: str) -> str | None:
    """Why `value` cannot be held in `dtype`, as the end of a sentence, if it cannot."""
    if is_float(dtype) and isinstance(value, float) and not math.isfinite(value):
        return None
    if not is_float(dtype) and value % 1:
        return f"is {value}, but {dtype} holds only whole numbers"
    low, high = range_of(dtype)
    return None if low <= value <= high else f"is {value}, but {dtype} holds {low} to {high}"


def start_address(call: Call, side: str, offset_bytes: int) -> Iterator[Violation]:
    memory, name = getattr(call, side), f"{side}_offset_bytes"
    if memory != "gm":
        reason = f"the alignment of {memory.upper()} addresses"
        yield from multiple_of(
            "local-address-unaligned", name, offset_bytes, ALIGNMENT_BYTES[memory], reason
        )
    elif call.in_loop_mode or call.api.name in (apis.STL_LOAD, apis.STL_STORE):
        reason = "loop mode and asc-stl need aligned GM addresses too"
        yield from multiple_of("gm-address-unaligned", name, offset_bytes, BLOCK_BYTES, reason)
    elif call.api.name in (apis.COUNT, apis.BLOCKS) and "ub" in (call.src, call.dst):
        reason = "the size of an element"
        yield from multiple_of(
            "gm-address-unaligned", name, offset_bytes, call.element_bytes, reason
        )
