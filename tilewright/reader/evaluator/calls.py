"""Calling the program's own functions: overloads, templates, references and constructors."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

from cost_model.program import Position
from tilewright.reader.doubt import Doubt, Reach
from tilewright.reader.evaluator import narrowing, storage, templates
from tilewright.reader.evaluator.machine import Frame, Machine
from tilewright.reader.evaluator.objects import (
    SIZE,
    UNKNOWN,
    UNSET,
    ZERO,
    Array,
    Cell,
    Int,
    Items,
    Object,
    Overloads,
    Scope,
    Type,
    Unknown,
    Value,
    same,
)
from tilewright.reader.evaluator.program import CONSTRUCTOR
from tilewright.reader.front import syntax as s
from tilewright.reader.gaps import causes_from
from tilewright.reader.limits import MAX_CALL_DEPTH, LimitError

DISABLED = Type("disabled", "void")
"""What `enable_if` gives when its condition is false."""

_UNBOUND_COST = 100
"""The penalty for each template parameter that is not bound.

Such an overload is chosen only if no other fits, because our deduction may have failed.
"""


@dataclass(eq=False, slots=True)
class Given:
    """An evaluated argument, with its cell if it names one."""

    value: Value
    cell: Cell | None = None
    span: Position | None = None


class Choice(NamedTuple):
    function: s.Function
    scope: Scope
    """The scope that holds the template parameters."""
    defaults: list[s.Variable]
    is_sure: bool = True


def choose(
    m: Machine, overloads: Overloads, explicit: list[Value], arguments: list[Given]
) -> Choice | None:
    """Choose the overload that fits best.

    `is_sure` is false if several fit equally well, which an unknown type can cause.
    """
    ranked: list[tuple[int, Choice]] = []
    defined = [entry for entry in overloads.functions if entry[0].read_body]
    if not explicit and any(function.name.arguments for function, _ in defined):
        explicit = _default_arguments(m, overloads)
    for function, home in defined:
        parameters = _with_defaults(function, overloads)
        needed = sum(p.value is None and not p.is_pack for p in parameters)
        has_pack = bool(parameters) and parameters[-1].is_pack
        if len(arguments) < needed or (len(arguments) > len(parameters) and not has_pack):
            continue
        if explicit and not _takes(function, explicit):
            continue
        scope = Scope(home)
        unbound = _bind_template(m, function, overloads, explicit, arguments, scope)
        choice = Choice(function, scope, parameters)
        if len(defined) == 1 and not function.name.arguments:
            return choice
        if (score := _fit(m, choice, explicit, arguments)) is not None:
            ranked.append((score - _UNBOUND_COST * unbound, choice))
    if not ranked:
        return None
    score, best = max(ranked, key=lambda entry: entry[0])
    return best._replace(is_sure=sum(other == score for other, _ in ranked) == 1)


def _default_arguments(m: Machine, overloads: Overloads) -> list[Value]:
    """The default template arguments, if every parameter has one.

    They choose the specialization.
    """
    for function, home in overloads.functions:
        if function.template and all(parameter.value for parameter in function.template):
            return templates.bind(m, function.template, [], Scope(home))
    return []


def _takes(function: s.Function, explicit: list[Value]) -> bool:
    """Whether the function is a template that accepts this number of arguments."""
    if function.template is None:
        return False
    has_pack = any(parameter.is_pack for parameter in function.template)
    return has_pack or bool(function.name.arguments) or len(explicit) <= len(function.template)


def _declaration_of(function: s.Function, overloads: Overloads) -> s.Function:
    """Find the declaration of a function, because the default arguments are written there."""
    names = [parameter.name for parameter in function.parameters]
    alike = [
        f for f, _ in overloads.functions if not f.read_body and len(f.parameters) == len(names)
    ]
    named = [f for f in alike if [parameter.name for parameter in f.parameters] == names]
    return (named or alike or [function])[0]


def _with_defaults(function: s.Function, overloads: Overloads) -> list[s.Variable]:
    if len(overloads.functions) == 1 or any(each.value for each in function.parameters):
        return function.parameters
    return _declaration_of(function, overloads).parameters


def _bind_template(
    m: Machine,
    function: s.Function,
    overloads: Overloads,
    explicit: list[Value],
    arguments: list[Given],
    scope: Scope,
) -> int:
    """Bind the template parameters.

    Return how many have no argument, no deduction and no default.
    """
    if not function.template:
        return 0
    wanted = {parameter.name for parameter in function.template[len(explicit) :]}
    for parameter, argument in zip(function.parameters, arguments, strict=False):
        actual = templates.type_of(argument.value)
        if isinstance(actual, Unknown) and argument.cell and isinstance(argument.cell.type, Type):
            actual = argument.cell.type
        templates.deduce(parameter.type, actual, wanted, scope)
    declared = _declaration_of(function, overloads).template or []
    parameters = [
        s.Variable(own.span, own.name, own.type, own.value or first.value, is_pack=own.is_pack)
        for own, first in zip(function.template, declared + function.template, strict=False)
    ]
    left = parameters[len(explicit) :]
    unbound = sum(not (p.name in scope.names or p.value or p.is_pack) for p in left)
    if any(value is DISABLED for value in templates.bind(m, parameters, explicit, scope)):
        scope.names[""] = DISABLED
    return unbound


def _fit(m: Machine, choice: Choice, explicit: list[Value], arguments: list[Given]) -> int | None:
    function, scope = choice.function, choice.scope
    conditions = [function.result, *(parameter.type for parameter in function.template or [])]
    for condition in filter(None, conditions):
        if m.evaluate(getattr(condition, "target", condition), scope) is DISABLED:
            return None
    if "" in scope.names:
        return None
    score = 0 if function.template else 1
    if function.name.arguments:  # An explicit specialization.
        if not isinstance(templates.match(m, [], function.name.arguments, explicit, scope), int):
            return None
        score += 1
    generic = {parameter.name for parameter in function.template or []}
    for parameter, argument in zip(function.parameters, arguments, strict=False):
        declared = m.evaluate(parameter.type, scope) if parameter.type else UNKNOWN
        fit = _argument_fit(declared, argument)
        if fit is None:
            return None
        score += 4 * fit - (getattr(parameter.type, "text", None) in generic)
    return score


def _argument_fit(declared: Value, argument: Given) -> int | None:
    actual = templates.type_of(argument.value)
    if isinstance(actual, Unknown) and argument.cell:
        actual = argument.cell.type or UNKNOWN
    if not isinstance(declared, Type) or not isinstance(actual, Type):
        return 1
    if same(declared, actual):
        return 3
    kinds = {declared.kind, actual.kind}
    if kinds == {"class"}:
        return int(declared.name == actual.name)  # Another class may be a base.
    if "class" in kinds:
        return -1  # Only a constructor could convert it.
    if kinds <= {"int", "float"} or kinds <= {"pointer", "array", "int"}:
        return int(len(kinds) == 1) + (declared.name == actual.name)
    if declared.name != actual.name:
        return None
    decided = all(isinstance(each, Type) for each in declared.arguments + actual.arguments)
    return None if decided and declared.name in storage.TENSOR_MEMORIES else 2


def invoke(
    m: Machine,
    choice: Choice,
    this: Object | None,
    arguments: list[Given],
    site: Position | None = None,
) -> Value:
    """Run a function, called at `site`. Gives its result, or a Cell if it returns a reference."""
    function, scope = choice.function, Scope(choice.scope)
    if m.depth >= MAX_CALL_DEPTH:
        raise LimitError(f"calls nest more than {MAX_CALL_DEPTH} deep, at {function.name.text}")
    _pass_arguments(m, choice, arguments, scope)
    outer = m.frame, m.doubt, m.depth
    doubt = m.current_doubt()
    if not choice.is_sure:
        causes = causes_from(f"which overload of `{function.name.text}` is called")
        doubt = doubt.plus(Doubt(Reach.GUESS, causes))
    m.doubt = Doubt(*doubt[:2], (*doubt.calls, (function.name.text, site or function.name.span)))
    result = m.new_cell("", None, UNSET, None)
    m.frame = Frame(m.mark(), result, this, function.gives_reference)
    m.depth += 1
    m.called.add(function)
    try:
        if function.initializers and this:
            _initialize_members(m, function, this, scope)
        m.join(m.execute(function.body, scope) if function.body else None, "return", 0)
    finally:
        m.frame, m.doubt, m.depth = outer
    if result.value is UNSET or isinstance(result.value, Cell):
        return UNKNOWN if result.value is UNSET else result.value
    declared = m.evaluate(function.result, scope) if function.result else None
    held = storage.convert(m, result.value, declared)
    return narrowing.converted(m, result.value, held, "result", function.name.text, site)


def _pass_arguments(m: Machine, choice: Choice, arguments: list[Given], scope: Scope) -> None:
    for index, parameter in enumerate(choice.function.parameters):
        if parameter.is_pack:
            scope.names[parameter.name] = templates.pack([a.value for a in arguments[index:]])
            return
        default = choice.defaults[index].value
        if index < len(arguments):
            argument = arguments[index]
        else:
            argument = Given(m.evaluate(default, scope) if default else UNKNOWN)
        declared = m.evaluate(parameter.type, scope) if parameter.type else None
        scope.names[parameter.name] = bound_cell(m, parameter, declared, argument, "parameter")


def bound_cell(
    m: Machine, variable: s.Variable, declared: Value, argument: Given, kind: str = "variable"
) -> Cell:
    """The cell of a new variable or parameter; a reference shares its argument's."""
    value, cell = argument.value, argument.cell
    if variable.is_reference and cell:
        is_record = getattr(value, "path", "") and not getattr(cell.type, "bits", None)
        is_written = not variable.is_const and not is_record
        if is_written or not isinstance(value, Unknown | Int):
            return cell
    if not (variable.is_reference and isinstance(value, Object)):
        value = storage.given_instead(m, variable.name, value) if variable.value else value
        held = storage.convert(m, value, declared, variable.name)
        span = argument.span or variable.span
        value = narrowing.converted(m, value, held, kind, variable.name, span)
    if isinstance(value, Array) and getattr(declared, "kind", "") == "array":
        declared = Type(
            "[]", "array", arguments=[declared.arguments[0], Int(len(value.cells), SIZE)]
        )
    made = m.new_cell(variable.name, declared, value, argument.span)
    made.is_const = variable.is_const
    return made


