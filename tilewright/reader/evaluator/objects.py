"""The values of the evaluated program. Only a Cell changes, so that a branch can be undone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from cost_model.program import Buffer, Position, Role
from tilewright.reader.cuts import Cut
from tilewright.reader.evaluator.lockstep import is_per_core
from tilewright.reader.front import syntax as s
from tilewright.reader.gaps import DATA, OPAQUE, WHICH_FUNCTION, causes_from, missing_among

Value = Any
"""An instance of a class below, or a float."""


@dataclass(eq=False, slots=True)
class Type:
    """`kind` is int, float, void, pointer, array, function, class or vendor (a modelled class)."""

    name: str
    kind: str
    bits: int | None = None
    signed: bool = False
    arguments: list[Value] = field(default_factory=list)
    scope: Scope | None = None

    @property
    def size(self) -> int | None:
        return self.bits // 8 if self.bits and self.bits % 8 == 0 else None


@dataclass(eq=False, slots=True)
class Int:
    """An integer. If wrapping changed `value`, then `exact` is the value without wrapping.

    `in_bytes` and `scale` are hints about its unit; see `nodes.Argument`.
    """

    value: int
    type: Type
    exact: int | None = None
    in_bytes: bool = False
    scale: int = 0
    cut: Cut | None = None
    """The conversion that made `exact` differ, if one did."""

    @property
    def intended(self) -> int:
        return self.value if self.exact is None else self.exact


class Line(NamedTuple):
    """A number that moves by a constant from the first to the last iteration of a probed loop."""

    loop: object
    first: int
    last: int


@dataclass(eq=False, slots=True)
class Unknown:
    """A value or type that the source does not decide. It equals `rest` modulo `step`."""

    causes: frozenset[str] = frozenset({OPAQUE})
    step: int = 1
    rest: int = 0
    path: str = ""
    """Set for an input whose fields may be given, such as tiling data of an unknown type."""
    drifts_from: Cell | None = None
    """While a loop is probed: this is that cell's value at the loop's head, plus `rest`."""
    line: Line | None = None

    @property
    def missing(self) -> frozenset[str]:
        return missing_among(self.causes)


UNKNOWN = Unknown()
FROM_DATA = Unknown(frozenset({DATA}))
UNSET = Unknown()
"""The value of a cell that nothing has written.

A field in this state is looked up among the given values.
"""


def unknown_because(phrase: str) -> Unknown:
    return Unknown(causes_from(phrase))


def unknown_from(*values: Value) -> Unknown:
    causes = [value.causes for value in values if isinstance(value, Unknown)]
    return Unknown(frozenset().union(*causes)) if causes else UNKNOWN


@dataclass(eq=False, slots=True)
class Cell:
    name: str
    type: Type | Unknown | None
    value: Value
    born: int = -1
    origin: Position | None = None
    is_const: bool = False
    path: str = ""
    """For a field, the name by which its value may be given."""


@dataclass(eq=False, slots=True)
class Object:
    type: Type
    fields: dict[str, Cell]


@dataclass(eq=False, slots=True)
class Array:
    cells: list[Cell]


class Pointer(NamedTuple):
    cells: list[Cell]
    position: int = 0


class Region(NamedTuple):
    """A local buffer, or a GM tensor as declared, in bytes from the start of `root`.

    A GM root is a kernel argument. A local root is an allocation, at `address` if that is known.
    """

    memory: str | None
    root: str
    start: int | None = 0
    size: int | None = None
    address: int | None = None
    causes: frozenset[str] = frozenset()
    """Why its size or place is unknown."""
    origin: Position | None = None
    buffers: int = 1
    role: Role = "temporary"
    is_null: bool | None = None
    """For a kernel argument, whether it is absent. None if no case says so."""

    @property
    def is_anchored(self) -> bool:
        """Whether offsets count from a known place, so that cores can be compared."""
        return bool(self.root) and "?" not in self.root

    @property
    def buffer(self) -> Buffer:
        """The region as the buffer of a program. The element type is given where it is used."""
        return _buffer_of(self) if is_per_core(self.start) else _shared_buffer_of(self)


def _buffer_of(region: Region) -> Buffer:
    base = 0 if region.memory == "gm" and region.is_anchored else region.address
    return Buffer(
        region.root.removesuffix("+?"),
        region.role,
        dtype="",
        size_bytes=region.size or 0,
        sets=region.buffers,
        form="raw",
        memory=region.memory or "",
        position=region.origin,
        start=None if base is None or region.start is None else base + region.start,
        is_sized=region.size is not None,
    )


_shared_buffer_of = lru_cache(256)(_buffer_of)


class View(NamedTuple):
    """A tensor, or a raw pointer into GM or a local memory. `offset` is in bytes from the root."""

    region: Region
    element: Type | Unknown
    offset: Int | Unknown
    is_raw: bool = False
    given_by: Any = None
    """The node of the call that gave this local tensor. Views that differ only here are `same`."""

    def at(self, offset: Int | Unknown) -> View:
        return View(self.region, self.element, offset, self.is_raw, self.given_by)


class Items(NamedTuple):
    """A brace list whose type is not known yet, or a parameter pack."""

    values: list[Value]
    spans: list[Position | None]
    names: list[str | None]
    cells: Sequence[Cell | None] = ()
    """The variable that each value was read from, for a reference to share."""


class Symbol(NamedTuple):
    """An enumerator of the vendor's API, such as `TPosition::VECIN`."""

    name: str


