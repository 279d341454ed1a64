"""The memories that a copy connects."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from cost_model.chips import Chip
from cost_model.dtypes import block_elements
from cost_model.isa.descriptors.apis import why_not_modelled
from cost_model.isa.instructions import FRACTAL_ROWS

ALIGNMENT_BYTES = {"ub": 32, "l1": 32, "l0a": 512, "l0b": 512, "l0c": 64}
"""What a start address must be a multiple of."""

POSITIONS = {
    **dict.fromkeys(("VECIN", "VECOUT", "VECCALC", "LCM", "UB"), "ub"),
    **dict.fromkeys(("A1", "B1", "TSCM", "L1"), "l1"),
    **{"A2": "l0a", "B2": "l0b", "CO1": "l0c", "L0A": "l0a", "L0B": "l0b", "L0C": "l0c"},
}
"""The local memory for each TPosition or Hardware name."""
_OTHER_NAMES = {"global": "gm", "hbm": "gm", "ubuf": "ub", "cbuf": "l1"}


def memory_named(spelling: Any) -> str:
    """Our name for a memory. A name that is none of them is only put in lower case."""
    name = str(spelling).strip().lower().rpartition("::")[2]
    if re.fullmatch(r"(remote|peer)[ _-]?(gm)?", name):
        return "remote_gm"
    return POSITIONS.get(name.upper()) or _OTHER_NAMES.get(name, name)


def _parse_memory(spelling: Any) -> str:
    name = memory_named(spelling)
    if reason := why_not_modelled(name):
        raise ValueError(reason)
    return name


Memory = Annotated[
    Literal["gm", "ub", "l1", "l0a", "l0b", "l0c", "remote_gm"], BeforeValidator(_parse_memory)
]
"""A memory, in any case or under the name of a TPosition. `remote_gm` is another card's GM."""


def fractal_granule(dtype: str) -> int:
    """The fewest elements that are whole fractals, along the rows or along the columns."""
    return max(FRACTAL_ROWS, block_elements(dtype))


def capacity_bytes(chip: Chip, memory: str) -> int:
    """The physical size of a local memory."""
    size: int = getattr(chip.arch, f"{memory}_bytes")
    return size
