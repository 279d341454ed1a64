"""`tilewright.table`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from cost_model.answers import short_errors
from cost_model.schema import Model, Whole
from tilewright.inputs import ChipLike, read_chip
from tilewright.limits import DEFAULT_BUCKETS, DEFAULT_SAMPLES, MAX_BUCKETS, MAX_SAMPLES
from tilewright.tables.reply import ShapeTable, shape_table


class _Arguments(Model):
    workload: dict[str, Any]
    name: str | None
    buckets: Annotated[int, Field(ge=1, le=MAX_BUCKETS), Whole]
    samples: Annotated[int, Field(ge=2, le=MAX_SAMPLES), Whole]


def table(
    chip: ChipLike,
    workload: Mapping[str, Any],
    *,
    name: str | None = None,
    buckets: int = DEFAULT_BUCKETS,
    samples: int = DEFAULT_SAMPLES,
) -> ShapeTable:
    """A C++ header that picks a tiling at run time, for a workload whose sizes are ranges.

        table("910b2", {"op": "softmax", "shape": ["1..8192", 4096], "dtype": "float16"}).header

    It has at most `buckets` buckets, and is fitted on `samples` shapes. Its namespace is
    `NAME_tiling`, where `name` defaults to the operator's. No file is written.
    """
    with short_errors():
        given = _Arguments.model_validate(
            {"workload": workload, "name": name, "buckets": buckets, "samples": samples}
        )
    with short_errors("workload"):
        return shape_table(
            read_chip(chip),
            given.workload,
            name=given.name,
            buckets=given.buckets,
            samples=given.samples,
        )
