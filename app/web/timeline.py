"""A sketch of the busiest core's first rounds of load, compute and store.

The model prices totals, not moments. Here each pipe's total is spread evenly over its rounds, which
then wait for buffers as the model's do. What is left of the predicted time lengthens the loads, as
far as latency and the memory that all cores share can account for it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

from cost_model.chips import Chip
from cost_model.pricing import derive, price
from cost_model.program import Program
from cost_model.schema import Model

Pipe = Literal["mte2", "mte1", "vector", "cube", "mte3"]
_USUAL_SHOWN = 8
_MOST_SHOWN = 40
_MOST_PLAYED = 128
_BISECTIONS = 16


class Bar(Model):
    """Times count from the end of the launch. A load's last `wait_us` are spent waiting."""

    pipe: Pipe
    round: int
    start_us: float
    end_us: float
    wait_us: float = 0.0


class Timeline(Model):
    rounds: int
    rounds_shown: int
    bars: tuple[Bar, ...]


@dataclass(frozen=True)
class _Loop:
    loads: int
    stores: int
    groups: int
    """Equal runs of rounds, each of which ends with its stores, as a reduction does."""
    busy_us: dict[str, float]
    sets: int
    output_sets: int
    one_buffer_both_ways: bool

    @property
    def rounds(self) -> int:
        return max(self.loads, self.stores)

    def stores_in(self, index: int) -> bool:
        return (index * self.groups) % self.rounds >= self.rounds - self.stores

    def play(self, rounds: int, wait_us: float) -> list[Bar]:
        bars: list[Bar] = []
        free_us: dict[str, float] = {}
        released_us, stored_us = [0.0] * self.sets, [0.0] * self.output_sets

        def run(pipe: Pipe, index: int, ready_us: float, runs: int, wait_us: float = 0.0) -> float:
            if not self.busy_us[pipe]:
                return ready_us
            start = max(ready_us, free_us.get(pipe, 0.0))
            end = free_us[pipe] = start + self.busy_us[pipe] / runs + wait_us
            bars.append(Bar(pipe=pipe, round=index, start_us=start, end_us=end, wait_us=wait_us))
            return end

        for index in range(rounds):
            if (index * self.loads) % self.rounds < self.loads:
                run("mte2", index, released_us[-self.sets], self.loads, wait_us)
            output_free_us = stored_us[-self.output_sets]
            fed = run("mte1", index, free_us.get("mte2", 0.0), self.rounds)
            if self.busy_us["vector"]:
                fed = run("vector", index, max(fed, output_free_us), self.rounds)
            done = run("cube", index, max(fed, output_free_us), self.rounds)
            if self.stores_in(index):
                stored_us.append(run("mte3", index, done, self.stores))
            released_us.append(stored_us[-1] if self.one_buffer_both_ways else fed)
        return bars


def timeline(chip: Chip, plan: Program) -> Timeline:
    nest, traffic = plan.nest, derive(chip, plan)
    priced = price(chip, traffic)
    busy_us = {pipe: float(us) for pipe, us in priced.pipes_us.items()}
    busy_us["vector"] += busy_us.pop("scalar")
    loop = _Loop(
        loads=max(math.ceil(traffic.load_rounds), 1),
        stores=math.ceil(traffic.store_rounds),
        groups=math.ceil(nest.busiest_units.tiles if nest.reduced else traffic.store_rounds),
        busy_us=busy_us,
        sets=int(traffic.load_sets),
        output_sets=int(traffic.sets.get("l0c") or traffic.load_sets),
        one_buffer_both_ways=traffic.one_buffer_both_ways,
    )
    shared_us = priced.limits_us["hbm"] + priced.limits_us["l2"]
    most_wait_us = 2 * chip.costs.latency_us + max(shared_us - busy_us["mte2"], 0) / loop.loads
    loop_us = priced.time_us - priced.launch_us - priced.limits_us["barrier"]
    wait_us = _wait_that_fits(loop, float(loop_us), float(most_wait_us))
    first_store = next(filter(loop.stores_in, range(_MOST_SHOWN)), 0)
    shown = min(loop.rounds, max(_USUAL_SHOWN, first_store + 3))
    return Timeline(rounds=loop.rounds, rounds_shown=shown, bars=tuple(loop.play(shown, wait_us)))


def _wait_that_fits(loop: _Loop, time_us: float, most_us: float) -> float:
    """The wait per load, up to `most_us`, with which the loop takes `time_us`."""
    played = min(loop.rounds, _MOST_PLAYED)
    low, high = 0.0, float(most_us)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        end_us = max(bar.end_us for bar in loop.play(played, middle))
        low, high = (middle, high) if end_us < time_us * played / loop.rounds else (low, middle)
    return low
