"""What users ask of the planner and the tracer, and what they get back."""

from __future__ import annotations

import math
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, WithJsonSchema

from cost_model.copies.plan import CopyPlan, Loop, PlannedCall
from cost_model.copies.remote import Link, as_own
from cost_model.copies.window import Window
from cost_model.dtypes import DType, size_of
from cost_model.errors import InputError
from cost_model.isa import Memory
from cost_model.schema import AnyCase, Count, Counts, Integers, Model, Offsets, Shape, omitted

_LOAD: dict[str, Any] = {"chip": "ascend910b2", "dtype": "float16", "src": "gm", "dst": "ub"}
_GAPS: dict[str, Any] = {"blockCount": 2, "blockLen": 3, "srcStride": 1, "dstStride": 2}


class PlanRequest(Model):
    """A window of a dense row-major GM tensor: sliced, then permuted, broadcast and padded."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{**_LOAD, "shape": [1024, 1000], "extent": [32, 59]}]}
    )

    chip: str
    dtype: DType
    src: Memory
    dst: Memory
    shape: Shape = Field(description="The shape of the GM tensor.")
    start: Offsets | None = Field(
        None, description="The index of the first element. Default: zeros."
    )
    extent: Counts | None = Field(
        None, description="The number of elements to copy on each axis. Default: all."
    )
    step: Integers | None = Field(
        None, description="The step on each axis, as in a numpy slice. Default: ones."
    )
    perm: Offsets | None = Field(None, description="Local axis i is axis perm[i] of the window.")
    broadcast_to: Shape | None = Field(
        None,
        description="The shape to broadcast to after `perm`, as in numpy. Only a load can "
        "broadcast.",
    )
    pad_before: Offsets | None = Field(
        None, description="The elements of padding before each local axis."
    )
    pad_after: Offsets | None = None
    pad_value: int | float = 0
    pad_mode: Annotated[Literal["constant", "nearest"], AnyCase] = "constant"
    layout: Annotated[Literal["nd", "nz"], AnyCase] = "nd"
    nz_c0_stride: Count | None = Field(
        None, description="The stride between NZ column groups, in blocks."
    )
    local_strides: Counts | None = Field(
        None, description="The strides that the local buffer must have, in elements."
    )
    split: bool = Field(
        False, description="If the window is larger than the buffer, copy it in several chunks."
    )
    link: Link | None = None

    def window(self) -> Window:
        """Raises InputError if the keys disagree."""
        offset, extent, strides = self._sliced()
        order = self.perm or tuple(range(len(extent)))
        if sorted(order) != list(range(len(extent))):
            last = len(extent) - 1
            raise InputError("perm", f"{list(order)} must contain each axis from 0 to {last} once")
        extent, strides = self._broadcast([extent[i] for i in order], [strides[i] for i in order])
        for name in ("pad_before", "pad_after", "local_strides"):
            self._per_axis(name, len(extent), 0)
        if self.nz_c0_stride and self.layout != "nz":
            raise InputError("nz_c0_stride", 'has no effect without layout "nz"')
        window = Window(
            dtype=self.dtype,
            src=as_own(self.src),
            dst=as_own(self.dst),
            offset_bytes=offset * size_of(self.dtype),
            extent=tuple(extent),
            gm_strides=tuple(strides),
            local_strides=self.local_strides,
            layout=self.layout,
            nz_c0_stride=self.nz_c0_stride,
            pad_before=self.pad_before,
            pad_after=self.pad_after,
            pad_value=self.pad_value,
            pad_mode=self.pad_mode,
            tensor_bytes=math.prod(self.shape) * size_of(self.dtype),
        )
        if self.pad_value and not (self.pad_before or self.pad_after):
            raise InputError("pad_value", "has no effect without pad_before or pad_after")
        return window

    def _per_axis(self, name: str, rank: int, default: int) -> tuple[int, ...]:
        values: tuple[int, ...] = getattr(self, name) or (default,) * rank
        if len(values) != rank:
            raise InputError(name, f"{list(values)} has {len(values)} axes, but needs {rank}")
        return values

    def _sliced(self) -> tuple[int, list[int], list[int]]:
        """The first element's index, and the extent and GM stride of each axis."""
        rank, offset, extent, strides = len(self.shape), 0, [], []
        starts, steps = self._per_axis("start", rank, 0), self._per_axis("step", rank, 1)
        wanted = self._per_axis("extent", rank, 0)
        for axis, (size, start, step) in enumerate(zip(self.shape, starts, steps, strict=True)):
            if start >= size:
                raise InputError(
                    "start",
                    f"{start} is past the end of axis {axis}, whose last index is {size - 1}",
                )
            if not step:
                raise InputError("step", f"is 0 on axis {axis}; use broadcast_to to repeat data")
            most = len(range(start, size if step > 0 else -1, step))
            if wanted[axis] > most:
                raise InputError(
                    "extent",
                    f"{wanted[axis]} elements from {start}, at step {step}, go past the end of "
                    f"axis {axis}, which has {size}; the maximum is {most}",
                )
            pitch = math.prod(self.shape[axis + 1 :])
            offset += start * pitch
            extent.append(wanted[axis] or most)
            strides.append(step * pitch)
        return offset, extent, strides

    def _broadcast(self, extent: list[int], strides: list[int]) -> tuple[list[int], list[int]]:
        target = list(self.broadcast_to or extent)
        new_axes = len(target) - len(extent)
        sizes, strides = [1] * new_axes + extent, [0] * new_axes + strides
        if new_axes < 0 or any(n not in (1, m) for n, m in zip(sizes, target, strict=True)):
            problem = f"a window of {extent} does not broadcast to {target}"
            raise InputError(
                "broadcast_to",
                f"{problem}; only axes of size 1, or new leading axes, can be broadcast",
            )
        if sizes != target and as_own(self.src) != "gm":
            raise InputError("broadcast_to", "a store cannot broadcast; store the window once")
        return target, [s if n == m else 0 for s, n, m in zip(strides, sizes, target, strict=True)]


