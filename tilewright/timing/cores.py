"""The cores of a launch: how many each evaluated core represents, and which is the slowest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.program import Node
from tilewright.reader import Launch, ReadCompute, ReadSync
from tilewright.timing.moves import Move, MoveReader, calls_in
from tilewright.timing.steps import repeats_of


class Core(NamedTuple):
    """A core that was evaluated.

    It represents `weight` cores, from itself up to the next evaluated core.
    """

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
    """The joined phases of the slowest cores.

    A phase is the work between two barriers of all cores, and each phase is taken from the
    core that is slowest in it.
    """


class _Phase(NamedTuple):
    cycles: float
    number: int
    body: Sequence[Node]


def group_of(launch: Launch, count: int, reader: MoveReader) -> Group:
    """The group of the `count` cores that run this launch."""
    evaluated = max(launch.cores or launch.block_dim or 1, launch.runs[-1].core + 1)
    ends = [*(run.core for run in launch.runs[1:]), evaluated]
    cores = []
    for run, end in zip(launch.runs, ends, strict=True):
        own, weight = run.on_zeros or run, (end - run.core) * count / evaluated
        # For a core that was copied from another, `times` already counts all loops of a call.
        is_copy = run not in launch.kinds and not run.matmuls
        calls = [(c, c.times) for c in (*own.copies, *own.fills)] if is_copy else calls_in(own.body)
        moves = [move for call, times in calls if (move := reader.move_of(call, times))]
        cores.append(Core(run.core, weight, own.body, moves))
    phases = [
        [
            _Phase(_rough_cycles(launch.chip, part, reader), run.core, part)
            for part in _between_barriers((run.on_zeros or run).body)
        ]
        for run in launch.kinds
    ]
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


def _rough_cycles(chip: Chip, body: Sequence[Node], reader: MoveReader) -> float:
    """A rough number of cycles, which is used only to compare cores."""
    costs = chip.costs
    call_cycles, bytes_per_cycle = float(costs.vector_call_cycles), float(costs.ub_bytes_per_cycle)
    burst_cycles, cycles = float(costs.ub_burst_cycles), 0.0
    for call, times in calls_in(body):
        if isinstance(call, ReadSync):
            continue
        if move := reader.move_of(call, times):
            shape = move.key.shape
            moving = max(shape.moved_bytes / bytes_per_cycle, shape.bursts * burst_cycles)
            cycles += times * (call_cycles + moving)
        elif isinstance(call, ReadCompute) and call.api.pipe:
            cycles += times * (call_cycles + (repeats_of(call) if call.operands else 0))
    return cycles
