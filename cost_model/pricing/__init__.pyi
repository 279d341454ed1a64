from .durations import PricedDurations
from .replay import Span, replayed
from .streams import Sharing, Stream
from .summaries.playing import PIPES, Duration, calls_played, time_played_us
from .summaries.script import (
    Event,
    Issue,
    Kind,
    Order,
    Repeat,
    Script,
    Summary,
    rolled,
)
from .summaries.total import SummaryPrice, cold_code_us, price_summary
from .terms import alignment, bank_conflicts, gm_bandwidth, instructions, l2
from .terms.gm_bandwidth import copy_time_us, l2_us
from .terms.l2 import footprint_bytes
from .total import ALL_REAL, Effects, Price, price, sustained_us
from .traffic import Step, Traffic, counted, derive, repeat_cycles, with_placement

__all__ = [
    "ALL_REAL",
    "PIPES",
    "Duration",
    "Effects",
    "Event",
    "Issue",
    "Kind",
    "Order",
    "Price",
    "PricedDurations",
    "Repeat",
    "Script",
    "Sharing",
    "Span",
    "Step",
    "Stream",
    "Summary",
    "SummaryPrice",
    "Traffic",
    "alignment",
    "bank_conflicts",
    "calls_played",
    "cold_code_us",
    "copy_time_us",
    "counted",
    "derive",
    "footprint_bytes",
    "gm_bandwidth",
    "instructions",
    "l2",
    "l2_us",
    "price",
    "price_summary",
    "repeat_cycles",
    "replayed",
    "rolled",
    "sustained_us",
    "time_played_us",
    "with_placement",
]
