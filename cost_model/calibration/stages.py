"""What a stage of the fit is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import NamedTuple, get_args

from cost_model.chips import (
    Chip,
    CostTables,
    StageName,
    cost_specs,
    find_chip,
    fitted_tables,
    with_fitted,
)

ORDER: tuple[StageName, ...] = get_args(StageName)

StartingChips = Callable[[str], Chip]
"""Returns the named chip with the fitted constants of the earlier stages.

The other constants have their starting values.
"""
Sizes = dict[str, dict[str, list[int]]]


class Outcome(NamedTuple):
    costs: CostTables
    """The stage's own constants."""
    section: Callable[[Mapping[str, float]], str]
    """Cross-validates the stage, and returns its part of the accuracy page.

    It is given the cross-validated time of each run of the first stage, by id.
    """
    sizes: Sizes | None = None
    """By chip and kind of workload, the operand bytes of its runs with known tilings."""
    intervals: Callable[[Mapping[str, float]], dict[str, list[float]]] | None = None
    """Returns the intervals that the stage's runs decide. It has the same argument as `section`."""


Stage = Callable[[StartingChips], Outcome]


def of_stages(tables: CostTables, stages: Collection[StageName]) -> CostTables:
    """Only the constants of those stages."""
    names = {name for name, spec in cost_specs().items() if spec.stage in stages}
    return {
        scope: {name: value for name, value in table.items() if name in names}
        for scope, table in tables.items()
    }


def replaced(tables: CostTables, stage: StageName, own: CostTables) -> CostTables:
    """The tables with `own` as the constants of that stage, in the order of `costs.toml`."""
    others = of_stages(tables, set(ORDER) - {stage})
    joined = {scope: others.get(scope, {}) | own.get(scope, {}) for scope in others | own}
    return {
        scope: {name: table[name] for name in cost_specs() if name in table}
        for scope, table in joined.items()
        if table
    }


def starting_chips(stage: StageName, tables: CostTables | None = None) -> StartingChips:
    """The chips that a stage starts from.

    Earlier constants come from `tables`, or else are the shipped ones.
    """
    earlier = of_stages(tables or fitted_tables()["costs"], ORDER[: ORDER.index(stage)])
    return cache(lambda name: with_fitted(find_chip(name), earlier))
