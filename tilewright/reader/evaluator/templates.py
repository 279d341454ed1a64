"""Binding, deducing and matching template parameters."""

from __future__ import annotations

from tilewright.reader.evaluator.arithmetic import to_number
from tilewright.reader.evaluator.machine import Machine
from tilewright.reader.evaluator.objects import (
    TYPES,
    UNKNOWN,
    Array,
    Int,
    Items,
    Object,
    Pointer,
    Scope,
    Type,
    Unknown,
    Value,
    View,
    same,
    unknown_from,
)
from tilewright.reader.front import syntax as s


def key_of(values: list[Value]) -> tuple[object, ...]:
    """A key that is equal for equal template arguments."""
    return tuple(map(_key, values))


def _key(value: Value) -> object:
    if isinstance(value, Int):
        return value.value
    if isinstance(value, Type):
        return value.scope or (value.name, key_of(value.arguments))
    if isinstance(value, Unknown):
        return value.causes
    return value if isinstance(value, Object | float) else repr(value)


def pack(values: list[Value]) -> Items:
    return Items(values, [None] * len(values), [None] * len(values))


def bind(
    m: Machine, parameters: list[s.Variable], arguments: list[Value], scope: Scope
) -> list[Value]:
    """Bind each parameter in `scope` to its argument, a deduction, its default or a given value."""
    bound: list[Value] = []
    for index, parameter in enumerate(parameters):
        if parameter.is_pack:
            scope.names[parameter.name] = pack(arguments[index:])
            return bound + arguments[index:]
        if index < len(arguments):
            value = arguments[index]
        elif parameter.name in scope.names:
            value = scope.names[parameter.name]
        elif parameter.value:
            value = m.evaluate(parameter.value, scope)
        else:
            value = m.program.inputs.get(parameter.name)
        if parameter.type and isinstance(value, Int):
            declared = m.evaluate(parameter.type, scope)
            if isinstance(declared, Type) and declared.kind == "int":
                value = to_number(value, declared)
        if parameter.name:
            scope.names[parameter.name] = value
        bound.append(value)
    return bound


def type_of(value: Value) -> Type | Unknown:
    if isinstance(value, Int | Object):
        return value.type
    if isinstance(value, float):
        return TYPES["float"]
    if isinstance(value, View):
        if value.is_raw:
            return pointer_to(value.element)
        name = "GlobalTensor" if value.region.memory == "gm" else "LocalTensor"
        return Type(name, "vendor", arguments=[value.element])
    if isinstance(value, Pointer | Array) and value.cells:
        return pointer_to(value.cells[0].type or UNKNOWN)
    return Unknown(value.causes) if isinstance(value, Unknown) else UNKNOWN


def pointer_to(target: Value) -> Type:
    return Type("*", "pointer", 64, arguments=[target])


def deduce(pattern: s.Node | None, actual: Value, wanted: set[str], scope: Scope) -> None:
    """Find the `wanted` parameters by matching a declared type with an argument's type."""
    if isinstance(pattern, s.Name) and pattern.text in wanted and not pattern.scope:
        held = scope.names.get(pattern.text, UNKNOWN)
        scope.names[pattern.text] = actual if isinstance(held, Unknown) else held
    if isinstance(pattern, s.PointerTo):
        inner = [pattern.target]
    else:
        inner = pattern.arguments or [] if isinstance(pattern, s.Name) else []
    for index, each in enumerate(inner):
        if isinstance(actual, Unknown):
            deduce(each, actual, wanted, scope)
        elif isinstance(actual, Type) and index < len(actual.arguments):
            deduce(each, actual.arguments[index], wanted, scope)


def match(
    m: Machine,
    parameters: list[s.Variable],
    pattern: list[s.Node],
    arguments: list[Value],
    scope: Scope,
) -> int | Unknown | None:
    """How closely a specialization fits the arguments; None if it does not."""
    wanted = {parameter.name for parameter in parameters}
    score, undecided = 0, []
    scope.names.update((each.name, pack([])) for each in parameters if each.is_pack)
    for index, (part, argument) in enumerate(zip(pattern, arguments, strict=False)):
        if (
            isinstance(part, s.Unary)
            and part.operator == "..."
            and isinstance(part.operand, s.Name)
        ):
            scope.names[part.operand.text] = pack(arguments[index:])
            break
        is_plain = isinstance(part, s.Name) and not part.scope and part.arguments is None
        if is_plain and isinstance(part, s.Name) and part.text in wanted - scope.names.keys():
            scope.names[part.text] = argument
            continue
        deduce(part, argument, wanted - scope.names.keys(), scope)
        expected = m.evaluate(part, scope)
        score += 1
        if isinstance(argument, Unknown) or isinstance(expected, Unknown):
            undecided += [argument, expected]
        elif not same(expected, argument):
            return None
    return unknown_from(*undecided) if undecided else score