def _initialize_members(m: Machine, function: s.Function, this: Object, scope: Scope) -> None:
    for name, braces in function.initializers:
        items = m.evaluate(braces, scope)
        if cell := this.fields.get(name.text):
            is_plain = len(items.values) == 1 and not isinstance(cell.value, Object | Array)
            value = items.values[0] if is_plain else items
            if len(items.values) == 1 and _is_reference_field(this, name.text):
                _bind_field(m, this, name.text, _arguments_in(items)[0])
            else:
                storage.store(m, cell, value, braces.span)
        elif isinstance(base := m.evaluate(name, scope), Type):
            _run_constructor(m, base, this, items)


def _is_reference_field(this: Object, name: str) -> bool:
    return bool(this.type.scope and name in this.type.scope.references)


def _bind_field(m: Machine, this: Object, name: str, argument: Given) -> None:
    if argument.cell:
        this.fields[name] = argument.cell
    else:
        m.write(this.fields[name], argument.value)


def _arguments_in(items: Items) -> list[Given]:
    return list(map(Given, items.values, items.cells or repeat(None), items.spans))


def construct(m: Machine, of: Type, items: Items | None, name: str) -> Value:
    """An object of one of the program's classes. `items` is None for `T x;`."""
    source = items.values[0] if items and len(items.values) == 1 else None
    if isinstance(source, Object) and source.type.name == of.name:
        return storage.copied(m, source)
    if items and _is_plain_record(m, of, items):
        return _record(m, of, items, name)
    made = storage.blank(m, of, name)
    _initialize(m, made, items)
    return made


