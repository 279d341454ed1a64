from .catalog import (
    CostTables,
    all_architectures,
    all_chips,
    cost_specs,
    find_architecture,
    find_chip,
    fitted_tables,
    with_fitted,
)
from .costs import Costs, CostSpec, StageName, has_moved
from .profiles import (
    SUFFIX,
    VERSION,
    Profile,
    load_profile,
    load_profiles,
    shipped_name,
)
from .schema import Architecture, Chip, Constant, CopyTrait, Feature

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
