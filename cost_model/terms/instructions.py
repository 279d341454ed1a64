"""How long the compute pipes are busy. Not a term of its own, but what the terms hide behind."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.chips.catalog import instruction_cycles
from cost_model.dtypes import size_of
from cost_model.numeric import Num, maximum
from cost_model.traffic import Step


def call_cycles(chip: Chip, step: Step) -> Num:
    costs = chip.costs
    return {
        "vector": costs.vector_call_cycles,
        "scalar": costs.index_cycles,
        "mte1": costs.load_data_call_cycles,
        "cube": costs.mmad_call_cycles,
    }[step.instruction.pipe]


def repeat_cycles(chip: Chip, step: Step) -> Num:
    """Cycles of one repeat, were there no bank conflicts."""
    instruction = step.instruction
    if instruction.pipe != "vector":
        return 1
    cycles = instruction_cycles(instruction.name, size_of(instruction.dtype))
    if len(set(instruction.sources)) > 1:
        return maximum(cycles, chip.costs.two_source_cycles)
    return cycles
