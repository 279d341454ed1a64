"""`tilewright.plan_copy`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Required, TypedDict, Unpack

from cost_model.answers import short_errors
from cost_model.copies import PlanReply, PlanRequest
from cost_model.copies import plan_copy as answer_plan
from cost_model.isa import memory_named
from tilewright.inputs import ChipLike, read_chip

__all__ = ["PlanReply", "default_route", "plan_copy"]

_Axes = Sequence[int] | int | str | None


class CopyKeys(TypedDict, total=False):
    """The fields of `PlanRequest`, which describes them."""

    dtype: Required[str]
    shape: Required[Sequence[int] | int | str]
    src: str | None
    dst: str | None
    start: _Axes
    extent: _Axes
    step: _Axes
    perm: _Axes
    broadcast_to: _Axes
    pad_before: _Axes
    pad_after: _Axes
    pad_value: float
    pad_mode: str
    layout: str
    nz_c0_stride: int | None
    local_strides: _Axes
    split: bool
    link: str | None


@short_errors(keys=PlanRequest.model_fields)
def plan_copy(chip: ChipLike, **keys: Unpack[CopyKeys]) -> PlanReply:
    """Plan the calls that move a window of a GM tensor to or from UB or L1 (default: GM to UB).

    plan_copy("910b2", dtype="float16", shape=[1024, 1000], extent=[32, 59])
    """
    card = read_chip(chip)
    route = default_route(keys.get("src"), keys.get("dst"))
    return answer_plan(PlanRequest.model_validate({**keys, **route, "chip": card.name}), (card,))


def default_route(src: str | None, dst: str | None) -> dict[str, str]:
    """Fill in a missing side: it is UB if the other side is GM, and otherwise GM."""

    def opposite(memory: str | None) -> str:
        return "ub" if memory_named(memory) in ("gm", "remote_gm") else "gm"

    src = src or opposite(dst)
    return {"src": src, "dst": dst or opposite(src)}
