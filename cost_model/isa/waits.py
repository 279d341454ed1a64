"""The waits inside the queues and library calls, as the headers of asc-devkit have them."""

from __future__ import annotations

import re
from functools import cache

from cost_model.chips import Chip
from cost_model.isa.instructions import Instruction
from cost_model.isa.memories import POSITIONS

_ENDS = {
    "VECIN": ("GM", "VECIN"),
    "VECOUT": ("VECOUT", "GM"),
    "VECCALC": ("VECCALC", "VECCALC"),
    **{position: ("GM", position) for position in ("A1", "B1", "C1")},
    **{f"{side}2": (f"{side}1", f"{side}2") for side in "ABC"},
    "CO1": ("CO1", "CO2"),
    "CO2": ("CO2", "GM"),
}
"""Where the data of a `TQue` comes from, and where it goes."""
_WITH_FIXPIPE = {"C1": "l1", "C2": "bias", "CO2": "gm"}
_WITHOUT_FIXPIPE = {"CO2": "ub"}
_PIPES = {
    ("gm", "ub"): ("MTE2", "V"),
    ("ub", "gm"): ("V", "MTE3"),
    ("ub", "ub"): ("MTE2", "MTE3"),
    ("gm", "l1"): ("MTE2", "MTE1"),
    ("ub", "l1"): ("MTE3", "MTE1"),
    ("l1", "ub"): ("MTE1", "V"),
    **{("gm", memory): ("MTE2", "M") for memory in ("l0a", "l0b")},
    **{("l1", memory): ("MTE1", "M") for memory in ("l0a", "l0b", "bias")},
    ("l0c", "gm"): ("M", "FIX"),
    ("l0c", "ub"): ("M", "V"),
}
"""As in the vendor's `GetQueEvt`, only the two memories matter."""

_USE_THE_SCALAR_UNIT = re.compile(
    r"(?i)\w*(SoftMax|Norm)\w*|Pad|UnPad|BroadCast|Power|TopK|Arange|ArithProgression"
)
_REDUCTIONS = ("ReduceSum", "ReduceMax", "ReduceMin")


def waits_for_vector(chip: Chip, api: Instruction) -> bool:
    """Whether the scalar unit may wait for the vector unit inside this call, on some path."""
    return ends_on_scalar(chip, api) or bool(_USE_THE_SCALAR_UNIT.fullmatch(api.name))


def ends_on_scalar(chip: Chip, api: Instruction) -> bool:
    """Whether its vector work may have finished when it returns. No document promises that."""
    return api.name in _REDUCTIONS and not chip.has("ordered_vector_calls")


@cache
def _memories(*, has_fixpipe: bool) -> dict[str, str]:
    return {"GM": "gm"} | POSITIONS | (_WITH_FIXPIPE if has_fixpipe else _WITHOUT_FIXPIPE)


def queue_pipes(chip: Chip, first: str, second: str | None = None) -> tuple[str, ...]:
    """The pipe that fills a queue's buffers and the one that reads them. Empty if unknown.

    A `TQue` has one position, and a `TQueBind` has two.
    """
    memories = _memories(has_fixpipe=chip.has("fixpipe"))
    source, target = (first, second) if second else _ENDS.get(first, ("", ""))
    return _PIPES.get((memories.get(source, ""), memories.get(target, "")), ())
