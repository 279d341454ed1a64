"""A row's operands, from its cells of shapes, types and formats."""

from __future__ import annotations

import itertools
import re
from typing import NamedTuple

from cost_model.dtypes import parse_dtype


class UnmappedError(ValueError):
    """The model has no workload for a kernel. The message says why."""


class ProfiledTensor(NamedTuple):
    shape: tuple[int, ...]
    """As stored. Empty for a scalar, or an optional operand that was not given."""
    spelled_dtype: str
    format: str

    @property
    def dtype(self) -> str:
        try:
            return parse_dtype(self.spelled_dtype)
        except ValueError as error:
            raise UnmappedError(str(error)) from None

    @property
    def is_nz(self) -> bool:
        return "NZ" in self.format and len(self.shape) >= 4

    @property
    def matrix_shape(self) -> tuple[int, ...]:
        """FRACTAL_NZ is stored as [..., column groups, row groups, 16, C0]."""
        if not self.is_nz:
            return self.shape
        *batch, column_groups, row_groups, rows, columns = self.shape
        return *batch, row_groups * rows, column_groups * columns


def read_tensors(shapes: str, dtypes: str, formats: str) -> list[ProfiledTensor]:
    cells = [re.sub(r"[\"'“”]", "", cell).split(";") for cell in (shapes, dtypes, formats)]
    return [
        ProfiledTensor(_shape(shape), dtype.strip(), layout.strip().upper())
        for shape, dtype, layout in itertools.zip_longest(*cells, fillvalue="")
    ]


def _shape(text: str) -> tuple[int, ...]:
    sizes = re.findall(r"[^\s,x×()\[\]]+", text)
    if not all(re.fullmatch(r"-?\d{1,18}", size) for size in sizes):
        raise UnmappedError(f"{text[:40]!r} is not a shape")
    shape = tuple(map(int, sizes))
    if any(size < 0 for size in shape):
        raise UnmappedError("its shape is dynamic")
    if 0 in shape:
        raise UnmappedError("it has an empty tensor")
    return shape
