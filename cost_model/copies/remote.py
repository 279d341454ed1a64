"""Copies to or from the GM of another card, as in the dispatch of tokens to experts.

The calls, their limits and their bytes are those of the card's own GM. The vendor allows them on
A2 and A3, and only between cards that HCCS connects. No published run gives a time for one.
"""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.schema import AnyCase

REMOTE_GM = "remote_gm"
Link = Annotated[
    Literal["hccs", "pcie", "roce"],
    AnyCase,
    Field(description="The link between the two cards, for `remote_gm`. Default: hccs."),
]
_ASSUMPTION = (
    "HCCS must connect the two cards; `npu-smi info -t topo` shows whether it does. "
    "There is no predicted time, because no published run measures a copy between cards."
)


def as_own(memory: str) -> str:
    """The memory of this card that has the same calls."""
    return "gm" if memory == REMOTE_GM else memory


def link_of(src: str, dst: str, link: str | None) -> str | None:
    """The link that a copy goes over, or None for a copy within one card."""
    if REMOTE_GM in (src, dst):
        return link or "hccs"
    if link:
        raise InputError("link", f"has no effect unless src or dst is {REMOTE_GM}")
    return None


def link_fault(chip: Chip, link: str | None) -> str | None:
    """Why the chip cannot copy over this link, if it cannot."""
    if link and "remote_gm" not in chip.arch.copies.traits:
        return f"{chip.title} has no documented copy to another card's GM; A2 and A3 have one"
    if link not in (None, "hccs"):
        return f"DataCopy reaches another card only over HCCS, not {link}; use the HCCL library"
    return None


def link_assumptions(link: str | None) -> tuple[str, ...]:
    return (_ASSUMPTION,) if link else ()