def _is_plain_record(m: Machine, of: Type, items: Items) -> bool:
    """Whether braces give each field a number, in order, as with most copy parameters."""
    if not of.scope or of.scope.also or CONSTRUCTOR in of.scope.names or any(items.names):
        return False
    fields = storage.layout(m, of)
    if of.scope.references:
        return False
    return len(fields) == len(items.values) and all(
        type(value) is Int and type(declared) is Type and declared.bits
        for value, (_, _, declared) in zip(items.values, fields, strict=True)
    )


def _record(m: Machine, of: Type, items: Items, path: str) -> Object:
    m.spend(2 + len(items.values))
    cells = {}
    for (field, _, declared), value, origin in zip(
        storage.layout(m, of), items.values, items.spans, strict=True
    ):
        held, name = storage.convert(m, value, declared), field.name
        held = narrowing.converted(m, value, held, "variable", name, origin)
        cells[name] = Cell(name, declared, held, m.steps, origin, False, f"{path}.{name}")
    return Object(of, cells)


def _initialize(m: Machine, made: Object, items: Items | None) -> None:
    fields = storage.layout(m, made.type)
    outer_this, m.frame.this = m.frame.this, made
    has_constructor = bool(made.type.scope and CONSTRUCTOR in made.type.scope.names)
    listed = 0 if has_constructor or not items or any(items.names) else len(items.values)
    for variable, scope, declared in fields[listed:]:
        cell = made.fields[variable.name]
        if variable.value and variable.is_reference:
            found = m.locate(variable.value, scope)
            given = Given(found.value, found) if isinstance(found, Cell) else Given(found)
            given = _arguments_in(found)[0] if isinstance(found, Items) and found.values else given
            _bind_field(m, made, variable.name, given)
        elif variable.value:
            value = m.evaluate(variable.value, scope)
            cell.value = storage.convert(m, value, declared, cell.path)
        elif not variable.is_reference:
            initialize_within(m, cell.value)
    m.frame.this = outer_this
    if not _run_constructor(m, made.type, made, items) and items is not None:
        _fill_aggregate(m, made, items, [variable for variable, _, _ in fields])


