"""A table as a C++ header. Users' words enter only as a checked name, or as JSON in a comment."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any

import jinja2

from cost_model.errors import InputError
from tilewright.tables.fitting import FittedTable, Loss
from tilewright.tables.grids import BASE_NS, SOFT_EXCESS, GridRecipe
from tilewright.tables.ranges import DynamicWorkload, ViewAxis

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*")
_MAX_NAME_CHARACTERS = 64


def namespace_for(name: str) -> str:
    """Return the namespace. Its suffix ensures that it is not a C++ keyword."""
    if len(name) > _MAX_NAME_CHARACTERS or not _NAME.fullmatch(name):
        raise InputError(
            "name",
            f"{name[:80]!r} cannot start a C++ name; use up to {_MAX_NAME_CHARACTERS} ASCII "
            "letters, digits and single underscores, such as my_softmax",
        )
    return f"{name}_tiling"


def render_header(table: FittedTable, loss: Loss, namespace: str) -> str:
    """`namespace` comes from `namespace_for`."""
    workload = table.workload
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"braced": _braced, "quoted": json.dumps}
    recipes = (bucket.recipe for bucket in table.buckets)
    return environment.get_template("header.h.j2").render(
        namespace=namespace,
        chip=table.chip.name,
        workload=_described(workload),
        sizes=workload.sizes,
        view=[_product(workload, axis) for axis in workload.axes],
        keys=workload.largest.tiling_keys(),
        nest=table.nest,
        reduced_bits=sum(1 << axis for axis in table.nest.reduced),
        buckets=table.buckets,
        most_offsets=max(len(bucket.recipe.full.ub_offsets) for bucket in table.buckets),
        loss=loss,
        grid_recipe=next((each for each in recipes if isinstance(each, GridRecipe)), None),
        base_ns=BASE_NS,
        soft_excess=SOFT_EXCESS,
    )


def _described(workload: DynamicWorkload) -> dict[str, Any]:
    return workload.fields([size.name for size in workload.sizes])


def _product(workload: DynamicWorkload, axis: ViewAxis) -> str:
    names = [workload.sizes[position].name for position in axis.sizes]
    return " * ".join(names if names and axis.factor == 1 else [*names, str(axis.factor)])


def _braced(values: Iterable[int]) -> str:
    return "{" + ", ".join(json.dumps(value) for value in values) + "}"
