"""Add what a kernel does at its start and at its end: bind its tensors, and switch modes."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.isa import instruction
from cost_model.program import (
    Body,
    Buffer,
    Compute,
    CoreGroup,
    Node,
    Operand,
    Place,
    Program,
    Sync,
    rewritten,
)


def set_modes(chip: Chip, program: Program) -> Program:
    def call(name: str, *tensors: Buffer) -> Compute:
        return Compute(instruction(chip, name), tuple(Operand(Place.of(each)) for each in tensors))

    def with_hint(node: Node) -> Body:
        if isinstance(node, Compute) and node.api.name == "SetGlobalBuffer":
            tensor = node.operands[0].place.buffer
            if program.l2_bypass and tensor.role == "input":
                return node, call("SetL2CacheHint", tensor)
        return (node,)

    before: list[Node] = []
    after: list[Node] = []
    tables = {
        each.operands[1].place.buffer.name
        for each in program.computes
        if each.api.name == "SetGlobalBuffer"
    }
    for tensor in (each for each in program.tensors if each.name not in tables):
        bind = call("SetGlobalBuffer", tensor)
        bind.count = tensor.size_bytes // size_of(tensor.dtype)
        before.append(bind)
    for transfer in program.transfers:
        if transfer.atomic:
            target = next(each for each in program.tensors if each.name == transfer.operand)
            before.append(call("SetAtomicAdd", target))
            after.append(call("DisableDmaAtomic"))
        if transfer.engine == "nddma":
            before.append(call("NdDmaDci"))

    def body(group: CoreGroup) -> Body:
        nodes = (*before, *group.body, *after)
        if not group.uses_library:
            # A library call comes with a TPipe, which does these two itself.
            last = Sync(instruction(chip, "PipeBarrier"), ("ALL",))
            nodes = (call("InitSocState"), *nodes, last)
        return rewritten(nodes, with_hint)

    return program.with_bodies(body)
