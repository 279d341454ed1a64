"""The names in a kernel's source, and its sizes and tensors written with them."""

from __future__ import annotations

from collections import ChainMap
from copy import copy
from itertools import count
from typing import Self

from cost_model.isa import c_type
from cost_model.program import (
    CORE,
    COUNTERS,
    SET,
    Buffer,
    Expr,
    NamedSize,
    Place,
    Program,
    ScalarArgument,
    Size,
    Symbol,
    Table,
    stored_dtype,
    text_of,
)

_OF_TEMPLATES = ("mm", "pipe", "tiling")


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in others)


def buffer_name(buffer: Buffer) -> str:
    """Return the name of a buffer.

    The user's names get a suffix, so that they cannot equal a keyword, a macro or another name.
    """
    if buffer.memory == "gm":
        return f"{buffer.name}Gm"
    if buffer.name.startswith("_t"):
        return f"tmp{buffer.name[2:]}"
    if buffer.role == "temporary":
        return camel_case(buffer.name)
    return f"{buffer.name}Local"


def scalar_name(argument: ScalarArgument) -> str:
    return f"{argument.name}Arg"


class Scope:
    """The names of one block. None of them hides a name of an enclosing block."""

    def __init__(self, names: ChainMap[Expr, str], taken: set[str]) -> None:
        self._names, self._taken = names, taken

    @classmethod
    def of_kernel(cls, program: Program) -> Scope:
        taken = {*_OF_TEMPLATES, *map(buffer_name, program.buffers), CORE.name}
        names: dict[Expr, str] = {counter: f"{counter.name}++" for counter in COUNTERS}
        return cls(ChainMap({CORE: CORE.name, **names}), taken | {each.name for each in COUNTERS})

    def inner(self) -> Self:
        inner = copy(self)
        inner._names, inner._taken = self._names.new_child(), set(self._taken)
        return inner

    def declare(self, value: Symbol | NamedSize | Table) -> str:
        options = (value.name + (str(number) if number > 1 else "") for number in count(1))
        name = self._names[value] = next(each for each in options if each not in self._taken)
        self._taken.add(name)
        return name

    def size(self, size: Size, *, as_factor: bool = False) -> str:
        return text_of(size, self.name_of, as_factor=as_factor)

    def name_of(self, value: Expr) -> str:
        return self._names[value]

    def scalar(self, argument: ScalarArgument) -> str:
        return scalar_name(argument)

    def tensor(self, buffer: Buffer) -> str:
        return buffer_name(buffer)

    def typed(self, size: Size, kind: str) -> str:
        """Return the size with a cast if it needs one.

        A brace list allows narrowing only for constants.
        """
        code = self.size(size)
        return f"static_cast<{kind}>({code})" if isinstance(size, Expr) else code

    def buffer(self, place: Place) -> str:
        """Return the whole buffer of a place, with the element type of the place."""
        buffer = place.buffer
        code = self.tensor(buffer) + (f"[{self.size(SET)}]" if buffer.sets > 1 else "")
        if c_type(place.dtype) != c_type(stored_dtype(buffer)):
            code += f".ReinterpretCast<{c_type(place.dtype)}>()"
        return code

    def place(self, place: Place) -> str:
        offset = self.size(place.offset)
        return self.buffer(place) + ("" if offset == "0" else f"[{offset}]")
