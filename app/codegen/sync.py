"""The flags that order a core's pipes.

A buffer that tiles use in turn passes from pipe to pipe, and the last pipe hands it back to the
first: this is a queue, with the event ID as the buffer's set. Any other buffer belongs to the
vector pipe, which lends it to a copy and waits to get it back.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from app.codegen.buffers import addresses
from app.codegen.source import Lines
from cost_model.errors import InputError
from cost_model.plan import KernelPlan

EVENT_IDS = 6
"""The other two belong to the vendor's library."""


class Step(NamedTuple):
    """Code, and each (pipe, buffer) that it touches."""

    lines: Lines
    uses: tuple[tuple[str, str], ...]


class Flags:
    def __init__(self, plan: KernelPlan) -> None:
        self.sets: int = max(buffer.sets for buffer in plan.buffers)
        self._waits = plan.waits_for_loads
        if self._waits and self.sets >= EVENT_IDS:
            raise InputError(
                "tiling.buffers",
                f"{self.sets} sets need too many event IDs; use at most {EVENT_IDS - 1}",
            )
        self._owners = _shared_buffers(plan)
        self.queued = {
            access.buffer
            for stage in plan.stages
            if stage.each == "tile"
            for access in (*stage.loads, *stage.stores)
        }
        self._returns: dict[str, None] = {}

    def per_tile(self, steps: Sequence[Step]) -> Lines:
        visits: dict[str, list[tuple[int, str]]] = {}
        for index, step in enumerate(steps):
            for pipe, buffer in step.uses:
                if buffer in self.queued and self._waits:
                    visits.setdefault(self._owners.get(buffer, buffer), []).append((index, pipe))
        spans: dict[str, list[int]] = {}
        handovers: list[dict[str, None]] = [{} for _ in steps]
        for path in visits.values():
            (first, first_pipe), (last, last_pipe) = path[0], path[-1]
            spans.setdefault(f"{last_pipe}_{first_pipe}", []).extend((first, last))
            for (_, source), (index, target) in pairwise(path):
                if source != target:
                    handovers[index][f"{source}_{target}"] = None
        self._returns |= dict.fromkeys(spans)
        event_id = "set" if self.sets > 1 else "EVENT_ID0"
        lines = []
        for index, step in enumerate(steps):
            lines += [_flag("Fence", event, event_id) for event in handovers[index]]
            lines += [
                _flag("WaitFlag", e, event_id) for e, span in spans.items() if min(span) == index
            ]
            lines += step.lines
            lines += [
                _flag("SetFlag", e, event_id) for e, span in spans.items() if max(span) == index
            ]
        return lines

    def lent(self, pipe: str, copies: Lines, *, is_free: bool = False) -> Lines:
        """Copies outside the tile loop. `is_free`: no vector instruction can still be running."""
        if not copies:
            return []
        before = [] if is_free else [self.fence(f"V_{pipe}")]
        return [*before, *copies, self.fence(f"{pipe}_V")]

    def fence(self, event: str) -> str:
        """With an ID that no queue uses."""
        return _flag("Fence", event, f"EVENT_ID{self.sets}")

    def for_every_set(self, call: str) -> Lines:
        """All buffers start out free, and every flag must have been waited for by the end."""
        ids = [f"EVENT_ID{index}" for index in range(self.sets)]
        return [_flag(call, event, event_id) for event in self._returns for event_id in ids]


def _flag(call: str, event: str, event_id: str) -> str:
    return f"{'' if call == 'Fence' else 'AscendC::'}{call}<HardEvent::{event}>({event_id});"


def _shared_buffers(plan: KernelPlan) -> dict[str, str]:
    """For each output that `ub_offsets` puts on top of an input, that input."""
    inputs = {at: b.name for b in plan.buffers if b.role == "input" for at in addresses(plan, b)}
    owners: dict[str, str] = {}
    for slot in plan.slots:
        output, owner = slot.buffer.name, inputs.get(slot.address)
        if slot.buffer.role != "output" or not owner:
            continue
        if owners.setdefault(output, owner) != owner or not _is_spent(plan, owner, output):
            raise InputError(
                "tiling.ub_offsets",
                f"{output} lies on {owner}, which is still needed when {output} is written; "
                "give it an address of its own",
            )
    return owners


def _is_spent(plan: KernelPlan, source: str, output: str) -> bool:
    """Whether `source` is only ever read before `output` is written, or as it is."""
    passes = [stage for stage in plan.stages if stage.each == "tile"]
    instructions = passes[0].instructions
    written = next((i for i, each in enumerate(instructions) if each.dst == output), -1)
    later = any(source in each.sources for each in instructions[written + 1 :])
    return len(passes) == 1 and not later
