"""The passes in order."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from cost_model.chips import Chip
from cost_model.passes.copy_calls import split_transfers
from cost_model.passes.distribution import distribute
from cost_model.passes.legality import general_checks
from cost_model.passes.modes import set_modes
from cost_model.passes.placement import lacks_room_for_temporaries, other_addresses, place
from cost_model.passes.queues import QueuedKernel, with_queues
from cost_model.passes.simplification import simplify, with_named_pitches
from cost_model.passes.synchronisation import synchronise
from cost_model.passes.vector_calls import split_vector_calls
from cost_model.program import Program


def prepared(
    chip: Chip, program: Program, ub_offsets: Sequence[int] = (), *, spread: bool = False
) -> Program:
    """A lowering's program with its vector calls, addresses and limits: ready to be priced."""
    return placed(chip, split_vector_calls(program), ub_offsets, spread=spread)


def placed(
    chip: Chip, program: Program, ub_offsets: Sequence[int] = (), *, spread: bool = False
) -> Program:
    """The part of `prepared` that depends on the sizes and the sets of the buffers."""
    result = _with_checks(chip, place(chip.arch, program, ub_offsets, spread=spread), ub_offsets)
    if ub_offsets and lacks_room_for_temporaries(chip.arch, result, ub_offsets):
        packed = place(chip.arch, program)
        advice = other_addresses(packed.ub_slots, "they leave too little room")
        return _with_checks(chip, packed._replace(checks=(*packed.checks, advice)), ())
    return result


def _with_checks(chip: Chip, program: Program, ub_offsets: Sequence[int]) -> Program:
    checks = general_checks(chip, program, has_given_addresses=bool(ub_offsets))
    return program._replace(checks=(*checks, *program.checks))


def finishing_steps(chip: Chip, program: Program) -> Iterator[Program]:
    """One candidate's prepared program after each further pass. They add no call that is priced."""
    passes: tuple[Callable[[Program], Program], ...] = (
        lambda each: synchronise(chip, each),
        lambda each: set_modes(chip, each),
        lambda each: split_transfers(chip, each),
        distribute,
        simplify,
    )
    for change in passes:
        program = change(program)
        yield program


def finished_on_queues(chip: Chip, program: Program) -> QueuedKernel:
    """A program whose sizes the host gives, ready to be printed as a class on TPipe and TQue."""
    kernel = with_queues(chip, program)
    program = with_named_pitches(distribute(split_transfers(chip, kernel.program)))
    return kernel._replace(program=simplify(program))


def finished(chip: Chip, program: Program) -> Program:
    """Ready to be printed or replayed."""
    *_, last = finishing_steps(chip, program)
    return last
