"""Copy parameters that an entry gives by hand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import Field

from cost_model.chips import Chip
from cost_model.copies import Call, Link, footprint, read_call, validate
from cost_model.dtypes import DType, size_of
from cost_model.errors import InputError
from cost_model.isa import Memory, capacity_bytes
from cost_model.program import Program, Transfer, bounds_of
from cost_model.schema import Count, Model, Offset, omitted
from tilewright.linter.tilings.issue import Issue, Key
from tilewright.linter.tilings.mistakes import find_mistakes
from tilewright.linter.tilings.rewrite import described


class WrittenCopy(Model):
    """One call, with `api` and `params` spelled as the vendor does."""

    api: str
    src: Memory
    dst: Memory
    params: dict[str, Any]
    dtype: DType | None = omitted("The element type. Default: the type of the workload.")
    src_offset_bytes: Offset = Field(
        0, description="The offset from the start of the tensor or buffer."
    )
    dst_offset_bytes: Offset = 0
    src_bytes: Count | None = omitted(
        "The size of the source. Default: the largest tensor or buffer of the tiling in that "
        "memory."
    )
    dst_bytes: Count | None = omitted(
        "The size of the destination. It has the same default as `src_bytes`."
    )
    link: Link | None = omitted("The link between the two cards, for `remote_gm`. Default: hccs.")


def copy_issues(
    chip: Chip, dtype: str, program: Program | None, copies: Sequence[WrittenCopy]
) -> Iterator[Issue]:
    """`program` gives the sizes of buffers and tensors; it is None if the tiling cannot run."""
    for index, copy in enumerate(copies):
        try:
            call = read_call(
                chip, copy.api, copy.dtype or dtype, copy.src, copy.dst, copy.params, copy.link
            )
        except InputError as error:
            raise InputError(f"copies.{index}.{error.field}", error.message) from None
        violations = validate(
            call, src_offset_bytes=copy.src_offset_bytes, dst_offset_bytes=copy.dst_offset_bytes
        )
        for found in violations:
            inside = () if found.field in copy.model_fields_set else ("params",)
            key: Key = ("copies", index, *inside, found.field)
            yield Issue(found.rule, found.severity, key, found.message)
        if not violations:
            yield from _placement(call, copy, program, index)


def _placement(
    call: Call, copy: WrittenCopy, program: Program | None, index: int
) -> Iterator[Issue]:
    """Report the mistake that causes a wrong copy if one is found, and otherwise only the
    overrun.
    """
    overrun = _overrun(call, copy, program)
    # The tiling says nothing of the layout on another card.
    mistakes = (
        find_mistakes(call, program, overruns=bool(overrun)) if program and not call.link else ()
    )
    if mistake := next((s for s in mistakes if not _overrun(s.corrected, copy, program)), None):
        key = ("copies", index, "params", mistake.field)
        yield Issue(
            mistake.rule,
            "error",
            key,
            mistake.message,
            described(call.values, mistake.corrected.values),
        )
    elif overrun:
        yield Issue("copy-out-of-bounds", "error", ("copies", index, "params"), overrun)


def _overrun(call: Call, copy: WrittenCopy, program: Program | None) -> str | None:
    touched = footprint(call)
    for side in ("dst", "src") if touched else ():
        memory, start = getattr(copy, side), getattr(copy, f"{side}_offset_bytes")
        size = getattr(copy, f"{side}_bytes") or _largest_bytes(call.chip, program, memory)
        end = start + getattr(touched, side).end
        if size is not None and end > size:
            place = "tensor" if getattr(call, side) == "gm" else f"{memory.upper()} buffer"
            return f"the copy reaches byte {end} of a {place} of {size} B, {end - size} B too far"
    return None


def _largest_bytes(chip: Chip, program: Program | None, memory: str) -> int | None:
    """No copy of this tiling can go past its largest tensor or buffer in that memory."""
    if memory == "remote_gm":
        return None
    if memory == "gm":
        return max(map(_tensor_bytes, program.transfers)) if program else None
    sizes = [int(b.size_bytes) for b in (program.buffers if program else ()) if b.memory == memory]
    return max(sizes, default=capacity_bytes(chip, memory))


def _tensor_bytes(transfer: Transfer) -> int:
    last = sum((int(dim.size) - 1) * bounds_of(dim.gm_stride).most for dim in transfer.dims)
    return transfer.offset_bytes + (bounds_of(transfer.start).most + last + 1) * size_of(
        transfer.dtype
    )
