"""Print one call of a program, in the form that its definition gives."""

from __future__ import annotations

from dataclasses import replace

from cost_model.chips import Chip
from cost_model.copies import kernel_call, read_call
from cost_model.isa import Field, c_type, literal, moved_dtype
from cost_model.numeric import plain
from cost_model.program import (
    Compute,
    Copy,
    Expr,
    Parameter,
    Place,
    ScalarArgument,
    Size,
    Sync,
    bounds_of,
    simplified,
)
from tilewright.emitter.names import Scope
from tilewright.emitter.source import Lines


def sync_lines(scope: Scope, node: Sync) -> Lines:
    flag = "" if node.flag is None else scope.size(node.flag)
    event = f"EVENT_ID{flag}" if flag.isdigit() else flag
    return [node.api.spelling.format(pipes=node.pipes, flag=flag, event=event)]


def compute_lines(scope: Scope, call: Compute) -> Lines:
    api, places = call.api, [each.place for each in call.operands]
    tensors = [scope.place(place) for place in places]
    scalars = [] if call.scalar is None else [_scalar(scope, call.scalar, places[0].dtype)]
    stride_type = "uint8_t" if api.max_repeat_stride < 2**8 else "uint16_t"
    repeat_strides = [scope.typed(each.repeat_stride, stride_type) for each in call.operands]
    strides = [*(each.block_stride for each in call.operands), *repeat_strides]
    sizes = {"count": call.count, "mask": call.mask, "repeats": call.repeats}
    text = (api.spelling if call.repeats is None else api.repeat_spelling).format(
        name=api.name,
        mode=api.mode,
        type=c_type(places[0].dtype) if places else "",
        operands=tensors,
        tensors=", ".join(tensors),
        tensors_and_scalar=", ".join([*tensors, *scalars]),
        scalar="".join(scalars),
        buffers=[scope.buffer(place) for place in places],
        offsets=[scope.size(place.offset) for place in places],
        pointers=[f"{place.buffer.name}Ptr" for place in places],
        strides=", ".join(map(str, strides)),
        repeat_strides=repeat_strides,
        arguments=[scope.size(each) for each in call.arguments],
        **{key: scope.size(size) for key, size in sizes.items() if size is not None},
        result="" if call.result is None else scope.declare(call.result),
    )
    return text.splitlines()


def _scalar(scope: Scope, value: Size | float, dtype: str) -> str:
    if isinstance(value, ScalarArgument):
        return scope.scalar(value)
    if isinstance(value, Expr):
        return scope.typed(value, c_type(dtype))
    return literal(plain(value), dtype)


def copy_lines(chip: Chip, scope: Scope, copy: Copy) -> Lines:
    dtype, src, dst = moved_dtype(copy.dst.dtype), copy.src.buffer.memory, copy.dst.buffer.memory
    largest = {name: _largest(value) for name, value in copy.params.items()}
    call = read_call(chip, copy.api, dtype, src, dst, largest)
    code = {
        name: _field(scope, call.fields[name], value, copy.dst)
        for name, value in copy.params.items()
        if call.fields[name].c_range
    }
    call = replace(call, values=call.values | code)
    ends = (scope.place(copy.dst), scope.place(copy.src))
    return kernel_call(call, *ends)


def _largest(value: Parameter) -> object:
    if isinstance(value, tuple):
        return [_largest(each) for each in value]
    return bounds_of(value).most if isinstance(value, Expr) else value


def _field(scope: Scope, field: Field, value: Parameter, place: Place) -> object:
    if isinstance(value, tuple):
        return [_field(scope, field, each, place) for each in value]
    if isinstance(value, str | float):
        return value
    bounds = bounds_of(value)
    # sizeof makes the unit clear to a reader, but it is unsigned.
    if field.unit != "bytes" or bounds.least < 0 or not bounds.most:
        return scope.typed(value, field.c_type)
    elements = scope.size(simplified(value // place.element_bytes), as_factor=True)
    code = f"{elements} * sizeof({c_type(place.dtype)})".removeprefix("1 * ")
    return code if bounds.is_fixed else f"static_cast<{field.c_type}>({code})"
