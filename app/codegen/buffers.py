"""Local buffers in the generated kernel: their names, and their declarations at fixed addresses."""

from __future__ import annotations

from typing import NamedTuple

from app.codegen.expr import Expr, Value
from app.codegen.literals import c_type
from app.codegen.source import Lines, Scope
from cost_model.dtypes import size_of
from cost_model.plan import Buffer, KernelPlan


class Local(NamedTuple):
    """A place in a local buffer, seen as elements of `dtype`."""

    buffer: Buffer
    dtype: str
    offset: Expr = Expr()

    @classmethod
    def of(cls, buffer: Buffer) -> Local:
        return cls(buffer, _stored_dtype(buffer))

    @property
    def size(self) -> int:
        return size_of(self.dtype)

    def at(self, offset: Value) -> Local:
        return self._replace(offset=self.offset + offset)

    def whole(self) -> Local:
        return self._replace(offset=Expr())

    def seen_as(self, dtype: str) -> Local:
        return Local(self.buffer, dtype, self.offset * self.size // size_of(dtype))

    def __str__(self) -> str:
        code = local_name(self.buffer)
        if c_type(self.dtype) != c_type(_stored_dtype(self.buffer)):
            code += f".ReinterpretCast<{c_type(self.dtype)}>()"
        return code if self.offset.equals(0) else f"{code}[{self.offset}]"


def local_name(buffer: Buffer) -> str:
    """Users name operands, so theirs get a suffix that no keyword, macro or other name has."""
    if buffer.name.startswith("_t"):
        return f"tmp{buffer.name[2:]}"
    if buffer.role == "temporary":
        first, *others = buffer.name.split("_")
        return first + "".join(map(str.title, others))
    return f"{buffer.name}Local"


def declare_buffers(plan: KernelPlan) -> Lines:
    lines = []
    for buffer in plan.buffers:
        kind = f"const LocalTensor<{c_type(_stored_dtype(buffer))}>"
        position = f"TPosition::{_position(plan, buffer)}"
        elements = buffer.size_bytes // size_of(_stored_dtype(buffer))
        places = [f"{position}, {address}, {elements}" for address in addresses(plan, buffer)]
        if len(places) == 1:
            lines.append(f"{kind} {local_name(buffer)}({places[0]});")
        else:
            sets = ", ".join(f"{{{place}}}" for place in places)
            lines.append(f"{kind} {buffer.name}Sets[] = {{{sets}}};")
    return lines


def choose_set(scope: Scope, plan: KernelPlan) -> None:
    """Let the code of a tile use the buffers of its `set` by their plain names."""
    for buffer in plan.buffers:
        if buffer.sets > 1:
            name = local_name(buffer)
            scope.declare(name, f"const auto& {name} = {buffer.name}Sets[set];")


def addresses(plan: KernelPlan, buffer: Buffer) -> list[int]:
    if buffer.memory == "l1":
        return [index * buffer.size_bytes for index in range(buffer.sets)]
    return [int(slot.address) for slot in plan.slots if slot.buffer.name == buffer.name]


def _position(plan: KernelPlan, buffer: Buffer) -> str:
    """The three vector positions are all UB, but DataCopyPad is documented for only two of them."""
    if buffer.memory == "l1":
        return "A1"
    sources = {access.src for access in plan.accesses if access.buffer == buffer.name}
    if not sources:
        return "VECCALC"
    return "VECIN" if "gm" in sources else "VECOUT"


def _stored_dtype(buffer: Buffer) -> str:
    return "uint8" if buffer.form == "mask" else buffer.dtype
