"""Evaluate the arguments of a call, and find the function that it calls."""

from __future__ import annotations

from tilewright.reader.evaluator import calls, names, narrowing, places, storage, vendor
from tilewright.reader.evaluator.arithmetic import advance
from tilewright.reader.evaluator.calls import Given
from tilewright.reader.evaluator.machine import Machine
from tilewright.reader.evaluator.objects import (
    UNKNOWN,
    UNSET,
    Cell,
    Items,
    Object,
    Overloads,
    Pointer,
    Scope,
    Symbol,
    Type,
    Unknown,
    Value,
    View,
)
from tilewright.reader.evaluator.register_functions import register_function
from tilewright.reader.front import syntax as s
from tilewright.reader.front.dialect import LAUNCH, REGISTERS, THREADS
from tilewright.reader.gaps import WHICH_FUNCTION, depending_on
from tilewright.reader.trace import ANYTHING

_REGISTER_CALLS = ("asc_vf_call", "VF_CALL")


def given(m: Machine, node: s.Node, scope: Scope) -> Given:
    found = None
    if type(node) is s.Unary and node.operator == "*":
        found = places.reinterpreted(m, node.operand, scope)
    found = m.locate(node, scope) if found is None else found
    if isinstance(found, Cell):
        value = storage.read(m, found) if found.value is UNSET else found.value
        return Given(value, found, node.span)
    return Given(found, None, node.span)


def _arguments(m: Machine, nodes: list[s.Node], scope: Scope) -> list[Given]:
    arguments: list[Given] = []
    for node in nodes:
        argument = given(m, node, scope)
        if type(node) is s.Unary and node.operator == "...":
            arguments += map(Given, getattr(argument.value, "values", []))
        else:
            arguments.append(argument)
    return arguments


def call(m: Machine, node: s.Call, scope: Scope) -> Value:
    callee, receiver = node.callee, None
    this = m.frame.this
    if isinstance(callee, s.Member):
        receiver, name = given(m, callee.owner, scope), callee.name
        declared = receiver.cell and receiver.cell.type
        if isinstance(receiver.value, Pointer):
            held = places.dereference(m, receiver.value)
            receiver = Given(storage.read(m, held), held) if isinstance(held, Cell) else Given(held)
        this = receiver.value if isinstance(receiver.value, Object) else None
        target = places.member(m, this, name, scope) if this and this.type.kind == "class" else None
        if name.scope or getattr(callee.owner, "text", "") == "this":
            target = _method(m, name, scope, this) or target
        elif this and getattr(declared, "kind", "") == "pointer" and declared:
            target = _through_pointer(m, name, scope, this, declared) or target
        if this and target is UNKNOWN:  # `x.*f` is read as `x.f`.
            target = places.locate_name(m, name, scope) if names.find(m, name, scope) else target
    elif isinstance(callee, s.Name):
        name, target = callee, names.find(m, callee, scope)
        if this and (target is None or isinstance(target, Overloads)):
            target = _overridden(m, name, target, this, scope)
        target = places.locate_name(m, callee, scope) if isinstance(target, s.Variable) else target
    else:
        name, target = s.Name(node.span, ""), m.locate(callee, scope)
    arguments = _arguments(m, node.arguments, scope)
    target = storage.read(m, target) if isinstance(target, Cell) else target
    if isinstance(target, Symbol):  # One of the vendor's functions, passed as an argument.
        name = s.Name(name.span, target.name)
    if isinstance(target, Type):
        values, spans = [a.value for a in arguments], [a.span for a in arguments]
        items = Items(values, spans, [None] * len(values), [a.cell for a in arguments])
        if target.kind == "vendor":
            return vendor.construct(m, target, items, "", node.span)
        made, first = storage.convert(m, items, target), arguments and arguments[0].value
        return narrowing.converted(m, first, made, "cast", "", node.span)
    if isinstance(target, Object):
        return places.call_method(m, target, "operator()", arguments)
    if isinstance(target, View):
        element = advance(target, arguments[0].value if arguments else UNKNOWN)
        return places.Element(m, element, node.span)
    explicit = names.arguments_of(m, name, scope) if name.arguments else []
    if not explicit and type(target) is Overloads:
        explicit = list(target.explicit)
    if name.text in _REGISTER_CALLS and (function := _register_function(m, name, explicit, scope)):
        target, explicit = function
    is_vector_call = name.text == "Ceil" and arguments and isinstance(arguments[0].value, View)
    if isinstance(target, Overloads) and not is_vector_call:
        if (
            node.arguments
            and getattr(getattr(node.arguments[0], "callee", None), "text", "") == LAUNCH
        ):
            cells = (vendor.contents(m, each.value) for each in arguments[1:])
            sent = [storage.copied(m, cell and cell.value) for cell in cells]
            chosen_by = m.current_doubt().names
            m.launches.append(vendor.Launched(target, explicit, arguments, chosen_by, sent))
            return UNKNOWN
        if choice := calls.choose(m, target, explicit, arguments):
            if REGISTERS not in choice.function.marks and name.text not in _REGISTER_CALLS:
                return calls.invoke(m, choice, target.this or this, arguments, name.span)
            with register_function(m, node.span):
                return calls.invoke(m, choice, target.this or this, arguments, name.span)
    if isinstance(target, Unknown) and WHICH_FUNCTION in target.causes:
        m.leave_unread(*depending_on(node.span, "this call", target.causes))
        m.note(ANYTHING)
        m.run.exact = False
    elif isinstance(target, Unknown) and receiver is None and len(arguments) == 1:
        return storage.convert(m, arguments[0].value, target) if target.missing else UNKNOWN
    request, start = vendor.Request(name, node, explicit, arguments, receiver), len(m.run.body)
    result = vendor.call(m, request)
    if m.has_cuts:
        vendor.note_cut_arguments(m, request, m.run.body[start:])
    return result


def _register_function(
    m: Machine, name: s.Name, explicit: list[Value], scope: Scope
) -> tuple[Overloads, list[Value]] | None:
    """What `asc_vf_call<f<T>>` calls, with its template arguments. SIMT code is not followed."""
    target, written = explicit[0] if explicit else None, name.arguments and name.arguments[0]
    if not isinstance(target, Overloads) or not isinstance(written, s.Name):
        return None
    if any(THREADS in function.marks for function, _ in target.functions):
        return None
    return target, names.arguments_of(m, written, scope)


def _method(m: Machine, name: s.Name, scope: Scope, this: Object | None) -> Value:
    """`this->f` and `x.Base::f` start from the class that is named, not from that of the object."""
    found = names.find(m, name, scope)
    if not this or not isinstance(found, Overloads) or not names.class_of(found.functions[0][1]):
        return None
    return _overridden(m, name, found, this, scope)


def _through_pointer(m: Machine, name: s.Name, scope: Scope, this: Object, pointer: Value) -> Value:
    base = pointer.arguments[0]
    found = names.member(m, base, name, scope) if isinstance(base, Type) else None
    return _overridden(m, name, found, this, scope) if isinstance(found, Overloads) else None


def _overridden(
    m: Machine, name: s.Name, found: Overloads | None, this: Object, scope: Scope
) -> Value:
    """Resolve a virtual function in the object's own class, unless the call names a class."""
    home = found.functions[0][1] if found else scope
    owner = None if name.scope else names.class_of(home)
    if owner and owner is not this.type.scope and names.is_virtual(owner, name.text):
        return names.member(m, this.type, name, scope) or found
    return found
