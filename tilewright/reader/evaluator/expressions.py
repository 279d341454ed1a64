"""Operators, casts and brace lists, and the handler of each kind of expression."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import NamedTuple

from cost_model.dtypes import BLOCK_BYTES
from cost_model.isa import library_call
from tilewright.reader.evaluator import (
    arithmetic,
    call_sites,
    calls,
    literals,
    names,
    narrowing,
    places,
    storage,
    templates,
    vendor,
)
from tilewright.reader.evaluator.lockstep import is_per_core
from tilewright.reader.evaluator.machine import Flow, Handler, Machine, merge
from tilewright.reader.evaluator.objects import (
    BOOL,
    FALSE,
    FUNCTION,
    METHOD,
    SIZE,
    TRUE,
    UNKNOWN,
    Cell,
    Int,
    Items,
    Object,
    Overloads,
    Pointer,
    Scope,
    Type,
    Unknown,
    Value,
    View,
    known,
    unknown_because,
    unknown_from,
)
from tilewright.reader.front import syntax as s
from tilewright.reader.gaps import PERIODIC, VARYING
from tilewright.reader.launch import Division
from tilewright.reader.limits import MAX_LOOP_PERIOD

_SCALING = frozenset({"*", "<<", "/", ">>"})
_PLACES = (s.Name, s.Member, s.Index)
_NAMES_A_SIZE = re.compile(r"(?i)size|byte")


class _TensorOperation(NamedTuple):
    """`a + b` of two local tensors. It is a vector call once it is assigned."""

    left: View
    right: View


def _read(m: Machine, node: s.Node, scope: Scope) -> Value:
    found = m.locate(node, scope)
    return storage.read(m, found) if isinstance(found, Cell) else found


def _result(m: Machine, node: s.Call, scope: Scope) -> Value:
    found = call_sites.call(m, node, scope)
    return storage.read(m, found) if isinstance(found, Cell) else found


def _assign(m: Machine, node: s.Assign, scope: Scope) -> Value:
    value = m.evaluate(node.value, scope)
    target = m.locate(node.target, scope)
    if not isinstance(target, Cell):
        target = places.new_field(m, node.target, scope) or target
    if not isinstance(target, Cell):
        return value if not node.operator else unknown_from(target)
    if isinstance(value, _TensorOperation):
        operands = [calls.Given(each) for each in (target.value, *value)]
        name = s.Name(node.span, "operator")
        request = vendor.Request(name, s.Call(node.span, name, []), [], operands, None)
        vendor.vector_call(m, library_call("vector operation"), request)
        return target.value
    old = storage.read(m, target) if node.operator else None
    if node.operator:
        m.operated(node.operator, old, value)
        operand, value = value, arithmetic.binary(node.operator, old, value)
        _note_scale(value, node.operator, node.value, operand)
    value = storage.store(m, target, value, None if node.operator else node.value.span, node.span)
    vendor.name_tensor(m, target)
    if isinstance(target, places.Element):
        vendor.store_element(m, target.view, node.span)
    if isinstance(target, places.AnyOf):
        for cell in target.cells:
            m.write(cell, merge(cell.value, value, target.causes))
    return old if node.gives_old else value


def _binary(m: Machine, node: s.Binary, scope: Scope) -> Value:
    left, symbol = m.evaluate(node.left, scope), node.operator
    if symbol in ("&&", "||"):
        return _logical(m, node, scope, arithmetic.truth(left))
    right = m.evaluate(node.right, scope)
    if (
        type(left) is not Int
        and (other := _not_arithmetic(m, node, scope, left, right)) is not None
    ):
        return other
    m.operated(symbol, left, right)
    if m.has_cuts:
        narrowing.operated(m, node, left, right)
    if symbol in ("/", ">>"):
        narrowing.note_high_part(m, symbol, left, right)
    if symbol == "/" and type(left) is Int and type(right) is Int:
        division = Division(node.span, left.value, right.value)
        if is_per_core(left.value) or division.drops_remainder:
            m.run.divisions.append(division)
    result = right if symbol == "," else arithmetic.binary(symbol, left, right)
    if symbol == "*" and not isinstance(node.right, s.Literal):  # `4 * 1024` is a count.
        _note_scale(result, symbol, node.left, left)
    if symbol in _SCALING:
        _note_scale(result, symbol, node.right, right)
    if m.probe_doubt and symbol in ("%", "&"):
        return _periodic(m, left, (known(right) or 0) + (symbol == "&"), result)
    return result


def _periodic(m: Machine, counter: Value, modulus: int, result: Value) -> Value:
    """Mark a small remainder of a probed loop's counter as periodic.

    An example is the index that selects one half of a double buffer.
    """
    is_counter = isinstance(counter, Unknown) and bool(counter.line or counter.drifts_from)
    period = math.lcm(m.rhythm.period, modulus)
    if not (
        is_counter and isinstance(result, Unknown) and 1 < modulus <= period <= MAX_LOOP_PERIOD
    ):
        return result
    m.rhythm.period = period
    return replace(result, causes=result.causes - {VARYING} | {PERIODIC})


def _not_arithmetic(m: Machine, node: s.Binary, scope: Scope, left: Value, right: Value) -> Value:
    """`(T)-x`, which parses as a difference, or an operator of a class. Otherwise None."""
    if isinstance(left, Type) and node.operator in ("+", "-"):
        return storage.convert(m, arithmetic.unary(node.operator, right), left)
    if all(isinstance(each, View) and not each.is_raw for each in (left, right)):
        return _TensorOperation(left, right)
    if isinstance(left, Object) and left.type.scope:
        name = s.Name(node.span, f"operator{node.operator}")
        if name.text in left.type.scope.names:
            return places.call_method(m, left, name.text, [calls.Given(right)])
        found, both = names.find(m, name, scope), [calls.Given(left), calls.Given(right)]
        choice = calls.choose(m, found, [], both) if isinstance(found, Overloads) else None
        return calls.invoke(m, choice, None, both, node.span) if choice else None
    return None


def _fold(m: Machine, node: s.Fold, scope: Scope) -> Value:
    """Evaluate a fold expression, with one value of each pack in the pattern at a time."""
    found = {text: names.find(m, s.Name(node.span, text), scope) for text in node.names}
    packs = {text: value.values for text, value in found.items() if isinstance(value, Items)}
    result = None
    for values in zip(*packs.values(), strict=False):
        value = m.evaluate(node.pattern, Scope(scope, dict(zip(packs, values, strict=True))))
        sides = (s.Literal(node.span, "", each) for each in (result, value))
        result = (
            value
            if result is None
            else _binary(m, s.Binary(node.span, node.operator, *sides), scope)
        )
    if result is None:
        return Int(int(node.operator == "&&"), BOOL) if packs else UNKNOWN
    return result


def _note_scale(result: Value, symbol: str, node: s.Node, operand: Value) -> None:
    """Mark a fresh result with the factor that may have converted it from another unit."""
    if symbol not in _SCALING or not isinstance(result, Int) or not isinstance(operand, Int):
        return
    factor = 1 << operand.value if symbol in ("<<", ">>") else operand.value
    name = node.name if isinstance(node, s.Member) else node
    if symbol in ("/", ">>"):
        result.scale = -factor
    elif isinstance(node, s.Literal) or _NAMES_A_SIZE.search(getattr(name, "text", "")):
        result.scale = factor if factor <= BLOCK_BYTES else result.scale


def _logical(m: Machine, node: s.Binary, scope: Scope, left: bool | Unknown) -> Value:
    deciding = node.operator == "||"
    if left is deciding:
        return Int(int(deciding), BOOL)
    right = arithmetic.truth(m.evaluate(node.right, scope))
    if right is deciding or not (isinstance(left, Unknown) or isinstance(right, Unknown)):
        return TRUE if right else FALSE
    return unknown_from(left, right)


def _choice(m: Machine, node: s.Choice, scope: Scope) -> Value:
    holds = arithmetic.truth(m.evaluate(node.condition, scope))
    if not isinstance(holds, Unknown):
        return m.evaluate(node.then if holds else node.otherwise, scope)
    values: list[Value] = []

    def side(branch: s.Node) -> Flow:
        values.append(m.evaluate(branch, scope))
        return None

    m.fork(node.span, holds, lambda: side(node.then), lambda: side(node.otherwise))
    return merge(values[0], values[-1], holds.causes)


def _unary(m: Machine, node: s.Unary, scope: Scope) -> Value:
    if node.operator == "*":
        bits = places.reinterpreted(m, node.operand, scope)
        return _read(m, node, scope) if bits is None else bits
    if node.operator == "sizeof...":
        pack = m.evaluate(node.operand, scope)
        return Int(len(pack.values), SIZE) if isinstance(pack, Items) else UNKNOWN
    if node.operator not in ("&", "sizeof", "decltype"):
        value = m.evaluate(node.operand, scope)
        return value if node.operator == "..." else arithmetic.unary(node.operator, value)
    found = m.locate(node.operand, scope)
    if node.operator == "&":
        if not isinstance(found, Cell):
            return found
        if isinstance(found, places.Element):
            vendor.take_back_read(m)
            return found.view
        is_record = isinstance(found.value, Unknown) and found.value.path
        return found.value if is_record else Pointer([found])
    if isinstance(found, Cell):
        found = found.type if isinstance(found.type, Type) else found.value
    of = found if isinstance(found, Type) else templates.type_of(found)
    if node.operator == "decltype":
        return _function_type(found) if isinstance(found, Overloads) else of
    size = storage.size_of(m, of)
    return Int(size[0], SIZE, None, True) if size else unknown_from(of)


def _function_type(found: Overloads) -> Value:
    function, home = found.functions[0]
    if function.name.text == "operator()":
        return UNKNOWN  # Each lambda has a class of its own.
    return METHOD if names.class_of(home) and not function.is_static else FUNCTION


def _braces(m: Machine, node: s.Braces, scope: Scope) -> Value:
    values, cells = [], []
    for item in node.items:
        found = m.locate(item, scope) if type(item) in _PLACES else m.evaluate(item, scope)
        cell = found if isinstance(found, Cell) else None
        values.append(storage.read(m, cell) if cell else found)
        cells.append(cell)
    return Items(values, [item.span for item in node.items], node.names, cells)


def _cast(m: Machine, node: s.Cast, scope: Scope) -> Value:
    to, value = m.evaluate(node.type, scope), m.evaluate(node.operand, scope)
    if isinstance(value, Object):
        return value
    if isinstance(value, Items) and not isinstance(to, Type):
        return UNKNOWN
    return narrowing.converted(m, value, storage.convert(m, value, to), "cast", "", node.span)


def _construct(m: Machine, node: s.Construct, scope: Scope) -> Value:
    if node.type.kind == "vendor":
        return vendor.construct(m, node.type, node.items, node.name, node.span)
    return calls.construct(m, node.type, node.items, node.name)


def _unreadable(m: Machine, node: s.Unreadable, scope: Scope) -> Value:
    for text in node.names:
        found = places.locate_name(m, s.Name(node.span, text), scope)
        if isinstance(found, Cell):
            storage.forget(m, Pointer([found]), UNKNOWN)
    m.run.exact = False
    return unknown_because(f"an expression on line {node.span.line} that could not be read")


def _pointer_type(m: Machine, node: s.PointerTo, scope: Scope) -> Value:
    if getattr(node.target, "text", "") == places.AUTO:
        return UNKNOWN
    return templates.pointer_to(m.evaluate(node.target, scope))


def _array_type(m: Machine, node: s.ArrayOf, scope: Scope) -> Value:
    size = m.evaluate(node.size, scope) if node.size else UNKNOWN
    return Type("[]", "array", arguments=[m.evaluate(node.item, scope), size])


LOCATORS: dict[type, Handler] = {
    s.Name: places.locate_name,
    s.Call: call_sites.call,
    s.Member: places.locate_member,
    s.Index: places.locate_element,
    s.Unary: places.locate_unary,
}
HANDLERS: dict[type, Handler] = {
    s.Literal: literals.literal,
    s.Name: places.read_name,
    s.Member: _read,
    s.Index: _read,
    s.Call: _result,
    s.Unary: _unary,
    s.Binary: _binary,
    s.Assign: _assign,
    s.Choice: _choice,
    s.Fold: _fold,
    s.Braces: _braces,
    s.Cast: _cast,
    s.Construct: _construct,
    s.Unreadable: _unreadable,
    s.Function: lambda m, node, scope: Overloads([(node, scope)], m.frame.this),
    s.PointerTo: _pointer_type,
    s.ArrayOf: _array_type,
}
