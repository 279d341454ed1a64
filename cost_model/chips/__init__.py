"""Chips as data: one file per part, one per architecture."""

from cost_model.chips.catalog import (
    CostTables,
    all_architectures,
    all_chips,
    cost_specs,
    find_architecture,
    find_chip,
    fitted_tables,
    with_fitted,
)
from cost_model.chips.costs import Costs, CostSpec, StageName, has_moved
from cost_model.chips.profiles import (
    SUFFIX,
    VERSION,
    Profile,
    load_profile,
    load_profiles,
    shipped_name,
)
from cost_model.chips.schema import Architecture, Chip, Constant, CopyTrait, Feature

__all__ = [
    "SUFFIX",
    "VERSION",
    "Architecture",
    "Chip",
    "Constant",
    "CopyTrait",
    "CostSpec",
    "CostTables",
    "Costs",
    "Feature",
    "Profile",
    "StageName",
    "all_architectures",
    "all_chips",
    "cost_specs",
    "find_architecture",
    "find_chip",
    "fitted_tables",
    "has_moved",
    "load_profile",
    "load_profiles",
    "shipped_name",
    "with_fitted",
]
