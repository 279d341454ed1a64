"""Compute time, which can overlap with copies. It is not a term of its own."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.numeric import Num, maximum
from cost_model.pricing.traffic import Step
from cost_model.program import VectorWork

PIPE_NAMES = {"V": "vector", "S": "scalar", "MTE1": "mte1", "M": "cube"}
"""The compute pipes, as replies name them."""


def call_cycles(chip: Chip, step: Step) -> Num:
    return start_cycles(chip, step.pipe)


def start_cycles(chip: Chip, pipe: str) -> Num:
    costs = chip.costs
    return {
        "V": costs.vector_call_cycles,
        "S": costs.index_cycles,
        "MTE1": costs.load_data_call_cycles,
        "M": costs.mmad_call_cycles,
        "MTE2": costs.issue_cycles,
        "FIX": costs.issue_cycles,
    }[pipe]


def vector_cost(chip: Chip, work: VectorWork) -> Num:
    """The time of such work, over that of its plain vector calls."""
    match work:
        case "plain":
            return 1.0
        case "softmax":
            return chip.costs.softmax_cost
        case "epilogue":
            return chip.costs.epilogue_cost
        case "weight conversion":
            return chip.costs.weight_conversion_cost


def repeat_cycles(chip: Chip, step: Step) -> Num:
    """Cycles of one repeat, if there are no bank conflicts."""
    if step.pipe == "V" and len(set(step.buffers[1:])) > 1:
        return maximum(step.repeat_cycles, chip.costs.two_source_cycles)
    return step.repeat_cycles