class Overloads(NamedTuple):
    """Functions of one name, each with the scope that declares it."""

    functions: list[tuple[s.Function, Scope]]
    this: Object | None = None
    explicit: Sequence[Value] = ()
    """Template arguments, where the name is used as a value."""

    def merged(self, other: Overloads, either: Unknown) -> Unknown:
        return Unknown(either.causes | {WHICH_FUNCTION})


class Pending(NamedTuple):
    """Declarations of one name that are evaluated when first used."""

    declarations: list[s.Node]


@dataclass(eq=False, slots=True)
class Scope:
    """A block, class or namespace. `also` are its bases, or the namespaces that it uses."""

    parent: Scope | None
    names: dict[str, Value] = field(default_factory=dict)
    also: tuple[Scope | s.Using, ...] = ()
    owner: Type | None = None
    layout: list[tuple[s.Variable, Scope, Value]] | None = None
    """For a class, each field with its scope and type. The fields of base classes come first."""
    references: frozenset[str] = frozenset()
    """The fields of `layout` that are references. Each shares the cell that it was bound to."""
    has_unknown_base: bool = False
    homes: dict[str, Scope | None] | None = None
    """For each name that was looked up from here, the scope that has it.

    None until this scope is complete.
    """


def _integers() -> dict[str, Type]:
    return {
        f"{prefix}int{bits}_t": Type(f"{prefix}int{bits}_t", "int", bits, not prefix)
        for prefix in ("", "u")
        for bits in (8, 16, 32, 64)
    }


def _floats() -> dict[str, Type]:
    names_by_bits = {
        64: "double complex64",
        32: "float complex32",
        16: "half bfloat16_t",
        8: "fp8_e4m3fn_t fp8_e5m2_t fp8_e8m0_t hifloat8_t float8_e4m3_t float8_e5m2_t",
        4: "int4b_t",
        None: "fp4x2_e1m2_t fp4x2_e2m1_t",
    }
    return {
        n: Type(n, "float", bits) for bits, names in names_by_bits.items() for n in names.split()
    }


TYPES = _integers() | _floats() | {"bool": Type("bool", "int", 8), "void": Type("void", "void")}
TYPES |= {name: Type(name, "int", 64, True) for name in ("MaskReg", "AddrReg")}
TYPES |= {
    alias: TYPES[name]
    for name, aliases in {
        "int32_t": "int",
        "int8_t": "char",
        "int64_t": "ssize_t ptrdiff_t intptr_t",
        "uint64_t": "size_t uintptr_t",
        "half": "float16_t __fp16",
        "float": "float32_t",
        "bfloat16_t": "__bf16",
    }.items()
    for alias in aliases.split()
}
BOOL, BYTE, INT, UINT = TYPES["bool"], TYPES["uint8_t"], TYPES["int32_t"], TYPES["uint32_t"]
LONG, SIZE = TYPES["int64_t"], TYPES["uint64_t"]
RECORD = Type("record", "class")
"""The type of a struct that is known only by the fields that were assigned."""
METHOD, FUNCTION = Type("method", "function"), Type("function", "function")
"""What `decltype` gives for a function. Its signature is not kept."""
ZERO, FALSE, TRUE = Int(0, LONG), Int(0, BOOL), Int(1, BOOL)


def known(value: Value) -> int | None:
    """Return a plain integer, or None. Cores on which it has another value leave their group."""
    return int(value.value) if isinstance(value, Int) else None


def same(first: Value, second: Value) -> bool:
    """Whether two values, or two types, are known to be equal."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if isinstance(first, Int):
        return bool(first.value == second.value)
    if isinstance(first, Type):
        return first.name == second.name and same(first.arguments, second.arguments)
    if isinstance(first, View):
        return all(map(same, first[:-1], second[:-1]))
    if isinstance(first, Pointer | list):
        return len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, Unknown):
        drift = first.drifts_from
        return drift is not None and (drift, first.rest) == (second.drifts_from, second.rest)
    return bool(first == second)
