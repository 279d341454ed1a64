"""The small syntax tree that the evaluator walks.

Types are expressions here, since only evaluation can tell whether `A::B` names a type or a value.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cost_model.program import Position


@dataclass(eq=False, slots=True)
class Node:
    span: Position


@dataclass(eq=False, slots=True)
class Unreadable(Node):
    """Code that did not parse, or that is not modelled. It may change the `names` in it."""

    names: tuple[str, ...] = ()


@dataclass(eq=False, slots=True)
class Hidden(Node):
    """A place where `#if` left code out because a macro is not defined."""


@dataclass(eq=False, slots=True)
class Literal(Node):
    text: str
    value: object = None
    """Filled in when first evaluated."""


@dataclass(eq=False, slots=True)
class Name(Node):
    """`scope::text<arguments>`."""

    text: str
    arguments: list[Node] | None = None
    scope: Name | None = None


@dataclass(eq=False, slots=True)
class Member(Node):
    owner: Node
    name: Name


@dataclass(eq=False, slots=True)
class Index(Node):
    owner: Node
    index: Node


@dataclass(eq=False, slots=True)
class Call(Node):
    callee: Node
    arguments: list[Node]


@dataclass(eq=False, slots=True)
class Unary(Node):
    """Also `sizeof`, `sizeof...`, `decltype`, and `...` for a pack expansion."""

    operator: str
    operand: Node


@dataclass(eq=False, slots=True)
class Binary(Node):
    operator: str
    left: Node
    right: Node


@dataclass(eq=False, slots=True)
class Fold(Node):
    """`(pattern op ...)`. `names` are the names in the pattern, and some of them are packs."""

    operator: str
    pattern: Node
    names: tuple[str, ...]


@dataclass(eq=False, slots=True)
class Assign(Node):
    """`operator` is empty for plain `=`. `x++` is `x += 1` that `gives_old`."""

    operator: str
    target: Node
    value: Node
    gives_old: bool = False


@dataclass(eq=False, slots=True)
class Choice(Node):
    condition: Node
    then: Node
    otherwise: Node


@dataclass(eq=False, slots=True)
class Braces(Node):
    """An initializer list; `names` has each item's designator, if it has one."""

    items: list[Node]
    names: list[str | None]


@dataclass(eq=False, slots=True)
class Cast(Node):
    type: Node
    operand: Node


@dataclass(eq=False, slots=True)
class PointerTo(Node):
    target: Node


@dataclass(eq=False, slots=True)
class ArrayOf(Node):
    item: Node
    size: Node | None


@dataclass(eq=False, slots=True)
class Variable(Node):
    """A variable, field or parameter. A template's type parameter has no `type`."""

    name: str
    type: Node | None
    value: Node | None = None
    is_reference: bool = False
    is_const: bool = False
    is_static: bool = False
    is_pack: bool = False
    template: list[Variable] | None = None
    pattern: list[Node] | None = None
    """The arguments of a specialization."""


@dataclass(eq=False, slots=True)
class Unpack(Node):
    names: list[str]
    value: Node


@dataclass(eq=False, slots=True)
class Alias(Node):
    name: str
    target: Node
    template: list[Variable] | None = None


@dataclass(eq=False, slots=True)
class Using(Node):
    target: Name
    is_namespace: bool


@dataclass(eq=False, slots=True)
class Enum(Node):
    name: str
    scoped: bool
    members: list[tuple[str, Node | None]]


@dataclass(eq=False, slots=True)
class Namespace(Node):
    name: str
    members: list[Node]


@dataclass(eq=False, slots=True)
class Class(Node):
    """`pattern` holds the arguments of a specialization."""

    name: str
    bases: list[Node]
    members: list[Node]
    pattern: list[Node] | None = None
    template: list[Variable] | None = None
    has_body: bool = True


@dataclass(eq=False)
class Function(Node):
    """A function or lambda. Its body is read on first use, as most are never called."""

    name: Name
    parameters: list[Variable]
    result: Node | None
    read_body: Callable[[], Node] | None
    gives_reference: bool = False
    is_virtual: bool = False
    is_static: bool = False
    initializers: list[tuple[Name, Braces]] = field(default_factory=list)
    template: list[Variable] | None = None
    class_template: list[Variable] | None = None
    marks: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    """Every token in the body. This is a cheap way to find what the function may call."""

    @cached_property
    def body(self) -> Node | None:
        return self.read_body() if self.read_body else None


@dataclass(eq=False, slots=True)
class Block(Node):
    statements: list[Node]
    scoped: bool = True
    """False if the block declares nothing, or if its declarations belong to the enclosing block."""


@dataclass(eq=False, slots=True)
class If(Node):
    condition: Node
    then: Node
    otherwise: Node | None


@dataclass(eq=False, slots=True)
class Loop(Node):
    condition: Node | None
    step: Node | None
    body: Node
    tests_first: bool = True


@dataclass(eq=False, slots=True)
class ForEach(Node):
    variable: Variable
    items: Node
    body: Node


@dataclass(eq=False, slots=True)
class Switch(Node):
    """`cases` pairs each label (None for `default`) with the statements that follow it."""

    value: Node
    cases: list[tuple[Node | None, list[Node]]]


@dataclass(eq=False, slots=True)
class Jump(Node):
    kind: str
    value: Node | None = None


@dataclass(eq=False, slots=True)
class Construct(Node):
    """The evaluator's request to make an object from evaluated arguments.

    The parser never makes it.
    """

    type: Any
    items: Any
    name: str
