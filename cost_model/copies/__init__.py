"""Copy descriptors and their limits, and the planner.

`cost_model.copies.tracer` lists and executes calls, and `cost_model.copies.answers` serves
requests.
"""

from cost_model.copies.answers import plan_copy, trace_copy
from cost_model.copies.byte_maps import Footprint, footprint, footprint_of, sweeps_of
from cost_model.copies.call import Call, read_call
from cost_model.copies.plan import CopyPlan
from cost_model.copies.planning import plan_window
from cost_model.copies.remote import Link
from cost_model.copies.requests import PlanReply, PlanRequest, TraceReply, TraceRequest
from cost_model.copies.rules import Violation, validate
from cost_model.copies.source.calls import kernel_call
from cost_model.copies.sweeps import ByteRange, ByteSweep, Grid
from cost_model.copies.window import Window

__all__ = [
    "ByteRange",
    "ByteSweep",
    "Call",
    "CopyPlan",
    "Footprint",
    "Grid",
    "Link",
    "PlanReply",
    "PlanRequest",
    "TraceReply",
    "TraceRequest",
    "Violation",
    "Window",
    "footprint",
    "footprint_of",
    "kernel_call",
    "plan_copy",
    "plan_window",
    "read_call",
    "sweeps_of",
    "trace_copy",
    "validate",
]
