"""What the planner is asked to move."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from cost_model.copies.byte_maps import PaddedAxis
from cost_model.dtypes import size_of


@dataclass(frozen=True)
class Window:
    """Elements of a GM tensor, on their way to or from a local buffer.

    Every tuple has one entry per axis, in the order of the local buffer, and counts elements.
    """

    dtype: str
    src: str
    dst: str
    offset_bytes: int
    """The offset of the first element in GM."""
    extent: tuple[int, ...]
    gm_strides: tuple[int, ...]
    """Any values are allowed. A stride of 0 broadcasts."""
    local_strides: tuple[int, ...] | None = None
    """The required local layout, including padding. With None, the planner chooses it."""
    layout: Literal["nd", "nz"] = "nd"
    nz_c0_stride: int | None = None
    """The stride between NZ column groups, in blocks.

    None means the number of rows, rounded up to 16.
    """
    pad_before: tuple[int, ...] | None = None
    pad_after: tuple[int, ...] | None = None
    pad_value: int | float = 0
    pad_mode: Literal["constant", "nearest"] = "constant"
    tensor_bytes: int | None = None
    """Lets the plan say how far a rounded-up load reads past the tensor."""

    @property
    def is_load(self) -> bool:
        return self.src == "gm"

    @property
    def local(self) -> str:
        return self.dst if self.is_load else self.src

    @property
    def element_bytes(self) -> int:
        return size_of(self.dtype)

    @property
    def is_padded(self) -> bool:
        return any(self.pad_before or ()) or any(self.pad_after or ())

    @property
    def can_split(self) -> bool:
        return self.layout == "nd" and not (self.is_padded or self.local_strides)

    @property
    def padded_extent(self) -> tuple[int, ...]:
        return tuple(axis.padded_size for axis in self.axes(self.extent))

    def axes(self, local_strides: tuple[int, ...]) -> list[PaddedAxis]:
        none = (0,) * len(self.extent)
        padding = (self.pad_before or none, self.pad_after or none)
        columns = zip(self.extent, self.gm_strides, local_strides, *padding, strict=True)
        return [PaddedAxis(*column) for column in columns]


def merged(axes: list[PaddedAxis]) -> list[PaddedAxis]:
    """Without axes of one element, and with neighbours joined where both sides are contiguous."""
    result: list[PaddedAxis] = []
    for axis in axes:
        if axis.padded_size == 1:
            continue
        outer = result[-1] if result else None
        spans = (axis.size * axis.gm_stride, axis.size * axis.local_stride)
        if outer and outer[1:] == (*spans, 0, 0) and axis.padded_size == axis.size:
            result[-1] = axis._replace(size=outer.size * axis.size)
        else:
            result.append(axis)
    return result
