"""The first rounds of a cube core and its vector cores, where each needs the other's result.

Such a program is not laid out as a software pipeline, so it cannot be replayed call by call. Its
rounds are drawn from the mean time that each pipe is busy in one of them.
"""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.chips import Chip
from cost_model.pricing import Span, derive, price
from cost_model.program import Program

_CUBE_PIPES = {"mte2": "MTE2", "mte1": "MTE1", "cube": "M", "mte3": "FIX"}


def takes_turns(program: Program) -> bool:
    return any(each.hand_over and each.hand_over.order == "round trip" for each in program.groups)


def spans_of_turns(chip: Chip, program: Program, shown: int) -> Iterator[Span]:
    """The cube core works twice in a round: before the vector cores, and after them."""
    priced, rounds = price(chip, derive(chip, program)), float(program.nest.busiest.tiles)
    turns = program.groups[1].hand_over
    ahead = int(turns.slots) - 1 if turns else 0
    busy_us = {
        pipe: float(priced.pipes_us[name]) / rounds / 2 for name, pipe in _CUBE_PIPES.items()
    }
    vector_us, flag_us = float(priced.pipes_us["vector"]) / rounds, float(chip.costs.cross_flag_us)
    round_us = float(priced.time_us - priced.launch_us) / rounds
    is_serial = not ahead or rounds <= 1
    half_us = max((round_us - (vector_us + 2 * flag_us) * is_serial) / 2, *busy_us.values())

    def on_cube(number: int, start_us: float) -> Iterator[Span]:
        for pipe, us in busy_us.items():
            wait_us = (half_us - us) * (pipe == "MTE2")
            yield Span(pipe, number, start_us, start_us + us + wait_us, wait_us, None)

    cube_free_us = vector_free_us = 0.0
    ready_us: list[float] = []
    for step in range(shown + ahead):
        if step < shown:
            yield from on_cube(step, cube_free_us)
            cube_free_us += half_us
            start_us = max(cube_free_us + flag_us, vector_free_us)
            vector_free_us = start_us + vector_us
            ready_us.append(vector_free_us + flag_us)
            yield Span("V", step, start_us, vector_free_us, 0.0, None)
        if step >= ahead:
            cube_free_us = max(cube_free_us, ready_us[step - ahead])
            yield from on_cube(step - ahead, cube_free_us)
            cube_free_us += half_us
