"""Whether the cores that were run can stand for the others.

Each of them stands for the cores up to the next one that was run. That is wrong if the behaviour
repeats with the core's number, as when each third core takes the tail block of a row.
"""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

from tilewright.reader.binding import Binding
from tilewright.reader.evaluator.kinds import Kinds
from tilewright.reader.launch import CoreRun


def outline(run: CoreRun) -> list[object]:
    copies = [*run.copies, *(copy for call in run.matmuls for copy in call.copies)]
    return [(copy.site, copy.footprint, copy.times) for copy in copies]


def misses_a_change(runs: dict[int, CoreRun], kinds: Kinds) -> bool:
    """Whether some core is known to make other copies than the core that stands for it."""
    firsts = {run.kind: run for run in runs.values()}
    pairs = {
        (runs[low].kind, other)
        for low, high in pairwise(sorted(runs))
        for other in kinds.known_in(range(low + 1, high))
    }
    return any(a is not b and outline(firsts[a]) != outline(firsts[b]) for a, b in pairs)


def falls_short(runs: dict[int, CoreRun], count: int, binding: Binding | None) -> bool:
    """Whether all cores together seem to write most of an output, but not all of it."""
    if not binding or not all(run.exact for run in runs.values()):
        return False
    written = Counter[str]()
    for low, high in pairwise([*sorted(runs), count]):
        for copy in runs[low].copies:
            if copy.gm_side == "dst":
                written[copy.gm.buffer.name] += copy.moved_bytes * copy.times * (high - low)
    return any(
        argument.is_output and written[name] < (argument.size_bytes or 0) <= 2 * written[name]
        for name, argument in binding.arguments.items()
    )
