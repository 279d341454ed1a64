"""The search for the best tiling."""

from cost_model.search.batches import Batch, price_batch
from cost_model.search.bypass import suits_bypass
from cost_model.search.lowering import (
    check_keys,
    kernel_program,
    lower,
    resolve_tiling,
    tiling_of,
    with_arguments,
)
from cost_model.search.optuna_log import without_messages_about
from cost_model.search.plainness import Extras, extras_of, worthwhile_extras
from cost_model.search.ranking import TIE, best_by_extras, plainest_best, runners_up
from cost_model.search.study import search

__all__ = [
    "TIE",
    "Batch",
    "Extras",
    "best_by_extras",
    "check_keys",
    "extras_of",
    "kernel_program",
    "lower",
    "plainest_best",
    "price_batch",
    "resolve_tiling",
    "runners_up",
    "search",
    "suits_bypass",
    "tiling_of",
    "with_arguments",
    "without_messages_about",
    "worthwhile_extras",
]
