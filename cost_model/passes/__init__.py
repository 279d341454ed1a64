"""The passes over a program: splitting at limits, placement, synchronisation and legality."""

from cost_model.passes.grouping import Grouping, grouping_of
from cost_model.passes.legality import broken, cores_of, legal, usable_bytes
from cost_model.passes.pipeline import finished, prepared
from cost_model.passes.printable import printing_checks

__all__ = [
    "Grouping",
    "broken",
    "cores_of",
    "finished",
    "grouping_of",
    "legal",
    "prepared",
    "printing_checks",
    "usable_bytes",
]
