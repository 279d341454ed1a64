"""Check code that no entry reaches. Each class or function is evaluated without a caller."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from cost_model.program import Position
from tilewright.reader.evaluator import calls, names, storage, templates
from tilewright.reader.evaluator.launches import Job, Runner, by_name, call_by_name
from tilewright.reader.evaluator.machine import Machine
from tilewright.reader.evaluator.objects import Object, Overloads, Scope, Type
from tilewright.reader.evaluator.program import CONSTRUCTOR, UnitDeclarations
from tilewright.reader.front import syntax as s

_LIFE_CYCLE = ("Init", "Process")
"""The methods that run a kernel class, in the vendor's convention."""


class _Routine(NamedTuple):
    function: s.Function
    home: Scope
    owner: s.Class | None = None


def jobs(
    runner: Runner, is_wanted: Callable[[Position], bool], sites: set[Position]
) -> Iterator[Job]:
    """Yield jobs that reach the copy `sites`, callers before callees.

    Run each job before you take the next one.
    """
    routines = _routines(runner.program)
    lines: dict[str, list[Position]] = {}
    for site in sites:
        lines.setdefault(site.path, []).append(site)

    def sites_in(function: s.Function) -> list[Position]:
        span = function.span
        return [
            site for site in lines.get(span.path, []) if span.line <= site.line <= span.end_line
        ]

    holders = [routine for routine in routines if sites_in(routine.function)]
    for kernel, home in runner.program.classes if holders else []:
        methods = {r.function.name.text: r.function for r in routines if r.owner is kernel}
        if all(name in methods and methods[name] not in runner.called for name in _LIFE_CYCLE):
            yield Job(kernel.name, kernel.span, partial(_run_class, kernel, home), is_entry=False)
    for function, home, owner in reversed(_with_callers(holders, routines)):
        own_sites = any(map(is_wanted, sites_in(function)))
        if function not in runner.called or own_sites:
            start = partial(_call_alone, _Routine(function, home, owner))
            yield Job(
                function.name.text,
                function.name.span,
                start,
                is_entry=False,
                is_template=bool(function.template),
                is_fragment=True,
            )


def _routines(program: UnitDeclarations) -> list[_Routine]:
    routines = [_Routine(f, home) for f, home in program.functions if "kernel" not in f.marks]
    for owner, home in program.classes:
        inside = [item for item in owner.members if isinstance(item, s.Function) and item.read_body]
        outside = [function for function, _ in program.defined_outside.get(owner.name, [])]
        routines += [_Routine(function, home, owner) for function in inside + outside]
    return routines


def _with_callers(callees: list[_Routine], routines: list[_Routine]) -> list[_Routine]:
    """The callees, then those in the same file that name them, and so on."""
    found, newest = {routine.function: routine for routine in callees}, callees
    while newest:
        named: dict[str, set[str]] = {}
        for function, _, _ in newest:
            named.setdefault(function.span.path, set()).add(function.name.text)
        newest = [
            routine
            for routine in routines
            if routine.function not in found
            and not routine.function.words.isdisjoint(named.get(routine.function.span.path, ()))
        ]
        found |= {routine.function: routine for routine in newest}
    return list(found.values())


def _class_of(m: Machine, owner: s.Class, home: Scope) -> Type:
    if (owner, "alone") not in m.program.cache:
        scope = Scope(home)
        arguments = templates.bind(m, owner.template or [], [], scope)
        if owner.pattern is not None:
            arguments = [m.evaluate(part, scope) for part in owner.pattern]
        names.define_class(m, owner, scope, arguments, (owner, "alone"))
    made: Type = m.program.cache[owner, "alone"]
    return made


def _definitions(of: Type, name: str) -> list[tuple[s.Function, Scope]]:
    found = of.scope.names.get(name) if of.scope else None
    return [e for e in found.functions if e[0].read_body] if isinstance(found, Overloads) else []


def _run_class(owner: s.Class, home: Scope, m: Machine) -> None:
    of = _class_of(m, owner, home)
    constructors = _definitions(of, CONSTRUCTOR)
    arguments = by_name(m, constructors[0][0]) if constructors else []
    this = calls.construct(
        m, of, templates.pack([a.value for a in arguments]) if arguments else None, ""
    )
    for name in _LIFE_CYCLE:
        for function, scope in _definitions(of, name)[:1]:
            call_by_name(m, function, scope, this)


def _call_alone(routine: _Routine, m: Machine) -> None:
    function, home, owner = routine
    if owner is None:
        return call_by_name(m, function, home)
    of = _class_of(m, owner, home)
    this: Object = storage.blank(m, of)
    for variable, scope, declared in storage.layout(m, of):
        if variable.is_const and variable.value and not isinstance(variable.type, s.PointerTo):
            value = m.evaluate(variable.value, scope)
            this.fields[variable.name].value = storage.convert(m, value, declared)
    for candidate, scope in _definitions(of, function.name.text):
        if candidate is function:
            call_by_name(m, function, scope, this)
    return None
