"""Estimates and recommendations, with their reasons, as users get them."""

from cost_model.answers.estimation import estimate, estimate_program
from cost_model.answers.evidence import duration_class, kind_of
from cost_model.answers.explanations import amount, duration
from cost_model.answers.recommendation import best_tiling, recommend, searched
from cost_model.answers.replies import (
    Best,
    Estimate,
    MemoryUse,
    Recommendation,
    Throughput,
    TileCopy,
)
from cost_model.answers.requests import (
    ChipList,
    ChipName,
    ChipSummary,
    EstimateRequest,
    RecommendRequest,
    answer_estimate,
    answer_recommend,
    list_chips,
    summarise_chip,
)

__all__ = [
    "Best",
    "ChipList",
    "ChipName",
    "ChipSummary",
    "Estimate",
    "EstimateRequest",
    "MemoryUse",
    "RecommendRequest",
    "Recommendation",
    "Throughput",
    "TileCopy",
    "amount",
    "answer_estimate",
    "answer_recommend",
    "best_tiling",
    "duration",
    "duration_class",
    "estimate",
    "estimate_program",
    "kind_of",
    "list_chips",
    "recommend",
    "searched",
    "summarise_chip",
]
