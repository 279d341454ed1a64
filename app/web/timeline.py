"""The busiest core's first rounds, as a replay of the kernel gives them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Literal

from app.web.turns import spans_of_turns, takes_turns
from cost_model.chips import Chip
from cost_model.passes import finished
from cost_model.pricing import PricedDurations, Span, replayed
from cost_model.program import Program
from cost_model.schema import Model
from cost_model.search import with_arguments
from cost_model.workloads import Operator

Lane = Literal["mte2", "mte1", "scalar", "vector", "cube", "mte3", "vector_mte2", "vector_mte3"]
_LANES: dict[str, Lane] = {
    "MTE2": "mte2",
    "MTE1": "mte1",
    "S": "scalar",
    "V": "vector",
    "M": "cube",
    "MTE3": "mte3",
    "FIX": "mte3",
    "AIV MTE2": "vector_mte2",
    "AIV MTE3": "vector_mte3",
}
_USUAL_SHOWN = 8
_MOST_SHOWN = 40
_VISIBLE_GAP = 1 / 200
"""The smallest gap that is drawn, as a fraction of the picture's width."""


class Bar(Model):
    """Times count from the end of the launch. A copy's last `wait_us` are spent waiting."""

    pipe: Lane
    round: int
    start_us: float
    end_us: float
    wait_us: float = 0.0


class Timeline(Model):
    rounds: int
    rounds_shown: int
    bars: tuple[Bar, ...]


def timeline(chip: Chip, workload: Operator, program: Program) -> Timeline:
    """Return the timeline of a prepared program.

    It continues a little after the first store, if that store comes early.
    """
    if takes_turns(program):
        rounds = math.ceil(program.nest.busiest.tiles)
        shown = min(rounds, _USUAL_SHOWN)
        turns = tuple(map(_bar, spans_of_turns(chip, program, shown)))
        return Timeline(rounds=rounds, rounds_shown=shown, bars=turns)
    kernel = finished(chip, with_arguments(workload, program))
    # What follows a barrier starts long after the rounds that are shown.
    beside = (g for g in kernel.groups if not g.hand_over or g.hand_over.order != "after barrier")
    kernel = kernel._replace(groups=tuple(beside))
    core, *vectors = replayed(kernel, PricedDurations(chip, program), may_stall=True)
    stores = (each.round for each in core.spans if _LANES[each.pipe] == "mte3")
    first_store = next((each for each in stores if each < _MOST_SHOWN), 0)
    shown = min(core.spans[-1].round + 1, max(_USUAL_SHOWN, first_store + 3))
    spans = [each for each in core.spans if each.round < shown]
    end_us = max(each.end_us for each in spans)
    spans += [
        each._replace(pipe=f"AIV {each.pipe}" if each.pipe.startswith("MTE") else each.pipe)
        for vector in vectors
        for each in vector.spans
        if shown == core.rounds or each.end_us <= end_us
    ]
    spans.sort(key=lambda each: each.start_us)
    gap_us = _VISIBLE_GAP * max(each.end_us for each in spans)
    bars = (
        _bar(span)
        for pipe in _LANES
        for span in _joined((each for each in spans if each.pipe == pipe), gap_us)
    )
    return Timeline(rounds=core.rounds, rounds_shown=shown, bars=tuple(bars))


def _joined(spans: Iterable[Span], gap_us: float) -> list[Span]:
    """Merge the calls of one round that have no visible gap.

    A wait ends where the next call starts.
    """
    done: list[Span] = []
    for span in spans:
        if done:
            last = done.pop()
            if last.round == span.round and span.start_us <= last.end_us + gap_us:
                waited_us = _until(last, span.start_us).wait_us
                span = span._replace(start_us=last.start_us, wait_us=waited_us + span.wait_us)
            else:
                done.append(_until(last, span.start_us))
        done.append(span)
    return done


def _until(span: Span, time_us: float) -> Span:
    cut_us = max(span.end_us - time_us, 0.0)
    return span._replace(end_us=min(span.end_us, time_us), wait_us=max(span.wait_us - cut_us, 0.0))


def _bar(span: Span) -> Bar:
    return Bar(
        pipe=_LANES[span.pipe],
        round=span.round,
        start_us=span.start_us,
        end_us=span.end_us,
        wait_us=span.wait_us,
    )
