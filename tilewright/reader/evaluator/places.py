"""Expressions that name a place: variables, members, elements and what a pointer points to."""

from __future__ import annotations

from cost_model.program import Position
from tilewright.reader.evaluator import arithmetic, calls, names, narrowing, storage, vendor
from tilewright.reader.evaluator.arguments import element_at
from tilewright.reader.evaluator.calls import Given
from tilewright.reader.evaluator.machine import Machine, merge
from tilewright.reader.evaluator.objects import (
    LONG,
    RECORD,
    UNKNOWN,
    UNSET,
    ZERO,
    Array,
    Cell,
    Int,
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

AUTO = "auto"


def locate_member(m: Machine, node: s.Member, scope: Scope) -> Value:
    return member(m, _pointee(m, m.evaluate(node.owner, scope)), node.name, scope)


def locate_element(m: Machine, node: s.Index, scope: Scope) -> Value:
    return _element(m, m.evaluate(node.owner, scope), m.evaluate(node.index, scope), node.span)


def locate_unary(m: Machine, node: s.Unary, scope: Scope) -> Value:
    if node.operator == "*":
        return dereference(m, m.evaluate(node.operand, scope))
    return m.evaluate(node, scope)


def reinterpreted(m: Machine, pointer: s.Node, scope: Scope) -> Value | None:
    """What is read through `(T *)&name`, if both types are numbers."""
    match pointer:
        case s.Cast(operand=s.Unary(operator="&", operand=s.Name() as name)):
            cell, to = m.locate(name, scope), m.evaluate(pointer.type, scope)
            types = [cell.type, *getattr(to, "arguments", ())] if isinstance(cell, Cell) else []
            numbers = [t for t in types if isinstance(t, Type) and t.kind in ("int", "float")]
            if len(numbers) == 2:
                return vendor.reinterpreted(storage.read(m, cell), *numbers)
    return None


def read_name(m: Machine, node: s.Name, scope: Scope) -> Value:
    found = names.find(m, node, scope)
    if type(found) is not Cell and type(found := _place_of(m, node, scope, found)) is not Cell:
        return found
    return storage.read(m, found) if found.value is UNSET else found.value


def locate_name(m: Machine, node: s.Name, scope: Scope) -> Value:
    found = names.find(m, node, scope)
    return found if type(found) is Cell else _place_of(m, node, scope, found)


def _place_of(m: Machine, node: s.Name, scope: Scope, found: Value) -> Value:
    """The place that a name refers to. `found` is the result of its lookup, and is not a Cell."""
    if type(found) is s.Variable:
        return m.frame.this.fields.get(found.name, UNKNOWN) if m.frame.this else UNKNOWN
    if type(found) is Overloads and node.arguments:
        return found._replace(explicit=names.arguments_of(m, node, scope))
    if found is not None:
        return found
    this = m.frame.this
    if node.text == "this":
        return Pointer([Cell("this", this.type, this)]) if this else UNKNOWN
    if node.text == AUTO:
        return UNKNOWN
    if this and node.text in this.fields:
        return this.fields[node.text]
    return vendor.undeclared(m, node)


def _pointee(m: Machine, value: Value) -> Value:
    if isinstance(value, Pointer) or (isinstance(value, View) and value.is_raw):
        target = dereference(m, value)
        return storage.read(m, target) if isinstance(target, Cell) else target
    return value


def dereference(m: Machine, value: Value) -> Value:
    if isinstance(value, View) and getattr(value.element, "kind", "class") == "class":
        if held := _struct_in(m, value):
            return held
        # A struct read straight from GM is tiling data.
        record = Unknown(path=m.program.inputs.record_path(value.region.root))
        return storage.convert(m, record, value.element)
    return value if isinstance(value, Unknown | Overloads) else _element(m, value, ZERO)


def _struct_in(m: Machine, pointer: View) -> Value:
    """The struct that the host stored at this pointer, or is filling in."""
    name = getattr(pointer.element, "name", None)
    if name and pointer.region.memory == "host" and (cell := vendor.contents(m, pointer)):
        if not (isinstance(cell.value, Object) and cell.value.type.name == name):
            m.write(cell, storage.blank(m, pointer.element, "host"))
        return cell.value
    sent = m.sent.get(pointer.region.root) if known(pointer.offset) == 0 else None
    if not sent or sent.type.name != name:
        return None
    struct = storage.blank(m, pointer.element, m.program.inputs.record_path(pointer.region.root))
    storage.fill_from_host(m, struct, sent)
    return struct


def member(m: Machine, owner: Value, name: s.Name, scope: Scope) -> Value:
    if isinstance(owner, Object) and owner.type is RECORD:
        return owner.fields.get(name.text) or member(m, owner.fields[""].value, name, scope)
    if isinstance(owner, Object):
        text = vendor.FIELD_ALIASES.get(name.text, name.text)
        if cell := owner.fields.get(name.text) or owner.fields.get(text):
            return cell
        found = names.member(m, owner.type, name, scope)
        return UNKNOWN if found is None else found
    if isinstance(owner, Unknown) and owner.path:
        value = m.program.inputs.get(f"{owner.path}.{name.text}")
        if isinstance(value, Int):
            held = arithmetic.to_number(value, _tiling_field_type(m, name.text))
            return narrowing.converted(m, value, held, "field", name.text, None)
        return value
    return unknown_from(owner)


def new_field(m: Machine, node: s.Node, scope: Scope) -> Cell | None:
    """A field that is assigned for the first time, in a struct that no given file declares.

    TilingData that the build generates is such a struct. The record keeps the source of its
    other fields under the key "".
    """
    if not isinstance(node, s.Member) or not isinstance(node.owner, s.Name | s.Member):
        return None
    found = m.locate(node.owner, scope)
    holder = found if isinstance(found, Cell) else new_field(m, node.owner, scope)
    if holder and isinstance(holder.value, Pointer) and len(holder.value.cells) == 1:
        holder = holder.value.cells[0]
    if not holder or isinstance(holder.type, Type):
        return None
    if isinstance(rest := storage.read(m, holder), Unknown):
        m.write(holder, Object(RECORD, {"": Cell("", None, rest, holder.born)}))
    if not isinstance(holder.value, Object) or holder.value.type is not RECORD:
        return None
    text = node.name.text
    old = member(m, holder.value, node.name, scope)
    field: Cell = holder.value.fields.setdefault(text, Cell(text, None, old, holder.born))
    return field


def _tiling_field_type(m: Machine, name: str) -> Type:
    """The type of a field of TilingData.

    GET_TILING_DATA names no struct. So unless all visible tiling structs agree on the type,
    it is int64_t, in which the value does not wrap.
    """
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


def _element(m: Machine, owner: Value, index: Value, span: Position | None = None) -> Value:
    if isinstance(owner, View):
        if not owner.is_raw:
            return arithmetic.advance(owner, index)
        return Element(m, arithmetic.advance(owner, index), span)
    m.operated("[]", index, 0)
    if isinstance(owner, Array | Pointer) and owner.cells:
        if not isinstance(index, Int):
            return AnyOf(m, owner.cells, unknown_from(index))
        position = index.value + (owner.position if isinstance(owner, Pointer) else 0)
        return owner.cells[position] if 0 <= position < len(owner.cells) else UNKNOWN
    if isinstance(owner, Object):
        return call_method(m, owner, "operator[]", [Given(index)])
    if isinstance(owner, Unknown) and owner.path and isinstance(index, Int):
        return m.program.inputs.get(f"{owner.path}[{index.value}]")
    return unknown_from(owner, index)


class Element(Cell):
    """One element of a tensor, as `pointer[i]` or `tensor(i)` names it."""

    def __init__(self, m: Machine, view: View, span: Position | None = None) -> None:
        m.run.lose_track_of(view.region.root)
        super().__init__("", None, element_at(m, view), m.steps)
        self.view = view._replace(is_raw=True)
        if span:
            vendor.read_element(m, view, span)


class AnyOf(Cell):
    """An element at an unknown index.

    Its value is what all elements have in common. Writing it may change any of them.
    """

    def __init__(self, m: Machine, cells: list[Cell], index: Unknown) -> None:
        m.spend(len(cells))
        value = storage.read(m, cells[0])
        for cell in cells[1:]:
            value = merge(value, storage.read(m, cell), index.causes)
        if isinstance(cells[0].value, Object) and cells[0].value.type.kind == "vendor":
            value = vendor.any_of(m, [cell.value for cell in cells], index)
        super().__init__("", cells[0].type, value, m.steps)
        self.cells, self.causes = cells, index.causes


def call_method(m: Machine, owner: Object, name: str, arguments: list[Given]) -> Value:
    found = owner.type.scope.names.get(name) if owner.type.scope else None
    choice = calls.choose(m, found, [], arguments) if isinstance(found, Overloads) else None
    return calls.invoke(m, choice, owner, arguments) if choice else UNKNOWN
