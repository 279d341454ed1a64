from .arguments import (
    TilingLike,
    WorkloadLike,
    tiling_argument,
    workload_argument,
)
from .estimation import (
    WHAT_IFS,
    bottleneck_of,
    deferred_notes,
    estimate_program,
    memory_of,
    savings_of,
    terms_of,
)
from .evidence import duration_class, trust_in_source
from .explanations import amount, duration
from .faults import Fault, faults_in, faults_of, short_errors, shown, summary_of
from .given_tiling import estimate
from .recommendation import best_tiling, recommend, searched, tile_copies
from .replies import (
    Best,
    Estimate,
    MemoryUse,
    Recommendation,
    Roofline,
    Term,
    Throughput,
    TileCopy,
)
from .requests import (
    ChipList,
    ChipName,
    ChipSummary,
    EstimateRequest,
    RecommendRequest,
    list_chips,
    summarise_chip,
)

__all__ = [
    "WHAT_IFS",
    "Best",
    "ChipList",
    "ChipName",
    "ChipSummary",
    "Estimate",
    "EstimateRequest",
    "Fault",
    "MemoryUse",
    "RecommendRequest",
    "Recommendation",
    "Roofline",
    "Term",
    "Throughput",
    "TileCopy",
    "TilingLike",
    "WorkloadLike",
    "amount",
    "best_tiling",
    "bottleneck_of",
    "deferred_notes",
    "duration",
    "duration_class",
    "estimate",
    "estimate_program",
    "faults_in",
    "faults_of",
    "list_chips",
    "memory_of",
    "recommend",
    "savings_of",
    "searched",
    "short_errors",
    "shown",
    "summarise_chip",
    "summary_of",
    "terms_of",
    "tile_copies",
    "tiling_argument",
    "trust_in_source",
    "workload_argument",
]
