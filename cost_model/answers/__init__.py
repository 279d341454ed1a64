"""Estimates and recommendations, with their reasons, as users get them."""

from cost_model.answers.arguments import (
    TilingLike,
    WorkloadLike,
    tiling_argument,
    workload_argument,
)
from cost_model.answers.estimation import (
    WHAT_IFS,
    bottleneck_of,
    deferred_notes,
    estimate,
    estimate_program,
    memory_of,
    savings_of,
    terms_of,
)
from cost_model.answers.evidence import duration_class, trust_in_source
from cost_model.answers.explanations import amount, duration
from cost_model.answers.faults import Fault, faults_in, faults_of, short_errors, shown, summary_of
from cost_model.answers.recommendation import best_tiling, recommend, searched, tile_copies
from cost_model.answers.replies import (
    Best,
    Estimate,
    MemoryUse,
    Recommendation,
    Roofline,
    Term,
    Throughput,
    TileCopy,
)
from cost_model.answers.requests import (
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
