"""Read the arguments of the public functions. Each reader raises a short `InputError`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

from cost_model.answers.faults import short_errors
from cost_model.tiling import Tiling
from cost_model.workloads import AnyOperator, read_workload

WorkloadLike: TypeAlias = AnyOperator | Mapping[str, Any]
TilingLike: TypeAlias = Tiling | Mapping[str, Any]


def workload_argument(workload: WorkloadLike) -> AnyOperator:
    with short_errors("workload"):
        return read_workload(workload)


def tiling_argument(tiling: TilingLike, name: str = "tiling") -> Tiling:
    with short_errors(name):
        return Tiling.model_validate(tiling)
