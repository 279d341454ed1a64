"""A kernel's GM arguments, with what a case says of them."""

from __future__ import annotations

from tilewright.reader.binding import member_name
from tilewright.reader.evaluator.arithmetic import to_number
from tilewright.reader.evaluator.machine import Machine
from tilewright.reader.evaluator.objects import (
    BYTE,
    FROM_DATA,
    LONG,
    SIZE,
    ZERO,
    Int,
    Region,
    Type,
    Unknown,
    Value,
    View,
    known,
    unknown_from,
)
from tilewright.reader.evaluator.paths import read_at

_WORD_BYTES = 8


def gm_pointer(m: Machine, name: str, element: Value) -> View:
    """The start of a kernel argument."""
    argument = m.program.inputs.argument(name)
    region = Region("gm", name, is_null=argument.is_absent if argument else None)
    return View(region, element, ZERO, is_raw=True)


def user_workspace(m: Machine, workspace: View) -> View:
    """A case's workspace starts with the library's part. A size given by hand has no such part."""
    argument = m.program.inputs.argument(workspace.region.root)
    return workspace.at(Int(argument.library_bytes, LONG)) if argument else workspace


def list_length(m: Machine, tensors: Value) -> Value:
    argument = m.program.inputs.argument(tensors.region.root) if isinstance(tensors, View) else None
    return FROM_DATA if not argument or argument.members is None else Int(argument.members, SIZE)


def list_member(m: Machine, tensors: Value, index: Value) -> Value:
    """The address of one tensor of a list."""
    length, position = known(list_length(m, tensors)), known(index)
    if length is None or position is None or not 0 <= position < length:
        return FROM_DATA if position is not None else unknown_from(index)
    return gm_pointer(m, member_name(tensors.region.root, position), BYTE)


def axis_of(m: Machine, tensor: Value, axis: Value) -> Value:
    """The length of one axis of a tensor in a list. Axis -1 gives the number of axes."""
    argument = m.program.inputs.argument(tensor.region.root) if isinstance(tensor, View) else None
    index = known(axis)
    if not argument or index is None or not -1 <= index < len(argument.shape):
        return FROM_DATA
    return Int((*argument.shape, len(argument.shape))[index], SIZE)


def element_at(m: Machine, view: View) -> Value:
    """What a scalar read from a tensor gives."""
    value, element = _given_element(m, view), view.element
    if m.reads_zeros and value is FROM_DATA and isinstance(element, Type) and element.kind == "int":
        return to_number(Int(0, LONG), element)
    return Unknown(read_at(m.steps)) if m.path and value is FROM_DATA else value


def _given_element(m: Machine, view: View) -> Value:
    """Return an element that the case gives.

    The first word of a tensor list is the offset of its addresses. The shapes lie between
    that word and the addresses.
    """
    argument = m.program.inputs.argument(view.region.root) if view.region.memory == "gm" else None
    if not argument or (argument.members is None and not argument.elements):
        return FROM_DATA
    offset, element = known(view.offset), view.element
    if offset is None or not isinstance(element, Type) or not element.size:
        return FROM_DATA
    index, inside = divmod(offset, element.size)
    if inside or index < 0:
        return FROM_DATA
    if argument.members is not None and element.size == _WORD_BYTES:
        first = 1 + argument.shape_words
        if index == 0:
            return Int(first * _WORD_BYTES, SIZE)
        return list_member(m, view, Int(index - first, LONG))
    given = argument.elements
    index = index if len(given) > 1 else 0
    m.operated("[]", index, 0)
    if index >= len(given) or element.size != argument.element_bytes:
        return FROM_DATA
    number = given[index]
    if isinstance(number, float) or element.kind == "float":
        return number if isinstance(number, float) and element.kind == "float" else FROM_DATA
    return to_number(Int(int(number), LONG), element)
