"""Reading, writing, converting and creating values of a declared type."""

from __future__ import annotations

from cost_model.program import Position
from tilewright.reader.binding import TILING
from tilewright.reader.evaluator import narrowing
from tilewright.reader.evaluator.arguments import gm_pointer
from tilewright.reader.evaluator.arithmetic import to_number
from tilewright.reader.evaluator.machine import Machine
from tilewright.reader.evaluator.objects import (
    RECORD,
    UNKNOWN,
    UNSET,
    ZERO,
    Array,
    Cell,
    Int,
    Items,
    Object,
    Pointer,
    Region,
    Scope,
    Type,
    Unknown,
    Value,
    View,
    known,
    same,
    unknown_because,
)
from tilewright.reader.front import syntax as s
from tilewright.reader.gaps import VARYING
from tilewright.reader.limits import MAX_ARRAY_ITEMS, MAX_CALL_DEPTH, LimitError

TENSOR_MEMORIES = {"GlobalTensor": "gm", "LocalTensor": None}

LARGE_TABLE = unknown_because(f"an array of more than {MAX_ARRAY_ITEMS} items")


def read(m: Machine, cell: Cell) -> Value:
    if cell.value is not UNSET:
        return cell.value
    value = m.program.inputs.get(cell.path) if cell.path else UNKNOWN
    if isinstance(value, Unknown) and not (
        isinstance(cell.type, Type) and cell.type.kind == "pointer"
    ):
        return value
    held = convert(m, value, cell.type, cell.name)
    return narrowing.converted(m, value, held, "field", cell.name, None)


def store(
    m: Machine, cell: Cell, value: Value, origin: Position | None, span: Position | None = None
) -> Value:
    """Assign. An object keeps its identity, as pointers to it must see the change.

    `origin` is the expression that gave the value, and `span` the assignment.
    """
    if isinstance(value, Unknown):
        value = given_instead(m, cell.name, value)
    held = convert(m, value, cell.type, cell.name)
    place = origin or span
    value = narrowing.converted(m, value, held, "variable", cell.name, place) if place else held
    if isinstance(cell.value, Object) and isinstance(value, Object) and value.type is not RECORD:
        for name, field in value.fields.items():
            if (own := cell.value.fields.get(name)) and own is not field:
                if isinstance(field.value, Object):
                    store(m, own, field.value, field.origin)
                else:
                    is_given = m.program.inputs.binding and field.value is UNSET and field.path
                    m.write(own, read(m, field) if is_given else field.value)
                    own.origin = field.origin
        return cell.value
    m.write(cell, value)
    cell.origin = origin
    return value


def given_instead(m: Machine, name: str, value: Value) -> Value:
    """Replace an unknown value by the one that the user gave for the variable's name.

    This applies to a variable that is set from data, or by code that we do not have.
    """
    if not isinstance(value, Unknown) or not name or value.missing or VARYING in value.causes:
        return value
    inputs = m.program.inputs
    found = None if value.path or m.open_loops or name in inputs.declared else inputs.find(name)
    return value if found is None else found


def convert(m: Machine, value: Value, to: Value, name: str = "") -> Value:
    """Convert `value` to the type `to`.

    An object is copied. An unknown type keeps a known value, except an integer that a
    missing type might not hold.
    """
    if type(value) is Int and value.type is to:
        return value
    if not isinstance(to, Type):
        if isinstance(value, Int) and isinstance(to, Unknown) and to.missing:
            return Unknown(to.causes) if not 0 <= value.value < 128 else value
        return copied(m, value)
    if isinstance(value, Items):
        return from_items(m, value, to, name)
    if to.kind in ("int", "float"):
        return to_number(value, to)
    if to.kind == "pointer":
        return _to_pointer(m, value, to.arguments[0], name)
    if to.kind == "class" and isinstance(value, Unknown):
        return unknown_object(m, to, value, name)
    if to.name in TENSOR_MEMORIES and not isinstance(value, View):
        causes = value.causes if isinstance(value, Unknown) and not value.path else UNKNOWN.causes
        region = Region(TENSOR_MEMORIES[to.name], "?", None, causes=causes)
        return View(region, element_of(to), Unknown(causes))
    return value if to.kind == "array" else copied(m, value)


