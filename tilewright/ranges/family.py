"""An entry of a ranges file: the symbols that vary, and the case at each point."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import ValidationError

from cost_model.answers import faults_of
from cost_model.errors import InputError
from cost_model.limits import MAX_ELEMENTS
from cost_model.schema import parse_integers
from tilewright.cases import Case
from tilewright.inputs import has_range
from tilewright.linter import Expression, Lookup, derived_values, is_expression, names_in
from tilewright.ranges.keys import EntryKeys, TensorKeys
from tilewright.ranges.symbols import Choice, SizeSet, Symbol, read_symbol

Point = tuple[Any, ...]
"""One value for each of a family's `symbols`, in their order."""

_Fill = Callable[[Lookup], Any]
_has_range = partial(has_range, with_minus=False)
_AXES_ADVICE = "write [64, 128] for two axes, or [[64, 128]] for one axis with two sizes"
_GROUPED_END = re.compile(r"(\.\.|~|\d\s*-|to)\s*\d{1,3},\d{3}\b")


class Family:
    """The shapes of one entry.

    Raises InputError, whose field is a key of the entry or of the file's `symbols`.
    """

    def __init__(self, entry: EntryKeys, shared: Mapping[str, Any]) -> None:
        self.name = entry.name
        self.symbols: dict[str, Symbol] = {}
        """The symbols that are used. A range that is written directly is named after its key."""
        self.used: set[str] = set()
        self._given = {**shared, **entry.symbols}
        for name, given in self._given.items():
            if not name.isidentifier():
                raise InputError(f"symbols.{name}", "a name can have only letters, digits and _")
            self._check_ends(f"symbols.{name}", given)
        self._derived = derived_values("symbols", self._given)
        self._parts: dict[str, _Fill] = {"inputs": self._arguments("inputs", entry.inputs)}
        if entry.outputs is not None:
            self._parts["outputs"] = self._arguments("outputs", entry.outputs)
        attrs = {name: self._attr(f"attrs.{name}", it) for name, it in entry.attrs.items()}
        self._parts["attrs"] = _mapping(attrs)
        self._where = [self._expression("where", text) for text in _rejoined(list(entry.where))]
        self._try_ends()

    def case_at(self, point: Point) -> Case | None:
        """Return the case at a point.

        It is None if `where` excludes the point, or if a tensor is too large for any chip.
        """
        values = _Values(zip(self.symbols, point, strict=True))
        values.derived = self._derived
        if not all(test(values) for test in self._where):
            return None
        try:
            return Case.model_validate(_mapping(self._parts)(values))
        except OverflowError:
            return None
        except ValidationError as error:
            fault = faults_of(error)[0]
            at = f" (with {self.describe(point)})" if self.describe(point) else ""
            raise InputError(".".join(map(str, fault.loc)), fault.msg + at) from None

    def describe(self, point: Point) -> str:
        """Describe a point, as in `rows=3, T=float16`."""
        pairs = zip(self.symbols.items(), point, strict=True)
        return ", ".join(f"{name}={value}" for (name, it), value in pairs if it.count > 1)

    def _try_ends(self) -> None:
        """Build the cases at the ends of the ranges, so that most mistakes are found before the
        host code is compiled.
        """
        columns = [
            it.edges if isinstance(it, SizeSet) else it.values for it in self.symbols.values()
        ]
        for end in (0, -1):
            self.case_at(tuple(column[end] for column in columns))

    def _arguments(self, field: str, given: Any) -> _Fill:
        return _listed([self._argument(f"{field}.{i}", each) for i, each in enumerate(given)])

    def _argument(self, field: str, given: Any) -> _Fill:
        if given is None:
            return _constant(None)
        if isinstance(given, list):
            return self._arguments(field, given)
        try:
            keys = TensorKeys.model_validate(given)
        except ValidationError as error:
            fault = faults_of(error, TensorKeys.model_fields)[0]
            raise InputError(".".join(map(str, (field, *fault.loc))), fault.msg) from None
        parts = {
            "shape": self._shape(f"{field}.shape", keys.shape),
            "dtype": self._word(f"{field}.dtype", keys.dtype),
            "name": _constant(keys.name),
            "format": self._word(f"{field}.format", keys.format),
            "value": self._attr(f"{field}.value", keys.value),
        }
        tensor = _mapping(parts)
        if not keys.optional:
            return tensor
        name = f"{keys.name or field} present"
        self.symbols[name] = Choice((False, True))
        return lambda values: tensor(values) if values[name] else None

    def _shape(self, field: str, given: Any) -> _Fill:
        given = _axes_in(given) if isinstance(given, str) else given
        axes = _rejoined(_split_at_commas(given)) if isinstance(given, list) else [given]
        sizes = _listed([self._size(f"{field}.{i}", axis) for i, axis in enumerate(axes)])

        def shape(values: Lookup) -> list[Any]:
            found: list[Any] = sizes(values)
            if math.prod(size for size in found if isinstance(size, int)) > MAX_ELEMENTS:
                raise OverflowError
            return found

        return shape

    def _size(self, field: str, given: Any) -> _Fill:
        if isinstance(given, str) and not _has_range(given) and names_in(given):
            return self._expression(field, given)
        if isinstance(given, str) and is_expression(given, ()):
            return self._expression(field, given)
        if isinstance(given, str) and re.search("[,;；]", given):
            raise InputError(field, f"{given[:60]!r} is not one size; {_AXES_ADVICE}")
        if given in (-1, -2):
            raise InputError(field, f"is {given}; for a dynamic axis, write a range like 1..4096")
        return self._unnamed(field, given) if isinstance(given, str | list) else _constant(given)

    def _word(self, field: str, given: Any) -> _Fill:
        if isinstance(given, str) and given in self._given:
            return self._expression(field, given)
        return _constant(None) if given is None else self._unnamed(field, given)

    def _attr(self, field: str, given: Any) -> _Fill:
        """Read an attribute.

        A list is one value. Text is a string, unless it contains a symbol or is a range.
        """
        if isinstance(given, list):
            items = _rejoined(given)
            return _listed([self._attr(f"{field}.{i}", item) for i, item in enumerate(items)])
        if isinstance(given, str) and _has_range(given):
            return self._unnamed(field, given)
        if isinstance(given, str) and self._given.keys() & names_in(given):
            return self._expression(field, given)
        return _constant(given)

    def _unnamed(self, field: str, given: Any) -> _Fill:
        self._check_ends(field, given)
        symbol = read_symbol(field, given)
        if symbol.count == 1:
            return _constant(symbol.values[0])
        self.symbols[field] = symbol
        return lambda values: values[field]

    def _check_ends(self, field: str, given: Any) -> None:
        if isinstance(given, str) and _GROUPED_END.search(given):
            advice = "write 1..65536 for one range, or [1..65, 536] for a list"
            raise InputError(field, f"{given[:60]!r} seems to use a thousands separator; {advice}")
        if isinstance(given, str) and _has_range(given):
            for name in self._given.keys() & re.split(r"\W+", given):
                advice = f"give numbers, and add a condition such as `where: k <= {name}`"
                raise InputError(field, f"a range cannot depend on `{name}`; {advice}")

    def _expression(self, field: str, text: str) -> Expression:
        expression = Expression(field, text, self._given)
        for name in expression.names:
            self._use(name)
        return expression

    def _use(self, name: str) -> None:
        if name in self.used:
            return
        self.used.add(name)
        if name in self._derived:
            for other in self._derived[name].names:
                self._use(other)
        else:
            self.symbols[name] = read_symbol(f"symbols.{name}", self._given[name])


