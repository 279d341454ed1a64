"""The limits that apply to every operator. An operator's own limits are in its lowering."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from itertools import combinations

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, size_of
from cost_model.errors import TilingError
from cost_model.isa import Instruction, capacity_bytes
from cost_model.numeric import Int, Truth, maximum, minimum, pick, plus, product
from cost_model.program import (
    WORKSPACE,
    Buffer,
    Check,
    Dim,
    LoopNest,
    Program,
    Purpose,
    Slot,
    Transfer,
    bounds_of,
    full,
)

_CUBE_FIELDS = dict.fromkeys(("l0a", "l0b", "l0c", "bias_table"), "base") | {"l1": "l1_depth"}


def usable_bytes(chip: Chip, memory: str) -> int:
    """What a kernel may use of a local memory by default. UB and L1 have a reserved part."""
    usable = {"ub": chip.arch.ub_usable_bytes, "l1": chip.arch.l1_usable_bytes}
    return usable.get(memory) or capacity_bytes(chip, memory)


def scratch_start_bytes(chip: Chip, api: Instruction) -> int | None:
    """Return the start of the UB that a vector call may use for temporary data, if it uses any."""
    uses_it = api.reserved_ub or chip.has("vector_stack")
    return chip.arch.ub_scratch_start_bytes if uses_it else None


def cores_of(chip: Chip, *, on_cube: bool) -> int:
    return chip.cube_cores if on_cube else chip.vector_cores


def legal(program: Program, purpose: Purpose = Purpose.ESTIMATE) -> Truth:
    """Which candidates break no limit."""
    ok: Truth = True
    for check in program.checks:
        if check.ok is not True and purpose in check.binds:
            ok = check.ok if ok is True else ok & check.ok
    return ok


def require_legal(program: Program, purpose: Purpose = Purpose.ESTIMATE) -> None:
    """Raises the worst `TilingError` of a single candidate."""
    if faults := broken(program, purpose):
        raise faults[0]


def broken(program: Program, purpose: Purpose = Purpose.ESTIMATE) -> list[TilingError]:
    """Return the limits that a single candidate breaks, the worst first."""
    checks = [check for check in program.checks if purpose in check.binds and not check.ok]
    return [
        TilingError(check.path, check.message(), check.rule)
        for check in sorted(checks, key=lambda check: check.binds != Purpose.ANY)
    ]


def general_checks(chip: Chip, program: Program, *, has_given_addresses: bool) -> Iterator[Check]:
    yield from (_core_check(chip, group.kind, group.cores) for group in program.groups)
    yield bypass_check(chip, l2_bypass=program.l2_bypass)
    for memory in dict.fromkeys(buffer.memory for buffer in program.buffers):
        yield from _capacity_checks(chip, program, memory, has_given_addresses)
    if has_given_addresses:
        yield from map(_alignment_check, program.ub_slots)
        yield from (_overlap_check(*pair) for pair in combinations(program.ub_slots, 2))
    if program.on_cube:
        return
    yield from (_queue_check(chip, program, role) for role in ("input", "output"))
    if not chip.has("data_copy_pad"):
        for store in (each for each in program.transfers if not each.is_load):
            if store.operand != WORKSPACE:  # Partial results are whole blocks.
                yield from _whole_block_checks(chip, program, store)


def bypass_check(chip: Chip, *, l2_bypass: bool) -> Check:
    return Check(
        chip.has("l2_hint") or not l2_bypass,
        "api-unsupported",
        "l2_bypass",
        lambda: f"{chip.title} has no SetL2CacheHint; set l2_bypass to false",
    )


def _core_check(chip: Chip, kind: str, cores: Int) -> Check:
    most = cores_of(chip, on_cube=kind == "cube")
    return Check(
        cores <= most,
        "too-many-cores",
        "cores",
        lambda: (
            f"{cores} cores are launched, but {chip.title} has {most} {kind} cores; use at most "
            f"{most}"
        ),
    )


def _capacity_checks(chip: Chip, program: Program, memory: str, is_given: bool) -> Iterator[Check]:
    """Addresses that `place` chose leave gaps only where those fit."""
    buffers = [buffer for buffer in program.buffers if buffer.memory == memory]
    total = reduce(plus, [product((each.size_bytes, each.sets)) for each in buffers])
    ends = [slot.end for slot in program.ub_slots] if is_given and memory == "ub" else []
    end = maximum(total, *ends)

    def check(limit: int, rule: str, words: str, binds: Purpose) -> Check:
        def message() -> str:
            items = " + ".join(map(_item, buffers))
            reach = f"the buffers take {items} = {total} B"
            if total <= limit:
                reach = f"the buffers end at byte {end}"
            return f"{reach}, {end - limit} B more than the {limit} B of {words}"

        is_plain = not program.on_cube or len(program.buffers) == 1
        field = "tile" if is_plain else _CUBE_FIELDS.get(memory, "base")
        return Check(end <= limit, rule, dict(program.sized_by).get(memory, field), message, binds)

    name = f"{memory.upper().replace('_', ' ')} on {chip.title}"
    yield check(capacity_bytes(chip, memory), "buffer-overflow", name, Purpose.ANY)
    if (usable := usable_bytes(chip, memory)) < capacity_bytes(chip, memory):
        yield check(
            usable, "reserved-memory", f"{name} that are usable by default", Purpose.RECOMMEND
        )


def _item(buffer: Buffer) -> str:
    sets = f"{buffer.sets} x " if buffer.sets > 1 else ""
    return f"{sets}{buffer.size_bytes} ({buffer.name})"


def _alignment_check(slot: Slot) -> Check:
    below = slot.address // BLOCK_BYTES * BLOCK_BYTES
    return Check(
        slot.address == below,
        "local-address-unaligned",
        "ub_offsets",
        lambda: (
            f"{slot.buffer.name} starts at byte {slot.address}, which is not a multiple of "
            f"{BLOCK_BYTES}; use {below} or {below + BLOCK_BYTES}"
        ),
    )


def _overlap_check(first: Slot, second: Slot) -> Check:
    def span(slot: Slot) -> str:
        return f"{slot.buffer.name} (bytes {slot.address} to {slot.end})"

    # A vector instruction may write exactly over its source; only recommendations never do.
    in_place = (
        (first.buffer.role, second.buffer.role) == ("input", "output")
        and first.set == second.set
        and first.buffer.form == second.buffer.form == "tile"
        and size_of(first.buffer.dtype) == size_of(second.buffer.dtype)
    )
    return Check(
        first.is_apart_from(second) | (in_place & (first.address == second.address)),
        "buffer-overflow",
        "ub_offsets",
        lambda: f"{span(first)} overlaps {span(second)}",
    )


def _queue_check(chip: Chip, program: Program, role: str) -> Check:
    queued = sum(
        buffer.sets for buffer in program.buffers if buffer.role == role and buffer.sets > 1
    )
    most = chip.arch.event_ids
    return Check(
        queued <= most,
        "buffer-overflow",
        "buffers",
        lambda: f"{queued} {role} buffers are queued, but {chip.title} has {most} event IDs",
        Purpose.RECOMMEND,
    )


def _whole_block_checks(chip: Chip, program: Program, store: Transfer) -> Iterator[Check]:
    """Without DataCopyPad, a store moves whole blocks, and an unaligned tail is rolled back."""
    size = size_of(store.dtype)
    dims = [dim for dim in store.dims if dim.gm_stride]
    row = dims[-1] if dims and dims[-1].gm_stride == 1 else None
    length = _shortest_piece(program.nest, row) if row else 1
    shortest = pick(row.local_stride == 1 if row else True, length, 1) * size
    yield Check(
        shortest >= BLOCK_BYTES,
        "api-unsupported",
        "tile",
        lambda: (
            f"{store.operand} has a row of {shortest} B, but {chip.title} has no DataCopyPad and "
            f"cannot store less than {BLOCK_BYTES} B; pad the tensor to whole blocks"
        ),
    )
    starts: Int = store.offset_bytes | bounds_of(store.start).multiple * size
    for dim in dims:
        step = dim.tile * (dim.tile_count > 1) if dim is row else 1
        starts = starts | full(dim.gm_stride) * size * step
    yield Check(
        (starts % BLOCK_BYTES == 0) | (program.nest.cores == 1),
        "core-overlap",
        "cores",
        lambda: (
            f"two cores would write the same {BLOCK_BYTES} B block of {store.operand}; use 1 core"
        ),
        Purpose.RECOMMEND,
    )


def _shortest_piece(nest: LoopNest, dim: Dim) -> Int:
    if nest.segments and dim.axis == nest.segment_axis:
        tails: list[Int] = [(length - 1) % dim.tile + 1 for length in set(nest.segments)]
        return minimum(*tails)
    return dim.size - (dim.tile_count - 1) * dim.tile