def initialize_within(m: Machine, value: Value) -> None:
    """Apply the default values to a blank object, or to each object of an array."""
    if isinstance(value, Object) and value.type.kind == "class":
        _initialize(m, value, None)
    elif isinstance(value, Array) and isinstance(value.cells[0].value, Object):
        for cell in value.cells:
            initialize_within(m, cell.value)


def _run_constructor(m: Machine, of: Type, this: Object, items: Items | None) -> bool:
    constructors = of.scope.names.get(CONSTRUCTOR) if of.scope else None
    if not isinstance(constructors, Overloads):
        _construct_bases(m, of, this, None)
        return False
    arguments = _arguments_in(items) if items else []
    choice = choose(m, constructors, [], arguments)
    _construct_bases(m, of, this, choice)
    if choice:
        invoke(m, choice, this, arguments)
    elif arguments:
        storage.forget(m, this, UNKNOWN)
    return True


def _construct_bases(m: Machine, of: Type, this: Object, constructor: Choice | None) -> None:
    """Those that the constructor does not name. One that delegates leaves them all to the other."""
    if not of.scope or not of.scope.also:
        return
    named = []
    if constructor:
        listed = (name for name, _ in constructor.function.initializers)
        named = [m.evaluate(n, constructor.scope) for n in listed if n.text not in this.fields]
    for base in () if of in named else of.scope.also:
        if isinstance(base, Scope) and base.owner and base.owner not in named:
            _run_constructor(m, base.owner, this, None)


def _fill_aggregate(m: Machine, made: Object, items: Items, fields: list[s.Variable]) -> None:
    names = [label or field.name for label, field in zip(items.names, fields, strict=False)]
    for name, given in zip(names, _arguments_in(items), strict=False):
        if _is_reference_field(made, name):
            _bind_field(m, made, name, given)
        elif name in made.fields:
            storage.store(m, made.fields[name], given.value, given.span)
    for field in fields:
        cell = made.fields[field.name]
        if field.name not in names and cell.value is UNSET and not field.is_reference:
            m.write(cell, storage.convert(m, ZERO, cell.type))
