"""A translation unit's declarations by namespace, and the values that the user gave."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cost_model.chips import Chip
from cost_model.dtypes import c_name, parse_dtype
from cost_model.program import Position
from tilewright.reader.binding import TILING, Binding, GmArgument, Scalar
from tilewright.reader.cuts import Cut
from tilewright.reader.evaluator.objects import (
    BOOL,
    INT,
    LONG,
    SIZE,
    TYPES,
    Int,
    Overloads,
    Pending,
    Scope,
    Symbol,
    Unknown,
    Value,
)
from tilewright.reader.front import syntax as s
from tilewright.reader.front.build import CONSTANTS, implied
from tilewright.reader.front.dialect import CALL_OPERATOR
from tilewright.reader.front.integers import wrap
from tilewright.reader.gaps import ReadGap

CONSTRUCTOR = "<constructor>"


class Inputs:
    """Given values, found by a name or by the end of a dotted path. Remembers which were used."""

    def __init__(self, given: Mapping[str, Scalar], binding: Binding | None = None) -> None:
        self.binding = binding
        self._given = {name.replace("->", "."): (name, value) for name, value in given.items()}
        self._given |= {name: (source, value) for name, (value, source) in implied(given).items()}
        self.used: set[str] = set()
        self.declared: set[str] = set()
        """The names that were looked up as fields, parameters or macros.

        A variable of the same name must not take their values.
        """

    def find(self, path: str) -> Value | None:
        while path and self._given:
            if path in self._given:
                name, value = self._given[path]
                self.used.add(name)
                return self._with_cut(path, _value_of(name, value))
            owner, _, path = path.partition(".")
            # A struct that the kernel fills word by word from TilingData has the same fields.
            if self.binding and TILING in owner.lower() and f"{TILING}.{path}" in self._given:
                path = f"{TILING}.{path}"
        return None

    def _with_cut(self, path: str, value: Value) -> Value:
        """Add a `Cut` if the host set a value that is too large for the field."""
        field = path.rpartition(".")[2]
        meant, c_type = self.binding.narrowed.get(field, (0, "")) if self.binding else (0, "")
        if not meant or not isinstance(value, Int) or wrap(meant, TYPES[c_type]) != value.value:
            return value
        return replace(
            value, exact=meant, cut=Cut(None, "field", field, c_type, meant, value.value)
        )

    def argument(self, root: str) -> GmArgument | None:
        """What the case says about a kernel argument."""
        return self.binding.arguments.get(root) if self.binding else None

    def record_path(self, root: str) -> str:
        """The name under which the fields of a struct in this kernel argument are given."""
        return TILING if self.binding and self.binding.tiling == root else root

    def get(self, path: str) -> Value:
        found, name = self.find(path), path.rpartition(".")[2]
        self.declared.add(name)
        return Unknown(frozenset({name}), path=path) if found is None else found


def _value_of(name: str, given: Scalar) -> Value:
    if isinstance(given, bool):
        return Int(int(given), BOOL)
    if isinstance(given, int):
        fitting = INT if abs(given) < 2**31 else LONG if given < 2**63 else SIZE
        return Int(given, fitting, in_bytes="byte" in name.lower())
    if isinstance(given, float):
        return given
    if given in CONSTANTS:
        return Int(CONSTANTS[given], INT)
    with suppress(ValueError):
        return TYPES.get(given) or TYPES[c_name(parse_dtype(given))]
    return Symbol(given.rpartition("::")[2])


class UnitDeclarations:
    def __init__(self, chip: Chip, declarations: Iterable[s.Node], inputs: Inputs, *, cube: bool):
        self.chip = chip
        self.inputs = inputs
        self.cube = cube
        self.reads_core_kind = False
        self.looks_fused = False
        """Whether the code works with cube cores, so that a block may hold two vector cores."""
        self.is_cube_only = False
        """`ASCENDC_CUBE_ONLY` is defined, so the cube cores make their own Matmul calls."""
        self.serves_matmuls = False
        self.takes_stand_ins = False
        self.stand_ins: set[str] = set()
        self.tiling_keys: list[Value] = []
        """The keys that the kernel has tested for, when none is given."""
        self.assumed_key: Value = None
        self.undefined_macros: Container[str] = ()
        """The names that `#if` treated as 0. Code must not assume another value for them."""
        self.hidden: Mapping[Position, ReadGap] = {}
        """Code that `#if` left out because a macro is not defined."""
        self.built_in = Scope(None)
        self.root = Scope(None)
        self.namespaces = [self.root]
        self.functions: list[tuple[s.Function, Scope]] = []
        self.classes: list[tuple[s.Class, Scope]] = []
        self.defined_outside: dict[str, list[tuple[s.Function, Scope]]] = {}
        """Methods that are defined after their class, by the name of the class."""
        self.cache: dict[Any, Any] = {}
        self.meanings: dict[tuple[Scope, str], Value] = {}
        """What a name without template arguments denotes in a namespace or a class."""
        self._add(self.root, declarations)
        for namespace in (self.built_in, *self.namespaces):
            namespace.homes = {}

    def _add(self, scope: Scope, declarations: Iterable[s.Node]) -> None:
        for item in declarations:
            if isinstance(item, s.Namespace):
                self._add(self._namespace(scope, item.name), item.members)
            elif isinstance(item, s.Function) and item.name.scope:
                self.defined_outside.setdefault(item.name.scope.text, []).append((item, scope))
            else:
                declare(scope, item)
                if isinstance(item, s.Function) and item.read_body:
                    self.functions.append((item, scope))
                elif isinstance(item, s.Class) and item.has_body:
                    self.classes.append((item, scope))

    def _namespace(self, outer: Scope, name: str) -> Scope:
        if name == "__built_in__":
            return self.built_in
        if not isinstance(outer.names.get(name), Scope):
            outer.names[name] = Scope(outer)
            self.namespaces.append(outer.names[name])
        inner: Scope = outer.names[name]
        return inner


def entry_name(function: s.Function, scope: Scope) -> str:
    """The name of a function in its scope.

    Constructors get a special name, because inside a class its own name means the type.
    """
    is_constructor = scope.owner and scope.owner.name == function.name.text
    name = "operator()" if function.name.text == CALL_OPERATOR else function.name.text
    return CONSTRUCTOR if is_constructor else name


def declare(scope: Scope, item: s.Node) -> None:
    """Add a name to a scope. Nothing is evaluated until the name is used."""
    if isinstance(item, s.Using):
        scope.also += (item,)
    elif isinstance(item, s.Function):
        name = entry_name(item, scope)
        if not isinstance(scope.names.get(name), Overloads):
            scope.names[name] = Overloads([])
        scope.names[name].functions.append((item, scope))
    elif isinstance(item, s.Enum):
        for name in (item.name, *(name for name, _ in item.members if not item.scoped)):
            scope.names[name] = Pending([item])
    elif isinstance(item, s.Class) and isinstance(scope.names.get(item.name), Pending):
        scope.names[item.name].declarations.append(item)
    elif isinstance(item, s.Variable) and item.pattern is not None:
        if isinstance(scope.names.get(item.name), Pending):
            scope.names[item.name].declarations.append(item)
    elif isinstance(item, s.Class | s.Alias | s.Variable) and item.name:
        scope.names[item.name] = Pending([item])
