"""What `tilewright table` answers, and the one function that makes it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from cost_model.chips import Chip
from cost_model.schema import Model
from tilewright.tables.fitting import Loss, fit_table
from tilewright.tables.header import namespace_for, render_header
from tilewright.tables.ranges import DynamicWorkload


class ShapeTable(Model):
    chip: str
    assumptions: tuple[str, ...]
    namespace: str
    sizes: tuple[str, ...] = Field(description="The parameters of `Choose`, in order.")
    buckets: int
    loss: Loss
    header: str


def shape_table(
    chip: Chip, given: Mapping[str, Any], *, name: str | None, buckets: int, samples: int
) -> ShapeTable:
    """`given` is a workload with ranges in place of sizes. `name` defaults to its operator's."""
    workload = DynamicWorkload(given)
    namespace = namespace_for(workload.largest.op if name is None else name)
    table, loss = fit_table(chip, workload, buckets=buckets, samples=samples)
    return ShapeTable(
        chip=chip.name,
        assumptions=chip.assumptions,
        namespace=namespace,
        sizes=tuple(size.name for size in workload.sizes),
        buckets=len(table.buckets),
        loss=loss,
        header=render_header(table, loss, namespace),
    )