class Chunk(Model):
    """Equal parts of a split window.

    Each iteration of `loops` runs all of `calls`, with the same buffer.
    """

    extent: tuple[int, ...]
    loops: tuple[Loop, ...]
    local_strides: tuple[int, ...]
    local_tail_offset_bytes: int | None = omitted("It has the same meaning as in the plan.")
    calls: tuple[PlannedCall, ...]


class PlanReply(CopyPlan):
    chunks: tuple[Chunk, ...] = omitted(
        "The chunks, if `split` is set. The other fields describe the first chunk.", default=()
    )
    chip: str
    assumptions: tuple[str, ...]


class TraceRequest(Model):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{**_LOAD, "api": "DataCopy(DataCopyParams)", "params": _GAPS}]
        }
    )

    chip: str
    api: str
    dtype: DType
    src: Memory
    dst: Memory
    params: dict[str, Any] = Field(
        description="The fields of all the call's structs, under the vendor's names."
    )
    link: Link | None = None


def _integers(count: int) -> WithJsonSchema:
    """Without `prefixItems`, which some OpenAPI tools cannot read inside another array."""
    items = {"type": "integer"}
    return WithJsonSchema({"type": "array", "items": items, "minItems": count, "maxItems": count})


class TraceReply(Model):
    """The bytes that a call moves.

    Offsets are relative to the two tensors. Bytes of the destination that are not listed do not
    change.
    """

    moves: list[Annotated[tuple[int, int, int], _integers(3)]] | None = Field(
        description="Each move has a source, a destination and a length. It is null for an API "
        "that is checked but not traced."
    )
    fills: list[Annotated[tuple[int, int], _integers(2)]] | None = Field(
        description="Each fill has a destination and a length."
    )
    fill_value: int | float | Literal["dummy"] | None = omitted(
        'The value that the fills write. "dummy" means that the value is not defined.'
    )
    warnings: tuple[str, ...] = Field(description="Each warning starts with the name of its rule.")
    needs: dict[str, int] | None = omitted(
        "For asc-stl, the sizes that the spans need, in elements."
    )
    evidence: str
    source: str = Field(description="The call as source text, with the unit of each field.")
    chip: str
    assumptions: tuple[str, ...]
