"""Copy descriptors and their limits, and the planner.

`cost_model.copies.tracer` lists and executes calls, and `cost_model.copies.answers` serves
requests.
"""

from cost_model.copies.byte_maps import Footprint, footprint
from cost_model.copies.call import Call, read_call
from cost_model.copies.descriptors.apis import APIS, find_api, find_struct
from cost_model.copies.plan import CopyPlan, plan_totals
from cost_model.copies.planning import plan_window
from cost_model.copies.rules import Violation, validate
from cost_model.copies.window import Window

__all__ = [
    "APIS",
    "Call",
    "CopyPlan",
    "Footprint",
    "Violation",
    "Window",
    "find_api",
    "find_struct",
    "footprint",
    "plan_totals",
    "plan_window",
    "read_call",
    "validate",
]
