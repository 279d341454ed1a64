"""The loads and stores of register code, as the vendor's API reference (asc-devkit) gives them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from cost_model.dtypes import BLOCK_BYTES

REGISTER_BYTES = 256

REGISTER_LOADS = frozenset({"LoadAlign", "LoadUnAlign", "Load", "Gather", "GatherB"})
REGISTER_STORES = frozenset({"StoreAlign", "StoreUnAlign", "Store", "Scatter"})
OLD_REGISTER_NAMES = {
    "DataCopy": ("LoadAlign", "StoreAlign"),
    "DataCopyUnAlign": ("LoadUnAlign", "StoreUnAlign"),
    "DataCopyGather": ("Gather", "Gather"),
    "DataCopyGatherB": ("GatherB", "GatherB"),
    "DataCopyScatter": ("Scatter", "Scatter"),
}
"""What each is called now: as a load, and as a store."""

LANE_BY_LANE = re.compile(
    r"(Add|Sub|Mul|Div|Max|Min)s?|Exp|Ln|Log\d*|Sqrt|Abs|Neg|Relu|LeakyRelu|Cast|Truncate|ExpSub"
    r"|AbsSub|MulsCast|Move|Copy"
)
"""Instructions in which each lane of the result depends on that lane of every source."""
ACCUMULATING = frozenset({"Axpy", "MulAddDst", "MulDstAdd"})
"""Instructions like those above, in which the destination is also a source."""
REDUCING = frozenset({"Reduce", "ReduceSum", "ReduceMax", "ReduceMin"})

_SHARES = {
    **dict.fromkeys(("US", "UNPACK", "PACK"), 1 / 2),
    **dict.fromkeys(("UNPACK4", "PACK4"), 1 / 4),
    **dict.fromkeys(("DS", "DINTLV", "BDINTLV", "INTLV"), 2),
    "BLK": 1 / 8,
}
"""By distribution: the bytes in UB for each byte of a register."""
_MASK_SHARES = {"US": 1 / 16, "PACK": 1 / 16, "DS": 1 / 4}


class Distribution(NamedTuple):
    """How an aligned load or store lays a register out in UB."""

    size_bytes: int
    alignment_bytes: int
    follows_lanes: bool
    """Whether fewer lanes mean fewer bytes, in proportion."""


def distribution(words: Iterable[str], *, of_mask: bool = False) -> Distribution:
    """`words` are the enumerators among its template arguments."""
    parts = next((word for word in words if word.startswith("DIST_")), "DIST_NORM").split("_")
    kind, width = parts[1], parts[-1][1:]
    element_bytes = int(width) // 8 if width.isdigit() else 1
    if of_mask:
        size = int(REGISTER_BYTES * _MASK_SHARES.get(kind, 1 / 8))
    elif kind in ("BRC", "FIRST"):
        size = element_bytes
    elif kind == "E2B":
        size = REGISTER_BYTES // BLOCK_BYTES * element_bytes
    else:
        size = int(REGISTER_BYTES * _SHARES.get(kind, 1))
    follows = not of_mask and kind not in ("BRC", "FIRST", "BLK", "INTLV")
    return Distribution(size, min(size, BLOCK_BYTES), follows)
