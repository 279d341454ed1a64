"""What one kind of kernel adds to the files that all operators have."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tilewright.emitter.operator.signature import Signature
from tilewright.emitter.source import Lines

EMPTY_KEY = 0
"""The tiling key of a call whose outputs are empty. The kernel then does nothing."""


class TilingField(NamedTuple):
    c_type: str
    name: str
    meaning: str


class TilingKey(NamedTuple):
    number: int
    meaning: str
    statements: Lines
    """For the kernel's entry. It has `pipe`, `tilingData`, `workspace` and the tensors."""
    task_type: str = ""
    """If it differs from the operator's."""


class Implementation(NamedTuple):
    signature: Signature
    fields: tuple[TilingField, ...]
    """Of TilingData, but for the attributes."""
    keys: tuple[TilingKey, ...]
    host_code: str
    """It defines `bool ChooseTiling(const Problem&, const Platform&, TilingData&, Launch&)`."""
    kernel_headers: Mapping[str, str]
    """Texts by their names in op_kernel. The kernel's entry includes them all."""
    task_type: str = "KERNEL_TYPE_AIV_ONLY"
    host_includes: tuple[str, ...] = ()
    tiling_includes: tuple[str, ...] = ()
    """For the header of TilingData."""
    notes: tuple[str, ...] = ()
    """Sentences for the README's section on tiling."""
