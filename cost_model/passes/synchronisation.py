"""Insert the flags and barriers that order a core's pipes. For one candidate.

A buffer that tiles use in turn passes from pipe to pipe, and the last pipe hands it back to the
first: this is a queue, with the buffer's set as the event ID. Any other buffer belongs to the
vector pipe, which waits before and after each copy or scalar call that uses it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from cost_model.chips import Chip
from cost_model.isa import instruction
from cost_model.numeric import always
from cost_model.passes.placement import buffers_in_place
from cost_model.passes.vector_barriers import with_vector_barriers
from cost_model.program import (
    CONTAINERS,
    SET,
    TURN,
    Block,
    Body,
    Compute,
    CoreGroup,
    Each,
    Let,
    Node,
    Program,
    Size,
    Sync,
    Transfer,
    When,
    nodes_of,
    with_body,
)

_Event = tuple[str, str]
"""The pipe that sets a flag, and the pipe that waits for it."""


def synchronise(chip: Chip, program: Program) -> Program:
    def body(group: CoreGroup) -> Body:
        flags, nodes, nest = Flags(chip, program), group.body, group.nest
        if not chip.has("ordered_vector_calls"):
            has_one_tile = nest is not None and always(nest.busiest.tiles * nest.passes <= 1)
            has_one_tile = has_one_tile and not group.hand_over  # It has loops of its own.
            handed_over = flags.queued - _kept_by_one_pipe(program)
            nodes = with_vector_barriers(chip, nodes, handed_over, has_one_tile=has_one_tile)
        return flags.kernel(nodes)

    return program.with_bodies(body)


def queued_buffers(program: Program) -> set[str]:
    """Return the buffers that each tile loads or stores, if another pipe also uses their data."""
    tiles = [each for each in nodes_of(program.body, Each) if each.over == "tile"]
    moved = {each.buffer for each in nodes_of(tiles, Transfer, inside=False)}
    return moved - _constant_buffers(program) if program.waits_for_loads else set()


def _kept_by_one_pipe(program: Program) -> set[str]:
    """Those whose first and last use in a tile are on the same pipe, so that no flag frees them."""
    kept = set()
    for tile in (each for each in nodes_of(program.body, Each) if each.over == "tile"):
        uses = [(buffer, pipe) for step in tile.body for pipe, buffer in _uses(step)]
        first, last = dict(reversed(uses)), dict(uses)
        kept |= {buffer for buffer, pipe in first.items() if pipe == last[buffer]}
    return kept


def _constant_buffers(program: Program) -> set[str]:
    """Those that are written before the first tile, and that tiles only store."""
    tiles = [each for each in nodes_of(program.body, Each) if each.over == "tile"]
    uses = {use for tile in tiles for step in tile.body for use in _uses(step)}
    stored = {buffer for pipe, buffer in uses if pipe == "MTE3"}
    return stored - {buffer for pipe, buffer in uses if pipe != "MTE3"}


class Flags:
    def __init__(self, chip: Chip, program: Program) -> None:
        self._chip = chip
        self._sets = int(max(buffer.sets for buffer in program.buffers))
        self._owners = buffers_in_place(program)
        self.queued = queued_buffers(program)
        self._stores_constants = bool(_constant_buffers(program))
        self._returns: dict[_Event, None] = {}

    def kernel(self, body: Body) -> Body:
        """Every flag that was set must have been waited for by the end."""
        work = self._outside_tiles(body, is_idle=True)
        if self._stores_constants:
            first = next(index for index, node in enumerate(work) if isinstance(node, Each))
            work = (*work[:first], *self._fence(("V", "MTE3"), self._sets), *work[first:])
        free = Block(self._for_every_set("SetFlag"), "At the start, every buffer is free.")
        return (free, *work, *self._for_every_set("WaitFlag"))

    def _outside_tiles(self, body: Body, *, is_idle: bool = False) -> Body:
        """`is_idle`: no pipe has had a call since the start, or since a SyncAll."""
        done: list[Node] = []
        handing_back: Body = ()
        for pipe, grouped in groupby(body, _borrowing_pipe):
            nodes = tuple(grouped)
            done += () if _waits_for_all(nodes[0]) else handing_back
            handing_back = self._fence((pipe, "V"), self._sets) if pipe else ()
            if pipe:
                done += nodes if is_idle else (*self._fence(("V", pipe), self._sets), *nodes)
                is_idle = False
                continue
            for node in nodes:
                if isinstance(node, Each) and node.over == "tile":
                    node = replace(node, body=self._per_tile(node.body))
                elif isinstance(node, CONTAINERS):
                    inner = self._outside_tiles(node.body, is_idle=is_idle and _runs_once(node))
                    node = with_body(node, inner)
                has_calls = any(each.api.pipe for each in nodes_of([node], Compute))
                has_calls = has_calls or bool(nodes_of([node], Transfer))
                is_idle = _waits_for_all(node) or (is_idle and not has_calls)
                done.append(node)
        return (*done, *handing_back)

    def _per_tile(self, steps: Body) -> Body:
        paths: dict[str, list[tuple[int, str]]] = {}
        for index, step in enumerate(steps):
            for pipe, buffer in _uses(step):
                if buffer in self.queued:
                    paths.setdefault(self._owners.get(buffer, buffer), []).append((index, pipe))
        spans: dict[_Event, list[int]] = {}
        handovers: list[tuple[int, int, _Event]] = []
        for path in paths.values():
            (first, first_pipe), (last, last_pipe) = path[0], path[-1]
            if last_pipe != first_pipe:
                spans.setdefault((last_pipe, first_pipe), []).extend((first, last))
            handovers += [(j, i, (a, b)) for (i, a), (j, b) in pairwise(path) if a != b]
        self._returns |= dict.fromkeys(spans)
        flag = SET if self._sets > 1 else 0
        done: list[Node] = [Let(SET, TURN % self._sets)]
        fenced: dict[_Event, int] = {}
        for index, step in enumerate(steps):
            for target, source, event in handovers:
                if target == index and fenced.get(event, -1) <= source:
                    done += self._fence(event, flag)
                    fenced[event] = index
            done += (self._flag("WaitFlag", e, flag) for e, at in spans.items() if min(at) == index)
            done += (step,) if nodes_of([step], Transfer) else self._outside_tiles((step,))
            done += (self._flag("SetFlag", e, flag) for e, at in spans.items() if max(at) == index)
        return tuple(done)

    def _for_every_set(self, name: str) -> Body:
        sets = range(self._sets)
        return tuple(self._flag(name, event, each) for event in self._returns for each in sets)

    def _fence(self, event: _Event, flag: Size) -> Body:
        """The second pipe waits for all that the first has been given so far."""
        return self._flag("SetFlag", event, flag), self._flag("WaitFlag", event, flag)

    def _flag(self, name: str, event: _Event, flag: Size) -> Sync:
        return Sync(instruction(self._chip, name), event, flag)


def _waits_for_all(node: Node) -> bool:
    return isinstance(node, Sync) and node.api.syncs == "all cores"


def _runs_once(node: Node) -> bool:
    return isinstance(node, Block | When) or (isinstance(node, Each) and node.over == "leader")


def _borrowing_pipe(node: Node) -> str:
    """Return the pipe of a node that the vector pipe must wait for, before and after it.

    It is empty for other nodes.
    """
    if isinstance(node, Transfer):
        return node.pipe
    calls = nodes_of([node], Compute)
    is_scalar = all(call.api.pipe == "S" for call in calls) and not nodes_of([node], Transfer)
    return "S" if calls and is_scalar and not isinstance(node, Each) else ""


def _uses(step: Node) -> Iterator[tuple[str, str]]:
    """Each (pipe, buffer) that a step touches. A scalar call among vector calls counts as one."""
    transfers = nodes_of([step], Transfer, inside=False)
    for call in nodes_of([step], Compute, inside=False):
        if call.api.pipe:
            pipe = call.api.pipe if transfers else "V"
            yield from ((pipe, each.place.buffer.name) for each in call.operands)
    yield from ((each.pipe, each.buffer) for each in transfers)
