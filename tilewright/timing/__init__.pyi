from .estimation import estimate_kernel
from .kernel import StreamChange, TimedKernel, timed
from .moves import are_in_step, gaps_of
from .readiness import NoEstimateError, launches_to_time
from .reply import BestTiling, KernelEstimate, LineTime, PipeTime
from .steps import step_of
from .summarising import summarise
from .trace import chrome_trace, is_our_trace

__all__ = [
    "BestTiling",
    "KernelEstimate",
    "LineTime",
    "NoEstimateError",
    "PipeTime",
    "StreamChange",
    "TimedKernel",
    "are_in_step",
    "chrome_trace",
    "estimate_kernel",
    "gaps_of",
    "is_our_trace",
    "launches_to_time",
    "step_of",
    "summarise",
    "timed",
]
