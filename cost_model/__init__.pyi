from .answers import Estimate, Recommendation, estimate, recommend
from .chips import Chip, find_chip
from .errors import InputError, TilingError
from .tiling import Tiling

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
