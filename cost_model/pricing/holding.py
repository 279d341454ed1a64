"""Which vector calls run while the buffer of a tile's copy is free.

A kernel frees its inputs after the last step that uses one, and takes its outputs at the first
step that uses one. `passes/synchronisation.py` places the flags there.
"""

from __future__ import annotations

from typing import NamedTuple

from cost_model.program import Body, Compute, Each, Node, Program, Transfer, nodes_of


class Free(NamedTuple):
    """The buffers that are free during a call."""

    inputs: bool = False
    outputs: bool = False
    tile_loop: int | None = None
    """The number of the loop over tiles that the call is in, if it is in one."""


HOLDS_ALL = Free()


def free_buffers(body: Body) -> dict[Node, Free]:
    """Return the free buffers for the calls in the loops over tiles.

    Any other call is assumed to use all buffers.
    """
    found: dict[Node, Free] = {}
    tiles = (each for each in nodes_of(body, Each, inside=False) if each.over == "tile")
    for loop, tile in enumerate(tiles):
        transfers = nodes_of(tile.body, Transfer, inside=False)
        loaded = {each.buffer for each in transfers if each.is_load}
        stored = {each.buffer for each in transfers if not each.is_load}
        if not loaded.isdisjoint(stored):
            continue
        steps = [nodes_of([step], Compute) for step in tile.body]
        used = [{each.place.buffer.name for c in calls for each in c.operands} for calls in steps]
        last_input = max((n for n, names in enumerate(used) if names & loaded), default=-1)
        first_output = min((n for n, names in enumerate(used) if names & stored), default=0)
        for number, calls in enumerate(steps):
            found |= dict.fromkeys(calls, Free(number > last_input, number < first_output, loop))
    return found


def writes_over_an_input(program: Program) -> bool:
    """Whether an output overwrites an input.

    That buffer is then in use from the load until the store. Only given addresses can cause this.
    """
    inputs, outputs = (
        {s.address for s in program.ub_slots if s.buffer.role == role and type(s.address) is int}
        for role in ("input", "output")
    )
    return not inputs.isdisjoint(outputs)
