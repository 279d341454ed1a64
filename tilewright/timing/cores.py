"""The cores of a launch: what each stands for, and which is the slowest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.program import Node
from tilewright.reader import Launch, ReadCompute, ReadSync
from tilewright.timing.moves import Move, MoveReader, calls_in
from tilewright.timing.steps import repeats_of


class Core(NamedTuple):
    """One that was evaluated. It stands for `weight` cores, from itself up to the next such one."""

    number: int
    weight: float
    body: Sequence[Node]
    moves: list[Move]


class Group(NamedTuple):
    """The cores of one kind."""

    launch: Launch
    size: int
    """How many cores are launched."""
    cores: list[Core]
    slowest: int
    body: list[Node]
    """Between each two barriers of all cores, what the slowest core does there."""


class _Phase(NamedTuple):
    cycles: float
    number: int
    body: Sequence[Node]


def group_of(launch: Launch, count: int, reader: MoveReader) -> Group:
    """`count` cores run this launch."""
    evaluated = max(launch.cores or launch.block_dim or 1, launch.runs[-1].core + 1)
    ends = [*(run.core for run in launch.runs[1:]), evaluated]
    cores, phases = [], []
    for run, end in zip(launch.runs, ends, strict=True):
        body, moves, own = (run.on_zeros or run).body, [], []
        for part in _between_barriers(body):
            found, cycles = _weighed(launch.chip, part, reader)
            moves += found
            own.append(_Phase(cycles, run.core, part))
        cores.append(Core(run.core, (end - run.core) * count / evaluated, body, moves))
        phases.append(own)
    slowest = max(phases, key=lambda own: sum(phase.cycles for phase in own))
    alike = [own for own in phases if len(own) == len(slowest)]
    longest = [max(each, key=lambda phase: phase.cycles) for each in zip(*alike, strict=True)]
    body = [node for phase in longest for node in phase.body]
    return Group(launch, count, cores, slowest[0].number, body)


def _between_barriers(body: Sequence[Node]) -> list[Sequence[Node]]:
    ends = [
        index + 1
        for index, node in enumerate(body)
        if isinstance(node, ReadSync) and node.api.syncs == "all cores"
    ]
    return [body[start:end] for start, end in zip([0, *ends], [*ends, len(body)], strict=True)]


def _weighed(chip: Chip, body: Sequence[Node], reader: MoveReader) -> tuple[list[Move], float]:
    """Its moves, and rough cycles that only serve to compare cores."""
    costs, moves = chip.costs, []
    call_cycles, bytes_per_cycle = float(costs.vector_call_cycles), float(costs.ub_bytes_per_cycle)
    burst_cycles, cycles = float(costs.ub_burst_cycles), 0.0
    for call, times in calls_in(body):
        if isinstance(call, ReadSync):
            continue
        if move := reader.move_of(call, times):
            shape = move.key.shape
            moving = max(shape.moved_bytes / bytes_per_cycle, shape.bursts * burst_cycles)
            cycles += times * (call_cycles + moving)
            moves.append(move)
        elif isinstance(call, ReadCompute) and call.api.pipe:
            cycles += times * (call_cycles + (repeats_of(call) if call.operands else 0))
    return moves, cycles
