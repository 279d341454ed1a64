"""Evaluating expressions."""

from __future__ import annotations

import re
from contextlib import suppress

from cost_model.dtypes import BLOCK_BYTES
from tilewright.reader.evaluator import arithmetic, calls, names, storage, templates, vendor
from tilewright.reader.evaluator.calls import Given
from tilewright.reader.evaluator.machine import Flow, Handler, Machine, merge
from tilewright.reader.evaluator.objects import (
    BOOL,
    FALSE,
    FROM_DATA,
    INT,
    LONG,
    SIZE,
    TRUE,
    UINT,
    UNKNOWN,
    UNSET,
    ZERO,
    Array,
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
    unknown_from,
)
from tilewright.reader.front import syntax as s
from tilewright.reader.front.conditions import integer_literal
from tilewright.reader.front.dialect import LAUNCH
from tilewright.reader.launch import Division

_WORDS = {"true": TRUE, "false": FALSE, "nullptr": ZERO, "NULL": ZERO}
_AUTO = "auto"
_SCALING = frozenset({"*", "<<", "/", ">>"})
_NAMES_A_SIZE = re.compile(r"(?i)size|byte")


def _literal(m: Machine, node: s.Literal, scope: Scope) -> Value:
    if node.value is None:
        node.value = _WORDS.get(node.text) or _number(node.text.lower().replace("'", ""))
    return node.value


def _number(text: str) -> Value:
    if text.startswith(("-", "+")):
        return arithmetic.unary(text[0], _number(text[1:]))
    number = integer_literal(text)
    if number is None:
        with suppress(ValueError):
            return float(text.rstrip("fl"))
        return UNKNOWN
    suffix = text[len(text.rstrip("ulz")) :]
    fitting = (
        [UINT, SIZE] if "u" in suffix else [INT, UINT, LONG] if text[0] == "0" else [INT, LONG]
    )
    for each in fitting:
        if arithmetic.wrap(number, each) == number and ("l" not in suffix or each.bits == 64):
            return Int(number, each)
    return arithmetic.integer(number, SIZE)


def locate(m: Machine, node: s.Node, scope: Scope) -> Value:
    """As `evaluate`, but gives the Cell where the expression names one."""
    m.steps += 1
    return _LOCATORS.get(type(node), Machine.evaluate)(m, node, scope)


def _locate_member(m: Machine, node: s.Member, scope: Scope) -> Value:
    return _member(m, _pointee(m, m.evaluate(node.owner, scope)), node.name, scope)


def _locate_element(m: Machine, node: s.Index, scope: Scope) -> Value:
    return _element(m, m.evaluate(node.owner, scope), m.evaluate(node.index, scope))


def _locate_unary(m: Machine, node: s.Unary, scope: Scope) -> Value:
    if node.operator == "*":
        return _dereference(m, m.evaluate(node.operand, scope))
    return m.evaluate(node, scope)


def _read(m: Machine, node: s.Node, scope: Scope) -> Value:
    found = locate(m, node, scope)
    return storage.read(m, found) if isinstance(found, Cell) else found


def _result(m: Machine, node: s.Call, scope: Scope) -> Value:
    found = _call(m, node, scope)
    return storage.read(m, found) if isinstance(found, Cell) else found


def _name(m: Machine, node: s.Name, scope: Scope) -> Value:
    found = names.FIXED_TYPES.get(node.text) or _locate_name(m, node, scope)
    if type(found) is not Cell:
        return found
    return storage.read(m, found) if found.value is UNSET else found.value


def _locate_name(m: Machine, node: s.Name, scope: Scope) -> Value:
    local = None if node.scope else scope.names.get(node.text)
    if type(local) is Cell:
        return local
    found = names.find(m, node, scope)
    if type(found) is s.Variable:
        return m.frame.this.fields.get(found.name, UNKNOWN) if m.frame.this else UNKNOWN
    if found is not None:
        return found
    this = m.frame.this
    if node.text == "this":
        return Pointer([Cell("this", this.type, this)]) if this else UNKNOWN
    if node.text == _AUTO:
        return UNKNOWN
    if this and node.text in this.fields:
        return this.fields[node.text]
    return vendor.undeclared(m, node)


def _pointee(m: Machine, value: Value) -> Value:
    if isinstance(value, Pointer) or (isinstance(value, View) and value.is_raw):
        target = _dereference(m, value)
        return storage.read(m, target) if isinstance(target, Cell) else target
    return value


def _dereference(m: Machine, value: Value) -> Value:
    if isinstance(value, View) and getattr(value.element, "kind", "class") == "class":
        # A struct read straight from GM is tiling data.
        record = Unknown(path=m.program.inputs.record_path(value.region.root))
        return storage.convert(m, record, value.element)
    return value if isinstance(value, Unknown) else _element(m, value, ZERO)


def _member(m: Machine, owner: Value, name: s.Name, scope: Scope) -> Value:
    if isinstance(owner, Object):
        text = vendor.FIELD_ALIASES.get(name.text, name.text)
        if cell := owner.fields.get(name.text) or owner.fields.get(text):
            return cell
        found = names.member(m, owner.type, name, scope)
        return UNKNOWN if found is None else found
    if isinstance(owner, Unknown) and owner.path:
        value = m.program.inputs.get(f"{owner.path}.{name.text}")
        if isinstance(value, Int):
            return arithmetic.to_number(value, _tiling_field_type(m, name.text))
        return value
    return unknown_from(owner)


