"""What must be true of one candidate's program. Tests run these checks after each pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from cost_model.dtypes import BLOCK_BYTES
from cost_model.isa import REPEAT_BYTES
from cost_model.program.bounds import bounds_of, simplified
from cost_model.program.nodes import (
    CORE,
    COUNTERS,
    Body,
    Compute,
    Each,
    Loop,
    Sweep,
    Sync,
    Transfer,
)
from cost_model.program.program import Program
from cost_model.program.sizes import Expr, Given, symbols_in
from cost_model.program.walking import CONTAINERS, given_by, nodes_of, places_of, sizes_of


def faults_in(program: Program, *, is_final: bool = False) -> Iterator[str]:
    """A final program is one that is ready to print."""
    yield from _undeclared_buffers(program)
    yield from _unpaired_flags(program)
    for call in nodes_of(program.body, Compute, inside=False):
        yield from _operand_faults(call)
        if is_final:
            yield from _limit_faults(call)
    for group in program.groups if is_final else ():
        yield from _unbound(group.body, frozenset({CORE, *COUNTERS}))
        for kind in (Each, Sweep, Transfer):
            if nodes_of(group.body, kind, inside=False):
                yield f"a {kind.__name__} is left"


def _undeclared_buffers(program: Program) -> Iterator[str]:
    used = [each.buffer for each in program.transfers]
    calls: list[Compute | Sweep] = [*program.computes, *nodes_of(program.body, Sweep)]
    for node in calls:
        buffers = (each.place.buffer for each in node.operands)
        used += [buffer.name for buffer in buffers if buffer.memory != "gm"]
    for name in sorted(set(used) - {buffer.name for buffer in program.buffers}):
        yield f"the buffer {name} is used, but not declared"


def _unpaired_flags(program: Program) -> Iterator[str]:
    """Check that each event is set and waited for in equally many places.

    Cross-core flags are counted over all groups.
    """
    balance: Counter[object] = Counter()
    for index, group in enumerate(program.groups):
        for each in nodes_of(group.body, Sync):
            if each.flag is not None:
                crosses = each.api.syncs == "some cores"
                key = f"cross-core flag {each.flag}" if crosses else (index, *each.pipes)
                balance[key] += 1 if each.api.flag_use == "set" else -1
    yield from (f"{key} is set {n:+} times more than waited for" for key, n in balance.items() if n)


def _operand_faults(call: Compute) -> Iterator[str]:
    api = call.api
    if api.pipe and len(call.operands) != api.tensors:
        yield f"{api.name} takes {api.tensors} tensors, not {len(call.operands)}"
    for position, place in enumerate(places_of(call) if api.pipe == "V" else ()):
        start = bounds_of(place.offset * place.element_bytes)
        if not (start.is_multiple_of(BLOCK_BYTES) or (position == 0 and "0" in api.packed)):
            yield (
                f"{api.name} may use {place.buffer.name} at an address that is not aligned to "
                f"{BLOCK_BYTES} B"
            )


def _limit_faults(call: Compute) -> Iterator[str]:
    api = call.api
    if call.repeats is None:
        return
    repeats = bounds_of(call.repeats)
    if repeats.most > api.max_repeats:
        yield f"{api.name} may have {repeats.most} repeats; the limit is {api.max_repeats}"
    if call.mask is not None and bounds_of(call.mask).most * call.element_bytes > REPEAT_BYTES:
        yield f"{api.name} may have a mask of more than one repeat"
    for each in call.operands:
        if each.repeat_stride > api.max_repeat_stride or each.block_stride > api.max_block_stride:
            yield f"a stride of {each.place.buffer.name} does not fit its field in {api.name}"


def _unbound(body: Body, bound: frozenset[Expr]) -> Iterator[str]:
    for node in body:
        for size in sizes_of(node):
            for symbol in symbols_in(simplified(size)) - bound:
                if not isinstance(symbol, Given):
                    yield f"{symbol.name} is used where it has no value"
        if isinstance(node, CONTAINERS):
            own = {node.piece.start} if isinstance(node, Loop) else set()
            yield from _unbound(node.body, bound | own)
        if (given := given_by(node)) is not None:
            bound |= {given}