def element_of(tensor: Type) -> Value:
    return tensor.arguments[0] if tensor.arguments else UNKNOWN


def _to_pointer(m: Machine, value: Value, target: Value, name: str) -> Value:
    if isinstance(value, Array):
        return Pointer(value.cells)
    if isinstance(value, View):
        return value._replace(element=target, is_raw=True)
    if isinstance(value, Pointer) and value.cells and isinstance(target, Type):
        held = value.cells[0].type
        if (
            isinstance(held, Type)
            and target.kind not in ("void", "class")
            and not (same(held, target) or held.kind == target.kind == "pointer")
        ):
            forget(m, value)  # It is about to be filled in as raw words.
            for sent in m.sent.values():
                if sent.type.name == held.name:
                    fill_from_host(m, value.cells[0].value, sent)
            return UNKNOWN
    if isinstance(value, Unknown) and isinstance(target, Type):
        if target.kind in ("class", "vendor"):
            return Pointer([m.new_cell(name, target, blank(m, target, value.path or name), None)])
        # A field of TilingData is an array, not an address.
        if value.path and not value.path.startswith(f"{TILING}."):
            return gm_pointer(m, value.path.rpartition(".")[2], target)
    return value


def fill_from_host(m: Machine, struct: Value, sent: Object) -> None:
    """Copy the fields that the host set. A value that the user gave for a field takes priority."""
    for name, cell in struct.fields.items() if isinstance(struct, Object) else ():
        value = sent.fields[name].value if name in sent.fields else UNSET
        if isinstance(value, Object):
            fill_from_host(m, cell.value, value)
        elif isinstance(value, Int | float | Array) and m.program.inputs.find(cell.path) is None:
            m.write(cell, _copy(m, sent.fields[name]).value)


def copied(m: Machine, value: Value) -> Value:
    if not isinstance(value, Object):
        return value
    shared = value.type.scope.references if value.type.scope else ()
    fields = {name: c if name in shared else _copy(m, c) for name, c in value.fields.items()}
    return Object(value.type, fields)


def _copy(m: Machine, cell: Cell) -> Cell:
    m.steps += 1
    value = cell.value
    value = (
        Array([_copy(m, c) for c in value.cells]) if isinstance(value, Array) else copied(m, value)
    )
    return Cell(cell.name, cell.type, value, m.steps, cell.origin, path=cell.path)


def layout(m: Machine, of: Type) -> list[tuple[s.Variable, Scope, Value]]:
    scope = of.scope
    if scope is None:
        return []
    if scope.layout is None:
        scope.layout = []
        bases = [base.owner for base in scope.also if isinstance(base, Scope) and base.owner]
        fields = [entry for base in bases for entry in layout(m, base)]
        for item in m.program.cache[scope].members:
            if isinstance(item, s.Variable) and item.name and item.type and not item.is_static:
                fields.append((item, scope, m.evaluate(item.type, scope)))
        scope.layout = fields
        scope.references = frozenset(field.name for field, _, _ in fields if field.is_reference)
    return scope.layout


def blank(m: Machine, of: Value, path: str = "") -> Value:
    """A value that no initializer or constructor has touched."""
    if not isinstance(of, Type) or of.bits:
        return UNSET
    m.spend(2)
    if of.name in TENSOR_MEMORIES:
        return View(Region(TENSOR_MEMORIES[of.name], "", None), element_of(of), UNKNOWN)
    if of.kind == "vendor":
        return Object(of, {"state": m.new_cell(path.rpartition(".")[2], None, UNSET, None)})
    if of.kind == "array":
        item, size = of.arguments[0], known(of.arguments[1])
        if size is None or not 0 < size <= MAX_ARRAY_ITEMS:
            return UNSET
        m.spend(size)
        return Array([_blank_cell(m, item, f"{path}[{index}]") for index in range(size)])
    if of.kind != "class":
        return UNSET
    if path.count(".") > MAX_CALL_DEPTH:
        raise LimitError(f"objects nest more than {MAX_CALL_DEPTH} deep")
    m.spend(len(layout(m, of)))
    cells = {
        field.name: _blank_cell(m, held, f"{path}.{field.name}", field.is_reference)
        for field, _, held in layout(m, of)
    }
    return Object(of, cells)


