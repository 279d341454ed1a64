from .answers import plan_copy, trace_copy
from .byte_maps import Footprint, footprint, footprint_of, sweeps_of
from .call import Call, read_call
from .plan import CopyPlan
from .planning import plan_window
from .remote import Link
from .requests import PlanReply, PlanRequest, TraceReply, TraceRequest
from .rules import Violation, validate
from .source.calls import kernel_call
from .sweeps import ByteRange, ByteSweep, Grid
from .window import Window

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
