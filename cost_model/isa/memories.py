"""The memories that a copy connects."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from cost_model.chips import Chip
from cost_model.dtypes import block_elements
from cost_model.isa.descriptors.apis import why_not_modelled
from cost_model.isa.instructions import FRACTAL_ROWS

ALIGNMENT_BYTES = {"ub": 32, "l1": 32, "l0a": 512, "l0b": 512, "l0c": 64}
"""What a start address must be a multiple of."""

_POSITIONS = {
    **dict.fromkeys(("global", "hbm"), "gm"),
    **dict.fromkeys(("vecin", "vecout", "veccalc", "ubuf"), "ub"),
    **dict.fromkeys(("a1", "b1", "cbuf"), "l1"),
    "a2": "l0a",
    "b2": "l0b",
    "co1": "l0c",
}


def _parse_memory(spelling: Any) -> str:
    name = str(spelling).strip().lower().rpartition("::")[2]
    if reason := why_not_modelled(name):
        raise ValueError(reason)
    return _POSITIONS.get(name, name)


Memory = Annotated[Literal["gm", "ub", "l1", "l0a", "l0b", "l0c"], BeforeValidator(_parse_memory)]
"""A memory, in any case or under the name of a TPosition."""


def fractal_granule(dtype: str) -> int:
    """The fewest elements that are whole fractals, along the rows or along the columns."""
    return max(FRACTAL_ROWS, block_elements(dtype))


def capacity_bytes(chip: Chip, memory: str) -> int:
    """The physical size of a local memory."""
    size: int = getattr(chip.arch, f"{memory}_bytes")
    return size