def _tiling_field_type(m: Machine, name: str) -> Type:
    """GET_TILING_DATA names no struct. Unless those in sight agree, nothing may be seen to wrap."""
    key = ("tiling field", name)
    if key not in m.program.cache:
        declared = [
            m.evaluate(member.type, home)
            for struct, home in m.program.classes
            if "tiling" in struct.name.lower() and not struct.template
            for member in struct.members
            if isinstance(member, s.Variable) and member.name == name and member.type
        ]
        agreed = declared and all(each is declared[0] for each in declared)
        is_integer = agreed and isinstance(declared[0], Type) and declared[0].kind == "int"
        m.program.cache[key] = declared[0] if is_integer else LONG
    found: Type = m.program.cache[key]
    return found


def _element(m: Machine, owner: Value, index: Value) -> Value:
    if isinstance(owner, View):
        if owner.is_raw:
            m.run.untracked_roots.add(owner.region.root)
        return FROM_DATA if owner.is_raw else arithmetic.advance(owner, index)
    if isinstance(owner, Array | Pointer) and owner.cells:
        if not isinstance(index, Int):
            return _AnyOf(m, owner.cells, unknown_from(index))
        position = index.value + (owner.position if isinstance(owner, Pointer) else 0)
        return owner.cells[position] if 0 <= position < len(owner.cells) else UNKNOWN
    if isinstance(owner, Object):
        return _call_method(m, owner, "operator[]", [Given(index)])
    if isinstance(owner, Unknown) and owner.path and isinstance(index, Int):
        return m.program.inputs.get(f"{owner.path}[{index.value}]")
    return unknown_from(owner, index)


class _AnyOf(Cell):
    """An element at an unknown index: what they all share. Writing it may change any of them."""

    def __init__(self, m: Machine, cells: list[Cell], index: Unknown) -> None:
        m.spend(len(cells))
        value = storage.read(m, cells[0])
        for cell in cells[1:]:
            value = merge(value, storage.read(m, cell), index.causes)
        if isinstance(cells[0].value, Object) and cells[0].value.type.kind == "vendor":
            value = vendor.any_of(m, [cell.value for cell in cells], index)
        super().__init__("", cells[0].type, value, m.steps)
        self.cells, self.causes = cells, index.causes


def _assign(m: Machine, node: s.Assign, scope: Scope) -> Value:
    value = m.evaluate(node.value, scope)
    target = locate(m, node.target, scope)
    if not isinstance(target, Cell):
        return value if not node.operator else unknown_from(target)
    old = storage.read(m, target) if node.operator else None
    if node.operator:
        operand, value = value, arithmetic.binary(node.operator, old, value)
        _note_scale(value, node.operator, node.value, operand)
    value = storage.store(m, target, value, None if node.operator else node.value.span)
    vendor.name_tensor(m, target)
    if isinstance(target, _AnyOf):
        for cell in target.cells:
            m.write(cell, merge(cell.value, value, target.causes))
    return old if node.gives_old else value


def _binary(m: Machine, node: s.Binary, scope: Scope) -> Value:
    left, symbol = m.evaluate(node.left, scope), node.operator
    if symbol in ("&&", "||"):
        return _logical(m, node, scope, arithmetic.truth(left))
    right = m.evaluate(node.right, scope)
    if symbol == "/":
        dividend, divisor = known(left) or 0, known(right) or 0
        if dividend > divisor > 0 and dividend % divisor:
            m.run.divisions.add(Division(node.span, dividend, divisor))
    result = right if symbol == "," else arithmetic.binary(symbol, left, right)
    if symbol == "*" and not isinstance(node.right, s.Literal):  # `4 * 1024` is a count.
        _note_scale(result, symbol, node.left, left)
    if symbol in _SCALING:
        _note_scale(result, symbol, node.right, right)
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

    m.fork(holds, lambda: side(node.then), lambda: side(node.otherwise))
    return merge(values[0], values[1], holds.causes)


def _unary(m: Machine, node: s.Unary, scope: Scope) -> Value:
    if node.operator == "*":
        return _read(m, node, scope)
    if node.operator not in ("&", "sizeof", "decltype"):
        value = m.evaluate(node.operand, scope)
        return value if node.operator == "..." else arithmetic.unary(node.operator, value)
    found = locate(m, node.operand, scope)
    if node.operator == "&":
        if not isinstance(found, Cell):
            return found
        is_record = isinstance(found.value, Unknown) and found.value.path
        return found.value if is_record else Pointer([found])
    if isinstance(found, Cell):
        found = found.type if isinstance(found.type, Type) else found.value
    of = found if isinstance(found, Type) else templates.type_of(found)
    if node.operator == "decltype":
        return of
    size = storage.size_of(m, of)
    return Int(size[0], SIZE, None, True) if size else unknown_from(of)


