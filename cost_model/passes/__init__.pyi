from .copy_calls import part_of
from .grouping import Grouping, grouping_of
from .legality import (
    broken,
    bypass_check,
    cores_of,
    legal,
    require_legal,
    scratch_start_bytes,
    usable_bytes,
)
from .pipeline import finished, finished_on_queues, placed, prepared
from .printable import printing_checks
from .queues import BUFFER_COUNT, QueuedKernel, Region
from .vector_calls import split_vector_calls

__all__ = [
    "BUFFER_COUNT",
    "Grouping",
    "QueuedKernel",
    "Region",
    "broken",
    "bypass_check",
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
