"""What is searched: a constant, with each place that defines it and the values that it may take."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from cost_model.errors import InputError
from cost_model.spelling import did_you_mean
from tilewright.limits import MAX_VARIED, MAX_VARIED_VALUES
from tilewright.optimizer.arithmetic import evaluate
from tilewright.optimizer.scanner import Definition
from tilewright.optimizer.source import OperatorSource, Values

Point = tuple[int, ...]
"""A value for each variable."""

_FORMS = "write NAME=A,B or NAME=LOW..HIGH[:STEP]"
_RANGE = re.compile(r"(.+?)\.\.\.?(.+?)(?::(.+))?")
_LARGEST_VALUE = 2**31 - 1


@dataclass(frozen=True)
class Variable:
    label: str
    """Its name, or `NAME@FILE:LINE` if the name has several values in the operator."""
    definitions: tuple[Definition, ...]
    current: int
    values: tuple[int, ...]
    """The values in ascending order, including `current`."""
    likely: int | None = None
    """The value to try first."""

    @property
    def name(self) -> str:
        return self.definitions[0].name


def values_at(variables: Sequence[Variable], point: Point) -> Values:
    return {
        definition: value
        for variable, value in zip(variables, point, strict=True)
        for definition in variable.definitions
        if value != variable.current
    }


def constants_named(source: OperatorSource, name: str) -> list[Variable]:
    """Return one variable for each value that the name has in the operator's own files for this
    chip.
    """
    own = [each for each in source.definitions.get(name, ()) if source.is_editable(each.path)]
    groups: dict[int, list[Definition]] = defaultdict(list)
    for each in [each for each in own if source.is_for_chip(each.path)] or own:
        is_alias = each.text.rpartition("::")[2].strip() == name
        if not is_alias and (value := source.value_of(each)) is not None:
            groups[value].append(each)
    return [
        Variable(name + f"@{_place(group[0])}" * (len(groups) > 1), (*group,), value, (value,))
        for value, group in groups.items()
    ]


def largest_value(variable: Variable) -> int:
    """Return the largest value that fits in the types of the variable."""
    limits = [_LARGEST_VALUE]
    for each in variable.definitions:
        if each.type == "bool" or each.text in ("true", "false"):
            limits.append(1)
        elif found := re.search(r"\b(u?)int(8|16)_t", each.type):
            limits.append(2 ** (int(found[2]) - (not found[1])) - 1)
    return max(min(limits), variable.current)


def read_variables(
    source: OperatorSource, texts: Sequence[str], overridden: Collection[str]
) -> list[tuple[Variable, tuple[int, ...] | None]]:
    """Return each constant that `--vary` names, with its values.

    None means that the values are to be proposed.
    """
    if len(texts) > MAX_VARIED:
        raise InputError("vary", f"names {len(texts)} constants; the limit is {MAX_VARIED}")
    found: dict[tuple[Definition, ...], tuple[Variable, tuple[int, ...] | None]] = {}
    for text in texts:
        label, has_values, listed = unicodedata.normalize("NFKC", text).partition("=")
        variable = _find(source, label.strip())
        if variable.name in overridden:
            raise InputError("vary", f"{variable.name} is also set by --define or --value")
        if variable.definitions in found:
            raise InputError("vary", f"{variable.label} is given twice; list its values once")
        values = _values(variable, listed) if has_values else None
        found[variable.definitions] = variable, values
    _check_independent(source, [variable for variable, _ in found.values()])
    return list(found.values())


def _find(source: OperatorSource, label: str) -> Variable:
    name, _, place = label.partition("@")
    if not name.isidentifier():
        raise InputError("vary", f"{label[:60]!r} is not the name of a constant; {_FORMS}")
    if not (found := constants_named(source, name)):
        raise InputError("vary", _why_not(source, name))
    chosen = [v for v in found if not place or any(_is_at(each, place) for each in v.definitions)]
    if len(chosen) != 1:
        labels = ", ".join(f"{name}@{_place(v.definitions[0])} is {v.current}" for v in found)
        problem = "has several values" if chosen else "is not defined there"
        raise InputError("vary", f"{label} {problem}; name one place: {labels}")
    return chosen[0]


def _why_not(source: OperatorSource, name: str) -> str:
    definitions = source.definitions.get(name, [])
    if own := [each for each in definitions if source.is_editable(each.path)]:
        written = " ".join(own[0].text.split())[:60]
        return f"{name} is `{written}` at {_place(own[0])}, which is not a known whole number"
    if definitions:
        return f"{name} is defined at {_place(definitions[0])}, outside the operator's folder"
    known = [each for each in source.definitions if constants_named(source, each)]
    hint = (
        did_you_mean(name, known)
        or "without --vary, the constants that seem to set the tiling are chosen"
    )
    return f"the operator has no macro or constant named {name}; {hint.strip()}"


def _place(definition: Definition) -> str:
    return f"{definition.path}:{definition.line}"


def _is_at(definition: Definition, place: str) -> bool:
    ending = "/" + place.replace("\\", "/").removeprefix("./")
    return f"/{definition.path}".endswith(ending) or f"/{_place(definition)}".endswith(ending)


def _values(variable: Variable, listed: str) -> tuple[int, ...]:
    def refuse(problem: str) -> InputError:
        return InputError("vary", f"{variable.label}={listed.strip()[:60]} {problem}")

    def number(text: str) -> int:
        if re.fullmatch(r"\s*0\d+\s*", text):
            raise refuse("has a leading zero; write 1000, not 1,000")
        if (value := evaluate(text.lower(), int_bits=64)) is None:
            raise refuse(f"has {text.strip()[:30]!r}, which is not a whole number; {_FORMS}")
        if not 0 <= value <= (largest := largest_value(variable)):
            raise refuse(f"has {value}, but this constant can hold only 0 to {largest}")
        return value

    values: set[int] = set()
    for part in listed.strip().strip("[]{}").removesuffix(",").split(","):
        span: Sequence[int]
        if found := _RANGE.fullmatch(part):
            low, high, step = (number(each or "1") for each in found.groups())
            if high < low or not step:
                raise refuse("is empty; LOW must not exceed HIGH, and STEP must be at least 1")
            span = range(low, high + 1, step)
        elif re.fullmatch(r"\s*\d+\s*-\s*\d+\s*", part):
            raise refuse("has a minus sign; write a range as LOW..HIGH")
        else:
            span = [number(part)]
        if len(values) + len(span) > MAX_VARIED_VALUES:
            raise refuse(f"has more values than the limit of {MAX_VARIED_VALUES}; add a :STEP")
        values.update(span)
    return tuple(sorted(values))


def depends_on(source: OperatorSource, variable: Variable, others: Iterable[Variable]) -> bool:
    roots = {each for other in others if other is not variable for each in other.definitions}
    return not source.dependents(roots).isdisjoint(variable.definitions)


def _check_independent(source: OperatorSource, variables: Sequence[Variable]) -> None:
    for variable in variables:
        if depends_on(source, variable, variables):
            raise InputError(
                "vary",
                f"{variable.label} is computed from another varied constant; vary one of them",
            )