def _braces(m: Machine, node: s.Braces, scope: Scope) -> Value:
    values = [m.evaluate(item, scope) for item in node.items]
    return Items(values, [item.span for item in node.items], node.names)


def _cast(m: Machine, node: s.Cast, scope: Scope) -> Value:
    to, value = m.evaluate(node.type, scope), m.evaluate(node.operand, scope)
    if isinstance(value, Object):
        return value
    if isinstance(value, Items) and not isinstance(to, Type):
        return UNKNOWN
    return storage.convert(m, value, to)


def _construct(m: Machine, node: s.Construct, scope: Scope) -> Value:
    if node.type.kind == "vendor":
        return vendor.construct(m, node.type, node.items, node.name, node.span)
    return calls.construct(m, node.type, node.items, node.name)


def given(m: Machine, node: s.Node, scope: Scope) -> Given:
    found = locate(m, node, scope)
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


def _call(m: Machine, node: s.Call, scope: Scope) -> Value:
    callee, receiver = node.callee, None
    this = m.frame.this
    if isinstance(callee, s.Member):
        receiver, name = given(m, callee.owner, scope), callee.name
        if isinstance(receiver.value, Pointer):
            held = _dereference(m, receiver.value)
            receiver = Given(storage.read(m, held), held) if isinstance(held, Cell) else Given(held)
        this = receiver.value if isinstance(receiver.value, Object) else None
        target = _member(m, this, name, scope) if this and this.type.kind == "class" else None
    elif isinstance(callee, s.Name):
        name, target = callee, names.find(m, callee, scope)
        target = _locate_name(m, callee, scope) if isinstance(target, s.Variable) else target
    else:
        name, target = s.Name(node.span, ""), locate(m, callee, scope)
    arguments = _arguments(m, node.arguments, scope)
    target = storage.read(m, target) if isinstance(target, Cell) else target
    if isinstance(target, Type):
        items = Items(
            [a.value for a in arguments], [a.span for a in arguments], [None] * len(arguments)
        )
        if target.kind == "vendor":
            return vendor.construct(m, target, items, "", node.span)
        return storage.convert(m, items, target)
    if isinstance(target, Object):
        return _call_method(m, target, "operator()", arguments)
    if isinstance(target, View):
        m.run.untracked_roots.add(target.region.root)
        return FROM_DATA
    explicit = names.arguments_of(m, name, scope) if name.arguments else []
    is_vector_call = name.text == "Ceil" and arguments and isinstance(arguments[0].value, View)
    if isinstance(target, Overloads) and not is_vector_call:
        if (
            node.arguments
            and getattr(getattr(node.arguments[0], "callee", None), "text", "") == LAUNCH
        ):
            m.launches.append(vendor.Launched(target, explicit, arguments, m.current_doubt().names))
            return UNKNOWN
        if choice := calls.choose(m, target, explicit, arguments):
            return calls.invoke(m, choice, target.this or this, arguments)
    if isinstance(target, Unknown) and receiver is None and len(arguments) == 1:
        return storage.convert(m, arguments[0].value, target) if target.missing else UNKNOWN
    return vendor.call(m, vendor.Request(name, node, explicit, arguments, receiver))


def _call_method(m: Machine, owner: Object, name: str, arguments: list[Given]) -> Value:
    found = owner.type.scope.names.get(name) if owner.type.scope else None
    choice = calls.choose(m, found, [], arguments) if isinstance(found, Overloads) else None
    return calls.invoke(m, choice, owner, arguments) if choice else UNKNOWN


def _unreadable(m: Machine, node: s.Unreadable, scope: Scope) -> Value:
    for text in node.names:
        found = _locate_name(m, s.Name(node.span, text), scope)
        if isinstance(found, Cell):
            storage.forget(m, Pointer([found]), UNKNOWN)
    m.run.exact = False
    return UNKNOWN


def _pointer_type(m: Machine, node: s.PointerTo, scope: Scope) -> Value:
    if getattr(node.target, "text", "") == _AUTO:
        return UNKNOWN
    return templates.pointer_to(m.evaluate(node.target, scope))


def _array_type(m: Machine, node: s.ArrayOf, scope: Scope) -> Value:
    size = m.evaluate(node.size, scope) if node.size else UNKNOWN
    return Type("[]", "array", arguments=[m.evaluate(node.item, scope), size])


_LOCATORS: dict[type, Handler] = {
    s.Name: _locate_name,
    s.Call: _call,
    s.Member: _locate_member,
    s.Index: _locate_element,
    s.Unary: _locate_unary,
}
HANDLERS: dict[type, Handler] = {
    s.Literal: _literal,
    s.Name: _name,
    s.Member: _read,
    s.Index: _read,
    s.Call: _result,
    s.Unary: _unary,
    s.Binary: _binary,
    s.Assign: _assign,
    s.Choice: _choice,
    s.Braces: _braces,
    s.Cast: _cast,
    s.Construct: _construct,
    s.Unreadable: _unreadable,
    s.Function: lambda m, node, scope: Overloads([(node, scope)], m.frame.this),
    s.PointerTo: _pointer_type,
    s.ArrayOf: _array_type,
}
