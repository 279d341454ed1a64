"""The library: pure, deterministic, with no web and no global state.

The names in `__all__` are public. Every module of this package is private.
"""

from cost_model.answers import Estimate, Recommendation, estimate, recommend
from cost_model.chips import Chip, find_chip
from cost_model.errors import InputError, TilingError
from cost_model.tiling import Tiling

__all__ = [
    "Chip",
    "Estimate",
    "InputError",
    "Recommendation",
    "Tiling",
    "TilingError",
    "estimate",
    "find_chip",
    "recommend",
]