def _blank_cell(m: Machine, of: Value, path: str, is_reference: bool = False) -> Cell:
    """A reference holds no object of its own. Its class may be the one that contains it."""
    value = UNSET if is_reference and getattr(of, "kind", "") == "class" else blank(m, of, path)
    return Cell(path.rpartition(".")[2], of, value, m.steps, None, False, path)


def unknown_object(m: Machine, of: Type, source: Unknown, name: str) -> Value:
    made = blank(m, of, source.path or name)
    if not source.path and (source.missing or VARYING in source.causes):
        forget(m, made, Unknown(source.causes))
    return made


def from_items(m: Machine, items: Items, to: Type, name: str) -> Value:
    """Initialize from braces. Classes go through the evaluator, as they may have constructors."""
    if to.kind in ("class", "vendor"):
        return m.evaluate(
            s.Construct(
                items.spans[0] if items.spans and items.spans[0] else NOWHERE, to, items, name
            ),
            m.program.root,
        )
    if to.kind != "array":
        return convert(m, items.values[0] if items.values else ZERO, to, name)
    item, size = to.arguments[0], known(to.arguments[1]) or len(items.values)
    if not 0 < size <= MAX_ARRAY_ITEMS:
        return LARGE_TABLE if size else UNKNOWN
    m.spend(size)
    cells = []
    for index in range(size):
        value, origin = (
            (items.values[index], items.spans[index])
            if index < len(items.values)
            else (Items([], [], []), None)
        )
        label = f"{name}[{index}]"
        cells.append(m.new_cell(label, item, convert(m, value, item, label), origin))
    return Array(cells)


NOWHERE = Position("", 0, 0, 0, 0, False)


def forget(m: Machine, value: Value, instead: Value = UNSET) -> None:
    """Forget the numbers that this value holds or points to, as unknown code may write them."""
    if isinstance(value, View) and value.region.memory == "gm":
        m.run.lose_track_of(value.region.root)
    seen: set[Cell] = set()
    waiting = cells_in(value)
    while waiting:
        cell = waiting.pop()
        m.steps += 1
        if cell in seen or cell.is_const:
            continue
        seen.add(cell)
        if isinstance(cell.value, Int | float) or cell.value is UNSET:
            m.write(cell, instead)
        elif isinstance(cell.value, Object | Array):
            waiting += cells_in(cell.value)


def cells_in(value: Value) -> list[Cell]:
    if isinstance(value, Object):
        return [] if value.type.kind == "vendor" else list(value.fields.values())
    return list(value.cells) if isinstance(value, Array | Pointer) else []


def size_of(m: Machine, of: Value) -> tuple[int, int] | None:
    """The size and the alignment of a type, in bytes."""
    m.spend(1)
    if not isinstance(of, Type):
        return None
    if of.bits:
        return max(1, of.bits // 8), max(1, of.bits // 8)
    if of.kind == "array":
        item, count = size_of(m, of.arguments[0]), known(of.arguments[1])
        return (item[0] * count, item[1]) if item and count else None
    # Packing and alignment attributes are not read, so only classes with no padding have a size.
    sizes = [size_of(m, held) for _, _, held in layout(m, of)]
    if not sizes or None in sizes or len({size[1] for size in sizes if size}) > 1:
        return None
    return sum(size[0] for size in sizes if size), sizes[0][1] if sizes[0] else 1
