"""Matmul calls that vector cores make, and that the cube core of their block carries out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cost_model.chips import Chip
from cost_model.isa import instruction
from cost_model.program import Loop, Node, nodes_of
from tilewright.reader import CoreRun, Launch, ReadMatmul, ReadSync
from tilewright.timing.moves import trips_of

_REQUEST, _DONE = -1, -2
"""The IDs of two flags that no kernel uses."""


def with_serving_cubes(launches: Sequence[Launch]) -> Sequence[Launch]:
    """Move the work of such calls to a launch of cube cores, with flags for each request
    and result.
    """
    vector = launches[-1] if launches[-1].kind == "vector" else launches[0]
    if not any(call.is_served for run in vector.runs for call in run.matmuls):
        return launches
    chip, blocks = vector.chip, vector.block_dim or 1
    per_block = max((vector.cores or 2 * blocks) // blocks, 1)
    cubes = []
    for block in dict.fromkeys(run.core // per_block for run in vector.runs):
        cores = range(block * per_block, (block + 1) * per_block)
        bodies = [_calls(_run_representing(vector, core).body) for core in cores]
        first, *others = sorted(bodies, key=lambda body: -_count(body))
        cubes.append(CoreRun(block, list(_serving(chip, first, others[0] if others else []))))
    waiting = [CoreRun(run.core, list(_waiting(chip, run.body))) for run in vector.runs]
    return [
        replace(vector, kind="cube", runs=cubes, cores=blocks, worked_out={}),
        replace(vector, runs=waiting, cores=blocks * per_block, worked_out={}),
    ]


def _run_representing(launch: Launch, core: int) -> CoreRun:
    return next(run for run in reversed(launch.runs) if run.core <= core)


def _calls(body: Sequence[Node]) -> list[Node]:
    """Only the Matmul calls, in their loops."""
    kept = (replace(n, body=tuple(_calls(n.body))) if isinstance(n, Loop) else n for n in body)
    return [n for n in kept if isinstance(n, ReadMatmul) or (isinstance(n, Loop) and n.body)]


def _count(body: Sequence[Node]) -> int:
    return sum(call.times for call in nodes_of(body, ReadMatmul, inside=False))


def _flag(chip: Chip, call: ReadMatmul, use: str, flag: int, *pipes: str) -> ReadSync:
    api = instruction(chip, f"CrossCore{use}Flag")
    return ReadSync(api, pipes, flag, position=call.position, doubt=call.doubt)


def _is_request(call: ReadMatmul) -> bool:
    """Whether a call sends a request to the cube core.

    After an asynchronous Iterate, the cube core continues without a request for each block.
    """
    return bool(call.inside) and not (call.is_asynchronous and call.api.name == "GetTensorC")


def _is_awaited(call: ReadMatmul) -> bool:
    if call.api.name == "IterateAll":
        return not call.is_asynchronous and bool(call.inside)
    return call.api.name != "Iterate"


def _waiting(chip: Chip, body: Sequence[Node]) -> Iterator[Node]:
    for node in body:
        if isinstance(node, Loop):
            yield replace(node, body=tuple(_waiting(chip, node.body)))
        elif isinstance(node, ReadMatmul):
            if _is_request(node):
                yield _flag(chip, node, "Set", _REQUEST, "MTE3")
            if _is_awaited(node):
                yield _flag(chip, node, "Wait", _DONE, "S")
        else:
            yield node


def _serving(chip: Chip, first: Sequence[Node], second: Sequence[Node]) -> Iterator[Node]:
    """The body of a cube core, which serves two vector cores in turn.

    Only the busier vector core is replayed, so only its calls get flags.
    """
    left = list(second)
    for node in first:
        if isinstance(node, Loop):
            other = left[0] if left else None
            partner: Sequence[Node] = ()
            if isinstance(other, Loop) and trips_of(other) == trips_of(node):
                partner, left = other.body, left[1:]
            yield replace(node, body=tuple(_serving(chip, node.body, partner)))
        elif isinstance(node, ReadMatmul):
            if _is_request(node):
                yield _flag(chip, node, "Wait", _REQUEST)
            yield node
            if _is_awaited(node):
                yield _flag(chip, node, "Set", _DONE, "FIX")
            while left and isinstance(left[0], ReadMatmul) and node.api.name != "Iterate":
                yield (served := left.pop(0))
                if isinstance(served, ReadMatmul) and served.api.name != "Iterate":
                    break
    yield from left
