"""Copy descriptors and their limits, the byte-exact tracer, and the planner."""

from cost_model.copies.byte_maps import Footprint, footprint
from cost_model.copies.call import Call, read_call
from cost_model.copies.descriptors.apis import APIS, find_api, find_struct
from cost_model.copies.rules import Violation, validate

__all__ = [
    "APIS",
    "Call",
    "Footprint",
    "Violation",
    "find_api",
    "find_struct",
    "footprint",
    "read_call",
    "validate",
]
