from .batches import Batch, price_batch
from .bypass import suits_bypass
from .lowering import (
    check_keys,
    kernel_program,
    lower,
    resolve_tiling,
    tiling_of,
    with_arguments,
)
from .optuna_log import without_messages_about
from .plainness import Extras, extras_of, worthwhile_extras
from .ranking import TIE, best_by_extras, plainest_best, runners_up
from .shared_pricing import SharedPricing
from .study import search

__all__ = [
    "TIE",
    "Batch",
    "Extras",
    "SharedPricing",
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