class _Values(dict[str, Any]):
    """A derived symbol is computed when it is read, so `where` can guard a division."""

    derived: Mapping[str, Expression]

    def __missing__(self, name: str) -> Any:
        self[name] = self.derived[name](self)
        return self[name]


def _axes_in(text: str) -> list[Any]:
    """Split a shape that is written as text, such as `8x1024` or `(rows, 1..64)`, into its axes."""
    with suppress(ValueError):
        return list(parse_integers(text))
    inner = re.sub(r"^\s*[\[(](.*?),?[])]\s*$", r"\1", text)
    return inner.split(",") if inner.strip() else []


def _split_at_commas(axes: list[Any]) -> list[Any]:
    """YAML does not split at a Chinese comma, but `[64，4096]` is two axes."""
    parts = (re.split("[，、]", axis) if isinstance(axis, str) else [axis] for axis in axes)
    return [part for each in parts for part in each]


def _constant(value: Any) -> _Fill:
    return lambda _: value


def _listed(parts: list[_Fill]) -> _Fill:
    return lambda values: [part(values) for part in parts]


def _mapping(parts: Mapping[str, _Fill]) -> _Fill:
    return lambda values: {key: part(values) for key, part in parts.items()}


def _rejoined(items: list[Any]) -> list[Any]:
    """Join the parts of an expression again.

    Inside square brackets, YAML splits `min(a, b)` at its comma.
    """
    joined: list[Any] = []
    for item in items:
        last = joined[-1] if joined else None
        if isinstance(last, str) and last.count("(") > last.count(")"):
            joined[-1] = f"{last}, {item}"
        else:
            joined.append(item)
    return joined
