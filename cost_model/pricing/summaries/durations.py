"""How long each event of a script takes."""

from __future__ import annotations

from collections.abc import Sequence

from cost_model.chips import Chip
from cost_model.numeric import Num, maximum, scaled
from cost_model.pricing.effects import Effects
from cost_model.pricing.summaries.playing import Duration
from cost_model.pricing.summaries.script import Event, Script, Summary
from cost_model.pricing.terms import instructions, overlap
from cost_model.pricing.total import Price
from cost_model.pricing.traffic import Traffic
from cost_model.program import WORKSPACE


def durations_of(
    chip: Chip, summary: Summary, closed: Price, real: Effects
) -> list[list[Duration]]:
    """Return the durations for each script.

    `closed` is the closed-form time of the traffic, from which the copies get their durations.
    """
    cores = (closed.core, *closed.partner_cores)
    groups = zip(summary.scripts, summary.traffic.groups, closed.streams_us, cores, strict=True)
    return [
        _Timer(
            chip, summary, script, traffic, _queued(traffic, streams_us, core), core.latency_us
        ).durations(real)
        for script, traffic, streams_us, core in groups
    ]


def _queued(traffic: Traffic, streams_us: Sequence[Num], core: overlap.BusiestCore) -> list[Num]:
    """Every load also waits behind other cores. Partial results are not in the core's loads."""
    loads = list(zip(traffic.loads, streams_us, strict=False))
    own_us = sum(us for stream, us in loads if stream.operand != WORKSPACE)
    factor = maximum(core.load_us / (own_us + 1e-12), 1.0)
    return [*(us * factor for _, us in loads), *streams_us[len(loads) :]]


class _Timer:
    def __init__(
        self,
        chip: Chip,
        summary: Summary,
        script: Script,
        traffic: Traffic,
        streams_us: Sequence[Num],
        latency_us: Num,
    ) -> None:
        costs = chip.costs
        self._chip, self._script, self._streams_us = chip, script, streams_us
        self._streams, self._latency_us = (*traffic.loads, *traffic.stores), latency_us
        self._reads_indices = any(stream.indexing for stream in self._streams)
        self._cycle_us = 1 / chip.cycles_per_us
        arguments = costs.scalar_argument_cycles if summary.reads_tiling else 0.0
        self._issue_us: dict[str, Num] = {
            "": 0.0,
            "call": (costs.scalar_call_cycles + arguments) * self._cycle_us,
            "flag": costs.scalar_flag_cycles * self._cycle_us,
            "queue": costs.scalar_queue_cycles * self._cycle_us,
        }

    def durations(self, real: Effects) -> list[Duration]:
        return [self._of(event, real) for event in self._script.events]

    def _of(self, event: Event, real: Effects) -> Duration:
        costs, issue_us = self._chip.costs, self._issue_us[event.issue]
        match event.kind:
            case "compute":
                return self._compute(event, real)
            case "copy":
                return self._copy(event)
            case "wait" if event.pipe == "S":
                return Duration(issue_us, 0.0, costs.scalar_wait_cycles * self._cycle_us)
            case "release":
                return Duration(issue_us, early_share=1 - costs.fixpipe_stall_share)
            case "send":
                return Duration(issue_us, 0.0, costs.latency_us)
            case "all cores":
                return Duration(issue_us, 0.0, costs.barrier_us)
        return Duration(issue_us)

    def _compute(self, event: Event, real: Effects) -> Duration:
        costs = self._chip.costs
        start_cycles = instructions.start_cycles(self._chip, event.pipe)
        if event.pipe == "S" and not self._reads_indices:
            start_cycles = costs.scalar_access_cycles
        cycles = (
            event.calls * start_cycles
            + event.cycles
            + scaled(event.conflict_cycles, real.bank_conflicts)
            + scaled(event.unpriced_repeats, costs.unpriced_repeat_cycles)
        )
        waits_us = scaled(event.gm_reads, costs.latency_us + costs.miss_latency_us)
        return Duration(
            self._issue_us[event.issue] * event.calls, cycles * self._cycle_us + waits_us
        )

    def _copy(self, event: Event) -> Duration:
        """A stream that was changed to have fewer calls also takes less time to issue."""
        stream, count = self._streams[event.target], self._script.copies[event.target]
        always_hits = stream.operand == WORKSPACE
        latency_us = self._chip.costs.latency_us if always_hits else self._latency_us
        # The time to read an index includes issuing its copy.
        issue_us = 0.0 if stream.indexing else self._issue_us[event.issue]
        return Duration(
            issue_us * (stream.calls * stream.core_share / count),
            self._streams_us[event.target] / count,
            latency_us if stream.src == "gm" else 0.0,
        )
