"""Chips as data: one file per part, one per architecture."""

from cost_model.chips.catalog import all_chips, cost_specs, find_chip
from cost_model.chips.costs import Costs, CostSpec, has_moved
from cost_model.chips.profiles import (
    SUFFIX,
    VERSION,
    Profile,
    load_profile,
    load_profiles,
    shipped_name,
)
from cost_model.chips.schema import Architecture, Chip, Constant, Feature

__all__ = [
    "SUFFIX",
    "VERSION",
    "Architecture",
    "Chip",
    "Constant",
    "CostSpec",
    "Costs",
    "Feature",
    "Profile",
    "all_chips",
    "cost_specs",
    "find_chip",
    "has_moved",
    "load_profile",
    "load_profiles",
    "shipped_name",
]
