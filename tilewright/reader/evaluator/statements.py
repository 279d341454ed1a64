"""Executing statements."""

from __future__ import annotations

from functools import partial

from tilewright.reader.doubt import Doubt, Reach
from tilewright.reader.evaluator import (
    arithmetic,
    call_sites,
    calls,
    expressions,
    narrowing,
    periods,
    storage,
    vendor,
)
from tilewright.reader.evaluator.calls import Given
from tilewright.reader.evaluator.machine import Core, Flow, Handler, Machine
from tilewright.reader.evaluator.objects import (
    UNKNOWN,
    UNSET,
    Array,
    Cell,
    Items,
    Object,
    Scope,
    Type,
    Unknown,
    unknown_from,
)
from tilewright.reader.evaluator.program import UnitDeclarations, declare
from tilewright.reader.evaluator.register_functions import register_function
from tilewright.reader.front import syntax as s
from tilewright.reader.front.dialect import REGISTER_SCOPE
from tilewright.reader.gaps import causes_from
from tilewright.reader.trace import ANYTHING


def new_machine(program: UnitDeclarations, core: Core) -> Machine:
    return Machine(program, core, expressions.HANDLERS, expressions.LOCATORS, _HANDLERS)


def _sequence(m: Machine, statements: list[s.Node], scope: Scope) -> Flow:
    for statement in statements:
        if flow := m.execute(statement, scope):
            return flow
    return None


def _block(m: Machine, node: s.Block, scope: Scope) -> Flow:
    return _sequence(m, node.statements, Scope(scope) if node.scoped else scope)


def _variable(m: Machine, node: s.Variable, scope: Scope) -> Flow:
    declared = m.evaluate(node.type, scope) if node.type else UNKNOWN
    if node.value is None:
        value = storage.blank(m, declared, node.name)
        calls.initialize_within(m, value)
        if not isinstance(declared, Type):
            value = Unknown(path=node.name)
        scope.names[node.name] = m.new_cell(node.name, declared, value, None)
        return None
    initial = call_sites.given(m, node.value, scope)
    if isinstance(initial.value, Items) and not isinstance(declared, Type):
        values = initial.value.values
        is_auto = getattr(node.type, "text", "") == "auto"
        initial = Given(values[0] if is_auto and len(values) == 1 else UNKNOWN)
    scope.names[node.name] = calls.bound_cell(m, node, declared, initial)
    vendor.name_tensor(m, scope.names[node.name])
    return None


def _unpack(m: Machine, node: s.Unpack, scope: Scope) -> Flow:
    value = m.evaluate(node.value, scope)
    cells = list(value.fields.values()) if isinstance(value, Object) else []
    for index, name in enumerate(node.names):
        held = storage.read(m, cells[index]) if index < len(cells) else UNKNOWN
        scope.names[name] = m.new_cell(name, None, held, None)
    return None


def _declaration(m: Machine, node: s.Node, scope: Scope) -> Flow:
    declare(scope, node)
    return None


def _if(m: Machine, node: s.If, scope: Scope) -> Flow:
    if type(node.condition) is s.Name and node.condition.text == REGISTER_SCOPE:
        with register_function(m, node.condition.span):
            return m.execute(node.then, scope)
    holds = arithmetic.truth(m.evaluate(node.condition, scope))
    if isinstance(holds, Unknown):
        sides = (partial(_side, m, branch, scope) for branch in (node.then, node.otherwise))
        return m.fork(node.span, holds, *sides)
    return _side(m, node.then if holds else node.otherwise, scope)


def _side(m: Machine, branch: s.Node | None, scope: Scope) -> Flow:
    return m.execute(branch, scope) if branch else None


def _switch(m: Machine, node: s.Switch, scope: Scope) -> Flow:
    value, since = m.evaluate(node.value, scope), len(m.frame.exits)
    m.operated("switch", value, 0)

    def enter(index: int) -> Flow:
        return _sequence(
            m, [item for _, items in node.cases[index:] for item in items], Scope(scope)
        )

    def test_from(start: int) -> Flow:
        labels = [label for label, _ in node.cases]
        for index, label in enumerate(labels[start:], start):
            if label is None:
                continue
            holds = arithmetic.truth(arithmetic.binary("==", value, m.evaluate(label, scope)))
            if isinstance(holds, Unknown):
                sides = partial(enter, index), partial(test_from, index + 1)
                return m.fork(label.span, holds, *sides)
            if holds:
                return enter(index)
        return enter(labels.index(None)) if None in labels else None

    return m.join(test_from(0), "break", since)


def _loop(m: Machine, node: s.Loop, scope: Scope) -> Flow:
    narrowing.check_counter(m, node, scope)
    return periods.run_loop(m, node, scope)


def _for_each(m: Machine, node: s.ForEach, scope: Scope) -> Flow:
    items, since = m.evaluate(node.items, scope), len(m.frame.exits)
    if isinstance(items, Items):
        items = Array([Cell("", None, value) for value in items.values])
    if not isinstance(items, Array):
        inner = Scope(scope, {node.variable.name: Cell("", None, unknown_from(items))})
        return m.execute(s.Loop(node.span, s.Unreadable(node.span), None, node.body), inner)
    flow = None
    for cell in items.cells:
        element = calls.bound_cell(m, node.variable, None, Given(storage.read(m, cell), cell))
        inner = Scope(scope, {node.variable.name: element})
        if flow := m.join(m.execute(node.body, inner), "continue", since):
            break
    return m.join(flow, "break", since)


def _jump(m: Machine, node: s.Jump, scope: Scope) -> Flow:
    if node.kind == "goto":
        m.run.exact = False
        m.leave_unread(node.span, "`goto` is not supported")
        m.note(ANYTHING)
        return "return"
    if node.value:
        found = call_sites.given(m, node.value, scope)
        value = found.cell if m.frame.gives_reference and found.cell else found.value
        m.write(m.frame.result, UNKNOWN if value is UNSET else value)
    return node.kind


def _unreadable(m: Machine, node: s.Unreadable, scope: Scope) -> Flow:
    """Skip a statement that did not parse.

    It may have held a guard or a declaration that the following code needs.
    """
    m.evaluate(node, scope)
    m.leave_unread(node.span, "this statement could not be parsed")
    m.note(ANYTHING)
    if {"if", "else", "return", "break", "continue", "for", "while"} & set(node.names):
        m.doubt = m.doubt.plus(
            Doubt(Reach.GUESS, causes_from("a statement that could not be parsed"))
        )
    return None


def _hidden(m: Machine, node: s.Hidden, scope: Scope) -> Flow:
    m.leave_unread(*m.program.hidden[node.span])
    m.note(ANYTHING)
    m.run.exact = False
    return None


_HANDLERS: dict[type, Handler] = {
    s.Block: _block,
    s.Variable: _variable,
    s.Unpack: _unpack,
    s.If: _if,
    s.Switch: _switch,
    s.Loop: _loop,
    s.ForEach: _for_each,
    s.Jump: _jump,
    s.Unreadable: _unreadable,
    s.Hidden: _hidden,
    **dict.fromkeys((s.Alias, s.Using, s.Enum, s.Class), _declaration),
}
