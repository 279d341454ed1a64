from .computing import Computing, computing_of
from .copying import Copying, copying_of
from .derivation import Counts, derive, repeat_cycles, with_placement
from .durations import PricedDurations
from .effects import ALL_REAL, Effects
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
from .total import Price, price, sustained_us, total_of
from .traffic import Step, Traffic

__all__ = [
    "ALL_REAL",
    "PIPES",
    "Computing",
    "Copying",
    "Counts",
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
    "computing_of",
    "copy_time_us",
    "copying_of",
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
    "total_of",
    "with_placement",
]
