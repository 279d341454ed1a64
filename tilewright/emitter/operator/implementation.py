"""What one kind of kernel adds to the files that all operators have."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tilewright.emitter.operator.signature import OperatorSignature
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
    """The statements of the kernel's entry.

    They can use `pipe`, `tilingData`, `workspace` and the tensors.
    """
    task_type: str = ""
    """The task type of this key, if it differs from the operator's."""


class Implementation(NamedTuple):
    signature: OperatorSignature
    fields: tuple[TilingField, ...]
    """The fields of TilingData, except for the attributes."""
    keys: tuple[TilingKey, ...]
    host_code: str
    """It defines `bool ChooseTiling(const Problem&, const Platform&, TilingData&, Launch&)`."""
    kernel_headers: Mapping[str, str]
    """Texts by their names in op_kernel. The kernel's entry includes them all."""
    task_type: str = "KERNEL_TYPE_AIV_ONLY"
    host_includes: tuple[str, ...] = ()
    tiling_includes: tuple[str, ...] = ()
    """The includes of the header that defines TilingData."""
    notes: tuple[str, ...] = ()
    """Sentences for the README's section on tiling."""
