"""The duration of each call of one candidate in a replay, derived from the terms of its traffic."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.numeric import Num, ceil_div
from cost_model.pricing.derivation import derive, repeat_cycles
from cost_model.pricing.replay import Call, Duration
from cost_model.pricing.streams import Stream
from cost_model.pricing.terms import bank_conflicts, gm_bandwidth, instructions
from cost_model.pricing.total import Price, price
from cost_model.pricing.traffic import Traffic
from cost_model.program import Compute, Copy, Dim, Program, Symbol, Transfer, value_of


class PricedDurations:
    """The durations for a prepared program.

    Without `shares_memory`, no other core uses the memory.
    """

    def __init__(self, chip: Chip, program: Program, *, shares_memory: bool = True) -> None:
        traffic = derive(chip, program)
        priced = price(chip, traffic)
        self.barrier_us = float(chip.costs.barrier_us)
        self._chip = chip
        groups = list(zip(traffic.groups, (priced.core, *priced.partner_cores), strict=True))
        self._steps = {(s.name, *s.buffers): s for group in traffic.groups for s in group.steps}
        self._cycles: dict[Compute, tuple[float, float]] = {}
        self._latency_us = float(priced.core.latency_us)
        self._us_per_byte = {
            (stream.src, stream.dst): _us_per_byte(chip, streams, pipe_us)
            for group, core in groups
            for streams, pipe_us in ((group.loads, core.load_us), (group.stores, core.store_us))
            for stream in streams
        }
        shared_us = _shared_us(traffic, priced) * shares_memory
        self._memory_us_per_byte = shared_us / _core_bytes((*traffic.loads, *traffic.stores))

    def of(self, call: Call, values: Mapping[Symbol, int]) -> Duration:
        if isinstance(call, Compute):
            if call not in self._cycles:
                self._cycles[call] = self._call_and_repeat_cycles(call)
            fixed, per_repeat = self._cycles[call]
            cycles = fixed + per_repeat * value_of(call.repeat_count, values)
            return Duration(float(cycles / self._chip.cycles_per_us))
        moved, rates = _moved_bytes(call, values), self._us_per_byte[_path(call)]
        busy_us = float(moved * rates.get(call.operand, rates[None]))
        return Duration(
            busy_us,
            self._latency_us * call.is_load,
            float(moved * self._memory_us_per_byte),
            busy_us * float(1 - self._chip.costs.fixpipe_stall_share) * (call.pipe == "FIX"),
        )

    def _call_and_repeat_cycles(self, call: Compute) -> tuple[float, float]:
        chip, buffers = self._chip, (each.place.buffer.name for each in call.operands)
        step = self._steps[call.api.name, *buffers]._replace(
            repeat_cycles=repeat_cycles(chip, call),
            block_strides=tuple(each.block_stride for each in call.operands),
        )
        cycles = instructions.repeat_cycles(chip, step)
        if step.pipe == "V":
            cycles = max(cycles, bank_conflicts.step_cycles(chip, step))
        return float(instructions.call_cycles(chip, step)), float(cycles)


def _shared_us(traffic: Traffic, priced: Price) -> float:
    """Return how long the shared memory is busy between this core's start and its last round.

    This core starts last, so the memory has already done some of its work.
    """
    core, limits = priced.core, priced.limits_us
    rounds = max(traffic.load_rounds, traffic.store_rounds)
    last_us = core.latency_us + (core.feed_us + core.cube_us + core.store_us) / rounds
    running_us = priced.time_us - priced.launch_us - limits["barrier"]
    return float(max(min(limits["hbm"] + limits["l2"], running_us - last_us), 0.0))


def _core_bytes(streams: Sequence[Stream]) -> float:
    return float(sum(stream.moved_bytes * stream.core_share for stream in streams))


def _us_per_byte(chip: Chip, streams: Sequence[Stream], pipe_us: Num) -> dict[str | None, float]:
    """Divide a pipe's time among its operands, in proportion to their cycles.

    The key None is for any other operand.
    """

    def cycles(some: Sequence[Stream]) -> float:
        return float(sum(gm_bandwidth.engine_cycles(chip, each) * each.core_share for each in some))

    groups: dict[str | None, Sequence[Stream]] = {None: streams}
    groups |= {each.operand: [s for s in streams if s.operand == each.operand] for each in streams}
    us_per_cycle = float(pipe_us) / cycles(streams)
    return {name: us_per_cycle * cycles(some) / _core_bytes(some) for name, some in groups.items()}


def _path(call: Copy | Transfer) -> tuple[str, str]:
    if isinstance(call, Copy):
        return call.src.buffer.memory, call.dst.buffer.memory
    return call.src, call.dst


def _moved_bytes(call: Copy | Transfer, values: Mapping[Symbol, int]) -> float:
    if isinstance(call, Copy):
        return float(value_of(call.elements, values) * call.dst.element_bytes)
    return math.prod(_length(dim, values) for dim in call.dims) * size_of(call.dtype)


def _length(dim: Dim, values: Mapping[Symbol, int]) -> float:
    """The average, where no loop gives the piece a length."""
    if dim.piece is not None and dim.piece in values:
        return float(ceil_div(values[dim.piece], dim.per))
    return float(dim.size / dim.tile_count)
