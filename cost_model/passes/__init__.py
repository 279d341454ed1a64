"""The passes over a program: splitting at limits, placement, synchronisation and legality."""

from cost_model.passes.copy_calls import part_of
from cost_model.passes.grouping import Grouping, grouping_of
from cost_model.passes.legality import (
    broken,
    cores_of,
    legal,
    require_legal,
    scratch_start_bytes,
    usable_bytes,
)
from cost_model.passes.pipeline import finished, finished_on_queues, placed, prepared
from cost_model.passes.printable import printing_checks
from cost_model.passes.queues import BUFFER_COUNT, QueuedKernel, Region
from cost_model.passes.vector_calls import split_vector_calls

__all__ = [
    "BUFFER_COUNT",
    "Grouping",
    "QueuedKernel",
    "Region",
    "broken",
    "cores_of",
    "finished",
    "finished_on_queues",
    "grouping_of",
    "legal",
    "part_of",
    "placed",
    "prepared",
    "printing_checks",
    "require_legal",
    "scratch_start_bytes",
    "split_vector_calls",
    "usable_bytes",
]
