"""Fills of GM whose length depends on data, such as the zeros after the last row of a result.

Such a fill uses no buffer of the kernel. It covers the part that the result does not use.
So it is evaluated for the input that makes this part largest, whose integers are all 0.
"""

from __future__ import annotations

from tilewright.reader.doubt import Doubt, Reach
from tilewright.reader.gaps import DATA, NO_CAUSES, ZEROS
from tilewright.reader.launch import CoreRun
from tilewright.reader.nodes import ReadCompute


def sized_by_data(run: CoreRun) -> list[ReadCompute]:
    return [call for call in run.fills if call.unknowns == {DATA}]


def take_sizes_from(run: CoreRun, on_zeros: CoreRun) -> None:
    """Give each fill the address and length that it has for an input of zeros.

    A fill that is empty for that input stays unknown.
    """
    fills = sized_by_data(run)
    for fill in fills:
        twins = _same_call(fill, on_zeros.computes)
        if len(twins) != 1 or len(_same_call(fill, fills)) != 1:
            continue
        twin = twins[0]
        if (twin.count or 0) > 0 and twin.operands[0].place.address is not None:
            fill.operands, fill.count, fill.unknowns = twin.operands, twin.count, NO_CAUSES
            fill.doubt = fill.doubt.plus(Doubt(Reach.DATA, frozenset({ZEROS})))
            run.on_zeros = on_zeros


def _same_call(fill: ReadCompute, calls: list[ReadCompute]) -> list[ReadCompute]:
    return [c for c in calls if (c.position, c.doubt.calls) == (fill.position, fill.doubt.calls)]
